/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* How a secondary process joins a port, and gets its contexts from the primary. */

#ifndef HFI1_MP_H
#define HFI1_MP_H

#include "hfi1_port.h"

/* Refuses what only the primary process may do. */
int hfi1_require_primary(const struct rte_eth_dev *dev, const char *action);
/* Listens to the other processes from now on. */
int hfi1_mp_init(struct hfi1_error *error);
/* In a secondary process: makes itself known, and maps every context, now and as they open. */
int hfi1_mp_attach(struct hfi1_process *process, struct hfi1_error *error);
/* Does nothing in a process that is not attached. */
void hfi1_mp_detach(struct hfi1_process *process);

#endif /* HFI1_MP_H */
