/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_recovery.h"

#include "hfi1_errno.h"
#include "hfi1_rx.h"
#include "hfi1_service.h"
#include "hfi1_tx.h"

void
hfi1_recovery_request(struct hfi1_local *local, struct hfi1_channel *channel, uint32_t needs,
		      uint64_t now)
{
	if ((needs & ~channel->needs & HFI1_NEEDS_RECEIVE_RESTART) != 0)
		channel->drain_until = now + hfi1_ticks(HFI1_RX_DRAIN_US);
	HFI1_STORE(channel->needs, channel->needs | needs);
	hfi1_gate_close(&channel->tx.half.gate, HFI1_CLOSED_RECOVERY, true);
	HFI1_STORE(channel->rx.handler, HFI1_SLOW_HANDLER);
	/* A changed LID, P_Key or VL halts a context, and would halt it again. */
	local->service->link.next_path = 0;
	hfi1_service_stay_alert(local, now);
}

/*
 * A freeze stops both halves (Linux chip.c handle_freeze), and on OPA100 comes with every link
 * down. CN5000 only stops sending then: OPX fi_opx_hfi1_progress.h opx_handle_events.
 */
void
hfi1_recovery_note_events(struct hfi1_local *local, struct hfi1_channel *channel, uint64_t events,
			  uint64_t now)
{
	if ((events & HFI1_EVENT_FROZEN) != 0)
		hfi1_recovery_request(local, channel, HFI1_NEEDS_RESET | HFI1_NEEDS_RECEIVE_RESTART,
				      now);
	else if ((events & HFI1_EVENT_LINKDOWN) != 0 && channel->info.chip == HFI1_CHIP_CN5000)
		hfi1_recovery_request(local, channel, HFI1_NEEDS_RESET, now);
}

/* The kernel sets no event bit for a halt: Linux chip.c is_sendctxt_err_int */
void
hfi1_recovery_check_halt(struct hfi1_local *local, struct hfi1_channel *channel, uint64_t now)
{
	const struct hfi1_context *context = hfi1_context_of(local, channel);

	if (((channel->needs | channel->under_way) & HFI1_NEEDS_RESET) != 0 ||
	    !hfi1_send_is_halted(context))
		return;
	hfi1_recovery_request(local, channel, HFI1_NEEDS_RESET, now);
	if (!local->service->link.is_active ||
	    (HFI1_LOAD(*context->events) & (HFI1_EVENT_FROZEN | HFI1_EVENT_LINKDOWN)) != 0)
		return;
	hfi1_count(&local->port->counters, HFI1_SEND_HALTS, 1);
	if (now < channel->halts_recur_until)
		hfi1_complain(local,
			      "context %u keeps halting, and is reset each time; the kernel's log "
			      "has the cause",
			      channel->info.sizes.ctxt);
	else
		HFI1_LOG(WARNING, local->port->name,
			 "the send half of context %u halted; resetting it. The kernel's log has "
			 "the cause",
			 channel->info.sizes.ctxt);
	channel->halts_recur_until = now + hfi1_ticks(HFI1_TICK_US);
}

/*
 * Nothing shows whether reception is on, and a freeze may have stopped it after its restart
 * (Linux chip.c rxe_freeze). Until a first packet comes, another restart has nothing to wipe.
 */
static bool
may_be_deaf(struct hfi1_local *local, struct hfi1_channel *channel, uint64_t now)
{
	if (now < channel->thawing_until && (hfi1_rx_has_frames(local, &channel->rx) ||
					     HFI1_LOAD(channel->rx.receive.head.offset) != 0))
		channel->thawing_until = 0;
	return now < channel->thawing_until;
}

void
hfi1_recovery_check_reception(struct hfi1_local *local, struct hfi1_channel *channel, uint64_t now)
{
	const struct hfi1_context *context = hfi1_context_of(local, channel);
	struct hfi1_rx *rx = &channel->rx;

	if (!channel->receiving || (channel->needs | channel->under_way) != 0 ||
	    HFI1_LOAD(rx->cursor.left) != 0 ||
	    !(may_be_deaf(local, channel, now) ||
	      hfi1_receive_is_falsely_full(&rx->receive, context))) {
		hfi1_gate_close(&rx->half.gate, HFI1_CLOSED_CHANGE, false);
		return;
	}
	hfi1_service_stay_alert(local, now);
	if (!hfi1_half_try_seize(&rx->half))
		return;
	if (may_be_deaf(local, channel, now)) {
		hfi1_channel_stop_receiving(local, channel);
		(void)hfi1_channel_start_receiving(local, channel);
	} else if (rx->cursor.left == 0 && hfi1_receive_clear_false_full(&rx->receive, context)) {
		hfi1_count(&local->port->counters, HFI1_FALSE_EAGER_FULL, 1);
		hfi1_complain(local,
			      "the eager buffers of context %u were full with no packet waiting; "
			      "freed them",
			      channel->info.sizes.ctxt);
	}
	hfi1_half_release(&rx->half);
}

