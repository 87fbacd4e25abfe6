/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#ifndef HFI1_CREDIT_PAGE_H
#define HFI1_CREDIT_PAGE_H

/*
 * Behind an IOMMU that translates, many kernels map the wrong page for a context's credit word
 * (fixed by Linux commit 62f0f34fbd2b). Reading that page can crash the kernel, and no version
 * number tells such a kernel from a good one, so the mapping is judged before its first read.
 */

#include "hfi1_backend.h"
#include "hfi1_error.h"

#define HFI1_IOMMU_TYPE_SIZE 16

/* Gives the type of the adapter's IOMMU group, or "" if it has none. 1 if that type translates. */
int hfi1_iommu_translates(struct hfi1_adapter *adapter, char type[HFI1_IOMMU_TYPE_SIZE]);

/* 1 if the running kernel has that function, and 0 if not. Negative if that cannot be known. */
int hfi1_kernel_has_symbol(const char *name);

/* Fails, with the cause and the remedies, unless the page at that address may be read. */
int hfi1_credit_page_check(struct hfi1_adapter *adapter, const void *page,
			   unsigned int send_context, struct hfi1_error *error);

#endif /* HFI1_CREDIT_PAGE_H */
