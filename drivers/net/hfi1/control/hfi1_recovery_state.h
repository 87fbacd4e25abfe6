/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The state of a context's recovery from a halt, a freeze or a link bounce. */

#ifndef HFI1_RECOVERY_STATE_H
#define HFI1_RECOVERY_STATE_H

#include <stdint.h>

/*
 *       +------> RUNNING <-----------> RX_REPAIR <-----------> THAWING <--+
 *       |           |   eager ring                 no packet      |       |
 *       |           |   falsely full               yet            |       |
 *       |           | halt, freeze or link down, in any of these  |       |
 *       |           v                                             |       |
 *       |   +--> FAULTED <----------------------------------------+       |
 *       |   |       | link Active, path read, Rx queue drained            |
 *       |   |       v                                                     |
 *       |   |   QUIESCING <--- a process died inside a queue              |
 *       |   |       | no burst is inside                                  |
 *       |   |error  v        done, but a freeze may not be over           |
 *       +---+-- RESETTING ------------------------------------------------+
 *       |   |       | refused, and the context is not halted              |
 *       |   |silent v                                                     |
 *       +---+--- PROBING -------------------------------------------------+
 *     done, or answered
 *
 * Any state leads to FAILED when the adapter is lost.
 */
enum hfi1_recovery_state {
	HFI1_RECOVERY_RUNNING,
	HFI1_RECOVERY_FAULTED,	 /* Tx closed; the application may take what has arrived */
	HFI1_RECOVERY_QUIESCING, /* both closed */
	HFI1_RECOVERY_RESETTING, /* both closed, and held by the control thread */
	HFI1_RECOVERY_PROBING,	 /* both open; a packet tests whether sending works */
	HFI1_RECOVERY_THAWING,	 /* both open; the kernel may yet turn reception off */
	HFI1_RECOVERY_RX_REPAIR, /* Rx closed, until the service has had it for a moment */
	HFI1_RECOVERY_FAILED,	 /* Tx closed for good */
};

/* Which sides of a context have stopped. */
#define HFI1_FAULT_SEND 0x1U
#define HFI1_FAULT_RECEIVE 0x2U

struct hfi1_recovery {
	enum hfi1_recovery_state state;
	uint32_t faults;     /* that wait for a reset */
	uint32_t in_reset;   /* the faults that the current reset, or its probe, is about */
	uint32_t probe_fill; /* the probe has left when the ring has, up to here */
	uint64_t probe_until;
	uint64_t retry_at;
	uint64_t refused_since; /* every reset since then was refused; 0 if the last was not */
	uint64_t drain_until;
	uint64_t thaw_until;
	uint64_t halts_recur_until;
};

#endif /* HFI1_RECOVERY_STATE_H */
