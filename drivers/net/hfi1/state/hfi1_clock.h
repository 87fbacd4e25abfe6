/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The clock that all of the driver's times use: the CPU's time stamp counter. */

#ifndef HFI1_CLOCK_H
#define HFI1_CLOCK_H

#include <stdbool.h>

#include <rte_cycles.h>

/* Microseconds as ticks. */
static inline uint64_t
hfi1_ticks(uint64_t microseconds)
{
	/* 2^32 / 10^6, since bursts call this too and may not divide. */
	return (microseconds * ((rte_get_tsc_hz() * 4295) >> 24)) >> 8;
}

/* True once per period, which then starts again. */
static inline bool
hfi1_is_due(uint64_t *due, uint64_t now, uint64_t period_us)
{
	if (now < *due)
		return false;
	*due = now + hfi1_ticks(period_us);
	return true;
}

#endif /* HFI1_CLOCK_H */
