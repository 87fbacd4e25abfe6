/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The copy of one 64-byte block. Included by the hfi1_block_*.h that chooses hfi1_lane_t. */

#ifndef HFI1_BLOCK_H
#define HFI1_BLOCK_H

#include <stddef.h>

#include "hfi1_chip.h"

#define HFI1_BLOCK_LANES (HFI1_BLOCK_SIZE / sizeof(hfi1_lane_t))

static inline void
hfi1_lane_copy(void *to, const void *from, const void *mask, unsigned int lane)
{
	hfi1_lane_t value = ((const hfi1_lane_t *)from)[lane];

	if (mask != NULL)
		value &= ((const hfi1_lane_t *)mask)[lane];
	((volatile hfi1_lane_t *)to)[lane] = value;
}

/*
 * Stores each byte once, in rising order, and ANDed with mask unless that is NULL. The stores
 * are volatile so that the compiler does not merge, split or reorder them.
 */
static inline void
hfi1_block_copy(void *to, const void *from, const void *mask)
{
	for (unsigned int lane = 0; lane < HFI1_BLOCK_LANES; lane++)
		hfi1_lane_copy(to, from, mask, lane);
}

#endif /* HFI1_BLOCK_H */
