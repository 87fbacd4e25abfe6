/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Payloads are timed now and then, to find the fastest kind of store for a receiver. */

#ifndef HFI1_MODEL_TRIAL_H
#define HFI1_MODEL_TRIAL_H

#include <stdint.h>
#include <x86intrin.h>

/* From here on, a payload's stores outweigh the fence that must follow streaming ones. */
#define MODEL_LONG_BLOCKS 32U
/* Two payloads in so many are a trial. A power of two. */
#define MODEL_TRIAL_PERIOD 128U

/*
 * A trial times only the sender, and streaming stores make the receiver read from memory. So a long
 * payload's time counts 1/256 more for each further block. A short one's counts double, since its
 * receiver is most likely waiting for it.
 */
static inline uint64_t
model_streaming_cost(uint64_t cycles, uint32_t blocks)
{
	if (blocks < MODEL_LONG_BLOCKS)
		return 2 * cycles;
	return cycles + (cycles * (blocks - MODEL_LONG_BLOCKS) >> 8);
}

static inline uint64_t
model_fenced_tsc(void)
{
	_mm_mfence();
	_mm_lfence();
	return __rdtsc();
}

#endif /* HFI1_MODEL_TRIAL_H */
