/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* A Tx queue's own view of each peer: its ready-made header and its sequences. */

#include "hfi1_tx.h"

bool
hfi1_tx_peer_refresh(struct hfi1_txq *txq, uint32_t slot)
{
	const struct hfi1_tables *tables = txq->common.tables;
	struct hfi1_tx_peer *peer = &txq->state->peers[slot];
	struct hfi1_destination to;
	struct hfi1_wire_header *header;
	struct hfi1_peer_info info;
	uint32_t generation;

	if (!hfi1_peer_entry_read(&tables->peers.slots[slot], &info, &generation))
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
	to.is_16b = tables->use_16b && (info.steering.flags & HFI1_STEERING_TAKES_16B) != 0;
	hfi1_pio_header_init(&peer->pio_header, txq->info, &txq->path, to, HFI1_OPCODE_FRAMES);
	header = hfi1_pio_header_software(&peer->pio_header);
	*header = tables->self;
	header->flags = info.steering.hash_kinds != 0 ? HFI1_WIRE_HASHES : 0;
	header->handle = info.handle;
	header->to = info.incarnation;
	header->queue = txq->common.index;
	return true;
}

/* Sent through the queue's own ring, so that it cannot overtake the frames that it counts. */
bool
hfi1_tx_sync(struct hfi1_datapath *dp, struct hfi1_txq *txq, uint32_t slot)
{
	const struct hfi1_context *context = &dp->contexts[txq->common.index];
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
		hfi1_send_packet(&txq->send, context, dp->write, &peer->pio_header,
				 peer->info.steering.contexts[queue], NULL, 0, 0);
	}
	return true;
}
