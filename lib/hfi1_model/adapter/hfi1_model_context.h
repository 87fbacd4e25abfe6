/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Opening and closing contexts. A context's number is claimed by a lock on its FIFO, so the claim
 * lasts until every process that holds the descriptor has closed it.
 */

#ifndef HFI1_MODEL_CONTEXT_H
#define HFI1_MODEL_CONTEXT_H

#include "hfi1_model_file.h"

int hfi1_model_context_make(struct model_file *file, const struct model_shape *shape);
/* Frees the context, if no process holds it. With its FIFO deleted, that can only be presumed. */
void hfi1_model_context_reclaim(struct hfi1_model_fabric *fabric, unsigned int unit,
				unsigned int slot, bool presumed_closed);
/* Frees those that no process holds, and returns how many are left. */
unsigned int hfi1_model_contexts_reclaim(struct hfi1_model_fabric *fabric, unsigned int unit);

void hfi1_model_context_count(const struct model_context *context,
			      uint64_t counters[HFI1_MODEL_COUNTERS]);
void hfi1_model_status_write(const struct model_adapter *adapter, struct model_context *context);

#endif /* HFI1_MODEL_CONTEXT_H */
