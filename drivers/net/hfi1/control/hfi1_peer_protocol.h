/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * The port's dealings with the other ports of its segment. All of it needs the port's lock.
 *
 *   A                                      B
 *   greeting                          ->
 *                                     <-   announcement, handle for A
 *   announcement, handle, B's gen.    ->
 *                                     <-   A's generation
 *
 * An announcement is repeated until the other has it. hfi1_liveness.h says what is sent after that.
 */

#ifndef HFI1_PEER_PROTOCOL_H
#define HFI1_PEER_PROTOCOL_H

#include "hfi1_peer_state.h"

void hfi1_protocol_receive(struct hfi1_process *process, uint32_t lid,
			   const struct hfi1_control_message *message, uint64_t now);
/* Sends what is due and expires the silent. */
void hfi1_protocol_run(struct hfi1_process *process, uint64_t now);

/* Has every peer hear from the port at once, as after a change of its LID. */
void hfi1_protocol_reannounce(struct hfi1_process *process);
/* Tells the peers that the port is closing. False if some are left for another call. */
bool hfi1_protocol_leave(struct hfi1_process *process);

#endif /* HFI1_PEER_PROTOCOL_H */
