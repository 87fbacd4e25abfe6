/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Receivers count losses by gaps in a sequence, so a loss at the end of the traffic needs one more
 * packet to show. This decides when a Tx queue sends one. It needs the port's lock.
 */

#ifndef HFI1_SEQUENCE_SYNC_H
#define HFI1_SEQUENCE_SYNC_H

#include "hfi1_port.h"

/* To the peers that the queue has stopped sending to. Called each tick. */
void hfi1_sequence_sync_idle(struct hfi1_process *process, struct hfi1_queue_pair *pair);
/* To every peer that it ever sent to. */
void hfi1_sequence_sync_now(struct hfi1_process *process, struct hfi1_queue_pair *pair);

#endif /* HFI1_SEQUENCE_SYNC_H */
