/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * A gate admits one user at a time to a queue. A burst enters or gives up; it never queues.
 * The service closes a gate that it must have, so that a polling loop cannot starve it.
 */

#ifndef HFI1_GATE_H
#define HFI1_GATE_H

#include <stdbool.h>

#include <rte_debug.h>
#include <rte_pause.h>

#include "hfi1_atomic.h"

struct hfi1_gate {
	uint32_t holder; /* 0, the number of a burst's process, or HFI1_GATE_SERVICE */
	bool closed;	 /* written by hfi1_recovery_update_gates alone */
};

#define HFI1_GATE_PRIMARY 1U
/* Only the primary process uses this, so its holder cannot die unnoticed. */
#define HFI1_GATE_SERVICE UINT32_MAX

/* Takes the gate, open or closed. */
static inline bool
hfi1_gate_take(struct hfi1_gate *gate, uint32_t holder)
{
	uint32_t nobody = 0;

	/* The gate would still look free, and a second user would come in. */
	RTE_ASSERT(holder != nobody);
	return HFI1_CAS(gate->holder, nobody, holder);
}

/*
 * Takes the gate for the service without closing it, by trying for some microseconds. An
 * application that polls a queue is inside its gate about half of the time, so a single try would
 * often fail.
 */
static inline bool
hfi1_gate_take_soon(struct hfi1_gate *gate)
{
	for (unsigned int tries = 0; tries < 256; tries++) {
		if (hfi1_gate_take(gate, HFI1_GATE_SERVICE))
			return true;
		rte_pause();
	}
	return false;
}

static inline void
hfi1_gate_leave(struct hfi1_gate *gate)
{
	RTE_ASSERT(HFI1_LOAD(gate->holder) != 0);
	HFI1_RELEASE(gate->holder, 0);
}

/* For whoever is inside, to take a second gate under the same name. */
static inline uint32_t
hfi1_gate_holder(const struct hfi1_gate *gate)
{
	return HFI1_LOAD(gate->holder);
}

static inline bool
hfi1_gate_is_closed(const struct hfi1_gate *gate)
{
	return HFI1_ACQUIRE(gate->closed);
}

/* Takes the gate if it is open. */
static inline bool
hfi1_gate_enter(struct hfi1_gate *gate, uint32_t holder)
{
	if (unlikely(hfi1_gate_is_closed(gate) || !hfi1_gate_take(gate, holder)))
		return false;
	/* It may have been closed, taken and left since the first look. */
	if (unlikely(hfi1_gate_is_closed(gate))) {
		hfi1_gate_leave(gate);
		return false;
	}
	return true;
}

#endif /* HFI1_GATE_H */
