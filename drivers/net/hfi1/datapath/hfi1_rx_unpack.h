/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* From the cursor into mbufs, by copy: eager buffers are read-only and freed in order. */

#ifndef HFI1_RX_UNPACK_H
#define HFI1_RX_UNPACK_H

#include "hfi1_frame.h"
#include "hfi1_mbuf_sse.h"
#include "hfi1_rx.h"

hfi1_unpack_t hfi1_rx_unpack_baseline, hfi1_rx_unpack_avx2, hfi1_rx_unpack_avx512;

/* One frame of any length, also when the pool has too few mbufs left for a bulk request. */
uint16_t hfi1_rx_unpack_one(struct hfi1_rxq *rxq, const uint8_t *eager, struct rte_mbuf **mbufs);
void hfi1_rx_learn_each(struct hfi1_rxq *rxq, struct rte_mbuf *const *mbufs, uint32_t count);

/* Frames that are too short to hold a tag are on no VLAN. */
static inline uint16_t
hfi1_rx_vlan(const uint8_t *frame, uint32_t length)
{
	return likely(length >= RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN) ? hfi1_outer_vlan(frame) : 0;
}

/* A frame's source, as a key of the address table. */
static inline uint64_t
source_of(const uint8_t *frame, uint32_t length)
{
	return hfi1_mac(frame + RTE_ETHER_ADDR_LEN) |
	       HFI1_PUT(HFI1_MAC_VLAN, hfi1_rx_vlan(frame, length));
}

/* Whether the address table already has that source behind the sender of the cursor's packet. */
static inline bool
is_learnt(const struct hfi1_rxq *rxq, uint64_t source)
{
	return hfi1_mac_table_knows(&rxq->common.tables->macs, source, rxq->cursor.slot);
}

static inline uint16_t
table_entry(const struct hfi1_cursor *cursor, const uint8_t *eager, uint32_t index)
{
	return hfi1_load16(eager + cursor->lengths + index * sizeof(uint16_t));
}

/* Sets the hashes of the frames that the cursor is about to pass. */
static inline void
set_hashes(const struct hfi1_cursor *cursor, const uint8_t *eager, struct rte_mbuf *const *mbufs,
	   uint32_t count)
{
	for (uint32_t index = 0; index < count; index++) {
		mbufs[index]->hash.rss =
			hfi1_load32(eager + cursor->hashes + index * sizeof(uint32_t));
		if ((table_entry(cursor, eager, index) & HFI1_TABLE_HAS_HASH) != 0)
			mbufs[index]->ol_flags |= RTE_MBUF_F_RX_RSS_HASH;
	}
}

/* What a frame takes of its packet, apart from any tail. */
static inline uint32_t
body_size(uint32_t length, bool has_tails)
{
	return RTE_ALIGN_CEIL(length, HFI1_BLOCK_SIZE) - (has_tails ? HFI1_BLOCK_SIZE : 0);
}

static inline uint32_t
least_length(bool has_tails)
{
	return has_tails ? HFI1_BLOCK_SIZE + 1 : RTE_ETHER_HDR_LEN;
}

static inline void
advance(struct hfi1_cursor *cursor, uint32_t frames, uint32_t size)
{
	cursor->frame += size;
	cursor->tail += frames * HFI1_BLOCK_SIZE;
	cursor->lengths += frames * sizeof(uint16_t);
	if (cursor->hashes != 0)
		cursor->hashes += frames * sizeof(uint32_t);
	cursor->left -= frames;
}

#endif /* HFI1_RX_UNPACK_H */
