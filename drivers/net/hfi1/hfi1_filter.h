/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* ethdev's address and VLAN filters. */

#ifndef HFI1_FILTER_H
#define HFI1_FILTER_H

#include "hfi1_port.h"

/* Tells each Rx queue which filters and offloads are on. */
void hfi1_filter_apply(struct hfi1_port *port);
/* Forgets what ethdev does not restore at a start. The port must be stopped. */
void hfi1_filter_reset(struct hfi1_port *port);

int hfi1_mac_set(struct rte_eth_dev *dev, struct rte_ether_addr *address);
int hfi1_mac_add(struct rte_eth_dev *dev, struct rte_ether_addr *address, uint32_t index,
		 uint32_t pool);
void hfi1_mac_remove(struct rte_eth_dev *dev, uint32_t index);
int hfi1_multicast_set(struct rte_eth_dev *dev, struct rte_ether_addr *addresses, uint32_t count);
int hfi1_promiscuous_enable(struct rte_eth_dev *dev);
int hfi1_promiscuous_disable(struct rte_eth_dev *dev);
int hfi1_allmulticast_enable(struct rte_eth_dev *dev);
int hfi1_allmulticast_disable(struct rte_eth_dev *dev);
int hfi1_vlan_filter_set(struct rte_eth_dev *dev, uint16_t vlan, int on);
void hfi1_vlan_strip_queue_set(struct rte_eth_dev *dev, uint16_t queue, int on);
int hfi1_vlan_offload_set(struct rte_eth_dev *dev, int mask);
int hfi1_ptypes_set(struct rte_eth_dev *dev, uint32_t mask);

#endif /* HFI1_FILTER_H */