/*
 * The kernel refuses to reset a healthy context and one that is still frozen in the same words
 * (Linux file_ops.c ctxt_reset), and a freeze may not show in the credit word. A packet that does
 * nothing tells them apart: only a healthy context gives its credit back. Needs the Tx gate.
 */
static void
send_probe(struct hfi1_local *local, struct hfi1_channel *channel)
{
	const struct hfi1_context *context = hfi1_context_of(local, channel);
	const struct hfi1_port *port = local->port;
	struct hfi1_tx *tx = &channel->tx;
	struct hfi1_wire_header *header;
	struct hfi1_head head;

	hfi1_head_init(&head, &channel->info, &tx->path,
		       (struct hfi1_destination){tx->path.lid, port->use_16b},
		       HFI1_OPCODE_NOTIFICATION);
	header = hfi1_head_software(&head);
	*header = port->self;
	header->to = port->self.from;
	if (hfi1_tx_reserve(tx, context, hfi1_head_blocks(&head, 0))) {
		/* It asks for the return itself, since a forced one lands at no known time. */
		tx->send.asked = tx->send.fill - tx->send.third;
		hfi1_send_packet(&tx->send, context, local->write, &head,
				 port->self.control_context, NULL, 0, 0);
	}
	hfi1_tx_flush(tx, context);
	/* A ring with no room for the probe holds a packet that asks. */
	channel->probe_fill = tx->send.asked;
}

void
hfi1_recovery_check_probe(struct hfi1_local *local, struct hfi1_channel *channel, uint64_t now)
{
	struct hfi1_tx *tx = &channel->tx;
	bool returned;

	if (channel->doubted == 0 || channel->under_way != 0 || now < channel->probe_until)
		return;
	hfi1_service_stay_alert(local, now);
	if (!hfi1_half_try_seize(&tx->half))
		return;
	(void)hfi1_send_refresh(&tx->send, hfi1_context_of(local, channel));
	returned = (int32_t)(tx->send.freed - channel->probe_fill) >= 0;
	if (!returned)
		hfi1_recovery_request(local, channel, channel->doubted, now);
	channel->doubted = 0;
	hfi1_half_release(&tx->half);
}

/* Takes both gates, since a reset touches both halves and the kernel guards neither. */
static bool
try_to_begin(struct hfi1_local *local, struct hfi1_channel *channel, uint64_t now)
{
	hfi1_service_stay_alert(local, now);
	if (now < channel->recover_after ||
	    channel->tx.path_generation != local->port->path_generation ||
	    (channel->receiving && now < channel->drain_until &&
	     hfi1_rx_has_frames(local, &channel->rx)))
		return false;
	hfi1_gate_close(&channel->rx.half.gate, HFI1_CLOSED_RECOVERY, true);
	if (!hfi1_gate_take(&channel->rx.half.gate, HFI1_GATE_SERVICE))
		return false;
	if (!hfi1_gate_take(&channel->tx.half.gate, HFI1_GATE_SERVICE)) {
		hfi1_gate_leave(&channel->rx.half.gate);
		return false;
	}
	channel->under_way = channel->needs;
	HFI1_STORE(channel->needs, 0);
	return true;
}

static struct hfi1_channel *
choose_channel(struct hfi1_local *local)
{
	const struct hfi1_link *link = &local->service->link;
	const uint64_t now = rte_get_tsc_cycles();
	bool watched = false;

	HFI1_FOREACH_CHANNEL(local->port, channel) {
		if (channel->needs == 0)
			continue;
		/* Events first: a later acknowledgement would wipe out a second freeze. */
		if (!watched)
			hfi1_link_watch(local, now);
		watched = true;
		if (!local->port->link_active || link->next_path == 0)
			return NULL;
		if (try_to_begin(local, channel, now))
			return channel;
	}
	return NULL;
}

