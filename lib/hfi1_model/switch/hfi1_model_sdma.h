/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * A context's SDMA requests, in one queue. They are sent within writev if they can be, and else by
 * a later flush. Until then the payload stays in the program's memory.
 */

#ifndef HFI1_MODEL_SDMA_H
#define HFI1_MODEL_SDMA_H

#include <sys/uio.h>

#include "hfi1_model_file.h"

/* Linux user_sdma.c hfi1_sdma_comp_ring_size */
#define MODEL_SDMA_SLOTS 128U

/* Returns what to free() with the file, or NULL. */
struct model_sdma *hfi1_model_sdma_new(const struct model_file *file);

ssize_t hfi1_model_writev(struct hfi1_file *handle, const struct iovec *vectors, int count);

/* Sends what it can, and returns whether requests are left. */
bool hfi1_model_sdma_flush(struct model_file *file);

#endif /* HFI1_MODEL_SDMA_H */
