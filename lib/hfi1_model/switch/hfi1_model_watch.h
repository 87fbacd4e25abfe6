/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * For programs that never flush, a thread watches the PIO windows. Both are filled with a random
 * sentinel, and a block is written once none of its words has that value.
 */

#ifndef HFI1_MODEL_WATCH_H
#define HFI1_MODEL_WATCH_H

#include "hfi1_model_file.h"

/* Both need the fabric's mutex. The thread runs while the process has a watched file. */
int hfi1_model_watch_start(struct hfi1_model_fabric *fabric);
/* Lets go of the mutex while it waits for the thread. */
void hfi1_model_watch_stop(struct hfi1_model_fabric *fabric);

#endif /* HFI1_MODEL_WATCH_H */
