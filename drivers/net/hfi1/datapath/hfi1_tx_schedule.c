/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_tx_schedule.h"

#include "hfi1_tx_build.h"
#include "hfi1_tx_pio.h"
#include "hfi1_tx_sdma.h"

static void
finish_batch(struct hfi1_txq *txq, uint32_t slot, const uint16_t *descriptors,
	     const struct hfi1_tx_outcome *outcome)
{
	hfi1_backlog_pop(txq->backlog, slot, descriptors, outcome->taken);
	for (uint32_t index = 0; index < outcome->taken; index++) {
		enum hfi1_counter fate = HFI1_TX_FRAMES;

		if (unlikely((outcome->too_long >> index & 1) != 0))
			fate = HFI1_TX_TOO_LONG;
		else if (unlikely((outcome->malformed >> index & 1) != 0))
			fate = HFI1_TX_MALFORMED;
		hfi1_backlog_finish(txq, descriptors[index], fate);
	}
}

/* A pacer lets a whole batch through at once, so that is kept to the application's own size. */
static uint32_t
batch_size(const struct hfi1_txq *txq, uint32_t slot)
{
	const uint32_t burst = HFI1_LOAD(txq->backlog->burst);

	if (HFI1_LOAD(txq->limit_byte_time) == 0 && !hfi1_is_congested(txq->common.tables, slot))
		return HFI1_BATCH;
	return RTE_MIN(burst, HFI1_BATCH);
}

static bool
is_other_engine_empty(struct hfi1_datapath *dp, struct hfi1_txq *txq, bool by_sdma)
{
	if (!by_sdma)
		return !hfi1_tx_sdma_is_busy(txq);
	return hfi1_tx_reserve(txq, &dp->contexts[txq->common.index], txq->send.credits);
}

/* How many of the next frames in a row the peer wants, or does not want. */
static uint32_t
count_run(const struct hfi1_txq *txq, uint32_t slot, const uint16_t *descriptors, uint32_t count,
	  bool wanted)
{
	const struct hfi1_tx_backlog *backlog = txq->backlog;
	uint32_t run = 0;

	/* A large frame that has been begun is finished. */
	while (run < count &&
	       wanted == ((run == 0 && backlog->peers[slot].progress.offset != 0) ||
			  hfi1_tx_is_wanted(
				  txq->common.tables, slot,
				  hfi1_tx_address(backlog->descriptors[descriptors[run]].frame))))
		run++;
	return run;
}

static enum hfi1_turn
leave_out(struct hfi1_txq *txq, uint32_t slot, const uint16_t *descriptors, uint32_t count,
	  enum hfi1_counter reason)
{
	hfi1_backlog_pop(txq->backlog, slot, descriptors, count);
	for (uint32_t index = 0; index < count; index++)
		hfi1_backlog_finish(txq, descriptors[index], reason);
	return HFI1_TURN_MOVED;
}

