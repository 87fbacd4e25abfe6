/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_rx_lro.h"

#include "hfi1_chain.h"
#include "hfi1_large.h"
#include "hfi1_rx_offload.h"
#include "hfi1_rx_unpack.h"

/* The fewest bytes that an mbuf may hold, and so the most mbufs that one fragment needs. */
#define MOST_MBUFS (HFI1_MAX_PAYLOAD / HFI1_BLOCK_SIZE + 1)

static void
count_drop(struct hfi1_rxq *rxq, enum hfi1_counter basic)
{
	hfi1_count(&rxq->counters, basic, 1);
	hfi1_count(&rxq->counters, HFI1_RX_LRO_DROPPED, 1);
}

static struct hfi1_unfinished **
bucket_of(const struct hfi1_rxq *rxq, uint32_t slot, uint32_t sender_queue)
{
	return &rxq->lro->buckets[(slot ^ sender_queue << 4) % HFI1_LRO_BUCKETS];
}

static void
forget(struct hfi1_rxq *rxq, const struct hfi1_unfinished *frame)
{
	struct hfi1_unfinished **link = bucket_of(rxq, frame->slot, frame->sender_queue);

	while (*link != frame)
		link = &(*link)->next;
	*link = frame->next;
	rxq->unfinished--;
}

static void
drop(struct hfi1_rxq *rxq, struct hfi1_unfinished *frame)
{
	struct rte_mbuf *first = frame->first;

	forget(rxq, frame);
	count_drop(rxq, HFI1_RX_MISSED);
	rte_pktmbuf_free(first);
}

static struct hfi1_unfinished *
find(struct hfi1_rxq *rxq)
{
	struct hfi1_unfinished *frame =
		rxq->unfinished != 0 ? *bucket_of(rxq, rxq->cursor.slot, rxq->fragment.sender_queue)
				     : NULL;

	while (frame != NULL && (frame->slot != rxq->cursor.slot ||
				 frame->sender_queue != rxq->fragment.sender_queue))
		frame = frame->next;
	return frame;
}

/*
 * Gets the mbufs for the part of a fragment that does not fit the room left in the frame's last
 * mbuf. False if the pool has too few.
 */
static bool
get_mbufs(struct hfi1_rxq *rxq, uint32_t room, struct rte_mbuf **mbufs)
{
	uint32_t count = 0;

	for (; room < rxq->fragment.length; room += rxq->room)
		count++;
	if (count == 0 || rte_mempool_get_bulk(rxq->pool, (void **)mbufs, count) == 0)
		return true;
	hfi1_count(&rxq->counters, HFI1_RX_NO_MBUF, 1);
	return false;
}

static void
append(struct hfi1_rxq *rxq, struct hfi1_unfinished *frame, const uint8_t *from,
       struct rte_mbuf *const *spare)
{
	for (uint32_t left = rxq->fragment.length, part; left != 0; left -= part, from += part) {
		if (frame->last->data_len == rxq->room) {
			/* NOLINTNEXTLINE(clang-analyzer-core.uninit*): get_mbufs got enough */
			frame->last->next = *spare++;
			frame->last = frame->last->next;
			hfi1_mbuf_init(frame->last, rxq->rearm, rxq->ol_flags, 0);
			frame->first->nb_segs++;
		}
		part = RTE_MIN(left, rxq->room - frame->last->data_len);
		memcpy(rte_pktmbuf_mtod_offset(frame->last, void *, frame->last->data_len), from,
		       part);
		frame->last->data_len += part;
	}
	frame->first->pkt_len += rxq->fragment.length;
	frame->next_fragment++;
	frame->marked |= rxq->cursor.marked;
	frame->extended_at = rte_get_tsc_cycles();
	frame->packets_then = rxq->counters.value[HFI1_RX_PACKETS];
}

static struct hfi1_unfinished *
begin(struct hfi1_rxq *rxq, const struct hfi1_wire_large *large, struct rte_mbuf *first)
{
	struct hfi1_unfinished **bucket =
		bucket_of(rxq, rxq->cursor.slot, rxq->fragment.sender_queue);
	struct hfi1_unfinished *frame = RTE_PTR_ALIGN_CEIL(first->buf_addr, sizeof(void *));

	RTE_BUILD_BUG_ON(sizeof(*frame) + sizeof(void *) > RTE_PKTMBUF_HEADROOM);
	hfi1_mbuf_init(first, rxq->rearm,
		       rxq->ol_flags | RTE_MBUF_F_RX_LRO |
			       (large->has_hash ? RTE_MBUF_F_RX_RSS_HASH : 0),
		       0);
	first->hash.rss = large->hash;
	*frame = (struct hfi1_unfinished){
		.next = *bucket,
		.first = first,
		.last = first,
		.length = large->length,
		.sequence = rxq->fragment.sequence,
		.slot = rxq->cursor.slot,
		.sender_queue = rxq->fragment.sender_queue,
		.layout = large->layout,
	};
	rxq->unfinished++;
	/* Last, so that the list is whole if this process dies. */
	HFI1_RELEASE(*bucket, frame);
	return frame;
}

