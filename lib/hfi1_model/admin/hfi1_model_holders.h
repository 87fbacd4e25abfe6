/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Finds the processes that hold adapters and contexts, by their locks in /proc. The numbers that a
 * fabric records may be of another PID namespace, or of a parent that has died.
 */

#ifndef HFI1_MODEL_HOLDERS_H
#define HFI1_MODEL_HOLDERS_H

#include "hfi1_model_inspect.h"

/* A lock as /proc/PID/fdinfo shows it, and the process that is likely to have it. */
struct model_held_lock {
	char text[64];
	int pid;
	bool is_local; /* the pid is of the caller's namespace */
};

/* What has been read so far. It starts as zeros. */
struct hfi1_model_holders {
	struct model_held_lock *locks;
	size_t count;
	bool is_complete;
};

/* The lock that keeps an adapter plugged in: its owner's, or else that of a context. */
struct model_held_lock hfi1_model_adapter_lock(const struct hfi1_model_fabric *fabric,
					       unsigned int unit);
/* Returns 0 if the caller can see no process that has the lock. */
int hfi1_model_holder_find(struct hfi1_model_holders *holders, const struct model_held_lock *lock);
/* Puts such a result in each pid of the adapter and its contexts. */
void hfi1_model_holders_resolve(struct hfi1_model_holders *holders,
				const struct hfi1_model_fabric *fabric,
				struct hfi1_model_adapter_info *info);
void hfi1_model_holders_free(struct hfi1_model_holders *holders);

#define HFI1_MODEL_PROCESS_TEXT_SIZE 48U
/* "process 123", or words for a pid of 0. */
const char *hfi1_model_process_text(int pid, char text[HFI1_MODEL_PROCESS_TEXT_SIZE]);

#endif /* HFI1_MODEL_HOLDERS_H */
