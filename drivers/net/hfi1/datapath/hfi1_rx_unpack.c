/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* From the cursor into mbufs, by copy: eager buffers are read-only and freed in order. */

#include "hfi1_frame.h"
#include "hfi1_rx.h"

/* What is compared between frames. Each has a whole block to read. */
struct frame_start {
	hfi1_lane16_t ether; /* both addresses, the type, and an IPv4 header's version and length */
	uint32_t protocol;   /* with IPv4's fragment field and time to live */
};

#define PROTOCOL_OFFSET (RTE_ETHER_HDR_LEN + offsetof(struct rte_ipv4_hdr, fragment_offset))
/* A shorter frame may lack the header that its protocol promises. */
#define WHOLE_HEADERS (RTE_ETHER_HDR_LEN + sizeof(struct rte_ipv4_hdr) + sizeof(struct rte_tcp_hdr))

static __rte_always_inline struct frame_start
start_of(const uint8_t *frame)
{
	return (struct frame_start){*(const hfi1_lane16_t *)frame,
				    *(const hfi1_loose32_t *)(frame + PROTOCOL_OFFSET)};
}

static __rte_always_inline uint8_t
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

static __rte_always_inline bool
sources_differ(struct frame_start differing)
{
	return (HFI1_GET_BITS(differing.ether[0], 63, 48) |
		HFI1_GET_BITS(differing.ether[1], 31, 0)) != 0;
}

static __rte_always_inline void
learn(struct hfi1_rxq *rxq, uint64_t mac)
{
	if (likely(rxq->cursor.slot != HFI1_NO_SLOT) &&
	    unlikely(!hfi1_mac_table_learn(&rxq->common.port->macs, mac, rxq->cursor.slot)))
		hfi1_count(&rxq->counters, HFI1_RX_UNLEARNT, 1);
}

static __rte_noinline void
learn_each(struct hfi1_rxq *rxq, struct rte_mbuf *const *mbufs, uint32_t count)
{
	uint64_t last = 0;

	for (uint32_t index = 0; index < count; index++) {
		uint64_t mac = hfi1_mac(
			rte_pktmbuf_mtod_offset(mbufs[index], const void *, RTE_ETHER_ADDR_LEN));

		if (mac != last)
			learn(rxq, mac);
		last = mac;
	}
}

static __rte_always_inline void
init_mbuf(struct rte_mbuf *mbuf, uint64_t rearm, uint64_t ol_flags, uint32_t length)
{
	typedef uint64_t pair_t __attribute__((vector_size(16), aligned(8), may_alias));

	RTE_BUILD_BUG_ON(offsetof(struct rte_mbuf, ol_flags) !=
			 offsetof(struct rte_mbuf, data_off) + 8);
	RTE_BUILD_BUG_ON(offsetof(struct rte_mbuf, pkt_len) !=
			 offsetof(struct rte_mbuf, packet_type) + 4);
	RTE_BUILD_BUG_ON(offsetof(struct rte_mbuf, data_len) !=
			 offsetof(struct rte_mbuf, packet_type) + 8);
	*(pair_t *)((uint8_t *)mbuf + offsetof(struct rte_mbuf, data_off)) =
		(pair_t){rearm, ol_flags};
	*(pair_t *)((uint8_t *)mbuf + offsetof(struct rte_mbuf, packet_type)) =
		(pair_t){(uint64_t)length << 32, length};
}

static __rte_always_inline const hfi1_loose16_t *
table_lengths(const struct hfi1_cursor *cursor, const uint8_t *eager)
{
	return (const hfi1_loose16_t *)(eager + cursor->lengths);
}

/* Sets the hashes of the frames that the cursor is about to pass. */
static __rte_always_inline void
set_hashes(const struct hfi1_cursor *cursor, const uint8_t *eager, struct rte_mbuf *const *mbufs,
	   uint32_t count)
{
	const hfi1_loose32_t *hashes = (const hfi1_loose32_t *)(eager + cursor->hashes);

	for (uint32_t index = 0; index < count; index++) {
		mbufs[index]->hash.rss = hashes[index];
		if ((table_lengths(cursor, eager)[index] & HFI1_TABLE_HAS_HASH) != 0)
			mbufs[index]->ol_flags |= RTE_MBUF_F_RX_RSS_HASH;
	}
}

