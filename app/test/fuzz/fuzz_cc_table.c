/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* An SL, the length of the settings file, then both congestion files of sysfs. */

#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "hfi1_cc_table.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct hfi1_error error = {""};
	struct hfi1_cc_table table;
	size_t settings_size;
	uint8_t *settings;

	if (size < 2 || size - 2 < data[1])
		return 0;
	/* A copy of its own, so that reading past its end is seen. */
	settings_size = data[1];
	settings = malloc(settings_size);
	memcpy(settings, data + 2, settings_size);
	if (hfi1_cc_table_parse(settings, settings_size, data + 2 + settings_size,
				size - 2 - settings_size, data[0], &table, &error) < 0) {
		if (error.text[0] == '\0')
			abort();
	} else if (table.timer_ns == 0 || table.increase == 0 || table.limit == 0 ||
		   table.limit >= HFI1_CC_MAX_ENTRIES || table.minimum > table.limit) {
		abort();
	}
	free(settings);
	return 0;
}
