/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_rx_sequence.h"

#include "hfi1_control_tx.h"

#define LONG_SEQUENCE 47, 0
/* With only 32 bits, a sequence has gone back if it is this close behind, or this close to 0. */
#define SHORT_WINDOW RTE_BIT32(16)

void
hfi1_rx_peer_reset(struct hfi1_rx_peer *peer, uint64_t identity)
{
	peer->identity = identity;
	for (unsigned int queue = 0; queue < HFI1_MAX_QUEUES; queue++) {
		HFI1_STORE(peer->expected[queue], 0);
		peer->expected_high[queue] = 0;
	}
}

bool
hfi1_rx_count_gap(struct hfi1_rxq *rxq, uint32_t slot, const struct hfi1_wire_header *header)
{
	const struct hfi1_rx_peer *peer = &rxq->peers[slot];
	const unsigned int queue = header->queue % HFI1_MAX_QUEUES;
	const uint64_t expected =
		(uint64_t)peer->expected_high[queue] << 32 | peer->expected[queue];
	uint64_t gap = ((uint64_t)header->sequence_high << 32 | header->sequence) - expected;

	if ((header->flags & HFI1_WIRE_LONG_SEQUENCE) != 0) {
		gap &= HFI1_MASK(LONG_SEQUENCE);
		if (gap > HFI1_MASK(LONG_SEQUENCE) >> 1)
			return false;
	} else {
		gap = (uint32_t)gap;
		if (gap > UINT32_MAX - SHORT_WINDOW ||
		    (gap > INT32_MAX && header->sequence < SHORT_WINDOW))
			return false;
	}
	hfi1_count(&rxq->counters, HFI1_RX_MISSED, gap);
	HFI1_ADD(rxq->common.tables->peers.slots[slot].missed, gap);
	return true;
}

void
hfi1_rx_catch_up(struct hfi1_rxq *rxq, uint32_t slot, const struct hfi1_wire_header *sync)
{
	struct hfi1_rx_peer *peer = hfi1_rx_peer_of(rxq, slot, sync);
	const unsigned int queue = sync->queue % HFI1_MAX_QUEUES;

	/* Later frames may have overtaken it while it waited for the service. */
	if (!hfi1_rx_count_gap(rxq, slot, sync))
		return;
	HFI1_STORE(peer->expected[queue], sync->sequence);
	peer->expected_high[queue] = sync->sequence_high;
}

void
hfi1_rx_acknowledge_sync(struct hfi1_datapath *dp, const struct hfi1_rxq *rxq, uint32_t slot,
			 uint32_t lid, const struct hfi1_wire_header *sync)
{
	struct hfi1_control_packet ack = {
		.to = {lid, sync->control_context},
		.opcode = HFI1_OPCODE_NOTIFICATION,
		.header = dp->tables->self,
	};

	if ((sync->flags & HFI1_WIRE_LONG_SEQUENCE) == 0)
		return;
	ack.header.flags = HFI1_WIRE_SYNC_ACK;
	ack.header.to = sync->from;
	ack.header.handle = HFI1_LOAD(dp->tables->peers.slots[slot].handle);
	ack.header.queue = sync->queue;
	ack.header.length = rxq->common.index;
	ack.header.sequence = sync->sequence;
	(void)hfi1_control_send(dp, &ack, hfi1_gate_holder(&rxq->common.gate));
}
