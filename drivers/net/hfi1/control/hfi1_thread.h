/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* A control thread that does a port's work in rounds and sleeps between them. */

#ifndef HFI1_THREAD_H
#define HFI1_THREAD_H

#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>

#include <rte_thread.h>

#include "hfi1_error.h"

struct hfi1_process;

/* Returns how many microseconds to sleep. */
typedef uint32_t hfi1_round_t(struct hfi1_process *process);

struct hfi1_thread {
	hfi1_round_t *round; /* NULL unless the thread runs */
	struct hfi1_process *process;
	rte_thread_t id;
	sem_t alarm;
	bool stopping;
};

/* The thread is named hfi1-ROLE-PORT. */
int hfi1_thread_start(struct hfi1_thread *thread, const char *role, hfi1_round_t *round,
		      struct hfi1_process *process, struct hfi1_error *error);

/* These do nothing to a thread that does not run. */
void hfi1_thread_wake(struct hfi1_thread *thread);
void hfi1_thread_stop(struct hfi1_thread *thread);

#endif /* HFI1_THREAD_H */