/* Runs without the lock, and ends by leaving the gates, for which the lock's holder may wait. */
static int
reset(struct hfi1_local *local, struct hfi1_channel *channel, uint32_t needs, bool receiving)
{
	const struct hfi1_context *context = hfi1_context_of(local, channel);
	bool restart = (needs & HFI1_NEEDS_RECEIVE_RESTART) != 0;
	int result = 0;

	if (restart && receiving)
		hfi1_channel_stop_receiving(local, channel);
	if ((needs & HFI1_NEEDS_RESET) != 0) {
		rte_wmb();
		result = hfi1_context_ioctl(context, HFI1_IOCTL_CTXT_RESET, NULL);
		if (result == 0)
			hfi1_send_init(&channel->tx.send, channel->info.sizes.credits);
		else if (result == -ENOLCK && !hfi1_send_is_halted(context))
			send_probe(local, channel);
	}
	/*
	 * The reset has wiped the header queue if the halt was a freeze, whose event may have come
	 * only now, and has left reception off if the halt came first: Linux file_ops.c ctxt_reset.
	 */
	if (restart || (HFI1_LOAD(*context->events) & HFI1_EVENT_FROZEN) != 0 ||
	    (HFI1_LOAD(channel->needs) & HFI1_NEEDS_RECEIVE_RESTART) != 0) {
		if (receiving)
			(void)hfi1_channel_start_receiving(local, channel);
		else
			(void)hfi1_receive_restart(&channel->rx.receive, context, false);
	}
	hfi1_gate_leave(&channel->tx.half.gate);
	hfi1_gate_leave(&channel->rx.half.gate);
	return result;
}

static void
conclude(struct hfi1_local *local, struct hfi1_channel *channel, bool was_halted, int result)
{
	const uint32_t needs = channel->under_way;
	const uint64_t now = rte_get_tsc_cycles();
	struct hfi1_port *port = local->port;

	channel->under_way = 0;
	channel->doubted = 0;
	/* The kernel waits out a freeze only for a context that it marked frozen. */
	if ((needs & HFI1_NEEDS_RECEIVE_RESTART) != 0)
		channel->thawing_until =
			was_halted || result != 0 ? now + hfi1_ticks(HFI1_THAW_US) : 0;
	hfi1_count(&port->counters, result == 0 ? HFI1_CONTEXT_RESETS : HFI1_RESET_FAILURES, 1);
	if (result == 0) {
		HFI1_LOG(INFO, port->name, "context %u is reset", channel->info.sizes.ctxt);
	} else if (result == -ENODEV) {
		hfi1_link_fail(local, "has shut down");
	} else if (result == -ENOLCK && !hfi1_send_is_halted(hfi1_context_of(local, channel))) {
		channel->doubted = needs;
		channel->probe_until = now + hfi1_ticks(HFI1_PROBE_US);
	} else {
		struct hfi1_error error;

		(void)hfi1_explain(&error, local->adapter, HFI1_IOCTL_CTXT_RESET, result);
		hfi1_complain(local, "context %u waits for its reset: %s", channel->info.sizes.ctxt,
			      error.text);
		hfi1_recovery_request(local, channel, needs, now);
		channel->recover_after = now + hfi1_ticks(HFI1_TICK_US);
	}
	hfi1_gate_close(&channel->rx.half.gate, HFI1_CLOSED_RECOVERY, false);
	hfi1_gate_close(&channel->tx.half.gate, HFI1_CLOSED_RECOVERY, channel->needs != 0);
	if (channel->tx.half.index == HFI1_CONTROL)
		hfi1_segment_hail(local);
	hfi1_service_stay_alert(local, now);
}

void
hfi1_recovery_run(struct hfi1_local *local)
{
	struct hfi1_channel *channel;
	bool was_halted;
	bool receiving;
	int result;

	hfi1_port_lock(local->port);
	channel = choose_channel(local);
	receiving = channel != NULL && channel->receiving;
	hfi1_port_unlock(local->port);
	if (channel == NULL)
		return;
	was_halted = hfi1_send_is_halted(hfi1_context_of(local, channel));
	result = reset(local, channel, channel->under_way, receiving);
	hfi1_port_lock(local->port);
	conclude(local, channel, was_halted, result);
	hfi1_port_unlock(local->port);
}
