/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <rte_jhash.h>

#include "hfi1_service.h"

void
hfi1_complain(struct hfi1_local *local, const char *format, ...)
{
	struct hfi1_complaints *complaints = &local->service->complaints;
	char line[1024] = "";
	va_list arguments;
	uint32_t hash;

	if (hfi1_is_due(&complaints->forget_at, rte_get_tsc_cycles(), HFI1_LOG_PERIOD_US))
		complaints->count = 0;
	if (complaints->count == RTE_DIM(complaints->hashes))
		return;
	va_start(arguments, format);
	(void)vsnprintf(line, sizeof(line) - sizeof(hash), format, arguments);
	va_end(arguments);
	hash = rte_jhash(line, strlen(line), 0);
	for (unsigned int index = 0; index < complaints->count; index++) {
		if (complaints->hashes[index] == hash)
			return;
	}
	complaints->hashes[complaints->count++] = hash;
	HFI1_LOG(WARNING, local->port->name, "%s%s", line,
		 complaints->count == RTE_DIM(complaints->hashes)
			 ? " (no more warnings for a while)"
			 : "");
}
