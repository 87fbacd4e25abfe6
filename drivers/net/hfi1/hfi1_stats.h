/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* ethdev's statistics, summed from the counters of the port and of each of its queues. */

#ifndef HFI1_STATS_H
#define HFI1_STATS_H

#include "hfi1_compat.h"
#include "hfi1_port.h"

/* queues may be NULL. */
int hfi1_stats_get(struct rte_eth_dev *dev, struct rte_eth_stats *stats,
		   hfi1_queue_stats_t *queues);
int hfi1_stats_reset(struct rte_eth_dev *dev);
int hfi1_xstats_get(struct rte_eth_dev *dev, struct rte_eth_xstat *xstats, unsigned int size);
int hfi1_xstats_names(struct rte_eth_dev *dev, struct rte_eth_xstat_name *list, unsigned int size);
int hfi1_xstats_reset(struct rte_eth_dev *dev);

#endif /* HFI1_STATS_H */
