/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The Rx burst. */

#ifndef HFI1_RX_H
#define HFI1_RX_H

#include "hfi1_datapath.h"

/* Any other value of a queue's handler is its fast one. */
#define HFI1_SLOW_HANDLER 0U

uint16_t hfi1_rx_burst(void *queue, struct rte_mbuf **mbufs, uint16_t count);

uint8_t hfi1_rx_fast_handler(struct hfi1_receive_mode mode);

/*
 * Copies frames from the cursor into mbufs, and returns how many. The cursor moves unless the
 * pool is empty; frames that cannot be delivered are counted.
 */
hfi1_unpack_t *hfi1_rx_unpacker(enum hfi1_simd simd);

/* Needs no gate, but may then be wrong for a moment. */
static inline bool
hfi1_rx_has_frames(const struct hfi1_datapath *dp, const struct hfi1_rxq *rxq)
{
	return HFI1_LOAD(rxq->mid_packet) ||
	       hfi1_receive_is_pending(&rxq->receive, &dp->contexts[rxq->common.index]);
}

/* These need the gate. */
uint32_t hfi1_rx_waiting_frames(struct hfi1_datapath *dp, struct hfi1_rxq *rxq);
/* Counts all that waits as missed, and forgets it. */
void hfi1_rx_discard(struct hfi1_datapath *dp, struct hfi1_rxq *rxq);

/* Starts reception with an empty queue. What was left of an open packet counts as missed. */
int hfi1_rx_restart(struct hfi1_datapath *dp, struct hfi1_rxq *rxq);

#endif /* HFI1_RX_H */
