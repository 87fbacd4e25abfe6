/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_tx_burst.h"

#include <rte_errno.h>

#include "hfi1_control_rx.h"
#include "hfi1_tx_pio.h"
#include "hfi1_tx_schedule.h"
#include "hfi1_tx_sdma.h"

static inline void
finish_batch(struct hfi1_txq *txq, struct rte_mbuf **frames, const struct hfi1_tx_outcome *outcome)
{
	txq->limiter.bytes += outcome->bytes;
	hfi1_tx_vote_for_engine(txq, outcome->taken, outcome->bytes);
	hfi1_count(&txq->counters, HFI1_TX_FRAMES, outcome->sent);
	hfi1_count(&txq->counters, HFI1_TX_BYTES, outcome->bytes);
	if (unlikely(outcome->sent != outcome->taken)) {
		hfi1_count(&txq->counters, HFI1_TX_ERRORS, outcome->taken - outcome->sent);
		hfi1_count(&txq->counters, HFI1_TX_TOO_LONG, rte_popcount64(outcome->too_long));
		hfi1_count(&txq->counters, HFI1_TX_MALFORMED, rte_popcount64(outcome->malformed));
	}
	if (likely(outcome->pool != NULL))
		rte_mempool_put_bulk(outcome->pool, (void **)frames, outcome->taken);
	else
		rte_pktmbuf_free_bulk(frames, outcome->taken);
}

/* Writes frames into the ring and frees them, up to the first that must wait or be flooded. */
static __rte_always_inline uint16_t
send_direct(struct hfi1_datapath *dp, struct hfi1_txq *txq, struct rte_mbuf **frames,
	    uint32_t count)
{
	uint32_t done = 0;

	while (done < count && hfi1_tx_limit_admits(txq)) {
		const struct hfi1_tx_outcome outcome = hfi1_pio_send_batch(
			txq, dp, frames + done, RTE_MIN(count - done, HFI1_BATCH),
			HFI1_ACQUIRE(txq->common.tables->peers.only));

		if (unlikely(outcome.taken == 0))
			break;
		finish_batch(txq, frames + done, &outcome);
		done += outcome.taken;
	}
	return done;
}

/* The same, up to the first frame that would overtake one in the backlog. */
static __rte_noinline uint16_t
send_past_backlog(struct hfi1_datapath *dp, struct hfi1_txq *txq, struct rte_mbuf **frames,
		  uint16_t count)
{
	uint16_t free_to_go = hfi1_backlog_waiting(txq->backlog) == 0 ? count : 0;

	if (hfi1_tx_sdma_is_chosen(dp, txq) || hfi1_tx_sdma_is_busy(txq))
		return 0;
	for (; free_to_go < count; free_to_go++) {
		const uint32_t slot = hfi1_tx_destination(dp->tables, frames[free_to_go]);

		if (slot == HFI1_NO_SLOT || hfi1_backlog_has_peer(txq->backlog, slot))
			break;
	}
	return send_direct(dp, txq, frames, free_to_go);
}

/* With no peer the link is down, and nothing is accepted. */
static uint16_t
submit(struct hfi1_datapath *dp, struct hfi1_txq *txq, struct rte_mbuf **frames, uint16_t count)
{
	if (count == 0 || HFI1_LOAD(dp->tables->peers.reachable_count) == 0)
		return 0;
	hfi1_backlog_free_if_due(txq, count);
	return hfi1_backlog_submit(txq, dp->holder, frames, count);
}

/* A burst that goes by SDMA or finds frames waiting, or whose rest PIO has just refused. */
static __rte_noinline uint16_t
send_by_backlog(struct hfi1_datapath *dp, struct hfi1_txq *txq, struct rte_mbuf **frames,
		uint16_t count, bool is_tried)
{
	const struct hfi1_tx_backlog *backlog = txq->backlog;
	bool has_room = true;
	uint32_t waiting;
	uint16_t done = 0;
	uint16_t queued;

	if (!hfi1_gate_take(&txq->submit_gate, dp->holder))
		return 0;
	if (txq->has_backlog)
		has_room = hfi1_tx_move_backlog(dp, txq);
	if (has_room && !is_tried)
		done = send_past_backlog(dp, txq, frames, count);
	do {
		queued = submit(dp, txq, frames + done, count - done);
		done += queued;
		if (queued != 0 && has_room)
			has_room = hfi1_tx_move_backlog(dp, txq);
		waiting = hfi1_backlog_waiting(backlog);
		hfi1_count(&txq->counters, HFI1_TX_QUEUED, RTE_MIN(waiting, (uint32_t)queued));
		if (done < count && has_room && queued != 0)
			done += send_past_backlog(dp, txq, frames + done, count - done);
	} while (done < count && queued != 0);
	hfi1_tx_ask_for_help(txq, waiting != 0);
	hfi1_backlog_free_if_due(txq, 0);
	hfi1_gate_leave(&txq->submit_gate);
	return done;
}

