/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* A settings file. What is accepted must come back the same from its stored form. */

#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "hfi1_model_settings_file.h"

#define VERSION_LINE "version = 1\n"

static void
try_text(const char *text, size_t length)
{
	static struct hfi1_model_settings settings, again;
	static char stored[HFI1_MODEL_TEXT_SIZE];
	struct hfi1_error error = {""};

	if (hfi1_model_settings_parse(text, length, &settings, &error) < 0) {
		if (error.text[0] == '\0')
			abort();
		return;
	}
	length = hfi1_model_settings_format(&settings, stored);
	if (hfi1_model_settings_parse(stored, length, &again, &error) < 0 ||
	    memcmp(&settings, &again, sizeof(settings)) != 0)
		abort();
}

/* The input is tried whole, and then as the value of the setting that its first byte picks. */
int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct hfi1_model_setting *setting = size > 0 ? hfi1_model_setting(data[0]) : NULL;
	char *text;
	int length;

	try_text((const char *)data, size);
	if (setting == NULL)
		return 0;
	length = asprintf(&text, VERSION_LINE "%s = %.*s", setting->name, (int)size - 1, data + 1);
	if (length < 0)
		abort();
	try_text(text, length);
	free(text);
	return 0;
}
