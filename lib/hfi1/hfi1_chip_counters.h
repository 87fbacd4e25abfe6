/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The chip's own counters of dropped packets, since it was powered on. */

#ifndef HFI1_CHIP_COUNTERS_H
#define HFI1_CHIP_COUNTERS_H

#include "hfi1_context.h"

/* Each leaves value alone if it cannot read the counter. */
void hfi1_read_header_overflows(struct hfi1_adapter *adapter, const struct hfi1_context_info *info,
				uint64_t *value);
void hfi1_read_port_discards(struct hfi1_adapter *adapter, unsigned int port, uint64_t *value);

#endif /* HFI1_CHIP_COUNTERS_H */
