/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The block copy with AVX2. */

#ifndef HFI1_BLOCK_AVX2_H
#define HFI1_BLOCK_AVX2_H

#include <rte_vect.h>

typedef __m256i_u hfi1_lane_t;

#include "hfi1_block.h"

#endif /* HFI1_BLOCK_AVX2_H */
