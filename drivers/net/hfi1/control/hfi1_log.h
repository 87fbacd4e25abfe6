/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#ifndef HFI1_LOG_H
#define HFI1_LOG_H

#include <stdint.h>

#include "hfi1_compat.h"

extern int hfi1_logtype;
#define RTE_LOGTYPE_HFI1 hfi1_logtype

/* One line, led by the device's name. */
#define HFI1_LOG(level, name, format, ...)                                                         \
	RTE_LOG_LINE(level, HFI1, "%s: " format, name, ##__VA_ARGS__)
/* Logs why a call is refused, and yields -code. */
#define HFI1_REFUSE(name, code, ...)                                                               \
	__extension__({                                                                            \
		HFI1_LOG(ERR, name, __VA_ARGS__);                                                  \
		-(code);                                                                           \
	})

/* The lines that were logged lately. */
struct hfi1_log_limit {
	uint32_t hashes[128];
	unsigned int count;
	uint64_t forget_at;
};

struct hfi1_process;

/*
 * Warns of something that may recur without end. The same line is not repeated within
 * HFI1_LOG_PERIOD_US, and only so many lines are logged in that time. Needs the port's lock.
 */
__rte_format_printf(2, 3) void hfi1_log_limited(struct hfi1_process *process, const char *format,
						...);

/* A record and a packet can both show these. The words are the same, so they are logged once. */
#define HFI1_OTHER_WIRE                                                                            \
	"port %u:%u speaks wire version %u and this one %u; upgrade the older driver"
#define HFI1_OTHER_PKEY "port %u:%u has P_Key 0x%04x and this one 0x%04x; give both the same pkey="

#endif /* HFI1_LOG_H */
