/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* All that a burst sees beside its queue. Each process has its own, since mappings differ. */

#ifndef HFI1_DATAPATH_H
#define HFI1_DATAPATH_H

#include <rte_mbuf.h>

#include "hfi1_clock.h"
#include "hfi1_hash.h"
#include "hfi1_queues.h"

typedef uint16_t hfi1_unpack_t(struct hfi1_rxq *rxq, const uint8_t *eager, struct rte_mbuf **mbufs,
			       uint16_t count);

struct hfi1_datapath {
	struct hfi1_tables *tables;
	struct hfi1_rxq *control_rxq;
	struct hfi1_txq *control_txq;
	uint32_t holder; /* what this process's bursts put in a gate */
	enum hfi1_simd simd;
	hfi1_pio_write_t *write;
	hfi1_unpack_t *unpack;
	hfi1_hash_t *hash;
	bool may_use_sdma; /* only the process that opened a context may: Linux mmu_rb.c
			      hfi1_mmu_rb_insert */
	uint32_t mapped_serials[HFI1_PAIRS]; /* of each context as it is mapped here; 0 for none */
	struct hfi1_context contexts[HFI1_PAIRS];
};

/* By port id. */
extern struct hfi1_datapath *hfi1_datapaths[RTE_MAX_ETHPORTS];

static inline bool
hfi1_queue_is_mapped(const struct hfi1_datapath *dp, const struct hfi1_queue *queue)
{
	return HFI1_ACQUIRE(dp->mapped_serials[queue->index]) == queue->context_serial;
}

/* Enters a queue's gate, unless its context has yet to reach this process. */
static inline bool
hfi1_queue_enter(const struct hfi1_datapath *dp, struct hfi1_queue *queue)
{
	if (!hfi1_gate_enter(&queue->gate, dp->holder))
		return false;
	if (likely(hfi1_queue_is_mapped(dp, queue)))
		return true;
	hfi1_gate_leave(&queue->gate);
	return false;
}

#endif /* HFI1_DATAPATH_H */
