/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* What `dpdk-hfi1 run` and the library that it preloads agree on. */

#ifndef HFI1_TOOL_RUN_H
#define HFI1_TOOL_RUN_H

#include "hfi1_model_admin.h"

/* The variables that carry the adapter to every descendant of the command. */
#define RUN_FABRIC_VARIABLE "DPDK_HFI1_RUN_FABRIC"
#define RUN_UNIT_VARIABLE "DPDK_HFI1_RUN_UNIT"
#define RUN_TREE_VARIABLE "DPDK_HFI1_RUN_TREE"

/*
 * The tree is a real directory with sysfs's shape, so that every way of listing it works. Its
 * files are empty: the library fetches an attribute when its file is opened.
 */
#define RUN_TREE_CLASS "/infiniband" /* holds the RDMA device */
#define RUN_TREE_PCI "/pci"	     /* holds the target of its link, "device" */
#define RUN_DEVICE_PREFIX "device/"

int run_tree_make(const char *tree, struct hfi1_adapter *adapter, const char *rdma_name,
		  struct hfi1_error *error);
void run_tree_remove(const char *tree);

#endif /* HFI1_TOOL_RUN_H */
