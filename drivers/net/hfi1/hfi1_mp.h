/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Hands contexts over to secondary processes, and clears up after those that die in a burst. */

#ifndef HFI1_MP_H
#define HFI1_MP_H

#include <poll.h>

#include "hfi1_port.h"

#define HFI1_PRIMARY_HOLDER 1U

/* A process id would not do: it means nothing in another container, and outlives its process. */
struct hfi1_secondaries {
	unsigned int count;
	uint32_t last_holder;
	uint32_t holders[HFI1_MAX_SECONDARIES];
	struct pollfd lifelines[HFI1_MAX_SECONDARIES];
};

/* Refuses what only the primary process may do. */
int hfi1_require_primary(const struct rte_eth_dev *dev, const char *action);

/* Listens to the other processes from now on. */
int hfi1_mp_init(struct hfi1_error *error);

/* In a secondary process: makes itself known, and maps every context that is open. */
int hfi1_mp_attach(struct hfi1_process *process, struct hfi1_error *error);

/* In the primary: sends the secondaries a context that was opened after they came. */
void hfi1_mp_offer(struct hfi1_process *process, unsigned int index);

/* These need the port's lock. */
void hfi1_mp_reap_secondaries(struct hfi1_process *process);
void hfi1_mp_forget_all(struct hfi1_process *process);

#endif /* HFI1_MP_H */
