/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_thread.h"

#include <time.h>

#include <rte_errno.h>

#include <rte_lcore.h>

#include "hfi1_compat.h"
#include "hfi1_port.h"

static hfi1_thread_result_t
run_rounds(void *argument)
{
	struct hfi1_thread *thread = argument;

	while (!HFI1_ACQUIRE(thread->stopping)) {
		uint64_t nanoseconds = (uint64_t)thread->round(thread->process) * 1000;
		struct timespec until;

		clock_gettime(CLOCK_MONOTONIC, &until);
		nanoseconds += until.tv_nsec;
		until.tv_sec += nanoseconds / NS_PER_S;
		until.tv_nsec = nanoseconds % NS_PER_S;
		(void)sem_clockwait(&thread->alarm, CLOCK_MONOTONIC, &until);
	}
	return 0;
}

int
hfi1_thread_start(struct hfi1_thread *thread, const char *role, hfi1_round_t *round,
		  struct hfi1_process *process, struct hfi1_error *error)
{
	char name[16];
	int result;

	sem_init(&thread->alarm, 0, 0);
	thread->process = process;
	HFI1_RELEASE(thread->round, round);
	(void)snprintf(name, sizeof(name), "hfi1-%s-%u", role, process->dev->data->port_id);
	result = rte_thread_create_internal_control(&thread->id, name, run_rounds, thread);
	if (result == 0)
		return 0;
	HFI1_STORE(thread->round, NULL);
	return HFI1_FAIL(error, -result, "cannot start a thread: %s", rte_strerror(-result));
}

void
hfi1_thread_wake(struct hfi1_thread *thread)
{
	if (HFI1_ACQUIRE(thread->round) != NULL)
		sem_post(&thread->alarm);
}

void
hfi1_thread_stop(struct hfi1_thread *thread)
{
	if (thread->round == NULL)
		return;
	HFI1_RELEASE(thread->stopping, true);
	sem_post(&thread->alarm);
	(void)rte_thread_join(thread->id, NULL);
	HFI1_STORE(thread->round, NULL);
}
