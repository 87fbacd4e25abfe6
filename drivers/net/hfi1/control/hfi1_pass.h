/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* One pass of the service: the event queues, the adapter's events, and what time has made due. */

#ifndef HFI1_PASS_H
#define HFI1_PASS_H

#include "hfi1_port.h"

/*
 * Never blocks, and does nothing if the port's lock is taken or this process is a secondary.
 * Returns whether it found anything to do.
 */
bool hfi1_service_pass(struct hfi1_process *process);

#endif /* HFI1_PASS_H */