/*
 * Returns the mbuf's flags for the TCP and UDP checksums. Only a queue that asked for such
 * checksums pays for summing the payload. Others get them begun, as the sender left them.
 */
static uint64_t
finish_checksums(const struct hfi1_rxq *rxq, const struct hfi1_unfinished *frame)
{
	const uint32_t offloads = HFI1_LOAD(rxq->offloads);
	const uint32_t size = frame->layout.payload_at;
	uint8_t headers[HFI1_TSO_MAX_HEADERS];
	bool has_outer_sum;

	if ((offloads & HFI1_RX_L4_CHECKSUMS) == 0)
		return RTE_MBUF_F_RX_L4_CKSUM_NONE;
	hfi1_chain_copy(frame->first, size, headers);
	has_outer_sum = hfi1_large_finish_sums(
		headers, &frame->layout,
		hfi1_chain_sum(hfi1_chain_at(frame->first, size), frame->length - size));
	hfi1_chain_write(frame->first, headers, size);
	if (has_outer_sum && (offloads & HFI1_RX_OUTER_UDP_CHECKSUM) != 0)
		return RTE_MBUF_F_RX_L4_CKSUM_GOOD | RTE_MBUF_F_RX_OUTER_L4_CKSUM_GOOD;
	return RTE_MBUF_F_RX_L4_CKSUM_GOOD;
}

/* Moves the cursor past the fragment, and delivers its frame if that is whole. */
static uint16_t
pass_fragment(struct hfi1_rxq *rxq, struct hfi1_unfinished *frame, struct rte_mbuf **mbufs)
{
	rxq->cursor.left = 0;
	if (frame == NULL || frame->first->pkt_len != frame->length)
		return 0;
	mbufs[0] = frame->first;
	mbufs[0]->ol_flags |= finish_checksums(rxq, frame);
	rxq->cursor.marked = frame->marked;
	rxq->bytes += frame->length;
	rxq->same = 0;
	forget(rxq, frame);
	hfi1_rx_learn_each(rxq, mbufs, 1);
	hfi1_count(&rxq->counters, HFI1_RX_LRO_FRAMES, 1);
	return 1;
}

/* Whether the port has asked for such a frame, and its first fragment has the stated headers. */
static bool
is_acceptable(const struct hfi1_rxq *rxq, const struct hfi1_wire_large *large, const uint8_t *bytes)
{
	const struct hfi1_tables *tables = rxq->common.tables;
	const uint32_t length = rxq->fragment.length;

	return rxq->lro != NULL && large->length >= length &&
	       large->length <= HFI1_LOAD(tables->max_lro) && large->segment_size != 0 &&
	       hfi1_large_layout_is_sound(&large->layout) && large->layout.payload_at <= length &&
	       (hfi1_large_lro_kinds(&large->layout) & ~tables->lro_kinds) == 0 &&
	       hfi1_large_check(bytes, &large->layout, large->length) == 0;
}

static uint16_t
take_first(struct hfi1_rxq *rxq, const uint8_t *eager, struct rte_mbuf **mbufs)
{
	const uint32_t length = rxq->fragment.length;
	const uint8_t *bytes = eager + rxq->cursor.frame + HFI1_BLOCK_SIZE;
	struct rte_mbuf *spare[MOST_MBUFS];
	struct hfi1_unfinished *frame;
	struct hfi1_wire_large large = {0};

	if (length <= HFI1_MAX_PAYLOAD &&
	    HFI1_BLOCK_SIZE + length <= rxq->cursor.end - rxq->cursor.frame)
		memcpy(&large, eager + rxq->cursor.frame, sizeof(large));
	if (!is_acceptable(rxq, &large, bytes)) {
		count_drop(rxq, HFI1_RX_ERRORS);
		return pass_fragment(rxq, NULL, mbufs);
	}
	if (!get_mbufs(rxq, 0, spare))
		return 0;
	/* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): a fragment with bytes gets an mbuf */
	frame = begin(rxq, &large, spare[0]);
	hfi1_large_describe(frame->first, bytes, &large);
	append(rxq, frame, bytes, spare + 1);
	return pass_fragment(rxq, frame, mbufs);
}

