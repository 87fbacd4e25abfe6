/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* A Tx queue's routes: kept current, and tallied when they fall idle. */

#include "hfi1_tx.h"

bool
hfi1_tx_peer_refresh(struct hfi1_txq *txq, uint32_t slot)
{
	const struct hfi1_port *port = txq->common.port;
	struct hfi1_tx_peer *peer = &txq->state->peers[slot];
	struct hfi1_destination to;
	struct hfi1_wire_header *header;
	struct hfi1_peer_info info;
	uint32_t generation;

	if (!hfi1_peer_entry_read(&port->peers.slots[slot], &info, &generation))
		return false;
	if (info.epoch != peer->info.epoch)
		memset(peer->sequences, 0, sizeof(peer->sequences));
	peer->info = info;
	peer->stamp = hfi1_tx_peer_stamp(txq, generation);
	peer->max_frame = info.steering.queues == 0
				  ? 0
				  : RTE_MIN((uint32_t)info.steering.max_frame, txq->max_frame);
	if (info.steering.hash_kinds != 0)
		hfi1_hash_prepare(&peer->key, info.steering.key);

	to.lid = info.lid;
	to.is_16b = port->use_16b && (info.steering.flags & HFI1_STEERING_TAKES_16B) != 0;
	hfi1_pio_header_init(&peer->pio_header, &hfi1_tx_channel(txq)->info, &txq->path, to,
			     HFI1_OPCODE_FRAMES);
	header = hfi1_pio_header_software(&peer->pio_header);
	*header = port->self;
	header->flags = info.steering.hash_kinds != 0 ? HFI1_WIRE_HASHES : 0;
	header->handle = info.handle;
	header->to = info.incarnation;
	header->queue = txq->common.index;
	return true;
}

/* Sent through the queue's own ring, so that it cannot overtake the frames that it counts. */
static bool
send_syncs(struct hfi1_process *process, struct hfi1_txq *txq, uint32_t slot)
{
	const struct hfi1_context *context = &process->contexts[txq->common.index];
	struct hfi1_tx_peer *peer = hfi1_tx_peer_get(txq, slot);
	struct hfi1_wire_header *header;

	if (peer == NULL)
		return false;
	header = hfi1_pio_header_software(&peer->pio_header);
	header->frames = 0;
	header->length = 0;
	for (uint64_t queues = peer->info.steering.queues; queues != 0; queues &= queues - 1) {
		unsigned int queue = rte_ctz64(queues);

		if (peer->sequences[queue] == 0)
			continue;
		if (!hfi1_tx_reserve(txq, context, hfi1_pio_header_blocks(&peer->pio_header, 0)))
			return false;
		header->sequence = peer->sequences[queue];
		hfi1_send_packet(&txq->send, context, process->write, &peer->pio_header,
				 peer->info.steering.contexts[queue], NULL, 0, 0);
	}
	return true;
}

/* A tally may be lost too, so it is repeated, at doubling intervals. */
static bool
sync_is_due(struct hfi1_tx_peer *peer, uint32_t generation)
{
	uint32_t sent = HFI1_LOAD(peer->sent);
	bool idle = sent == peer->synced_sent && generation == peer->synced_stamp;

	peer->idle_ticks = idle ? peer->idle_ticks + 1 : 0;
	peer->synced_sent = sent;
	peer->synced_stamp = generation;
	return sent != 0 && rte_is_power_of_2(peer->idle_ticks);
}

void
hfi1_tx_sync_sequences(struct hfi1_process *process, struct hfi1_txq *txq, bool all)
{
	const struct hfi1_peer_table *peers = &process->port->peers;

	HFI1_FOREACH_REACHABLE(peers, slot) {
		struct hfi1_tx_peer *peer = &txq->state->peers[slot];
		bool sent = false;

		if (all ? HFI1_LOAD(peer->sent) == 0
			: !sync_is_due(peer, peers->slots[slot].generation))
			continue;
		if (hfi1_gate_take(&txq->common.gate, HFI1_GATE_SERVICE)) {
			sent = (HFI1_LOAD(txq->common.gate.closed) & ~HFI1_CLOSED_STOPPED) == 0 &&
			       send_syncs(process, txq, slot);
			hfi1_tx_flush(txq, &process->contexts[txq->common.index]);
			hfi1_gate_leave(&txq->common.gate);
		}
		if (!sent)
			peer->idle_ticks = 0;
	}
}
