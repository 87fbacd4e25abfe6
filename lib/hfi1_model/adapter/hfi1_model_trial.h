/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Long payloads are timed now and then, to find the kind of store that is fastest for a receiver.
 */

#ifndef HFI1_MODEL_TRIAL_H
#define HFI1_MODEL_TRIAL_H

#include <stdint.h>
#include <x86intrin.h>

/* For fewer blocks, the fence after streaming stores costs more than they save. */
#define MODEL_LONG_BLOCKS 32U
/* Two long payloads in so many are a trial. A power of two. */
#define MODEL_TRIAL_PERIOD 128U

static inline uint64_t
model_fenced_tsc(void)
{
	_mm_mfence();
	_mm_lfence();
	return __rdtsc();
}

#endif /* HFI1_MODEL_TRIAL_H */
