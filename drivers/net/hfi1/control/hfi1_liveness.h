/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Finds the peers that have died. A watched peer is asked twice a second unless it is heard, and
 * expires after HFI1_PEER_EXPIRY_US. A port with few peers watches them all.
 *
 * Among many, that would grow with the square of their number. So each port picks one at random
 * now and then, and tells all others if it has not answered for half of the time. They then watch
 * it for the other half, so that no peer is dropped on another port's word.
 *
 * All of it needs the port's lock.
 */

#ifndef HFI1_LIVENESS_H
#define HFI1_LIVENESS_H

#include "hfi1_peer_state.h"

struct hfi1_liveness {
	uint64_t listening_since;
	uint64_t next_sweep;
	uint64_t next_spot_check;
	uint64_t spot_checks;
	uint64_t next_report;
	uint32_t reported_to; /* slots */
	bool is_reporting;
	union hfi1_wire_payload suspects;
};

/* Starts every peer's timeout again, for a port that could not receive until now. */
void hfi1_liveness_reset_timeouts(struct hfi1_process *process, uint64_t now);
/* Picks peers to watch, and reports suspects. */
void hfi1_liveness_run(struct hfi1_process *process, uint64_t now);
/* For a watched peer. False if it has expired. */
bool hfi1_liveness_check(struct hfi1_process *process, struct hfi1_peer *peer, uint64_t now);
/* Whether there is no more doubt that it lives. */
bool hfi1_liveness_is_sure(const struct hfi1_process *process, const struct hfi1_peer *peer,
			   uint64_t now);
void hfi1_liveness_take_suspects(struct hfi1_process *process, const struct hfi1_wire_list *list,
				 uint64_t now);

#endif /* HFI1_LIVENESS_H */
