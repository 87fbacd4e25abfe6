/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* A Tx queue's routes: kept current, and tallied when they fall idle. */

#include "hfi1_tx.h"

bool
hfi1_route_refresh(struct hfi1_tx *tx, uint32_t slot)
{
	const struct hfi1_port *port = tx->half.port;
	struct hfi1_route *route = &tx->state->routes[slot];
	struct hfi1_destination to;
	struct hfi1_wire_header *header;
	struct hfi1_peer_view view;
	uint32_t generation;

	if (!hfi1_peer_read(&port->peers.slots[slot], &view, &generation))
		return false;
	if (view.epoch != route->view.epoch)
		memset(route->sequences, 0, sizeof(route->sequences));
	route->view = view;
	route->stamp = hfi1_route_stamp(tx, generation);
	route->max_frame = view.steering.queues == 0
				   ? 0
				   : RTE_MIN((uint32_t)view.steering.max_frame, tx->max_frame);
	if (view.steering.hash_kinds != 0)
		hfi1_hash_prepare(&route->key, view.steering.key);

	to.lid = view.lid;
	to.is_16b = port->use_16b && (view.steering.flags & HFI1_STEERING_TAKES_16B) != 0;
	hfi1_head_init(&route->head, &hfi1_tx_channel(tx)->info, &tx->path, to, HFI1_OPCODE_FRAMES);
	header = hfi1_head_software(&route->head);
	*header = port->self;
	header->flags = view.steering.hash_kinds != 0 ? HFI1_WIRE_HASHES : 0;
	header->ticket = view.ticket;
	header->to = view.incarnation;
	header->queue = tx->half.index;
	return true;
}

/* Sent through the queue's own ring, so that it cannot overtake the frames that it counts. */
static bool
send_tallies(struct hfi1_local *local, struct hfi1_tx *tx, uint32_t slot)
{
	const struct hfi1_context *context = &local->contexts[tx->half.index];
	struct hfi1_route *route = hfi1_route_get(tx, slot);
	struct hfi1_wire_header *header;

	if (route == NULL)
		return false;
	header = hfi1_head_software(&route->head);
	header->frames = 0;
	header->length = 0;
	for (uint64_t queues = route->view.steering.queues; queues != 0; queues &= queues - 1) {
		unsigned int queue = __builtin_ctzll(queues);

		if (route->sequences[queue] == 0)
			continue;
		if (!hfi1_tx_reserve(tx, context, hfi1_head_blocks(&route->head, 0)))
			return false;
		header->sequence = route->sequences[queue];
		hfi1_send_packet(&tx->send, context, local->write, &route->head,
				 route->view.steering.contexts[queue], NULL, 0, 0);
	}
	return true;
}

/* A tally may be lost too, so it is repeated, at doubling intervals. */
static bool
tally_is_due(struct hfi1_route *route, uint32_t generation)
{
	uint32_t sent = HFI1_LOAD(route->sent);
	bool idle = sent == route->tallied_sent && generation == route->tallied_stamp;

	route->idle_ticks = idle ? route->idle_ticks + 1 : 0;
	route->tallied_sent = sent;
	route->tallied_stamp = generation;
	return sent != 0 && rte_is_power_of_2(route->idle_ticks);
}

void
hfi1_tx_tally(struct hfi1_local *local, struct hfi1_tx *tx, bool all)
{
	const struct hfi1_peers *peers = &local->port->peers;

	HFI1_FOREACH_REACHABLE(peers, slot) {
		struct hfi1_route *route = &tx->state->routes[slot];
		bool sent = false;

		if (all ? HFI1_LOAD(route->sent) == 0
			: !tally_is_due(route, peers->slots[slot].generation))
			continue;
		if (hfi1_gate_take(&tx->half.gate, HFI1_GATE_SERVICE)) {
			sent = (HFI1_LOAD(tx->half.gate.closed) & ~HFI1_CLOSED_STOPPED) == 0 &&
			       send_tallies(local, tx, slot);
			hfi1_tx_flush(tx, &local->contexts[tx->half.index]);
			hfi1_gate_leave(&tx->half.gate);
		}
		if (!sent)
			route->idle_ticks = 0;
	}
}
