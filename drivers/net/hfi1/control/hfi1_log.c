/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <rte_jhash.h>

#include "hfi1_service_state.h"

RTE_LOG_REGISTER_DEFAULT(hfi1_logtype, NOTICE);

void
hfi1_log_limited(struct hfi1_process *process, const char *format, ...)
{
	struct hfi1_log_limit *log_limit = &process->service->log_limit;
	char line[1024] = "";
	va_list arguments;
	uint32_t hash;

	if (hfi1_is_due(&log_limit->forget_at, rte_get_tsc_cycles(), HFI1_LOG_PERIOD_US))
		log_limit->count = 0;
	if (log_limit->count == RTE_DIM(log_limit->hashes))
		return;
	va_start(arguments, format);
	(void)vsnprintf(line, sizeof(line) - sizeof(hash), format, arguments);
	va_end(arguments);
	hash = rte_jhash(line, strlen(line), 0);
	for (unsigned int index = 0; index < log_limit->count; index++) {
		if (log_limit->hashes[index] == hash)
			return;
	}
	log_limit->hashes[log_limit->count++] = hash;
	HFI1_LOG(WARNING, process->port->name, "%s%s", line,
		 log_limit->count == RTE_DIM(log_limit->hashes) ? " (no more warnings for a while)"
								: "");
}
