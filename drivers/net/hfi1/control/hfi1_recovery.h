/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Brings a context back after a halt, a freeze or a link bounce, with no help from its user. */

#ifndef HFI1_RECOVERY_H
#define HFI1_RECOVERY_H

#include "hfi1_port.h"

/* Resets one context that needs it. For the control thread; takes the lock, and may block. */
void hfi1_recovery_run(struct hfi1_process *process);

/* The rest need the port's lock and never block. */

/* needs are HFI1_NEEDS_* */
void hfi1_recovery_request(struct hfi1_process *process, struct hfi1_queue_pair *pair,
			   uint32_t needs, uint64_t now);
void hfi1_recovery_note_events(struct hfi1_process *process, struct hfi1_queue_pair *pair,
			       uint64_t events, uint64_t now);
void hfi1_recovery_check_halt(struct hfi1_process *process, struct hfi1_queue_pair *pair,
			      uint64_t now);
void hfi1_recovery_check_probe(struct hfi1_process *process, struct hfi1_queue_pair *pair,
			       uint64_t now);
void hfi1_recovery_check_reception(struct hfi1_process *process, struct hfi1_queue_pair *pair,
				   uint64_t now);

#endif /* HFI1_RECOVERY_H */