/* The gate is closed, or an Rx burst or the service is inside, moving the backlog. */
static __rte_noinline uint16_t
submit_from_outside(struct hfi1_datapath *dp, struct hfi1_txq *txq, struct rte_mbuf **frames,
		    uint16_t count)
{
	uint16_t queued = 0;

	if (hfi1_gate_is_closed(&txq->common.gate) && !HFI1_LOAD(txq->has_backlog))
		return 0;
	if (!hfi1_gate_take(&txq->submit_gate, dp->holder))
		return 0;
	if (!hfi1_gate_is_closed(&txq->common.gate) && hfi1_queue_is_mapped(dp, &txq->common))
		queued = submit(dp, txq, frames, count);
	/* This counter belongs to the submit gate. */
	hfi1_count(&txq->counters, HFI1_TX_QUEUED, queued);
	if (queued != 0)
		hfi1_tx_ask_for_help(txq, true);
	if (txq->has_backlog)
		hfi1_backlog_free_if_due(txq, 0);
	hfi1_gate_leave(&txq->submit_gate);
	/* Whoever was inside may have left before the frames were there. */
	if (queued != 0)
		hfi1_tx_help(dp, txq);
	return queued;
}

uint16_t
hfi1_tx_burst(void *queue, struct rte_mbuf **frames, uint16_t count)
{
	struct hfi1_txq *txq = queue;
	struct hfi1_datapath *dp = hfi1_datapaths[txq->common.port_id];
	bool is_direct;
	uint16_t done = 0;

	if (unlikely(!hfi1_queue_enter(dp, &txq->common)))
		return submit_from_outside(dp, txq, frames, count);
	if (txq->common.tables->cc_enabled && unlikely(hfi1_control_is_pending(dp)))
		(void)hfi1_control_receive(dp, dp->holder);
	is_direct = !HFI1_LOAD(txq->has_backlog) && !txq->prefers_sdma;
	if (likely(is_direct))
		done = send_direct(dp, txq, frames, count);
	if (unlikely(!is_direct || done < count))
		done += send_by_backlog(dp, txq, frames + done, count - done, is_direct);
	hfi1_tx_flush(txq, &dp->contexts[txq->common.index]);

	hfi1_gate_leave(&txq->common.gate);
	return done;
}

int
hfi1_tx_done_cleanup(void *queue, uint32_t most)
{
	struct hfi1_txq *txq = queue;
	struct hfi1_datapath *dp = hfi1_datapaths[txq->common.port_id];
	uint32_t freed;

	if (!HFI1_LOAD(txq->has_backlog))
		return 0;
	hfi1_tx_help(dp, txq);
	if (!hfi1_gate_take(&txq->submit_gate, dp->holder))
		return 0;
	freed = hfi1_backlog_free(txq, most != 0 ? most : UINT32_MAX);
	hfi1_gate_leave(&txq->submit_gate);
	return freed;
}

static int
check_offloads(const struct hfi1_txq *txq, const struct rte_mbuf *frame)
{
	const uint64_t lacking = RTE_MBUF_F_TX_UDP_SEG | RTE_MBUF_F_TX_MACSEC |
				 RTE_MBUF_F_TX_SEC_OFFLOAD |
				 (RTE_MBUF_F_TX_TCP_SEG & ~txq->offload_flags);

	if ((frame->ol_flags & lacking) != 0 ||
	    (frame->ol_flags & RTE_MBUF_F_TX_L4_MASK) == RTE_MBUF_F_TX_SCTP_CKSUM)
		return ENOTSUP;
	return (frame->ol_flags & RTE_MBUF_F_TX_TCP_SEG) != 0
		       ? hfi1_tso_check(frame)
		       : hfi1_tx_check_checksums(frame, txq->offload_flags);
}

uint16_t
hfi1_tx_prepare(void *queue, struct rte_mbuf **frames, uint16_t count)
{
	for (uint16_t index = 0; index < count; index++) {
		const int error = check_offloads(queue, frames[index]);

		if (error != 0) {
			rte_errno = error;
			return index;
		}
	}
	return count;
}
