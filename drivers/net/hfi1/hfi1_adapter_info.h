/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* What ethdev asks about the adapter itself. */

#ifndef HFI1_ADAPTER_INFO_H
#define HFI1_ADAPTER_INFO_H

#include "hfi1_port.h"

int hfi1_firmware_version(struct rte_eth_dev *dev, char *version, size_t size);
int hfi1_registers(struct rte_eth_dev *dev, struct rte_dev_reg_info *info);
int hfi1_read_clock(struct rte_eth_dev *dev, uint64_t *clock);

#endif /* HFI1_ADAPTER_INFO_H */
