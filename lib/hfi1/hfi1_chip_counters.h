/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The chip's own counters of dropped packets, since it was powered on. */

#ifndef HFI1_CHIP_COUNTERS_H
#define HFI1_CHIP_COUNTERS_H

#include "hfi1_context.h"

/* A counter as it was last read from sysfs, and where it stood at the last reset of statistics. */
struct hfi1_chip_counter {
	uint64_t value;
	uint64_t at_reset;
	uint64_t earlier; /* since the reset, on contexts that are closed now */
};

/* The fabric manager may clear the chip's counters. */
static inline uint64_t
hfi1_chip_counter_growth(const struct hfi1_chip_counter *counter)
{
	return counter->earlier + counter->value -
	       (counter->value >= counter->at_reset ? counter->at_reset : 0);
}

static inline void
hfi1_chip_counter_reset(struct hfi1_chip_counter *counter)
{
	counter->at_reset = counter->value;
	counter->earlier = 0;
}

/* Linux chip.c port_cntrs, OVR_ELM */
static inline void
hfi1_read_header_overflows(struct hfi1_adapter *adapter, const struct hfi1_context_info *info,
			   uint64_t *value)
{
	(void)hfi1_attribute_number(adapter, (int64_t *)value, "ports/%u/hw_counters/RcvHdrOvr%u",
				    info->port, info->sizes.ctxt);
}

/* Linux chip.c port_cntrs, init_cntrs */
static inline void
hfi1_read_port_discards(struct hfi1_adapter *adapter, unsigned int port, uint64_t *value)
{
	(void)hfi1_attribute_number(adapter, (int64_t *)value, "ports/%u/hw_counters/XmitDscd,32",
				    port);
}

#endif /* HFI1_CHIP_COUNTERS_H */
