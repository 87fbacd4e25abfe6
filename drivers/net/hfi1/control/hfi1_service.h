/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* What keeps a port going beside its bursts. It all runs in the primary process. */

#ifndef HFI1_SERVICE_H
#define HFI1_SERVICE_H

#include "hfi1_discovery.h"
#include "hfi1_link.h"
#include "hfi1_mp.h"
#include "hfi1_peer_protocol.h"
#include "hfi1_rendezvous.h"

/* Under the port's lock, except where the control thread keeps something to itself. */
struct hfi1_service {
	uint64_t last_pass;
	uint64_t poll_fast_until;
	uint64_t next_tick;
	uint64_t next_aging;
	bool stopped;
	bool registered;
	bool mapped;
	uint32_t id;
	uint64_t next_mapping;
	struct hfi1_thread thread;
	struct hfi1_link link;
	struct hfi1_log_limit log_limit;
	struct hfi1_secondaries secondaries;
	struct hfi1_rendezvous rendezvous;
	struct hfi1_discovery discovery;
	struct hfi1_peer_protocol protocol;
};

/* Needs the control channel and a first look at the path. */
int hfi1_service_start(struct hfi1_process *process, const struct hfi1_devargs *devargs,
		       const char *rendezvous, struct hfi1_error *error);

/* Takes leave of the peers. No pass runs after this. */
void hfi1_service_stop(struct hfi1_process *process);

/* Never blocks, and does nothing if another pass is under way or this process is a secondary. */
void hfi1_service_pass(struct hfi1_process *process);

/* Waits briefly until the peers that are up have the port's announcement, and it has theirs. */
void hfi1_service_settle(struct hfi1_process *process);

/* Has the control thread come round often for a while. */
static inline void
hfi1_service_poll_fast(struct hfi1_process *process, uint64_t now)
{
	HFI1_STORE(process->service->poll_fast_until, now + hfi1_ticks(HFI1_BUSY_LINGER_US));
}

#endif /* HFI1_SERVICE_H */
