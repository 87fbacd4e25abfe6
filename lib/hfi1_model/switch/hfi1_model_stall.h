/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * A packet waits for a receiver that is full or locked, for as long as that one makes progress.
 * After hol_timeout with none it is stalled, and its packets are dropped until it moves.
 */

#ifndef HFI1_MODEL_STALL_H
#define HFI1_MODEL_STALL_H

#include "hfi1_model_file.h"
#include "hfi1_model_packet.h"

/* For a receiver whose lock is taken: MODEL_DELIVER once the caller has it, or another verdict. */
int hfi1_model_stall_on_lock(struct model_file *file, struct model_wait *wait,
			     struct model_view *peer);
/* For a full receiver, which the caller has locked. A lossy one keeps the verdict that it has. */
int hfi1_model_stall_on_room(struct model_file *file, struct model_wait *wait,
			     struct model_view *peer, int verdict);

#endif /* HFI1_MODEL_STALL_H */
