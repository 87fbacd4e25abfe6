/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hfi1_model_clock.h"

uint64_t hfi1_model_clock_offset;

/* The file starts "monotonic SECONDS NANOSECONDS": time_namespaces(7) */
void
hfi1_model_clock_init(void)
{
	const int fd = open("/proc/self/timens_offsets", O_RDONLY | O_CLOEXEC);
	char text[128] = "", *rest;
	int64_t seconds;

	if (fd < 0)
		return;
	if (read(fd, text, sizeof(text) - 1) > 0) {
		seconds = strtoll(text + strcspn(text, " "), &rest, 10);
		HFI1_STORE(hfi1_model_clock_offset,
			   (uint64_t)seconds * MODEL_SECOND + strtoull(rest, NULL, 10));
	}
	close(fd);
}

void
hfi1_model_sleep(uint64_t nanoseconds)
{
	struct timespec left = {.tv_sec = (time_t)(nanoseconds / MODEL_SECOND),
				.tv_nsec = (long)(nanoseconds % MODEL_SECOND)};

	while (nanosleep(&left, &left) < 0 && errno == EINTR)
		continue;
}
