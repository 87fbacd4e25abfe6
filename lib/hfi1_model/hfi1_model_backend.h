/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The file operations of the software adapter, as in Linux file_ops.c. */

#ifndef HFI1_MODEL_BACKEND_H
#define HFI1_MODEL_BACKEND_H

#include "hfi1_backend.h"

extern const struct hfi1_backend_ops hfi1_model_ops;

#endif /* HFI1_MODEL_BACKEND_H */
