/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* A rendezvous record: refused in words, or within its bounds and the same when written again. */

#include <string.h>

#include <rte_debug.h>

#include "fuzz.h"
#include "hfi1_packet.h"
#include "hfi1_record.h"

static void
check(const void *bytes, size_t size)
{
	struct hfi1_error error = {""};
	char text[HFI1_RECORD_MAX_SIZE];
	struct hfi1_record record;
	struct hfi1_record again;

	if (hfi1_record_parse(bytes, size, &record, &error) != 0) {
		RTE_VERIFY(error.text[0] != '\0');
		return;
	}
	RTE_VERIFY(record.version == HFI1_RECORD_VERSION && record.context <= UINT8_MAX);
	RTE_VERIFY(record.lid != 0 && record.lid < HFI1_16B_MULTICAST_BASE);
	RTE_VERIFY(hfi1_record_parse(text, hfi1_record_format(&record, text), &again, &error) == 0);
	RTE_VERIFY(memcmp(&record, &again, sizeof(record)) == 0);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct hfi1_record sound = {.version = HFI1_RECORD_VERSION, .lid = 1, .wire = 1};
	char text[2 * HFI1_RECORD_MAX_SIZE];
	size_t length = hfi1_record_format(&sound, text);

	check(data, size);
	/* Later lines override earlier ones, so even the first input reaches every field. */
	if (size <= sizeof(text) - length) {
		memcpy(text + length, data, size);
		check(text, length + size);
	}
	return 0;
}