static __rte_always_inline void
advance(struct hfi1_cursor *cursor, uint32_t frames, uint32_t size)
{
	cursor->frame += size;
	cursor->lengths += frames * sizeof(uint16_t);
	if (cursor->hashes != 0)
		cursor->hashes += frames * sizeof(uint32_t);
	cursor->left -= frames;
}

static uint16_t
drop(struct hfi1_rxq *rxq, enum hfi1_counter reason, uint32_t frames, uint32_t size)
{
	hfi1_count(&rxq->counters, reason, frames);
	hfi1_count(&rxq->counters, HFI1_RX_ERRORS, frames);
	advance(&rxq->cursor, frames, size);
	return 0;
}

static struct rte_mbuf *
copy_to_chain(const struct hfi1_rxq *rxq, const uint8_t *from, uint32_t length)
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
		init_mbuf(segment, rxq->rearm, rxq->ol_flags, part);
		memcpy(rte_pktmbuf_mtod(segment, void *), from + copied, part);
		copied += part;
		*link = segment;
		link = &segment->next;
		first->nb_segs = segments + 1;
		first->pkt_len = copied;
	}
	return first;
}

/* One frame of any length, also when the pool has too few mbufs left for a bulk request. */
static __rte_noinline uint16_t
unpack_carefully(struct hfi1_rxq *rxq, const uint8_t *eager, struct rte_mbuf **mbufs)
{
	struct hfi1_cursor *cursor = &rxq->cursor;
	uint32_t length = cursor->length != 0 ? cursor->length
					      : table_lengths(cursor, eager)[0] & HFI1_TABLE_LENGTH;
	uint32_t size = RTE_ALIGN_CEIL(length, HFI1_BLOCK_SIZE);

	if (length < RTE_ETHER_HDR_LEN || size > cursor->end - cursor->frame)
		return drop(rxq, HFI1_RX_MALFORMED, cursor->left, 0);
	if (length > rxq->room && !rxq->scatter)
		return drop(rxq, HFI1_RX_TOO_LONG, 1, size);
	mbufs[0] = copy_to_chain(rxq, eager + cursor->frame, length);
	if (mbufs[0] == NULL) {
		hfi1_count(&rxq->counters, HFI1_RX_NO_MBUF, 1);
		return 0;
	}
	if (cursor->hashes != 0)
		set_hashes(cursor, eager, mbufs, 1);
	learn_each(rxq, mbufs, 1);
	rxq->same = 0;
	hfi1_count(&rxq->counters, HFI1_RX_BYTES, length);
	advance(cursor, 1, size);
	return 1;
}

/* Whether a frame can be copied in whole blocks to one mbuf. */
static __rte_always_inline bool
is_simple(uint32_t length, uint32_t room)
{
	return length >= RTE_ETHER_HDR_LEN && length <= RTE_ALIGN_FLOOR(room, HFI1_BLOCK_SIZE);
}

/* Copies out and checks the lengths of the next simple frames. Returns how many there are. */
static __rte_always_inline uint32_t
read_lengths(const struct hfi1_rxq *rxq, const uint8_t *eager, uint16_t *lengths, uint32_t count)
{
	const hfi1_loose16_t *table = table_lengths(&rxq->cursor, eager);
	const uint32_t available = rxq->cursor.end - rxq->cursor.frame;
	uint32_t size = 0;
	uint32_t index;

	for (index = 0; index < count; index++) {
		lengths[index] = table[index] & HFI1_TABLE_LENGTH;
		size += RTE_ALIGN_CEIL((uint32_t)lengths[index], HFI1_BLOCK_SIZE);
		if (!is_simple(lengths[index], rxq->room) || size > available)
			break;
	}
	return index;
}

