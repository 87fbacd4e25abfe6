/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * A Tx queue frees mbufs in the application's calls, and an application whose pool has run dry may
 * make none. Programs written for the first release, which kept no mbuf, do not know that they
 * must.
 */

#ifndef HFI1_DRY_POOL_H
#define HFI1_DRY_POOL_H

#include "hfi1_port.h"

/* Frees the queue's sent mbufs for such an application, if that is safe. Needs the port's lock. */
void hfi1_dry_pool_refill(struct hfi1_process *process, struct hfi1_queue_pair *pair, uint64_t now);

#endif /* HFI1_DRY_POOL_H */
