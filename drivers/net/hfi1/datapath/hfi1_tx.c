/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_control_rx.h"
#include "hfi1_tx_classify.h"

/* Head, table and trailer, at most. */
#define PACKET_OVERHEAD_BLOCKS                                                                     \
	(HFI1_16B_OVERHEAD_BLOCKS + HFI1_BLOCKS(hfi1_table_size(HFI1_BATCH, true)))

struct outcome {
	uint32_t taken; /* sent or dropped */
	uint32_t sent;
	uint32_t bytes;
	uint32_t too_long;
	uint32_t malformed;
	bool blocked; /* trying again at once is no use */
	struct rte_mempool *pool;
};

static inline uint32_t
build_table(const struct hfi1_planned *packet, bool hashes, uint16_t *table)
{
	for (uint32_t frame = 0; frame < packet->frames; frame++)
		table[frame] = packet->sges[1 + frame].length |
			       ((packet->hashed >> frame & 1) != 0 ? HFI1_TABLE_HAS_HASH : 0);
	if (hashes)
		memcpy(table + packet->frames, packet->hashes, packet->frames * sizeof(uint32_t));
	return hfi1_table_size(packet->frames, hashes);
}

static inline void
write_packet(struct hfi1_txq *txq, const struct hfi1_datapath *dp, struct hfi1_planned *packet)
{
	alignas(HFI1_BLOCK_SIZE) uint16_t table[HFI1_BATCH * 3];
	struct hfi1_tx_peer *peer = packet->peer;
	struct hfi1_wire_header *header = hfi1_pio_header_software(&peer->pio_header);
	const bool hashes = peer->info.steering.hash_kinds != 0;
	const bool has_table = hashes || packet->uneven;
	uint32_t blocks = packet->blocks;

	header->sequence = peer->sequences[packet->queue];
	header->frames = packet->frames;
	header->length = has_table ? 0 : packet->sges[1].length;
	if (has_table) {
		packet->sges[0] = (struct hfi1_sge){table, build_table(packet, hashes, table)};
		blocks += HFI1_BLOCKS(packet->sges[0].length);
	}
	hfi1_send_packet(&txq->send, &dp->contexts[txq->common.index], dp->write, &peer->pio_header,
			 peer->info.steering.contexts[packet->queue], packet->sges + !has_table,
			 packet->frames + has_table, blocks);
	peer->sequences[packet->queue] += packet->frames;
	HFI1_STORE(peer->sent, peer->sent + 1);
	if (unlikely(packet->paced)) {
		peer->pacer.bytes +=
			hfi1_pio_header_blocks(&peer->pio_header, blocks) * HFI1_BLOCK_SIZE;
		hfi1_count(&txq->counters, HFI1_TX_PACED, packet->frames);
	}
}

/* Sends a prefix of the frames to one slot or, given HFI1_NO_SLOT, where their addresses lead. */
static inline struct outcome
send_batch(struct hfi1_txq *txq, const struct hfi1_datapath *dp, struct rte_mbuf *const *frames,
	   uint32_t count, uint32_t slot, bool is_copy)
{
	/* With fewer, look for more first: a packet cut short costs another header. */
	uint32_t wanted =
		PACKET_OVERHEAD_BLOCKS + RTE_MAX(txq->pack_blocks, HFI1_BLOCKS(frames[0]->pkt_len));
	bool is_short = !hfi1_tx_reserve(txq, &dp->contexts[txq->common.index],
					 RTE_MIN(wanted, txq->send.credits));
	const uint32_t fill = txq->send.fill;
	struct hfi1_plan plan = {
		.txq = txq,
		.dp = dp,
		.packets = txq->state->packets,
		.credits = hfi1_send_available(&txq->send),
		.is_copy = is_copy,
		.pool = frames[0]->pool,
	};
	struct outcome outcome = {0};

	txq->state->batch++;
	outcome.taken = hfi1_plan_batch(&plan, frames, count, slot);
	for (uint32_t packet = 0; packet < plan.packet_count; packet++) {
		write_packet(txq, dp, &plan.packets[packet]);
		outcome.sent += plan.packets[packet].frames;
		outcome.bytes += plan.packets[packet].bytes;
	}
	hfi1_count(&txq->counters, HFI1_TX_PACKETS, plan.packet_count);
	hfi1_count(&txq->counters, HFI1_TX_BLOCKS, txq->send.fill - fill);
	if (unlikely(is_short && outcome.taken == 0))
		hfi1_count(&txq->counters, HFI1_TX_CREDIT_STALLS, 1);
	outcome.too_long = plan.too_long;
	outcome.malformed = plan.malformed;
	outcome.blocked = plan.held || outcome.taken == 0;
	outcome.pool = plan.pool;
	return outcome;
}

static __rte_noinline struct outcome
send_copy(struct hfi1_txq *txq, const struct hfi1_datapath *dp, struct rte_mbuf *const *frames,
	  uint32_t count, uint32_t slot, bool is_copy)
{
	return send_batch(txq, dp, frames, count, slot, is_copy);
}

static uint64_t
flood_budget(const struct hfi1_tables *tables)
{
	return hfi1_ticks(HFI1_FLOOD_BUDGET_US +
			  HFI1_FLOOD_PEER_US * HFI1_LOAD(tables->peers.reachable_count));
}

