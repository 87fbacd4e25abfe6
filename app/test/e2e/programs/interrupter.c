/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Preloaded, it fails every other ioctl of the hfi1 module as a signal would. */

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "hfi1_abi.h"

int
ioctl(int fd, unsigned long request, ...)
{
	int (*const next)(int, unsigned long, ...) = dlsym(RTLD_NEXT, "ioctl");
	static _Thread_local bool was_interrupted;
	va_list arguments;
	void *argument;

	va_start(arguments, request);
	argument = va_arg(arguments, void *);
	va_end(arguments);
	if (_IOC_TYPE(request) != _IOC_TYPE(HFI1_IOCTL_ASSIGN_CTXT))
		return next(fd, request, argument);
	was_interrupted = !was_interrupted;
	if (!was_interrupted)
		return next(fd, request, argument);
	if (request == HFI1_IOCTL_ASSIGN_CTXT)
		puts("ASSIGN_CTXT is interrupted");
	errno = EINTR;
	return -1;
}
