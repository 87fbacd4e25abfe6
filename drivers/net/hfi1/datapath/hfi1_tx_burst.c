/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_tx_burst.h"

#include <rte_errno.h>
#include <rte_ethdev.h>

#include "hfi1_control_rx.h"
#include "hfi1_tx_pio.h"
#include "hfi1_tx_schedule.h"
#include "hfi1_tx_sdma.h"

/*
 * Writes frames into the ring and frees them, up to the first that must wait or be flooded. It has
 * two callers, so gcc would not inline it, and the call would make a round trip 3% longer.
 */
static __rte_always_inline uint16_t
send_direct(struct hfi1_datapath *dp, struct hfi1_txq *txq, struct rte_mbuf **frames,
	    uint32_t count)
{
	uint32_t done = 0;

	while (done < count && hfi1_tx_limit_admits(txq)) {
		struct hfi1_plan plan;
		const uint32_t taken = hfi1_pio_send_batch(
			dp, txq, &plan, frames + done, RTE_MIN(count - done, HFI1_BATCH),
			HFI1_ACQUIRE(txq->common.tables->peers.only));

		if (unlikely(taken == 0)) {
			if (plan.window_due == NULL ||
			    !hfi1_tx_window_is_open(dp, txq, plan.window_due))
				break;
			continue;
		}
		hfi1_count(&txq->counters, HFI1_TX_FRAMES, taken - plan.dropped);
		hfi1_count(&txq->counters, HFI1_TX_BYTES, plan.bytes);
		for (uint32_t index = 0; unlikely(plan.dropped != 0) && index < taken; index++) {
			if (hfi1_plan_outcome(&plan, index) != HFI1_TX_FRAMES)
				hfi1_tx_count_dropped(txq, hfi1_plan_outcome(&plan, index), 1);
		}
		if (likely(plan.pool != NULL))
			rte_mempool_put_bulk(plan.pool, (void **)frames + done, taken);
		else
			rte_pktmbuf_free_bulk(frames + done, taken);
		done += taken;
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
		const uint32_t slot = hfi1_tx_destination(txq, frames[free_to_go]);

		if (slot == HFI1_NO_SLOT || hfi1_backlog_has_peer(txq->backlog, slot))
			break;
	}
	return send_direct(dp, txq, frames, free_to_go);
}

/* Adds frames to the backlog. With no peer the link is down, and none is accepted. */
static uint16_t
submit(struct hfi1_datapath *dp, struct hfi1_txq *txq, struct rte_mbuf **frames, uint16_t count)
{
	uint16_t done = 0;

	if (count == 0 || HFI1_LOAD(dp->tables->peers.reachable_count) == 0)
		return 0;
	/* If not all fit, freeing those that have left may make room. */
	do
		done += hfi1_backlog_submit(txq, dp->holder, frames + done, count - done);
	while (done < count && hfi1_backlog_free(txq, UINT32_MAX) != 0);
	return done;
}

/*
 * For a burst that goes by SDMA or finds frames waiting, and for the rest of one that send_direct
 * could not finish, in which case is_tried is set.
 */
static __rte_noinline uint16_t
send_by_backlog(struct hfi1_datapath *dp, struct hfi1_txq *txq, struct rte_mbuf **frames,
		uint16_t count, bool is_tried)
{
	uint16_t done = 0;
	uint16_t queued;
	uint32_t waiting;
	bool has_room;

	if (!hfi1_gate_take(&txq->submit_gate, dp->holder))
		return 0;
	has_room = !txq->has_backlog || hfi1_tx_move_backlog(dp, txq);
	do {
		if (has_room && !is_tried)
			done += send_past_backlog(dp, txq, frames + done, count - done);
		is_tried = false;
		queued = submit(dp, txq, frames + done, count - done);
		done += queued;
		/* Credits may have come back meanwhile, so try even if there was no room. */
		if (queued != 0)
			has_room = hfi1_tx_move_backlog(dp, txq);
		waiting = hfi1_backlog_waiting(txq->backlog);
		hfi1_count(&txq->counters, HFI1_TX_QUEUED, RTE_MIN(waiting, (uint32_t)queued));
	} while (done < count && queued != 0);
	if (done < count)
		hfi1_tx_note_refused(txq, frames + done, count - done);
	hfi1_backlog_free_if_due(txq);
	hfi1_gate_leave(&txq->submit_gate);
	return done;
}

/*
 * For a burst that cannot enter the queue's gate. If that is because an Rx burst or the service is
 * inside, moving the backlog, the frames are still accepted. If the gate is closed, they are not.
 */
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
	/* Unlike the other counters, this one is guarded by the submit gate. */
	hfi1_count(&txq->counters, HFI1_TX_QUEUED, queued);
	if (queued != 0)
		HFI1_RELEASE(txq->waiting, true);
	if (txq->has_backlog)
		hfi1_backlog_free_if_due(txq);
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
	/* A port that only sends must still hear of congestion at once. */
	if (txq->common.tables->cc_enabled && unlikely(hfi1_control_is_pending(dp)))
		(void)hfi1_control_receive(dp, dp->holder);
	is_direct = !HFI1_LOAD(txq->has_backlog) && !txq->prefers_sdma;
	if (likely(is_direct))
		done = send_direct(dp, txq, frames, count);
	if (unlikely(!is_direct || done < count))
		done += send_by_backlog(dp, txq, frames + done, count - done, is_direct);
	(void)hfi1_tx_flush(dp, txq);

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

/* Offsets count from the next descriptor to be used, so the frames that wait have the highest. */
int
hfi1_tx_descriptor_status(void *queue, uint16_t offset)
{
	const struct hfi1_tx_backlog *backlog = ((const struct hfi1_txq *)queue)->backlog;

	if (offset >= backlog->size)
		return -EINVAL;
	return offset + hfi1_backlog_waiting(backlog) >= backlog->size ? RTE_ETH_TX_DESC_FULL
								       : RTE_ETH_TX_DESC_DONE;
}

static int
check_offloads(const struct hfi1_txq *txq, const struct rte_mbuf *frame)
{
	const uint64_t lacking = RTE_MBUF_F_TX_MACSEC | RTE_MBUF_F_TX_SEC_OFFLOAD;

	if ((frame->ol_flags & lacking) != 0 ||
	    (frame->ol_flags & RTE_MBUF_F_TX_L4_MASK) == RTE_MBUF_F_TX_SCTP_CKSUM)
		return ENOTSUP;
	return (frame->ol_flags & HFI1_TSO_FLAGS) != 0
		       ? hfi1_tso_check(frame, txq->offloads)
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
