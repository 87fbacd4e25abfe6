/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_rx_wakeup.h"

#include <sys/eventfd.h>

#include "hfi1_rx.h"

/* The kernel does not look again after arming a user context: Linux chip.c __hfi1_rcd_eoi_intr */
void
hfi1_rx_wake_sleepers(struct hfi1_process *process)
{
	for (uint16_t queue = 0; process->interrupts != NULL && queue < process->interrupts->count;
	     queue++) {
		struct hfi1_rx_waiter *waiter = &process->interrupts->waiters[queue];
		const struct hfi1_queue_pair *pair = process->port->pairs[queue];

		if (HFI1_ACQUIRE(waiter->armed) && pair != NULL &&
		    pair->rx.state == HFI1_QUEUE_STARTED &&
		    hfi1_rx_has_frames(&process->dp, &pair->rxq)) {
			HFI1_STORE(waiter->armed, false);
			(void)eventfd_write(waiter->bell, 1);
		}
	}
}
