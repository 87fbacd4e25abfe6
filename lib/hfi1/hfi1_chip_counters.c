/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_chip_counters.h"

/* Linux chip.c port_cntrs, OVR_ELM */
void
hfi1_read_header_overflows(struct hfi1_adapter *adapter, const struct hfi1_context_info *info,
			   uint64_t *value)
{
	(void)hfi1_attribute_number(adapter, (int64_t *)value, "ports/%u/hw_counters/RcvHdrOvr%u",
				    info->port, info->sizes.ctxt);
}

/* Linux chip.c port_cntrs, init_cntrs */
void
hfi1_read_port_discards(struct hfi1_adapter *adapter, unsigned int port, uint64_t *value)
{
	(void)hfi1_attribute_number(adapter, (int64_t *)value, "ports/%u/hw_counters/XmitDscd,32",
				    port);
}
