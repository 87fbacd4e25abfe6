/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* What the service keeps, in the primary process. It is under the port's lock. */

#ifndef HFI1_SERVICE_STATE_H
#define HFI1_SERVICE_STATE_H

#include "hfi1_announcement.h"
#include "hfi1_discovery.h"
#include "hfi1_link.h"
#include "hfi1_liveness.h"
#include "hfi1_peer_lists.h"
#include "hfi1_peer_protocol.h"
#include "hfi1_rule_transfer.h"
#include "hfi1_secondaries.h"
#include "hfi1_thread.h"

struct hfi1_service {

	uint64_t poll_fast_until;
	uint64_t moving_until; /* a backlog or rules are moving, and it polls faster still */
	uint32_t idle_sleep_us;
	uint64_t next_tick;
	uint64_t next_aging;
	bool stopped;
	bool is_inherited; /* by a forked child, and still its parent's to run */
	pid_t owner;
	uint32_t takeovers; /* the port's, when this process or its parent last took it over */

	/* As an EAL service. Only the control thread changes these while it runs. */
	bool registered;
	bool mapped;
	uint32_t id;
	uint64_t next_mapping;

	struct hfi1_thread thread;
	struct hfi1_rendezvous *rendezvous; /* NULL without a directory */
	struct hfi1_link link;
	struct hfi1_log_limit log_limit;
	struct hfi1_secondaries secondaries;
	struct hfi1_announcement announcement;
	struct hfi1_discovery discovery;
	struct hfi1_peer_lists lists;
	struct hfi1_liveness liveness;
	struct hfi1_rule_exchange rules;
	struct hfi1_peer_protocol protocol;
};

/* Has the control thread come round often for a while. */
static inline void
hfi1_service_poll_fast(struct hfi1_process *process, uint64_t now)
{
	HFI1_STORE(process->service->poll_fast_until, now + hfi1_ticks(HFI1_BUSY_LINGER_US));
}

#endif /* HFI1_SERVICE_STATE_H */
