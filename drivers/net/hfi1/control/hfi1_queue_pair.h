/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * A queue pair is one context with its Rx and its Tx queue: a pair of ethdev's queues, or the
 * port's control queues. It lies in memory that all processes share, and lasts until the port
 * closes.
 */

#ifndef HFI1_QUEUE_PAIR_H
#define HFI1_QUEUE_PAIR_H

#include "hfi1_port.h"

/* Opens a pair's context, unless it is open. Takes the port's lock. */
int hfi1_pair_open(struct hfi1_process *process, unsigned int index, struct hfi1_error *error);
/* Frees what processes share of every pair. */
void hfi1_pairs_free(struct hfi1_port *port);

/* The rest need the port's lock, and never wait. */

/* Brings the Tx queue up to the port's path. If a burst is in the way, a later pass does. */
void hfi1_pair_follow_path(struct hfi1_process *process, struct hfi1_queue_pair *pair);

#endif /* HFI1_QUEUE_PAIR_H */
