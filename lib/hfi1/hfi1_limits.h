/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* How much a packet can carry. */

#ifndef HFI1_LIMITS_H
#define HFI1_LIMITS_H

#include <rte_common.h>

#include "hfi1_chip.h"

/* Blocks that a packet needs beside its payload. 16B spills into a second and has a trailer. */
#define HFI1_9B_OVERHEAD_BLOCKS 1U
#define HFI1_16B_OVERHEAD_BLOCKS 3U
/* A 16B payload starts with the rest of the header's second block, so data stays aligned. */
#define HFI1_16B_LEAD_SIZE 56U

/* The largest payload in either format, in bytes that make whole blocks. */
static inline uint32_t
hfi1_max_payload(uint32_t credits, uint32_t link_mtu)
{
	uint32_t by_ring;
	uint32_t by_link;

	if (credits <= HFI1_16B_OVERHEAD_BLOCKS || link_mtu <= HFI1_16B_LEAD_SIZE)
		return 0;
	link_mtu = RTE_MIN(link_mtu, HFI1_MAX_PAYLOAD);
	by_ring = (credits - HFI1_16B_OVERHEAD_BLOCKS) * HFI1_BLOCK_SIZE;
	by_link = RTE_ALIGN_FLOOR(link_mtu - HFI1_16B_LEAD_SIZE, HFI1_BLOCK_SIZE);
	return RTE_MIN(by_ring, by_link);
}

#endif /* HFI1_LIMITS_H */
