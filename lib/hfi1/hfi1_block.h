/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Copies of one 64-byte block, at a store width that is a constant in each caller. */

#ifndef HFI1_BLOCK_H
#define HFI1_BLOCK_H

#include <stdint.h>

#include <rte_branch_prediction.h>
#include <rte_common.h>

#include "hfi1_chip.h"

enum hfi1_simd {
	HFI1_SIMD_BASELINE,
	HFI1_SIMD_AVX2,
	HFI1_SIMD_AVX512,
	HFI1_SIMD_KINDS
};

#define HFI1_TARGET_AVX2 __attribute__((target("avx2")))
#define HFI1_TARGET_AVX512 __attribute__((target("avx512f")))

/* The widest that this CPU has and that rte_vect_get_max_simd_bitwidth allows. */
enum hfi1_simd hfi1_simd_choose(void);
const char *hfi1_simd_name(enum hfi1_simd simd);

typedef long long hfi1_lane16_t __attribute__((vector_size(16), aligned(1), may_alias));
typedef long long hfi1_lane32_t __attribute__((vector_size(32), aligned(1), may_alias));
typedef long long hfi1_lane64_t __attribute__((vector_size(64), aligned(1), may_alias));

/* NOLINTBEGIN(bugprone-macro-parentheses): type is no expression */
#define HFI1_COPY_LANE(type, lane)                                                                 \
	do {                                                                                       \
		type value = ((const type *)from)[lane];                                           \
		if (mask != NULL)                                                                  \
			value &= ((const type *)mask)[lane];                                       \
		((volatile type *)to)[lane] = value;                                               \
	} while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

/*
 * Stores each byte once, in rising order, and ANDed with mask unless that is NULL. The stores
 * are volatile so that the compiler does not merge, split or reorder them.
 */
static __rte_always_inline void
hfi1_block_copy(void *to, const void *from, const void *mask, const enum hfi1_simd simd)
{
	if (simd == HFI1_SIMD_AVX512) {
		HFI1_COPY_LANE(hfi1_lane64_t, 0);
	} else if (simd == HFI1_SIMD_AVX2) {
		HFI1_COPY_LANE(hfi1_lane32_t, 0);
		HFI1_COPY_LANE(hfi1_lane32_t, 1);
	} else {
		HFI1_COPY_LANE(hfi1_lane16_t, 0);
		HFI1_COPY_LANE(hfi1_lane16_t, 1);
		HFI1_COPY_LANE(hfi1_lane16_t, 2);
		HFI1_COPY_LANE(hfi1_lane16_t, 3);
	}
}

#endif /* HFI1_BLOCK_H */
