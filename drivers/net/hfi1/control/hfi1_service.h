/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* What keeps a port going beside its bursts. It all runs in the primary process. */

#ifndef HFI1_SERVICE_H
#define HFI1_SERVICE_H

#include "hfi1_pass.h"
#include "hfi1_service_state.h"

/* Needs the control pair and a first look at the path. rendezvous may be empty. */
int hfi1_service_start(struct hfi1_process *process, const char *rendezvous,
		       struct hfi1_error *error);
/*
 * Takes leave of the peers. No pass runs after this. False if the service may yet use all of
 * the port: its thread is stuck in the kernel, or it belongs to the parent of this process.
 */
bool hfi1_service_stop(struct hfi1_process *process);

/* For bursts, now and then: gets a service going that is starved, or that a fork left behind. */
void hfi1_service_revive(struct hfi1_process *process);

typedef bool hfi1_condition_t(struct hfi1_process *process, void *argument);

/*
 * How an ethdev call waits: without the port's lock, and running the service of every port of
 * this process meanwhile. The condition is called with the lock. False if the time ran out.
 */
bool hfi1_service_wait(struct hfi1_process *process, uint32_t timeout_us,
		       hfi1_condition_t *condition, void *argument);
/* Ends a change of settings, and waits briefly until the peers that are up have them. */
void hfi1_service_announce(struct hfi1_process *process);

/* Has the control thread come round at once, and often for a while. */
static inline void
hfi1_service_wake(struct hfi1_process *process)
{
	hfi1_service_poll_fast(process, rte_get_tsc_cycles());
	hfi1_thread_wake(&process->service->thread);
}

#endif /* HFI1_SERVICE_H */
