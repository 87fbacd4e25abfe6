/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_simd.h"

#include <rte_cpuflags.h>
#include <rte_vect.h>

enum hfi1_simd
hfi1_simd_choose(void)
{
	uint16_t allowed = rte_vect_get_max_simd_bitwidth();

	if (allowed >= RTE_VECT_SIMD_512 && rte_cpu_get_flag_enabled(RTE_CPUFLAG_AVX512F) == 1)
		return HFI1_SIMD_AVX512;
	if (allowed >= RTE_VECT_SIMD_256 && rte_cpu_get_flag_enabled(RTE_CPUFLAG_AVX2) == 1)
		return HFI1_SIMD_AVX2;
	return HFI1_SIMD_BASELINE;
}

const char *
hfi1_simd_name(enum hfi1_simd simd)
{
	static const char *const names[HFI1_SIMD_KINDS] = {"SSE2", "AVX2", "AVX-512"};

	return names[simd];
}
