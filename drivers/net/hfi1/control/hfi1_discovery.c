/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_service_state.h"

static struct hfi1_pending_peer *
find(struct hfi1_discovery *discovery, struct hfi1_endpoint endpoint)
{
	for (uint32_t index = 0; index < discovery->count; index++) {
		struct hfi1_pending_peer *pending = &discovery->list[index];

		if (pending->endpoint.lid == endpoint.lid &&
		    pending->endpoint.context == endpoint.context)
			return pending;
	}
	return NULL;
}

void
hfi1_discovery_add(struct hfi1_process *process, struct hfi1_endpoint endpoint, uint64_t until)
{
	struct hfi1_discovery *discovery = &process->service->discovery;
	struct hfi1_pending_peer *pending = find(discovery, endpoint);

	if (pending != NULL) {
		pending->until = RTE_MAX(pending->until, until);
	} else if (discovery->count < RTE_DIM(discovery->list)) {
		discovery->list[discovery->count++] =
			(struct hfi1_pending_peer){.endpoint = endpoint, .until = until};
		discovery->next_run = 0;
	}
}

void
hfi1_discovery_refused(struct hfi1_process *process, struct hfi1_endpoint endpoint)
{
	struct hfi1_pending_peer *pending = find(&process->service->discovery, endpoint);

	if (pending != NULL)
		pending->explained = true;
}

void
hfi1_discovery_restart(struct hfi1_process *process)
{
	struct hfi1_discovery *discovery = &process->service->discovery;
	const struct hfi1_port *port = process->port;

	/* A looped port sends through the switch to itself, as PSM2 ips_proto_connect does. */
	if (port->loopback && port->path.lid != 0)
		hfi1_discovery_add(
			process,
			(struct hfi1_endpoint){port->path.lid, port->tables.self.control_context},
			HFI1_FOR_EVER);
	for (uint32_t index = 0; index < discovery->count; index++) {
		discovery->list[index].since = 0;
		discovery->list[index].next_greeting = 0;
	}
	discovery->next_run = 0;
}

/* The chip drops a packet with another job key and tells nobody: Linux chip.c hfi1_set_ctxt_jkey */
static void
explain_silence(struct hfi1_process *process, struct hfi1_pending_peer *pending, uint64_t now)
{
	/* A port that died leaves its record for the rest of the lease. */
	uint64_t patience = HFI1_GREET_WARNING_US +
			    (pending->until == HFI1_FOR_EVER ? 0 : HFI1_LEASE_SECONDS * US_PER_S);

	if (pending->explained || now - pending->since < hfi1_ticks(patience))
		return;
	pending->explained = true;
	hfi1_log_limited(process,
			 "port %u:%u does not answer; check that it runs and logs that address, "
			 "job key 0x%04x (the same user and privilege) and P_Key 0x%04x",
			 pending->endpoint.lid, pending->endpoint.context,
			 process->port->pairs[HFI1_CONTROL]->info.base.jkey,
			 process->port->path.pkey);
}

static void
greet(struct hfi1_process *process, struct hfi1_pending_peer *pending, uint64_t now)
{
	uint64_t wait;

	if (pending->since == 0) {
		pending->since = now;
		hfi1_service_poll_fast(process, now);
	}
	explain_silence(process, pending, now);
	if (now < pending->next_greeting || !hfi1_protocol_greet(process, pending->endpoint))
		return;
	wait = RTE_MAX((now - pending->since) / 4, hfi1_ticks(HFI1_GREET_MIN_US));
	pending->next_greeting = now + RTE_MIN(wait, hfi1_ticks(HFI1_GREET_MAX_US));
}

void
hfi1_discovery_run(struct hfi1_process *process, uint64_t now)
{
	struct hfi1_discovery *discovery = &process->service->discovery;
	uint64_t awaited_until = 0;

	/* While a start may be waiting, each pass looks whether the answers have come. */
	if (!process->port->link_active ||
	    (now >= discovery->awaited_until && now < discovery->next_run))
		return;
	discovery->next_run = now + hfi1_ticks(HFI1_TICK_US);
	for (uint32_t index = discovery->count; index-- > 0;) {
		struct hfi1_pending_peer *pending = &discovery->list[index];
		bool answered =
			hfi1_peer_at(&process->service->protocol, pending->endpoint) != NULL;

		if (pending->until != HFI1_FOR_EVER && (answered || now > pending->until)) {
			*pending = discovery->list[--discovery->count];
		} else if (answered) {
			*pending = (struct hfi1_pending_peer){.endpoint = pending->endpoint,
							      .until = HFI1_FOR_EVER};
		} else {
			greet(process, pending, now);
			awaited_until =
				RTE_MAX(awaited_until, pending->since + hfi1_ticks(HFI1_ANSWER_US));
		}
	}
	discovery->awaited_until = awaited_until;
}
