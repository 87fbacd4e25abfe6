/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_rx_unpack.h"

#include "hfi1_control_rx.h"

static __rte_noinline void
learn(struct hfi1_rxq *rxq, const uint8_t *frame, uint64_t source)
{
	struct hfi1_tables *tables = rxq->common.tables;
	const uint32_t slot = rxq->cursor.slot;
	const uint32_t before = hfi1_mac_table_lookup(&tables->macs, source);
	unsigned int flags = 0;

	if (slot == HFI1_NO_SLOT)
		return;
	if (hfi1_mac(frame) == HFI1_BROADCAST)
		flags |= HFI1_LEARN_KNOWN_TO_ALL;
	if (HFI1_LOAD(tables->peers.slots[slot].may_be_gone))
		flags |= HFI1_LEARN_MAY_BE_GONE;
	if (flags == HFI1_LEARN_KNOWN_TO_ALL && before != slot && before != HFI1_NO_SLOT)
		hfi1_control_replay_move(hfi1_datapaths[rxq->common.port_id],
					 hfi1_gate_holder(&rxq->common.gate), source, slot);
	if (!hfi1_mac_table_learn(&tables->macs, source, slot, flags))
		hfi1_count(&rxq->counters, HFI1_RX_UNLEARNT, 1);
}

void
hfi1_rx_learn_each(struct hfi1_rxq *rxq, struct rte_mbuf *const *mbufs, uint32_t count)
{
	uint64_t last = 0;

	for (uint32_t index = 0; index < count; index++) {
		const uint8_t *frame = rte_pktmbuf_mtod(mbufs[index], const uint8_t *);
		const uint64_t source = source_of(frame, mbufs[index]->data_len);

		if (source != last && unlikely(!is_learnt(rxq, source)))
			learn(rxq, frame, source);
		last = source;
	}
}

static uint16_t
drop(struct hfi1_rxq *rxq, enum hfi1_counter reason, uint32_t frames, uint32_t size)
{
	hfi1_count(&rxq->counters, reason, frames);
	hfi1_count(&rxq->counters, HFI1_RX_ERRORS, frames);
	advance(&rxq->cursor, frames, size);
	return 0;
}

/* Copies a part of the frame at the cursor, which has that length. */
static void
copy_part(uint8_t *to, const struct hfi1_cursor *cursor, const uint8_t *eager, uint32_t length,
	  uint32_t offset, uint32_t size)
{
	const uint32_t tail_offset = cursor->has_tails ? length - HFI1_BLOCK_SIZE : length;
	const uint32_t in_body = offset < tail_offset ? RTE_MIN(size, tail_offset - offset) : 0;

	if (in_body != 0)
		memcpy(to, eager + cursor->frame + offset, in_body);
	if (in_body != size)
		memcpy(to + in_body, eager + cursor->tail + (offset + in_body - tail_offset),
		       size - in_body);
}

static struct rte_mbuf *
copy_to_chain(const struct hfi1_rxq *rxq, const uint8_t *eager, uint32_t length)
{
	struct rte_mbuf *first = NULL;
	struct rte_mbuf **link = &first;
	uint16_t segments = 0;

	for (uint32_t copied = 0; copied < length; segments++) {
		struct rte_mbuf *segment = rte_mbuf_raw_alloc(rxq->pool);
		uint32_t part = RTE_MIN(length - copied, rxq->room);

		if (segment == NULL) {
			rte_pktmbuf_free(first);
			return NULL;
		}
		hfi1_mbuf_init(segment, rxq->rearm, rxq->ol_flags, part);
		copy_part(rte_pktmbuf_mtod(segment, uint8_t *), &rxq->cursor, eager, length, copied,
			  part);
		copied += part;
		*link = segment;
		link = &segment->next;
		first->nb_segs = segments + 1;
		first->pkt_len = copied;
	}
	return first;
}

uint16_t
hfi1_rx_unpack_one(struct hfi1_rxq *rxq, const uint8_t *eager, struct rte_mbuf **mbufs)
{
	struct hfi1_cursor *cursor = &rxq->cursor;
	uint32_t length = cursor->length != 0 ? cursor->length
					      : table_entry(cursor, eager, 0) & HFI1_TABLE_LENGTH;
	uint32_t size = body_size(length, cursor->has_tails);

	if (length < least_length(cursor->has_tails) || size > cursor->end - cursor->frame)
		return drop(rxq, HFI1_RX_MALFORMED, cursor->left, 0);
	if (length > rxq->room && !HFI1_LOAD(rxq->scatter))
		return drop(rxq, HFI1_RX_TOO_LONG, 1, size);
	mbufs[0] = copy_to_chain(rxq, eager, length);
	if (mbufs[0] == NULL) {
		hfi1_count(&rxq->counters, HFI1_RX_NO_MBUF, 1);
		return 0;
	}
	if (cursor->hashes != 0)
		set_hashes(cursor, eager, mbufs, 1);
	hfi1_rx_learn_each(rxq, mbufs, 1);
	rxq->same = 0;
	rxq->bytes += length;
	advance(cursor, 1, size);
	return 1;
}
