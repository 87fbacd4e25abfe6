/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* How bursts reach the service. */

#ifndef HFI1_EVENTS_H
#define HFI1_EVENTS_H

#include "hfi1_port.h"

static inline void
hfi1_rx_post(struct hfi1_rx *rx, struct hfi1_event event)
{
	if (!hfi1_eq_post(&rx->eq, &rx->half.port->cause, event))
		hfi1_count(&rx->counters, HFI1_EQ_OVERFLOWS, 1);
}

static inline void
hfi1_tx_post(struct hfi1_tx *tx, struct hfi1_event event)
{
	if (!hfi1_eq_post(&tx->eq, &tx->half.port->cause, event))
		hfi1_count(&tx->counters, HFI1_EQ_OVERFLOWS, 1);
}

#endif /* HFI1_EVENTS_H */
