/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_user_contexts.h"

#include <errno.h>
#include <unistd.h>

#include "hfi1_text.h"

/* Linux chip.c DEFAULT_KRCVQS; netdev.h HFI1_MAX_NETDEV_CTXTS; chip_registers.h RCV_CONTEXTS */
#define DEFAULT_KERNEL_QUEUES 2
#define MOST_NETDEV_CONTEXTS 8
#define OPA100_CONTEXTS 160

/* A control context, and the queues of each VL: Linux chip.c set_up_context_variables */
static int64_t
count_kernel_contexts(struct hfi1_adapter *adapter)
{
	char text[128] = "";
	int64_t queues = 0;
	int64_t of_vl;

	(void)hfi1_adapter_read(adapter, "device/driver/module/parameters/krcvqs", text,
				sizeof(text) - 1);
	for (const char *rest = text; (rest = hfi1_number_scan(rest, &of_vl)) != NULL;
	     rest += *rest == ',')
		queues += (uint8_t)of_vl;
	return 1 + (queues ?: DEFAULT_KERNEL_QUEUES);
}

/* IPoIB takes the lowest of the rest, one for each CPU: Linux netdev_rx.c hfi1_num_netdev_contexts
 */
static int64_t
count_netdev_contexts(struct hfi1_adapter *adapter)
{
	char byte;

	if (hfi1_adapter_read(adapter, "device/net", &byte, sizeof(byte)) != -EISDIR)
		return 0;
	return RTE_MIN(sysconf(_SC_NPROCESSORS_ONLN), (long)MOST_NETDEV_CONTEXTS);
}

struct hfi1_context_range
hfi1_user_contexts(struct hfi1_adapter *adapter, const struct hfi1_identity *identity,
		   unsigned int own)
{
	const int64_t least = RTE_MIN(count_kernel_contexts(adapter), (int64_t)own);
	int64_t first = least + count_netdev_contexts(adapter);
	int64_t end = OPA100_CONTEXTS;
	int64_t unused;

	/* own was the lowest free one, so users hold no more than this: Linux init.c
	 * allocate_rcd_index */
	if (identity->contexts != 0 &&
	    hfi1_contexts_read(adapter, identity->port, true, &unused) == 0)
		first = RTE_MAX(first, own + 1 - (identity->contexts - unused));
	first = RTE_MIN(first, (int64_t)own);
	if (identity->contexts != 0)
		end = first + identity->contexts;
	end = RTE_MAX(end, (int64_t)own + 1);
	return (struct hfi1_context_range){least, first, RTE_MIN(end, (int64_t)UINT8_MAX + 1)};
}