static bool
continues(const struct hfi1_rxq *rxq, const struct hfi1_unfinished *frame)
{
	const struct hfi1_fragment *fragment = &rxq->fragment;

	return fragment->sequence == frame->sequence && fragment->number == frame->next_fragment &&
	       fragment->length <= HFI1_MAX_PAYLOAD &&
	       fragment->length <= rxq->cursor.end - rxq->cursor.frame &&
	       fragment->length <= frame->length - frame->first->pkt_len;
}

/*
 * A fragment of a frame whose first fragment was lost is dropped without being counted. The gap in
 * the sequence has already counted that frame as missed.
 */
uint16_t
hfi1_rx_lro_take_fragment(struct hfi1_rxq *rxq, const uint8_t *eager, struct rte_mbuf **mbufs)
{
	struct hfi1_unfinished *frame = find(rxq);
	struct rte_mbuf *spare[MOST_MBUFS];

	if (frame != NULL && !continues(rxq, frame)) {
		const bool is_same_frame = frame->sequence == rxq->fragment.sequence;

		drop(rxq, frame);
		frame = NULL;
		if (is_same_frame)
			return pass_fragment(rxq, NULL, mbufs);
	}
	if (frame == NULL)
		return rxq->fragment.number == 0 ? take_first(rxq, eager, mbufs)
						 : pass_fragment(rxq, NULL, mbufs);
	if (!get_mbufs(rxq, rxq->room - frame->last->data_len, spare))
		return 0;
	append(rxq, frame, eager + rxq->cursor.frame, spare);
	return pass_fragment(rxq, frame, mbufs);
}

/* Whether its sender has gone on to later frames, or has said that it has no more to send. */
static bool
is_given_up(const struct hfi1_rxq *rxq, const struct hfi1_unfinished *frame)
{
	const unsigned int queue = frame->sender_queue % HFI1_MAX_QUEUES;

	return frame->slot != HFI1_NO_SLOT &&
	       ((uint32_t)rxq->peers[frame->slot].expected[queue] != frame->sequence + 1 ||
		(rxq->peers[frame->slot].synced >> queue & 1) != 0);
}

/* Whether its sender has gone, and the queue has read all that came from it. */
static bool
is_orphaned(const struct hfi1_rxq *rxq, const struct hfi1_unfinished *frame, bool queue_is_empty)
{
	const uint32_t entries = rxq->receive.queue_size >> rxq->receive.entry_shift;

	return (frame->slot == HFI1_NO_SLOT ||
		HFI1_LOAD(rxq->common.tables->peers.slots[frame->slot].may_be_gone)) &&
	       (queue_is_empty ||
		rxq->counters.value[HFI1_RX_PACKETS] - frame->packets_then > entries);
}

/*
 * A sender that lives may be as slow as it likes. But if the pool is dry, unfinished frames may be
 * what holds its mbufs, and then none of them could ever be completed.
 */
void
hfi1_rx_lro_sweep(struct hfi1_rxq *rxq, bool queue_is_empty, bool lacks_mbufs)
{
	const uint64_t now = rte_get_tsc_cycles();
	const uint64_t too_old = now - hfi1_ticks(HFI1_LRO_TIMEOUT_US);

	if (!lacks_mbufs)
		rxq->lro->had_mbufs_at = now;
	if (!hfi1_is_due(&rxq->lro->next_sweep, now, HFI1_LRO_SWEEP_US))
		return;
	for (unsigned int bucket = 0; bucket < HFI1_LRO_BUCKETS; bucket++) {
		for (struct hfi1_unfinished *frame = rxq->lro->buckets[bucket], *next;
		     frame != NULL; frame = next) {
			next = frame->next;
			if (is_given_up(rxq, frame) || (frame->extended_at < too_old &&
							(rxq->lro->had_mbufs_at < too_old ||
							 is_orphaned(rxq, frame, queue_is_empty))))
				drop(rxq, frame);
		}
	}
}

void
hfi1_rx_lro_drop_all(struct hfi1_rxq *rxq)
{
	for (unsigned int bucket = 0; rxq->unfinished != 0 && bucket < HFI1_LRO_BUCKETS; bucket++) {
		while (rxq->lro->buckets[bucket] != NULL)
			drop(rxq, rxq->lro->buckets[bucket]);
	}
}
