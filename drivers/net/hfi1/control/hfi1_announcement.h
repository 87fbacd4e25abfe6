/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* What a port tells its peers of itself. */

#ifndef HFI1_ANNOUNCEMENT_H
#define HFI1_ANNOUNCEMENT_H

#include "hfi1_port.h"

/* Makes the announcement anew from the port's settings. True if it changed. Needs the lock. */
bool hfi1_announcement_update(struct hfi1_port *port);

/* Ends a change of settings: unlocks the port, and waits briefly until its peers know of it. */
void hfi1_announce_and_unlock(struct hfi1_process *process);

#endif /* HFI1_ANNOUNCEMENT_H */