/* lengths is NULL if all have the cursor's. */
static __rte_always_inline uint16_t
unpack_simple(struct hfi1_rxq *rxq, const uint8_t *eager, struct rte_mbuf **mbufs, uint32_t count,
	      const uint16_t *lengths, const enum hfi1_simd simd)
{
	struct hfi1_cursor *cursor = &rxq->cursor;
	const uint8_t *const start = eager + cursor->frame;
	const uint32_t same_length = cursor->length;
	const uint64_t rearm = rxq->rearm;
	const uint64_t ol_flags = rxq->ol_flags;
	const uint8_t *from = start;
	struct frame_start differing = {0};
	struct frame_start first;
	bool has_short = false;
	uint32_t bytes = 0;

	if (unlikely(count == 0 || rte_mempool_get_bulk(rxq->pool, (void **)mbufs, count) != 0))
		return unpack_carefully(rxq, eager, mbufs);
	first = start_of(start);
	for (uint32_t index = 0; index < count; index++) {
		struct rte_mbuf *mbuf = mbufs[index];
		uint8_t *to = (uint8_t *)mbuf->buf_addr + RTE_PKTMBUF_HEADROOM;
		const uint32_t length = lengths != NULL ? lengths[index] : same_length;
		const uint8_t *end = from + length;

		init_mbuf(mbuf, rearm, ol_flags, length);
		differing.ether |= start_of(from).ether ^ first.ether;
		differing.protocol |= start_of(from).protocol ^ first.protocol;
		has_short |= length < WHOLE_HEADERS;
		bytes += length;
		do {
			hfi1_block_copy(to, from, NULL, simd);
			to += HFI1_BLOCK_SIZE;
			from += HFI1_BLOCK_SIZE;
		} while (from < end);
	}
	if (cursor->hashes != 0)
		set_hashes(cursor, eager, mbufs, count);
	if (sources_differ(differing))
		learn_each(rxq, mbufs, count);
	else
		learn(rxq, hfi1_mac(start + RTE_ETHER_ADDR_LEN));
	rxq->same = what_is_same(differing, has_short);
	hfi1_count(&rxq->counters, HFI1_RX_BYTES, bytes);
	advance(cursor, count, from - start);
	return count;
}

static __rte_always_inline uint16_t
unpack(struct hfi1_rxq *rxq, const uint8_t *eager, struct rte_mbuf **mbufs, uint32_t count,
       const enum hfi1_simd simd)
{
	const struct hfi1_cursor *cursor = &rxq->cursor;
	uint32_t size = RTE_ALIGN_CEIL((uint32_t)cursor->length, HFI1_BLOCK_SIZE);
	uint16_t lengths[HFI1_BATCH];

	count = RTE_MIN(count, (uint32_t)cursor->left);
	count = RTE_MIN(count, HFI1_BATCH);
	if (cursor->length == 0)
		return unpack_simple(rxq, eager, mbufs, read_lengths(rxq, eager, lengths, count),
				     lengths, simd);
	if (unlikely(!is_simple(cursor->length, rxq->room) ||
		     count * size > cursor->end - cursor->frame))
		return unpack_carefully(rxq, eager, mbufs);
	return unpack_simple(rxq, eager, mbufs, count, NULL, simd);
}

#define DEFINE_UNPACKER(name, simd)                                                                \
	static uint16_t name(struct hfi1_rxq *rxq, const uint8_t *eager, struct rte_mbuf **mbufs,  \
			     uint16_t count)                                                       \
	{                                                                                          \
		return unpack(rxq, eager, mbufs, count, simd);                                     \
	}

DEFINE_UNPACKER(hfi1_rx_unpack_baseline, HFI1_SIMD_BASELINE)
HFI1_TARGET_AVX2
DEFINE_UNPACKER(hfi1_rx_unpack_avx2, HFI1_SIMD_AVX2)
HFI1_TARGET_AVX512
DEFINE_UNPACKER(hfi1_rx_unpack_avx512, HFI1_SIMD_AVX512)

hfi1_unpack_t *
hfi1_rx_unpacker(enum hfi1_simd simd)
{
	static hfi1_unpack_t *const unpackers[HFI1_SIMD_KINDS] = {
		[HFI1_SIMD_BASELINE] = hfi1_rx_unpack_baseline,
		[HFI1_SIMD_AVX2] = hfi1_rx_unpack_avx2,
		[HFI1_SIMD_AVX512] = hfi1_rx_unpack_avx512,
	};

	return unpackers[simd];
}