/* deadline is 0 until a copy of this burst first has to wait. */
static struct outcome
copy_to_peer(struct hfi1_txq *txq, const struct hfi1_datapath *dp, struct rte_mbuf *const *frames,
	     uint32_t count, uint32_t slot, uint64_t *deadline)
{
	struct outcome total = {0};

	while (total.taken < count) {
		struct outcome outcome =
			send_copy(txq, dp, frames + total.taken, count - total.taken, slot, true);

		total.taken += outcome.taken;
		total.sent += outcome.sent;
		total.bytes += outcome.bytes;
		if (outcome.taken != 0)
			continue;
		if (*deadline == 0)
			*deadline = rte_get_tsc_cycles() + flood_budget(dp->tables);
		if (rte_get_tsc_cycles() > *deadline || hfi1_gate_is_closed(&txq->common.gate) ||
		    !hfi1_peer_table_is_reachable(&dp->tables->peers, slot))
			break;
		rte_pause();
	}
	return total;
}

/* The fabric gives user contexts no multicast: Linux chip.c set_up_context_variables */
static __rte_noinline struct outcome
flood(struct hfi1_txq *txq, const struct hfi1_datapath *dp, struct rte_mbuf *const *frames,
      uint32_t count, uint64_t *deadline)
{
	struct hfi1_tables *tables = txq->common.tables;
	uint32_t first = hfi1_peer_table_next(&tables->peers, txq->flood_start);
	struct outcome outcome = {.blocked = true};
	uint32_t peer_count = 1;
	uint32_t run = 1;
	uint32_t copies;

	if (first == HFI1_NO_SLOT)
		first = hfi1_peer_table_next(&tables->peers, 0);
	if (first == HFI1_NO_SLOT)
		return outcome;
	/* Refusing now loses nothing, whereas a copy that had to wait might be dropped. */
	HFI1_FOREACH_REACHABLE(&tables->peers, slot) {
		if (hfi1_is_congested(tables, slot) && !hfi1_congestion_admit(txq, slot))
			return outcome;
	}
	while (run < count && hfi1_plan_lookup(tables, frames[run]) == HFI1_NO_SLOT)
		run++;

	outcome = send_copy(txq, dp, frames, run, first, false);
	if (outcome.taken == 0)
		return outcome;
	txq->flood_start = first + 1;
	copies = outcome.sent;
	HFI1_FOREACH_REACHABLE(&tables->peers, slot) {
		struct outcome copy;

		if (slot == first)
			continue;
		copy = copy_to_peer(txq, dp, frames, outcome.taken, slot, deadline);
		copies += copy.sent;
		peer_count++;
		/* A frame is an error only if it is too long for every peer. */
		if (unlikely(copy.sent > outcome.sent)) {
			outcome.too_long -= copy.sent - outcome.sent;
			outcome.sent = copy.sent;
			outcome.bytes = copy.bytes;
		}
	}
	hfi1_count(&txq->counters, HFI1_TX_FLOODED, outcome.sent);
	hfi1_count(&txq->counters, HFI1_TX_FLOOD_DROPPED, peer_count * outcome.sent - copies);
	return outcome;
}

static inline void
finish_batch(struct hfi1_txq *txq, struct rte_mbuf **frames, const struct outcome *outcome)
{
	hfi1_count(&txq->counters, HFI1_TX_FRAMES, outcome->sent);
	hfi1_count(&txq->counters, HFI1_TX_BYTES, outcome->bytes);
	if (unlikely(outcome->sent != outcome->taken)) {
		hfi1_count(&txq->counters, HFI1_TX_ERRORS, outcome->taken - outcome->sent);
		hfi1_count(&txq->counters, HFI1_TX_TOO_LONG, outcome->too_long);
		hfi1_count(&txq->counters, HFI1_TX_MALFORMED, outcome->malformed);
	}
	if (likely(outcome->pool != NULL))
		rte_mempool_put_bulk(outcome->pool, (void **)frames, outcome->taken);
	else
		rte_pktmbuf_free_bulk(frames, outcome->taken);
}

static inline uint16_t
send_burst(struct hfi1_txq *txq, const struct hfi1_datapath *dp, struct rte_mbuf **frames,
	   uint32_t count)
{
	struct hfi1_tables *tables = txq->common.tables;
	const uint64_t limit = HFI1_LOAD(txq->limit_byte_time);
	uint64_t flood_deadline = 0;
	uint32_t done = 0;

	while (done < count) {
		/* With one peer there is nothing to look up, and a flood is one copy. */
		uint32_t only = HFI1_ACQUIRE(tables->peers.only);
		uint32_t batch = RTE_MIN(count - done, HFI1_BATCH);
		struct outcome outcome;

		if (unlikely(limit != 0) &&
		    !hfi1_pacer_admit(&txq->limiter, limit, rte_get_tsc_cycles()))
			break;
		if (only == HFI1_NO_SLOT && hfi1_plan_lookup(tables, frames[done]) == HFI1_NO_SLOT)
			outcome = flood(txq, dp, frames + done, batch, &flood_deadline);
		else
			outcome = send_batch(txq, dp, frames + done, batch, only, false);
		finish_batch(txq, frames + done, &outcome);
		if (unlikely(limit != 0))
			txq->limiter.bytes += outcome.bytes;
		done += outcome.taken;
		if (outcome.blocked)
			break;
	}
	return done;
}

uint16_t
hfi1_tx_burst(void *queue, struct rte_mbuf **frames, uint16_t count)
{
	struct hfi1_txq *txq = queue;
	struct hfi1_datapath *dp = hfi1_datapaths[txq->common.port_id];
	const struct hfi1_context *context = &dp->contexts[txq->common.index];
	uint16_t done;

	if (!hfi1_queue_enter(dp, &txq->common))
		return 0;
	if (txq->common.tables->cc_enabled && unlikely(hfi1_control_is_pending(dp)))
		(void)hfi1_control_receive(dp, dp->holder);
	done = send_burst(txq, dp, frames, count);
	hfi1_tx_flush(txq, context);
	HFI1_STORE(txq->bursts, txq->bursts + 1);
	hfi1_gate_leave(&txq->common.gate);
	return done;
}
