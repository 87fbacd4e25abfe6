/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The body of every unpacker. Define HFI1_VECTOR first, which sets the width of copies. */

#ifndef HFI1_RX_UNPACK_VEC_H
#define HFI1_RX_UNPACK_VEC_H

#include "hfi1_block.h"
#include "hfi1_rx_lro.h"
#include "hfi1_rx_unpack.h"

/* What is compared between frames. Each has a whole block to read. */
struct frame_start {
	__m128i ether;	   /* both addresses, the type, and an IPv4 header's version and length */
	uint32_t protocol; /* with IPv4's fragment field and time to live */
};

#define PROTOCOL_OFFSET (RTE_ETHER_HDR_LEN + offsetof(struct rte_ipv4_hdr, fragment_offset))

static inline struct frame_start
start_of(const uint8_t *frame)
{
	return (struct frame_start){_mm_loadu_si128((const __m128i *)frame),
				    hfi1_load32(frame + PROTOCOL_OFFSET)};
}

static inline uint8_t
what_is_same(struct frame_start differing, bool has_short)
{
	/* Left out: the type of service, the time to live and the flag against fragmenting. */
	bool kind_differs =
		HFI1_GET_BITS(differing.ether[1], 55, 32) != 0 ||
		(differing.protocol &
		 RTE_BE32((RTE_IPV4_HDR_MF_FLAG | RTE_IPV4_HDR_OFFSET_MASK) << 16 | UINT8_MAX)) !=
			0;

	return (HFI1_GET(HFI1_MAC_ADDRESS, differing.ether[0]) == 0 ? HFI1_SAME_DESTINATION : 0) |
	       (kind_differs || has_short ? 0 : HFI1_SAME_KIND);
}

/* Whether the source addresses or the VLANs may differ. Untagged frames have no TCI to compare. */
static inline bool
sources_differ(struct frame_start first, struct frame_start differing)
{
	if ((HFI1_GET_BITS(differing.ether[0], 63, 48) |
	     HFI1_GET_BITS(differing.ether[1], 47, 0)) != 0)
		return true;
	return HFI1_GET_BITS(differing.ether[1], 63, 48) != 0 &&
	       hfi1_is_vlan_type(HFI1_GET_BITS(first.ether[1], 47, 32));
}

/* Whether a frame can be copied in whole blocks to one mbuf. */
static inline bool
is_simple(uint32_t length, uint32_t room, bool has_tails)
{
	return length >= least_length(has_tails) &&
	       length <= RTE_ALIGN_FLOOR(room, HFI1_BLOCK_SIZE);
}

/* Copies out and checks the lengths of the next simple frames. Returns how many there are. */
static inline uint32_t
read_lengths(const struct hfi1_rxq *rxq, const uint8_t *eager, uint16_t *lengths, uint32_t count,
	     bool has_tails)
{
	const uint32_t available = rxq->cursor.end - rxq->cursor.frame;
	uint32_t size = 0;
	uint32_t index;

	for (index = 0; index < count; index++) {
		lengths[index] = table_entry(&rxq->cursor, eager, index) & HFI1_TABLE_LENGTH;
		size += body_size(lengths[index], has_tails);
		if (!is_simple(lengths[index], rxq->room, has_tails) || size > available)
			break;
	}
	return index;
}

/* lengths is NULL if all have the cursor's. */
static inline uint16_t
unpack_simple(struct hfi1_rxq *rxq, const uint8_t *eager, struct rte_mbuf **mbufs, uint32_t count,
	      const uint16_t *lengths, const bool has_tails)
{
	struct hfi1_cursor *cursor = &rxq->cursor;
	const uint8_t *const start = eager + cursor->frame;
	const uint32_t same_length = cursor->length;
	const uint64_t rearm = rxq->rearm;
	const uint64_t ol_flags = rxq->ol_flags;
	const uint8_t *const tails = eager + cursor->tail;
	const uint8_t *from = start;
	struct frame_start differing = {0};
	struct frame_start first;
	bool has_short = false;
	uint32_t bytes = 0;

	if (unlikely(count == 0 || rte_mempool_get_bulk(rxq->pool, (void **)mbufs, count) != 0))
		return hfi1_rx_unpack_one(rxq, eager, mbufs);
	first = start_of(start);
	for (size_t index = 0; index < count; index++) {
		struct rte_mbuf *mbuf = mbufs[index];
		uint8_t *to = (uint8_t *)mbuf->buf_addr + RTE_PKTMBUF_HEADROOM;
		const uint32_t length = lengths != NULL ? lengths[index] : same_length;
		const uint8_t *end = from + body_size(length, has_tails);

		hfi1_mbuf_init(mbuf, rearm, ol_flags, length);
		differing.ether |= start_of(from).ether ^ first.ether;
		differing.protocol |= start_of(from).protocol ^ first.protocol;
		has_short |= length < HFI1_PLAIN_HEADERS;
		bytes += length;
		if (has_tails)
			hfi1_block_copy(to + length - HFI1_BLOCK_SIZE,
					tails + index * HFI1_BLOCK_SIZE, NULL);
		do {
			hfi1_block_copy(to, from, NULL);
			to += HFI1_BLOCK_SIZE;
			from += HFI1_BLOCK_SIZE;
		} while (from != end);
	}
	if (cursor->hashes != 0)
		set_hashes(cursor, eager, mbufs, count);
	/* The source is read from the packet. Reading the mbuf would wait for the stores above. */
	if (sources_differ(first, differing) ||
	    unlikely(!is_learnt(rxq, source_of(start, lengths != NULL ? lengths[0] : same_length))))
		hfi1_rx_learn_each(rxq, mbufs, count);
	rxq->same = what_is_same(differing, has_short);
	rxq->bytes += bytes;
	advance(cursor, count, from - start);
	return count;
}

static inline uint16_t
unpack_layout(struct hfi1_rxq *rxq, const uint8_t *eager, struct rte_mbuf **mbufs, uint32_t count,
	      const bool has_tails)
{
	const struct hfi1_cursor *cursor = &rxq->cursor;
	uint16_t lengths[HFI1_BATCH];

	count = RTE_MIN(count, (uint32_t)cursor->left);
	count = RTE_MIN(count, HFI1_BATCH);
	if (cursor->length == 0)
		return unpack_simple(rxq, eager, mbufs,
				     read_lengths(rxq, eager, lengths, count, has_tails), lengths,
				     has_tails);
	if (unlikely(!is_simple(cursor->length, rxq->room, has_tails) ||
		     count * body_size(cursor->length, has_tails) > cursor->end - cursor->frame))
		return cursor->is_fragment ? hfi1_rx_lro_take_fragment(rxq, eager, mbufs)
					   : hfi1_rx_unpack_one(rxq, eager, mbufs);
	return unpack_simple(rxq, eager, mbufs, count, NULL, has_tails);
}

static inline uint16_t
unpack(struct hfi1_rxq *rxq, const uint8_t *eager, struct rte_mbuf **mbufs, uint32_t count)
{
	return rxq->cursor.has_tails ? unpack_layout(rxq, eager, mbufs, count, true)
				     : unpack_layout(rxq, eager, mbufs, count, false);
}

#endif /* HFI1_RX_UNPACK_VEC_H */
