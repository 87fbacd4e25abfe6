/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Builds packets one by one from a peer's backlog: all that go by SDMA, and those of large frames.
 */

#ifndef HFI1_TX_BUILD_H
#define HFI1_TX_BUILD_H

#include "hfi1_tx_backlog.h"

enum hfi1_turn {
	HFI1_TURN_MOVED,
	HFI1_TURN_PEER_WAITS,
	HFI1_TURN_QUEUE_WAITS,
};

static inline bool
hfi1_tx_is_large(const struct hfi1_txq *txq, const struct rte_mbuf *frame)
{
	return (frame->ol_flags & txq->offload_flags & RTE_MBUF_F_TX_TCP_SEG) != 0;
}

/*
 * Sends a prefix of the peer's next frames, which hfi1_backlog_peek gave. By PIO it stops at the
 * first that is not large. The other engine must be empty. Needs the gate.
 */
enum hfi1_turn hfi1_tx_build(struct hfi1_datapath *dp, struct hfi1_txq *txq, uint32_t slot,
			     const uint16_t *descriptors, uint32_t count, bool by_sdma);

#endif /* HFI1_TX_BUILD_H */
