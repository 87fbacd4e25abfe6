/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_pio.h"

hfi1_pio_write_t *
hfi1_pio_writer(enum hfi1_simd simd)
{
	static hfi1_pio_write_t *const writers[HFI1_SIMD_KINDS] = {
		[HFI1_SIMD_BASELINE] = hfi1_pio_write_baseline,
		[HFI1_SIMD_AVX2] = hfi1_pio_write_avx2,
		[HFI1_SIMD_AVX512] = hfi1_pio_write_avx512,
	};

	return writers[simd];
}
