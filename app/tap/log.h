/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#ifndef TAP_LOG_H
#define TAP_LOG_H

#include <rte_common.h>

/* Exit statuses. Starting again does not cure the second, and the systemd unit knows it. */
enum {
	TAP_EXIT_FAILURE = 1,
	TAP_EXIT_USAGE = 2,
};

/* Writes one line to standard error. */
void tap_log(const char *format, ...) __rte_format_printf(1, 2);

/* Logs, and has the value of the exit status. */
#define TAP_FAIL(...) (tap_log(__VA_ARGS__), TAP_EXIT_FAILURE)
#define TAP_REFUSE(...) (tap_log(__VA_ARGS__), TAP_EXIT_USAGE)

#endif /* TAP_LOG_H */
