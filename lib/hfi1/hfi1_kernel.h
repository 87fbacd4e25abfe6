/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The kernel backend: /dev/hfi1_N and sysfs, through ordinary libc calls. */

#ifndef HFI1_KERNEL_H
#define HFI1_KERNEL_H

#include "hfi1_backend.h"
#include "hfi1_error.h"

/* unit is a number, an RDMA device name or a PCI address. */
int hfi1_kernel_attach(const char *unit, struct hfi1_adapter **adapter, struct hfi1_error *error);

#endif /* HFI1_KERNEL_H */
