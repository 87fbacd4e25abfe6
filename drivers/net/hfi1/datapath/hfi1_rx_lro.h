/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Puts together the fragments of a large frame. Frames that were sent apart are never merged. All
 * of it needs the Rx gate, and frees mbufs, so it is for the application's own calls.
 */

#ifndef HFI1_RX_LRO_H
#define HFI1_RX_LRO_H

#include "hfi1_datapath.h"

/*
 * A large frame that still lacks fragments. This record lies in the headroom of the frame's first
 * mbuf, so only the pool limits how many there can be.
 */
struct hfi1_unfinished {
	struct hfi1_unfinished *next; /* in its bucket */
	struct rte_mbuf *first;
	struct rte_mbuf *last;
	uint64_t extended_at;
	uint64_t packets_then; /* that the queue had received */
	uint32_t length;       /* that it will have */
	uint32_t sequence;
	uint16_t slot;
	uint16_t next_fragment;
	uint8_t sender_queue;
	bool marked;
	struct hfi1_wire_layout layout;
};

struct hfi1_rx_lro {
	uint64_t next_sweep;
	uint64_t had_mbufs_at; /* when a burst last ended for another reason than a dry pool */
	struct hfi1_unfinished *buckets[HFI1_LRO_BUCKETS]; /* by the sending queue */
};

/* As hfi1_unpack_t, for a cursor on a fragment. Returns 1 if that has finished a frame. */
uint16_t hfi1_rx_lro_take_fragment(struct hfi1_rxq *rxq, const uint8_t *eager,
				   struct rte_mbuf **mbufs);
/* Drops and counts the frames that can no longer be completed. */
void hfi1_rx_lro_sweep(struct hfi1_rxq *rxq, bool queue_is_empty, bool lacks_mbufs);
void hfi1_rx_lro_drop_all(struct hfi1_rxq *rxq);

#endif /* HFI1_RX_LRO_H */
