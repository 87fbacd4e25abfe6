/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* ethdev's statistics, summed from the counters of the port and of each half of its channels. */

#ifndef HFI1_STATS_H
#define HFI1_STATS_H

#include "hfi1_compat.h"
#include "hfi1_port.h"

/* The chip's own counters, since it was powered on; 0 if sysfs lacks them. */
uint64_t hfi1_stats_overflows(struct hfi1_process *process, const struct hfi1_queue_pair *pair);
uint64_t hfi1_stats_discards(struct hfi1_process *process);

/* queues may be NULL. */
int hfi1_stats_get(struct rte_eth_dev *dev, struct rte_eth_stats *stats,
		   hfi1_queue_stats_t *queues);
int hfi1_stats_reset(struct rte_eth_dev *dev);
int hfi1_xstats_get(struct rte_eth_dev *dev, struct rte_eth_xstat *xstats, unsigned int size);
int hfi1_xstats_names(struct rte_eth_dev *dev, struct rte_eth_xstat_name *list, unsigned int size);
int hfi1_xstats_reset(struct rte_eth_dev *dev);

#endif /* HFI1_STATS_H */
