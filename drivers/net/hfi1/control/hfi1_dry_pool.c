/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_dry_pool.h"

#include "hfi1_log.h"
#include "hfi1_service_state.h"
#include "hfi1_tx_backlog.h"

#define MULTI_PRODUCER_OPS "ring_mp_"
#define USUAL_BURST 32U

/* What other lcores have in their caches is of no use to the sender. */
static bool
is_dry(struct rte_mempool *pool, uint32_t burst)
{
	uint32_t cached = 0;

	for (unsigned int lcore = 0; lcore < RTE_MAX_LCORE && pool->cache_size != 0; lcore++)
		cached += rte_mempool_default_cache(pool, lcore)->len;
	return rte_mempool_avail_count(pool) < cached + RTE_MAX(burst, USUAL_BURST);
}

/* A clone would free another pool's mbuf, and an external buffer call the application. */
static bool
is_all_from(const struct rte_mbuf *segment, const struct rte_mempool *pool)
{
	while (segment != NULL && segment->pool == pool && RTE_MBUF_DIRECT(segment))
		segment = segment->next;
	return segment == NULL;
}

/* Needs the submit gate. Returns the pool if it has got mbufs back. */
static const struct rte_mempool *
refill(struct hfi1_txq *txq)
{
	const struct hfi1_tx_backlog *backlog = txq->backlog;
	const struct hfi1_mbuf_ring *done = &backlog->done;
	const uint32_t gathered = HFI1_ACQUIRE(done->tail) - done->head;
	struct rte_mempool *pool;
	uint32_t count = 0;

	if (gathered == 0)
		return NULL;
	pool = done->frames[done->head & backlog->mask]->pool;
	if (strncmp(rte_mempool_get_ops(pool->ops_index)->name, MULTI_PRODUCER_OPS,
		    strlen(MULTI_PRODUCER_OPS)) != 0 ||
	    !is_dry(pool, backlog->burst))
		return NULL;
	while (count < gathered &&
	       is_all_from(done->frames[(done->head + count) & backlog->mask], pool))
		count++;
	if (hfi1_backlog_free(txq, count) == 0)
		return NULL;
	rte_mempool_cache_flush(NULL, pool);
	return pool;
}

void
hfi1_dry_pool_refill(struct hfi1_process *process, struct hfi1_queue_pair *pair, uint64_t now)
{
	struct hfi1_txq *txq = &pair->txq;
	struct hfi1_dry_pool *dry = &pair->dry_pool;
	const uint32_t calls = HFI1_LOAD(txq->common.calls);
	const struct rte_mempool *pool;

	if (!HFI1_LOAD(txq->has_backlog) || calls != dry->calls || dry->quiet_since == 0) {
		dry->calls = calls;
		dry->quiet_since = now;
		return;
	}
	if (now - dry->quiet_since <
		    hfi1_ticks(dry->is_known ? HFI1_BACKLOG_IDLE_US : HFI1_DRY_POOL_US) ||
	    HFI1_LOAD(txq->backlog->done.tail) == HFI1_LOAD(txq->backlog->done.head) ||
	    !hfi1_gate_take(&txq->submit_gate, HFI1_GATE_SERVICE))
		return;
	pool = refill(txq);
	hfi1_gate_leave(&txq->submit_gate);
	dry->quiet_since = now;
	if (pool == NULL)
		return;
	if (!dry->is_known)
		HFI1_LOG(WARNING, process->port->name,
			 "pool %s ran dry while Tx queue %u kept its sent mbufs, so the service "
			 "frees them, which is slow; make the pool larger than the Tx descriptors, "
			 "or call rte_eth_tx_done_cleanup when it is empty",
			 pool->name, txq->common.index);
	dry->is_known = true;
	hfi1_service_poll_fast(process, now);
}
