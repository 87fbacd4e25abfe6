/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The ioctls of a user context, with the errors of Linux file_ops.c hfi1_file_ioctl. */

#ifndef HFI1_MODEL_IOCTL_H
#define HFI1_MODEL_IOCTL_H

#include "hfi1_backend.h"

int hfi1_model_ioctl(struct hfi1_file *handle, unsigned long request, void *argument);

#endif /* HFI1_MODEL_IOCTL_H */
