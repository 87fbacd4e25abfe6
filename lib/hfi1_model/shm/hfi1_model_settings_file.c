/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "hfi1_model_settings_file.h"
#include "hfi1_model_shm.h"
#include "hfi1_text.h"

#define WRAPPING " \t\"'"
#define NO_BREAK_SPACE "\xc2\xa0"
#define VERSION_KEY "version"

static size_t
format_settings(const struct hfi1_model_settings *settings, const char *v2_prefix,
		char text[HFI1_MODEL_TEXT_SIZE])
{
	size_t length =
		(size_t)snprintf(text, HFI1_MODEL_TEXT_SIZE, VERSION_KEY " = %u\n", MODEL_VERSION);
	const struct hfi1_model_setting *setting;
	char value[HFI1_MODEL_TEXT_SIZE];

	for (unsigned int i = 0; (setting = hfi1_model_setting(i)) != NULL; i++) {
		hfi1_model_settings_get(settings, i, value);
		length += (size_t)snprintf(text + length, HFI1_MODEL_TEXT_SIZE - length,
					   "%s%s = %s\n", setting->version > 1 ? v2_prefix : "",
					   setting->name, value);
	}
	return length;
}

size_t
hfi1_model_settings_format(const struct hfi1_model_settings *settings,
			   char text[HFI1_MODEL_TEXT_SIZE])
{
	return format_settings(settings, "", text);
}

size_t
hfi1_model_settings_format_stored(const struct hfi1_model_settings *settings,
				  char text[HFI1_MODEL_TEXT_SIZE])
{
	return format_settings(settings, MODEL_V2_PREFIX, text);
}

static int
parse_version(const char *name, const char *value, struct hfi1_error *error)
{
	const char *rest = NULL;
	int64_t version;

	if (strcasecmp(name, VERSION_KEY) == 0)
		rest = hfi1_number_scan(value, &version);
	if (rest == NULL || *rest != '\0')
		return HFI1_FAIL(error, EINVAL, "fabric settings start with \"version = %u\"",
				 MODEL_VERSION);
	if (version != MODEL_VERSION)
		return HFI1_FAIL(error, EPROTO,
				 "the settings are of version %" PRId64
				 ", and this dpdk-hfi1 reads "
				 "version %u; upgrade it, or make the fabric anew",
				 version, MODEL_VERSION);
	return 0;
}

/* Lines end in LF, CR LF or CR. */
static char *
take_line(char **rest)
{
	char *line = *rest, *end = line + strcspn(line, "\r\n");

	*rest = *end == '\0' ? NULL : end + (strncmp(end, "\r\n", 2) == 0 ? 2 : 1);
	*end = '\0';
	return line;
}

/* Takes off blanks and quotes. */
static char *
trim(char *text)
{
	size_t length = strlen(text);

	while (length > 0 && strchr(WRAPPING, text[length - 1]) != NULL)
		text[--length] = '\0';
	return text + strspn(text, WRAPPING);
}

static int
set_once(struct hfi1_model_settings *settings, const char *name, const char *value, uint64_t *given,
	 struct hfi1_error *error)
{
	int index;

	if (strcasecmp(name, HFI1_MODEL_LIKE) == 0) {
		if (*given != 0)
			return HFI1_FAIL(
				error, EINVAL,
				HFI1_MODEL_LIKE
				" would undo earlier lines; put it first, after the version");
		return hfi1_model_settings_set(settings, name, value, error);
	}
	index = hfi1_model_setting_find(name, error);
	if (index < 0)
		return index;
	if (*given & RTE_BIT64(index))
		return HFI1_FAIL(error, EINVAL, "%s is given twice; remove one of the lines",
				 hfi1_model_setting((unsigned int)index)->name);
	*given |= RTE_BIT64(index);
	return hfi1_model_settings_set(settings, name, value, error);
}

static int
parse_lines(char *rest, struct hfi1_model_settings *settings, struct hfi1_error *error)
{
	struct hfi1_error cause;
	bool versioned = false;
	uint64_t given = 0;

	for (unsigned int number = 1; rest != NULL; number++) {
		char *value = take_line(&rest), *name;
		int result;

		value[strcspn(value, "#")] = '\0';
		value = trim(value);
		if (*value == '\0')
			continue;
		if (strstr(value, NO_BREAK_SPACE) != NULL)
			return HFI1_FAIL(error, EINVAL,
					 "line %u has a no-break space; type a plain one", number);
		name = trim(strsep(&value, "="));
		value = value != NULL ? trim(value) : NULL;
		result = versioned ? set_once(settings, name, value, &given, &cause)
				   : parse_version(name, value ?: "", &cause);
		if (result < 0)
			return HFI1_FAIL(error, -result, "line %u: %s", number, cause.text);
		versioned = true;
	}
	if (!versioned)
		return HFI1_FAIL(error, EINVAL,
				 "the file is empty or truncated; fabric settings start with "
				 "\"version = %u\"",
				 MODEL_VERSION);
	return hfi1_model_settings_check(settings, error);
}

int
hfi1_model_settings_parse(const char *text, size_t length, struct hfi1_model_settings *settings,
			  struct hfi1_error *error)
{
	char *copy;
	int result;

	if (memchr(text, '\0', length) != NULL)
		return HFI1_FAIL(error, EINVAL, "the file is not text; save it as UTF-8");
	copy = strndup(text, length);
	if (copy == NULL)
		return HFI1_FAIL(error, ENOMEM, "no memory to read the settings");
	hfi1_model_settings_default(settings);
	result = parse_lines(hfi1_skip_byte_order_mark(copy), settings, error);
	free(copy);
	return result;
}
