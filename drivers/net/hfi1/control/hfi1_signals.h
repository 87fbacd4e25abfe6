/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Keeps signal handlers out of the driver's critical sections. Applications stop and close ports
 * from handlers, which would wait for ever for a lock that their own thread holds.
 */

#ifndef HFI1_SIGNALS_H
#define HFI1_SIGNALS_H

/* These nest. Only the outermost pair makes system calls. */
void hfi1_signals_block(void);
void hfi1_signals_restore(void);

#endif /* HFI1_SIGNALS_H */
