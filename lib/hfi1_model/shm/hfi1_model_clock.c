/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <errno.h>

#include "hfi1_model_clock.h"

void
hfi1_model_sleep(uint64_t nanoseconds)
{
	struct timespec left = {.tv_sec = (time_t)(nanoseconds / MODEL_SECOND),
				.tv_nsec = (long)(nanoseconds % MODEL_SECOND)};

	while (nanosleep(&left, &left) < 0 && errno == EINTR)
		continue;
}
