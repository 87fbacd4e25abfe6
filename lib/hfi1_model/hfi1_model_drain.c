/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The copy from the PIO ring to an eager buffer, as wide as the processor allows. */

#include <immintrin.h>

#include "hfi1_model_deliver.h"

/* The lines ahead are in the receiver's cache; asking early for them hides the wait. */
#define PREFETCH_BYTES 2048

MODEL_INLINE bool
drain(uint8_t *to, uint64_t *from, uint32_t blocks, uint64_t sentinel,
      void (*copy_block)(void *to, const void *from))
{
	const uint64_t *end = model_block(from, blocks);

	for (; from != end; from += MODEL_BLOCK_WORDS, to += HFI1_BLOCK_SIZE) {
		if (MODEL_UNLIKELY(from[MODEL_LAST_WORD] == sentinel))
			return false;
		model_prefetch_to_write(to + PREFETCH_BYTES);
		copy_block(to, from);
		from[MODEL_LAST_WORD] = sentinel;
	}
	return true;
}

MODEL_INLINE void
copy_block_baseline(void *to, const void *from)
{
	memcpy(to, from, HFI1_BLOCK_SIZE);
}

__attribute__((target("avx2"))) MODEL_INLINE void
copy_block_avx2(void *to, const void *from)
{
	_mm256_store_si256(to, _mm256_load_si256(from));
	_mm256_store_si256((__m256i *)to + 1, _mm256_load_si256((const __m256i *)from + 1));
}

static bool
drain_baseline(uint8_t *to, uint64_t *from, uint32_t blocks, uint64_t sentinel)
{
	return drain(to, from, blocks, sentinel, copy_block_baseline);
}

__attribute__((target("avx2"))) static bool
drain_avx2(uint8_t *to, uint64_t *from, uint32_t blocks, uint64_t sentinel)
{
	return drain(to, from, blocks, sentinel, copy_block_avx2);
}

model_drain_t *
hfi1_model_drain_choose(void)
{
	return __builtin_cpu_supports("avx2") ? drain_avx2 : drain_baseline;
}
