/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Finds the processes that hold adapters and contexts, by their locks in /proc. The numbers that a
 * fabric records may be of another PID namespace, or of a parent that has died.
 */

#ifndef HFI1_MODEL_HOLDERS_H
#define HFI1_MODEL_HOLDERS_H

#include "hfi1_error.h"
#include "hfi1_model_inspect.h"

/* What has been read so far. It starts as zeros. */
struct hfi1_model_holders {
	struct model_held_lock *locks;
	size_t count;
	bool is_complete;
};

/*
 * Sets the pid of the adapter and of each context to the process that now holds it, or to 0 if that
 * process cannot be seen from here.
 */
void hfi1_model_holders_resolve(struct hfi1_model_holders *holders,
				const struct hfi1_model_fabric *fabric,
				struct hfi1_model_adapter_info *info);
void hfi1_model_holders_free(struct hfi1_model_holders *holders);

#define HFI1_MODEL_PROCESS_TEXT_SIZE 48U
/* "process 123", or words for a pid of 0. */
const char *hfi1_model_process_text(int pid, char text[HFI1_MODEL_PROCESS_TEXT_SIZE]);

/* Removes even a damaged fabric. -ENOENT if there is none, -EBUSY while it has adapters. */
int hfi1_model_remove(const char *name, struct hfi1_error *error);

#endif /* HFI1_MODEL_HOLDERS_H */