static enum hfi1_turn
take_turn(struct hfi1_datapath *dp, struct hfi1_txq *txq, uint32_t slot)
{
	struct hfi1_tx_backlog *backlog = txq->backlog;
	struct rte_mbuf *frames[HFI1_BATCH];
	uint16_t descriptors[HFI1_BATCH];
	uint32_t count = hfi1_backlog_peek(backlog, slot, descriptors, batch_size(txq, slot));
	struct hfi1_tx_outcome outcome;
	uint32_t unwanted;
	bool by_sdma;

	if (count == 0)
		return HFI1_TURN_PEER_WAITS;
	if (unlikely(!hfi1_peer_table_is_reachable(&dp->tables->peers, slot))) {
		/* The adapter may still be reading the start of a large frame. */
		if (backlog->peers[slot].progress.offset != 0 && hfi1_tx_sdma_is_busy(txq))
			return HFI1_TURN_PEER_WAITS;
		return leave_out(txq, slot, descriptors, count, HFI1_TX_PEER_GONE);
	}
	unwanted = count_run(txq, slot, descriptors, count, false);
	if (unlikely(unwanted != 0))
		return leave_out(txq, slot, descriptors, unwanted, HFI1_TX_UNWANTED);
	/* The filter may have changed since, and a turn needs a frame. */
	count = RTE_MAX(count_run(txq, slot, descriptors, count, true), 1U);
	by_sdma = hfi1_tx_sdma_is_chosen(dp, txq);
	if (!is_other_engine_empty(dp, txq, by_sdma) || !hfi1_tx_limit_admits(txq))
		return HFI1_TURN_QUEUE_WAITS;
	if (by_sdma || hfi1_tx_is_large(txq, backlog->descriptors[descriptors[0]].frame))
		return hfi1_tx_build(dp, txq, slot, descriptors, count, by_sdma);
	for (uint32_t index = 0; index < count; index++)
		frames[index] = backlog->descriptors[descriptors[index]].frame;
	outcome = hfi1_pio_send_batch(txq, dp, frames, count, slot);
	if (outcome.taken == 0)
		return outcome.paced ? HFI1_TURN_PEER_WAITS : HFI1_TURN_QUEUE_WAITS;
	txq->limiter.bytes += outcome.bytes;
	hfi1_tx_vote_for_engine(txq, outcome.taken, outcome.bytes);
	finish_batch(txq, slot, descriptors, &outcome);
	return HFI1_TURN_MOVED;
}

/* The first peer with frames from that slot on, and round again. HFI1_NO_SLOT if there is none. */
static uint32_t
next_waiting(const struct hfi1_tx_backlog *backlog, uint32_t slot)
{
	slot = hfi1_slots_next(backlog->waiting, slot);
	return slot != HFI1_NO_SLOT ? slot : hfi1_slots_next(backlog->waiting, 0);
}

bool
hfi1_tx_move_backlog(struct hfi1_datapath *dp, struct hfi1_txq *txq)
{
	struct hfi1_tx_backlog *backlog = txq->backlog;
	uint32_t first_paced = HFI1_NO_SLOT;
	enum hfi1_turn turn = HFI1_TURN_MOVED;

	hfi1_backlog_classify(txq);
	for (uint32_t batches = 0; batches < HFI1_BACKLOG_BATCHES; batches++) {
		uint32_t slot;

		if (hfi1_tx_sdma_is_busy(txq))
			hfi1_tx_sdma_complete(dp, txq);
		slot = next_waiting(backlog, backlog->next_slot);

		/* Either nothing waits, or a whole round has found only paced peers. */
		if (slot == HFI1_NO_SLOT || slot == first_paced)
			break;
		turn = take_turn(dp, txq, slot);
		if (turn == HFI1_TURN_QUEUE_WAITS)
			break;
		backlog->next_slot = slot + 1;
		if (turn == HFI1_TURN_MOVED)
			first_paced = HFI1_NO_SLOT;
		else if (first_paced == HFI1_NO_SLOT)
			first_paced = slot;
	}
	hfi1_tx_ask_for_help(txq, hfi1_backlog_waiting(backlog) != 0);
	if (HFI1_LOAD(txq->rxq->tx_waits))
		HFI1_STORE(backlog->moved_at, rte_get_tsc_cycles());
	return turn != HFI1_TURN_QUEUE_WAITS;
}

void
hfi1_tx_help(struct hfi1_datapath *dp, struct hfi1_txq *txq)
{
	if (!hfi1_queue_enter(dp, &txq->common))
		return;
	/* Another process's mbufs may have buffers that this one cannot see. */
	if (HFI1_LOAD(txq->backlog->submitter) == dp->holder) {
		(void)hfi1_tx_move_backlog(dp, txq);
		hfi1_tx_flush(txq, &dp->contexts[txq->common.index]);
	}
	hfi1_gate_leave(&txq->common.gate);
}
