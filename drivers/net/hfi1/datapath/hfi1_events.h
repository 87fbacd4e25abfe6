/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* How bursts reach the service. */

#ifndef HFI1_EVENTS_H
#define HFI1_EVENTS_H

#include "hfi1_port.h"

static inline void
hfi1_rx_post(struct hfi1_rxq *rxq, struct hfi1_event event)
{
	if (!hfi1_eq_post(&rxq->eq, &rxq->common.port->cause, event))
		hfi1_count(&rxq->counters, HFI1_EQ_OVERFLOWS, 1);
}

static inline void
hfi1_tx_post(struct hfi1_txq *txq, struct hfi1_event event)
{
	if (!hfi1_eq_post(&txq->eq, &txq->common.port->cause, event))
		hfi1_count(&txq->counters, HFI1_EQ_OVERFLOWS, 1);
}

#endif /* HFI1_EVENTS_H */
