/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Sorts a prefix of a burst into packets, one for each destination queue, as far as credits and
 * pacing allow. Nothing is written yet, since a packet's first block states its length.
 */

#ifndef HFI1_TX_PACK_H
#define HFI1_TX_PACK_H

#include "hfi1_mbuf_sse.h"
#include "hfi1_tx_classify.h"
#include "hfi1_tx_share.h"
#include "hfi1_tx_steer.h"

/* Header, table and trailer, at most. */
#define HFI1_PACKET_OVERHEAD_BLOCKS                                                                \
	(HFI1_16B_OVERHEAD_BLOCKS + HFI1_BLOCKS(hfi1_table_size(HFI1_BATCH, true)))

struct hfi1_plan {
	struct hfi1_txq *txq;
	const struct hfi1_datapath *dp;
	struct hfi1_tx_packet *packets;
	uint32_t packet_count;
	uint32_t frames;  /* of the batch */
	uint32_t credits; /* not yet promised to a packet */
	uint32_t staged;  /* bytes of the staging buffer that are in use */
	uint32_t bytes;	  /* of the frames that were sent */
	uint32_t dropped; /* frames; each has its bit, by index in the batch, in one of the masks */
	uint64_t too_long;
	uint64_t malformed;
	bool is_paced; /* planning stopped at a frame whose peer congestion control holds back */
	struct hfi1_tx_peer *window_due; /* or at a frame for this peer, to look at its window */
	/* The pool that every mbuf so far can go straight back to, or NULL. */
	struct rte_mempool *pool;
};

static inline enum hfi1_counter
hfi1_plan_outcome(const struct hfi1_plan *plan, uint32_t index)
{
	if (unlikely((plan->too_long >> index & 1) != 0))
		return HFI1_TX_TOO_LONG;
	return unlikely((plan->malformed >> index & 1) != 0) ? HFI1_TX_MALFORMED : HFI1_TX_FRAMES;
}

/* The bytes from a frame's start that can be read in whole blocks. */
static inline uint32_t
hfi1_mbuf_readable(const struct rte_mbuf *frame)
{
	return frame->data_off > frame->buf_len
		       ? 0
		       : RTE_ALIGN_FLOOR((uint32_t)frame->buf_len - frame->data_off,
					 HFI1_BLOCK_SIZE);
}

/* The packet that a frame can join, opened if need be, or NULL if credits or packets ran out. */
static inline struct hfi1_tx_packet *
hfi1_plan_packet(struct hfi1_plan *plan, struct hfi1_tx_peer *peer, uint8_t queue, uint32_t blocks)
{
	uint32_t hint = peer->open_packets[queue];
	struct hfi1_tx_packet *packet = &plan->packets[hint];
	/* The header, and one block of table */
	uint32_t overhead = hfi1_pio_header_blocks(&peer->pio_header, 1);
	uint32_t more_table;

	if (hint < plan->packet_count && packet->peer == peer && packet->queue == queue &&
	    packet->room >= (int32_t)blocks)
		return blocks <= plan->credits ? packet : NULL;
	if (plan->packet_count == HFI1_BATCH_PACKETS || overhead + blocks > plan->credits)
		return NULL;

	peer->open_packets[queue] = plan->packet_count;
	packet = &plan->packets[plan->packet_count++];
	packet->peer = peer;
	packet->queue = queue;
	packet->frames = 0;
	packet->blocks = 0;
	packet->bytes = 0;
	packet->hashed = 0;
	packet->uneven = false;
	packet->room = 0;
	plan->credits -= overhead;
	/* More frames may join only if there are credits for the longest table that they need. */
	more_table = HFI1_BLOCKS(hfi1_table_size(plan->frames, peer->wants_hashes)) - 1;
	if (more_table + blocks <= plan->credits) {
		plan->credits -= more_table;
		packet->room = peer->pack_blocks;
	}
	return packet;
}

static inline void
hfi1_plan_charge(struct hfi1_plan *plan, struct hfi1_tx_packet *packet, uint32_t frames,
		 uint32_t blocks, uint32_t bytes)
{
	packet->frames += frames;
	packet->blocks += blocks;
	packet->bytes += bytes;
	packet->room -= (int32_t)blocks;
	plan->credits -= blocks;
}

/*
 * Adds the frames after frames[0], a plain direct mbuf that is in the packet already, for as
 * long as they differ from it in nothing that matters. Returns how many.
 */
