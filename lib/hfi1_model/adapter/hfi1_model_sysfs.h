/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The adapter's sysfs files, in the formats of Linux core sysfs.c and hfi1 sysfs.c. */

#ifndef HFI1_MODEL_SYSFS_H
#define HFI1_MODEL_SYSFS_H

#include "hfi1_backend.h"

ssize_t hfi1_model_read_attribute(struct hfi1_adapter *adapter, const char *path, void *buffer,
				  size_t size);

/*
 * Calls visit with the path of each file that ops->read_attribute serves, such as "ports/1/lid",
 * until it returns non-zero, which is returned. "device/uevent" has the PCI address.
 */
int hfi1_model_attributes(struct hfi1_adapter *adapter, int (*visit)(const char *path, void *data),
			  void *data);

#endif /* HFI1_MODEL_SYSFS_H */
