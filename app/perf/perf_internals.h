/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Where the benchmarks reach into the driver, which has no hook for them. All on queue 0. */

#ifndef PERF_INTERNALS_H
#define PERF_INTERNALS_H

#include <stdint.h>

struct perf_ring {
	uint8_t *start;
	uint32_t size;
	uint32_t offset;
};

/* The software adapter behind a port. */
unsigned int perf_unit(uint16_t port);

/* Waits until a port knows where to send frames for another's address. */
void perf_wait_for_peer(uint16_t port, uint16_t peer);

uint32_t perf_congestion_index(uint16_t port, uint16_t peer);

uint32_t perf_blocks_written(uint16_t port);

/* The eager buffers, at the place where the next payload will lie, give or take a buffer. */
struct perf_ring perf_eager_ring(uint16_t port);

/* From now on a flush only returns this one port's credits. Returns its PIO ring. */
struct perf_ring perf_free_credits_at_once(uint16_t port);

#endif /* PERF_INTERNALS_H */
