/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* One pass of the service: the event queues, the adapter's events, and what time has made due. */

#include "hfi1_control_message.h"
#include "hfi1_recovery.h"
#include "hfi1_rx_check.h"
#include "hfi1_rx_intr.h"
#include "hfi1_service.h"
#include "hfi1_tx.h"

/* Readings of the control context in one pass, so that a storm cannot hold the lock. */
#define MAX_ROUNDS 32U
/* More than keep-alives account for. At an idle pace, they would be lost in a full queue. */
#define STORM_ROUNDS 4U

struct origin {
	struct hfi1_local *local;
	struct hfi1_channel *channel;
	uint64_t now;
	uint64_t errors; /* of all its events, which come in runs */
};

static void
report_errors(const struct origin *origin)
{
	for (unsigned int kind = 0; kind < HFI1_ERROR_KINDS; kind++) {
		if ((origin->errors & hfi1_error_kinds[kind].flags) != 0)
			hfi1_complain(origin->local, "a packet for context %u %s",
				      origin->channel->info.sizes.ctxt,
				      hfi1_error_kinds[kind].meaning);
	}
	if ((origin->errors & HFI1_ERROR_TID) != 0)
		hfi1_recovery_check_reception(origin->local, origin->channel, origin->now);
}

static void
handle_event(void *argument, const struct hfi1_event *event)
{
	struct origin *origin = argument;
	struct hfi1_local *local = origin->local;

	switch (event->type) {
	case HFI1_EVENT_HALT:
		hfi1_recovery_check_halt(local, origin->channel, origin->now);
		break;
	case HFI1_EVENT_UNKNOWN_SENDER:
		if (event->lid != 0)
			hfi1_contacts_add(local, (struct hfi1_endpoint){event->lid, event->context},
					  origin->now + hfi1_ticks(HFI1_ANSWER_US));
		break;
	case HFI1_EVENT_ERROR_ENTRY:
		origin->errors |= event->detail;
		break;
	case HFI1_EVENT_WRONG_PKEY:
		hfi1_complain(local, HFI1_OTHER_PKEY, event->lid, event->context,
			      (unsigned int)event->detail, local->port->pkey);
		break;
	case HFI1_EVENT_CONTROL:
		hfi1_segment_take(local, event->lid,
				  &local->port->mailbox[event->detail % HFI1_EQ_SIZE], origin->now);
		break;
	case HFI1_EVENT_CONGESTED:
		hfi1_complain(local,
			      "congestion on the way to LID %u has reached index %u, the table's "
			      "threshold",
			      event->lid, local->port->cc.log_threshold);
		break;
	}
}

static void
consume_events(struct hfi1_local *local, uint64_t now)
{
	const uint64_t cause = hfi1_eq_take_cause(&local->port->cause);

	if (cause == 0)
		return;
	HFI1_FOREACH_CHANNEL(local->port, channel) {
		struct origin origin = {local, channel, now};

		if ((cause & channel->rx.eq.cause_bit) != 0)
			hfi1_eq_consume(&channel->rx.eq, handle_event, &origin);
		if ((cause & channel->tx.eq.cause_bit) != 0)
			hfi1_eq_consume(&channel->tx.eq, handle_event, &origin);
		origin.errors |= hfi1_eq_take_cause(&channel->rx.unposted_errors);
		report_errors(&origin);
	}
}

/* What tx_burst accepted must leave although the application never calls again. */
static void
flush_if_abandoned(struct hfi1_local *local, struct hfi1_channel *channel, uint64_t now)
{
	struct hfi1_tx *tx = &channel->tx;
	uint32_t bursts = HFI1_LOAD(tx->bursts);

	if (HFI1_LOAD(tx->waiting) && bursts == channel->bursts_seen && channel->needs == 0 &&
	    hfi1_gate_take(&tx->half.gate, HFI1_GATE_SERVICE)) {
		hfi1_tx_flush(tx, hfi1_context_of(local, channel));
		hfi1_gate_leave(&tx->half.gate);
		hfi1_service_stay_alert(local, now);
	}
	channel->bursts_seen = bursts;
}

static void
tend_channels(struct hfi1_local *local, uint64_t now, bool tick)
{
	HFI1_FOREACH_CHANNEL(local->port, channel) {
		if (!hfi1_channel_follow_path(local, channel))
			hfi1_service_stay_alert(local, now);
		flush_if_abandoned(local, channel, now);
		hfi1_recovery_check_probe(local, channel, now);
		if (tick || (channel->rx.half.gate.closed & HFI1_CLOSED_CHANGE) != 0)
			hfi1_recovery_check_reception(local, channel, now);
		if (tick && channel->tx.state != NULL)
			hfi1_tx_tally(local, &channel->tx, false);
	}
}

static void
run_pass(struct hfi1_local *local)
{
	struct hfi1_service *service = local->service;
	struct hfi1_port *port = local->port;
	const uint64_t now = RTE_MAX(rte_get_tsc_cycles(), service->last_pass);
	const bool tick = hfi1_is_due(&service->next_tick, now, HFI1_TICK_US);
	unsigned int rounds = 0;

	hfi1_link_watch(local, now);
	if (!port->link_active || port->channels[HFI1_CONTROL]->needs != 0 ||
	    now - service->last_pass > hfi1_ticks(HFI1_KEEP_ALIVE_US))
		hfi1_segment_was_deaf(local, now);
	HFI1_STORE(service->last_pass, now);
	do
		consume_events(local, now);
	while (++rounds < MAX_ROUNDS && hfi1_control_is_pending(local) &&
	       hfi1_control_receive(local, HFI1_GATE_SERVICE) != 0);
	if (rounds > STORM_ROUNDS)
		hfi1_service_stay_alert(local, now);

	if (!port->removed)
		tend_channels(local, now, tick);
	hfi1_segment_run(local, now);
	hfi1_contacts_run(local, now);
	hfi1_link_report(local);
	hfi1_rx_intr_catch_up(local);
	if (tick)
		hfi1_mp_bury_dead(local);
	if (hfi1_is_due(&service->next_aging, now, HFI1_AGE_PERIOD_US))
		hfi1_addresses_age(&port->addresses);
}

void
hfi1_service_pass(struct hfi1_local *local)
{
	if (local->service == NULL || !hfi1_port_try_lock(local->port))
		return;
	if (!local->service->stopped)
		run_pass(local);
	hfi1_port_unlock(local->port);
}
