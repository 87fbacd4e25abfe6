/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* How an application sleeps until an Rx queue has frames: by interrupt, or on an address. */

#ifndef HFI1_RX_INTR_H
#define HFI1_RX_INTR_H

#include "hfi1_port.h"

/* These come with the port's start and stop, and need its lock. */
int hfi1_rx_intr_install(struct hfi1_process *process);
void hfi1_rx_intr_remove(struct hfi1_process *process);

int hfi1_rx_intr_enable(struct rte_eth_dev *dev, uint16_t queue);
int hfi1_rx_intr_disable(struct rte_eth_dev *dev, uint16_t queue);
int hfi1_rx_monitor_address(void *queue, struct rte_power_monitor_cond *condition);

#endif /* HFI1_RX_INTR_H */
