/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* ethdev's starting and stopping of queues, one at a time or with their port. */

#ifndef HFI1_QUEUE_START_H
#define HFI1_QUEUE_START_H

#include "hfi1_port.h"

/* Starts those that are set up and not deferred. */
int hfi1_queues_start(struct rte_eth_dev *dev);
void hfi1_queues_stop(struct rte_eth_dev *dev);
/* Waits until a queue that ethdev calls stopped really is. -EBUSY if a burst never leaves it. */
int hfi1_queue_await_stop(struct hfi1_process *process, struct hfi1_queue_control *queue);

int hfi1_rx_queue_start(struct rte_eth_dev *dev, uint16_t queue);
int hfi1_rx_queue_stop(struct rte_eth_dev *dev, uint16_t queue);
int hfi1_tx_queue_start(struct rte_eth_dev *dev, uint16_t queue);
int hfi1_tx_queue_stop(struct rte_eth_dev *dev, uint16_t queue);

/* Frees what those of its queues hold that are not started. Only the application's calls may. */
void hfi1_pair_free_mbufs(struct hfi1_process *process, struct hfi1_queue_pair *pair);

/* Frames longer than an mbuf are chained if the MTU allows them, asked for or not. */
bool hfi1_queue_must_scatter(const struct hfi1_queue_pair *pair, uint16_t mtu);
/* Lets the Rx queues take frames of a new MTU. Those of the old one may still be on their way. */
void hfi1_queues_admit_mtu(struct rte_eth_dev *dev, uint16_t mtu);

#endif /* HFI1_QUEUE_START_H */
