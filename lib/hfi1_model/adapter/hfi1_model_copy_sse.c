/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The copies with SSE2. */

#include <emmintrin.h>

typedef __m128i_u model_lane_t;
#define model_lane_stream(to, value) _mm_stream_si128((__m128i *)(to), value)

#include "hfi1_model_copy_blocks.h"

const struct model_copy hfi1_model_copy_sse = {drain, drain_streaming, copy, copy_streaming};