static inline uint32_t
hfi1_plan_run(struct hfi1_plan *plan, struct hfi1_tx_packet *packet, struct rte_mbuf *const *frames,
	      uint32_t count, uint64_t mac_mask)
{
	const struct rte_mbuf *first = frames[0];
	const uint32_t readable = hfi1_mbuf_readable(first);
	const struct hfi1_run run =
		hfi1_run_like(first, plan->txq->offload_flags, mac_mask, plan->txq->fast_free);
	const uint32_t span = RTE_MIN(packet->peer->max_frame, readable) - RTE_ETHER_HDR_LEN;
	const int32_t room = RTE_MIN(packet->room, (int32_t)plan->credits);
	struct hfi1_sge *sges = &packet->sges[packet->frames];
	size_t length = first->pkt_len;
	int32_t left = room;
	uint32_t bytes = 0;
	size_t next = 1;

	while (length - RTE_ETHER_HDR_LEN <= span) {
		const int32_t blocks = HFI1_BLOCKS(length);
		const size_t start = next;

		/* The length was checked above, and holds for every frame of this loop. */
		for (;
		     next < count && left >= blocks && hfi1_run_admits(&run, frames[next], length);
		     next++, left -= blocks)
			sges[next] = (struct hfi1_sge){
				(const uint8_t *)frames[next]->buf_addr + run.data_off, length};
		bytes += (next - start) * length;
		packet->uneven |= next != start && length != first->pkt_len;
		if (next == count || frames[next]->pkt_len == length)
			break;
		length = frames[next]->pkt_len;
	}
	hfi1_plan_charge(plan, packet, next - 1, room - left, bytes);
	return next - 1;
}

/* Adds frames of one length to a packet that has room for them. members has a bit for each. */
static inline void
hfi1_plan_add(struct hfi1_plan *plan, struct hfi1_tx_packet *packet, uint64_t members,
	      const void *const *data, uint32_t length, const struct hfi1_steered *steered)
{
	const uint32_t count = rte_popcount64(members);
	uint32_t place = packet->frames;

	packet->hashed |= RTE_LEN2MASK(count, uint64_t) << place;
	for (; members != 0; members &= members - 1, place++) {
		const uint32_t index = rte_ctz64(members);

		packet->sges[1 + place] = (struct hfi1_sge){data[index], length};
		packet->hashes[place] = steered->hashes[index];
		if (unlikely((steered->hashed >> index & 1) == 0))
			packet->hashed &= ~RTE_BIT64(place);
	}
	packet->uneven |= length != packet->sges[1].length;
	hfi1_plan_charge(plan, packet, count, count * HFI1_BLOCKS(length), count * length);
}

/* Whether that many frames find packets and credits however they are steered, a packet a queue. */
static inline bool
hfi1_plan_takes_all(const struct hfi1_plan *plan, const struct hfi1_tx_peer *peer, uint32_t count,
		    uint32_t blocks)
{
	const uint32_t queues =
		RTE_MIN(count, (uint32_t)rte_popcount64(peer->info.steering.queues));

	return count * blocks <= peer->pack_blocks &&
	       plan->packet_count + queues <= HFI1_BATCH_PACKETS &&
	       count * blocks + queues * HFI1_PACKET_OVERHEAD_BLOCKS <= plan->credits;
}

/*
 * Steers frames[0], whose bytes are first, together with those after it that are just like it, and
 * deals them out to the packets of their queues. Returns how many were placed.
 */
static __rte_noinline uint32_t
hfi1_plan_steered_run(struct hfi1_plan *plan, struct hfi1_tx_peer *peer,
		      struct rte_mbuf *const *frames, uint32_t count, struct hfi1_sge first,
		      uint64_t mac_mask)
{
	const uint32_t length = first.length;
	const uint32_t blocks = HFI1_BLOCKS(length);
	const void *data[HFI1_BATCH];
	struct hfi1_steered steered;
	uint32_t alike = 1;
	bool is_sure;

	data[0] = first.data;

	if (count > 1) {
		const struct hfi1_run run = hfi1_run_like(frames[0], plan->txq->offload_flags,
							  mac_mask, plan->txq->fast_free);

		for (; alike < count && hfi1_run_admits(&run, frames[alike], length); alike++)
			data[alike] = (const uint8_t *)frames[alike]->buf_addr + run.data_off;
	}
	hfi1_tx_steer(plan->dp, plan->txq, peer, frames, alike, &steered);
	/*
	 * Dealing the frames out queue by queue is faster, but is allowed only if all will fit.
	 * Otherwise take them in order, because tx_burst can refuse only the end of a burst.
	 */
	is_sure = hfi1_plan_takes_all(plan, peer, alike, blocks);
	for (uint64_t rest = RTE_LEN2MASK(alike, uint64_t), members; rest != 0; rest &= ~members) {
		const uint32_t index = rte_ctz64(rest);
		struct hfi1_tx_packet *packet;

		members = is_sure ? rest & hfi1_bytes_equal(steered.queues, steered.queues[index])
				  : RTE_BIT64(index);
		packet = hfi1_plan_packet(plan, peer, steered.queues[index],
					  rte_popcount64(members) * blocks);
		if (packet == NULL)
			return index;
		hfi1_plan_add(plan, packet, members, data, length, &steered);
	}
	return alike;
}

/*
 * Deals with frames[0], which has that index in its batch, and with others like it, for one peer.
 * mac_mask picks the bytes that must match for them to have the same destination. Returns how many
 * were placed or dropped.
 */
