/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Moves a Tx queue's backlog into the adapter, a batch for each peer in turn. */

#ifndef HFI1_TX_SCHEDULE_H
#define HFI1_TX_SCHEDULE_H

#include "hfi1_tx_backlog.h"

/* Needs the gate, and never waits. False if credits or the rate limit stopped it. */
bool hfi1_tx_move_backlog(struct hfi1_datapath *dp, struct hfi1_txq *txq);
/* The same for an Rx burst, which gives up if the Tx queue is busy. */
void hfi1_tx_help(struct hfi1_datapath *dp, struct hfi1_txq *txq);

/* Tells the pair's Rx bursts whether there is anything to move. */
static inline void
hfi1_tx_ask_for_help(struct hfi1_txq *txq, bool waits)
{
	if (HFI1_LOAD(txq->rxq->tx_waits) != waits)
		HFI1_STORE(txq->rxq->tx_waits, waits);
}

#endif /* HFI1_TX_SCHEDULE_H */
