/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Long payloads are timed now and then, to find the fastest kind of store for a receiver. */

#ifndef HFI1_MODEL_TRIAL_H
#define HFI1_MODEL_TRIAL_H

#include <stdint.h>
#include <x86intrin.h>

#include "hfi1_model_memory.h"

/* For fewer blocks, the fence after streaming stores costs more than they save. */
#define MODEL_LONG_BLOCKS 32U
/* Two long payloads in so many are a trial. A power of two. */
#define MODEL_TRIAL_PERIOD 128U

/* Trials that remember that the eager ring was found full. */
#define MODEL_LAG_TRIALS 256U

/*
 * A trial times only the sender, and streaming stores make the receiver read from memory. While the
 * receiver is the slower of the two, they must be this many times faster to be worth that.
 */
static inline uint64_t
model_streaming_handicap(struct model_view *peer)
{
	if (peer->lags_for == 0)
		return 1;
	peer->lags_for--;
	return 2;
}

static inline uint64_t
model_fenced_tsc(void)
{
	_mm_mfence();
	_mm_lfence();
	return __rdtsc();
}

#endif /* HFI1_MODEL_TRIAL_H */
