/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Words what the kernel means by each errno of open, ioctl and mmap, and what to do about it. */

#ifndef HFI1_ERRNO_H
#define HFI1_ERRNO_H

#include "hfi1_abi.h"
#include "hfi1_backend.h"
#include "hfi1_error.h"

/* The calls that are no ioctls, numbered where no ioctl is. */
#define HFI1_CALL_OPEN 0UL
#define HFI1_CALL_MMAP(type) (0x100UL | (unsigned long)(type))

/* request is an HFI1_IOCTL_* or an HFI1_CALL_*. Returns negative_errno. */
int hfi1_explain(struct hfi1_error *error, const struct hfi1_adapter *adapter,
		 unsigned long request, int negative_errno);

#endif /* HFI1_ERRNO_H */
