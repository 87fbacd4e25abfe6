/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* ethdev's RSS settings. The port announces them, and its peers do the hashing. */

#ifndef HFI1_RSS_H
#define HFI1_RSS_H

#include "hfi1_port.h"

uint64_t hfi1_rss_supported(void);

/* Turns RTE_ETH_RSS_* into HFI1_HASH_* */
uint16_t hfi1_rss_kinds(uint64_t types);
void hfi1_rss_init(struct hfi1_settings *settings);

/* Takes over the device's configuration, or changes nothing. */
int hfi1_rss_configure(struct rte_eth_dev *dev);

int hfi1_rss_hash_update(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf);
int hfi1_rss_hash_get(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf);
int hfi1_reta_update(struct rte_eth_dev *dev, struct rte_eth_rss_reta_entry64 *groups,
		     uint16_t size);
int hfi1_reta_query(struct rte_eth_dev *dev, struct rte_eth_rss_reta_entry64 *groups,
		    uint16_t size);

#endif /* HFI1_RSS_H */
