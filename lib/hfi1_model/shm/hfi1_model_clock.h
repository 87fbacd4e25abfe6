/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Time in nanoseconds. Processes compare it, so it is the same in every time namespace. */

#ifndef HFI1_MODEL_CLOCK_H
#define HFI1_MODEL_CLOCK_H

#include <stdint.h>
#include <time.h>

#include "hfi1_atomic.h"

#define MODEL_US UINT64_C(1000)
#define MODEL_MS UINT64_C(1000000)
#define MODEL_SECOND UINT64_C(1000000000)

static inline uint64_t
model_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * MODEL_SECOND + (uint64_t)time.tv_nsec;
}

/* Of this process's monotonic clock from the host's. */
extern uint64_t hfi1_model_clock_offset;

/* Reads that offset. It may be called in the child of a fork. */
void hfi1_model_clock_init(void);

static inline uint64_t
model_now(void)
{
	return model_clock(CLOCK_MONOTONIC) - HFI1_LOAD(hfi1_model_clock_offset);
}

void hfi1_model_sleep(uint64_t nanoseconds);

#endif /* HFI1_MODEL_CLOCK_H */
