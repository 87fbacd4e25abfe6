/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The copies with AVX2. */

#include <immintrin.h>

typedef __m256i_u model_lane_t;
#define model_lane_stream(to, value) _mm256_stream_si256((__m256i *)(to), value)

#include "hfi1_model_copy_blocks.h"

const struct model_copy hfi1_model_copy_avx2 = {drain, drain_streaming, copy, copy_streaming};