static inline uint32_t
hfi1_plan_frames(struct hfi1_plan *plan, struct hfi1_tx_peer *peer, struct rte_mbuf *const *frames,
		 uint32_t count, uint32_t index, uint64_t mac_mask)
{
	const struct rte_mbuf *frame = frames[0];
	uint32_t length = frame->pkt_len;
	const void *data = rte_pktmbuf_mtod(frame, const void *);
	struct hfi1_txq *txq = plan->txq;
	struct hfi1_tx_packet *packet;
	enum hfi1_counter outcome;
	bool plain = frame->nb_segs == 1 && frame->data_len == length &&
		     length <= hfi1_mbuf_readable(frame) &&
		     (frame->ol_flags & txq->offload_flags) == 0;

	/* A TSO frame goes through the backlog, which remembers how much of it has been sent. */
	if (unlikely(!plain) && hfi1_tx_is_tso(txq, frame))
		return 0;
	if (!plain || !RTE_MBUF_DIRECT(frame) || (frame->pool != plan->pool && !txq->fast_free) ||
	    rte_mbuf_refcnt_read(frame) != 1)
		plan->pool = NULL;
	if (unlikely(!plain))
		length = hfi1_tx_length(txq, frame);
	outcome = hfi1_tx_check_length(peer, frame, length);
	if (unlikely(!plain) && outcome == HFI1_TX_FRAMES) {
		if (HFI1_BLOCKS(length) > plan->credits)
			return 0;
		data = txq->state->staging + plan->staged;
		if (hfi1_tx_stage(frame, txq->offload_flags, txq->state->staging + plan->staged))
			plan->staged += RTE_ALIGN_CEIL(length, HFI1_BLOCK_SIZE);
		else
			outcome = HFI1_TX_MALFORMED;
	}
	if (unlikely(outcome != HFI1_TX_FRAMES)) {
		*(outcome == HFI1_TX_TOO_LONG ? &plan->too_long : &plan->malformed) |=
			RTE_BIT64(index);
		plan->dropped++;
		return 1;
	}
	if (peer->steers)
		return hfi1_plan_steered_run(plan, peer, frames,
					     plain && RTE_MBUF_DIRECT(frame) ? count : 1,
					     (struct hfi1_sge){data, length}, mac_mask);
	packet = hfi1_plan_packet(plan, peer, peer->info.steering.default_queue,
				  HFI1_BLOCKS(length));
	if (packet == NULL)
		return 0;
	packet->sges[1 + packet->frames] = (struct hfi1_sge){data, length};
	packet->uneven |= length != packet->sges[1].length;

	hfi1_plan_charge(plan, packet, 1, HFI1_BLOCKS(length), length);
	if (count == 1 || !plain || !RTE_MBUF_DIRECT(frame))
		return 1;
	return 1 + hfi1_plan_run(plan, packet, frames, count, mac_mask);
}

/*
 * Plans frames for one slot, up to the first that it does not want or, given HFI1_NO_SLOT, for any,
 * up to the first that must be flooded.
 */
static inline uint32_t
hfi1_plan_batch(struct hfi1_plan *plan, struct rte_mbuf *const *frames, uint32_t count,
		uint32_t given)
{

	struct hfi1_txq *txq = plan->txq;
	struct hfi1_tables *tables = txq->common.tables;
	uint32_t done = 0;

	while (done < count) {
		uint32_t slot = given != HFI1_NO_SLOT ? given : hfi1_tx_classify(txq, frames[done]);
		uint64_t mac_mask = given == HFI1_NO_SLOT ? HFI1_MASK(HFI1_MAC_ADDRESS) : 0;
		struct hfi1_tx_peer *peer;
		uint32_t taken;

		if (slot == HFI1_NO_SLOT)
			break;
		if (given == HFI1_NO_SLOT)
			hfi1_tx_note_served(txq, slot);
		/* A peer's header must not change under a packet that is planned with it. */
		peer = &txq->state->peers[slot];
		if (plan->packet_count == 0 || peer->planned_in != txq->state->batch)
			peer = hfi1_tx_peer_get(txq, slot);
		if (unlikely(peer == NULL))
			break;
		if (peer->info.filters_groups && given != HFI1_NO_SLOT) {
			const uint64_t mac = hfi1_tx_address(frames[done]);

			if (unlikely(!hfi1_tx_is_wanted(tables, slot, mac)))
				break;
			mac_mask = (mac & HFI1_MAC_GROUP) != 0 ? HFI1_MASK(HFI1_MAC_ADDRESS)
							       : HFI1_MAC_GROUP;
		}
		if (unlikely(hfi1_tx_window_is_due(peer))) {
			plan->window_due = peer;
			break;
		}
		peer->planned_in = txq->state->batch;
		if (unlikely(hfi1_is_congested(tables, slot)) && !hfi1_tx_pacer_admits(txq, slot)) {
			plan->is_paced = true;
			break;
		}
		taken = hfi1_plan_frames(plan, peer, frames + done, count - done, done, mac_mask);
		if (taken == 0)
			break;
		done += taken;
	}
	return done;
}

#endif /* HFI1_TX_PACK_H */
