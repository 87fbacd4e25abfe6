/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* There is no daemon, so each process does the periodic work of a fabric in passing. */

#ifndef HFI1_MODEL_UPKEEP_H
#define HFI1_MODEL_UPKEEP_H

#include "hfi1_model_fabric.h"

/* Cheap unless the work is due, which is twice a second. */
void hfi1_model_upkeep(struct hfi1_model_fabric *fabric);

#endif /* HFI1_MODEL_UPKEEP_H */
