/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * The driver's log. The application chooses the stream, and it may block for any length of time. So
 * a thread that holds a port's lock only queues its lines, and a short-lived thread writes them.
 */

#ifndef HFI1_LOG_H
#define HFI1_LOG_H

#include <stdarg.h>
#include <stdint.h>

#include <rte_log.h>

#include "hfi1_compat.h"
#include "hfi1_tuning.h"

/* One line, led by the device's name. */
#define HFI1_LOG(level, name, format, ...)                                                         \
	hfi1_log(RTE_LOG_##level, "%s: " format, name, ##__VA_ARGS__)

/* Logs why a call is refused, and yields -code. */
#define HFI1_REFUSE(name, code, ...)                                                               \
	__extension__({                                                                            \
		HFI1_LOG(ERR, name, __VA_ARGS__);                                                  \
		-(code);                                                                           \
	})

__rte_format_printf(2, 3) void hfi1_log(uint32_t level, const char *format, ...);

/* Between these two, the calling thread's lines are queued. Its signals must be blocked. */
void hfi1_log_defer(void);
void hfi1_log_resume(void);

/* Waits a short time for the queued lines to be written. False if some are not. */
bool hfi1_log_flush(void);

/* For a forked child, which has neither the writing thread nor any business with its lines. */
void hfi1_log_forget(void);

/* The lines that a port has logged lately. */
struct hfi1_log_limit {
	struct hfi1_logged_line {
		const char *format; /* only compared: lines with one format are of one kind */
		uint32_t hash;
	} lines[HFI1_LOG_LINES];
	unsigned int count;
	uint64_t forget_at;
};

struct hfi1_port;

/*
 * Warns of something that may recur without end. The same line is not repeated within
 * HFI1_LOG_PERIOD_US, and only so many lines of each kind are logged in that time. Needs the port's
 * lock.
 */
__rte_format_printf(2, 3) void hfi1_log_limited(struct hfi1_port *port, const char *format, ...);
__rte_format_printf(2, 0) void hfi1_vlog_limited(struct hfi1_port *port, const char *format,
						 va_list arguments);

/* A record and a packet can both show these. The words are the same, so they are logged once. */
#define HFI1_OTHER_WIRE                                                                            \
	"port %u:%u speaks wire version %u and this one %u; upgrade the older driver"
#define HFI1_OTHER_PKEY "port %u:%u has P_Key 0x%04x and this one 0x%04x; give both the same pkey="

#endif /* HFI1_LOG_H */
