/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The vector widths that copies come in. Each has files of its own, built for its extensions. */

#ifndef HFI1_SIMD_H
#define HFI1_SIMD_H

enum hfi1_simd {
	HFI1_SIMD_BASELINE,
	HFI1_SIMD_AVX2,
	HFI1_SIMD_AVX512,
	HFI1_SIMD_KINDS
};

/* The widest that this CPU has and that rte_vect_get_max_simd_bitwidth allows. */
enum hfi1_simd hfi1_simd_choose(void);
const char *hfi1_simd_name(enum hfi1_simd simd);

#endif /* HFI1_SIMD_H */
