/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Removing a fabric. */

#ifndef HFI1_MODEL_REMOVE_H
#define HFI1_MODEL_REMOVE_H

#include "hfi1_error.h"

/* Removes even a damaged fabric. -ENOENT if there is none, -EBUSY while it has adapters. */
int hfi1_model_remove(const char *name, struct hfi1_error *error);

#endif /* HFI1_MODEL_REMOVE_H */
