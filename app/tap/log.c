/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "log.h"

#include <stdarg.h>
#include <stdio.h>

void
tap_log(const char *format, ...)
{
	char line[8192];
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	(void)fprintf(stderr, "dpdk-hfi1-tap: %s\n", line);
}
