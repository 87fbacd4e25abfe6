/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The copies into an eager buffer, built once for each vector width. */

#ifndef HFI1_MODEL_COPY_H
#define HFI1_MODEL_COPY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Copies PIO blocks and marks them as not written. Returns false if one of them already was. */
typedef bool model_drain_t(uint8_t *to, uint64_t *from, uint32_t blocks, uint64_t sentinel);

/* Copies at least a block, with any alignment. */
typedef void model_copy_bytes_t(uint8_t *to, const uint8_t *from, size_t length);

struct model_copy {
	model_drain_t *drain;
	model_drain_t *drain_streaming; /* past the caches; the caller fences */
	model_copy_bytes_t *copy;
	model_copy_bytes_t *copy_streaming;
};

extern const struct model_copy hfi1_model_copy_sse;
extern const struct model_copy hfi1_model_copy_avx2;

static inline void
model_prefetch_to_write(const void *line)
{
	__asm__("prefetchw %0" : : "m"(*(const char *)line));
}

#endif /* HFI1_MODEL_COPY_H */
