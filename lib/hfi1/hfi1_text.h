/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Text as people type and save it, and as sysfs gives it. */

#ifndef HFI1_TEXT_H
#define HFI1_TEXT_H

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static inline char *
hfi1_skip_byte_order_mark(char *text)
{
	static const char mark[] = "\xef\xbb\xbf";

	return strncmp(text, mark, strlen(mark)) == 0 ? text + strlen(mark) : text;
}

static inline char *
hfi1_trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isspace((unsigned char)end[-1]))
		*--end = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

/* A shell takes quotes off, but a configuration file or a database may hand them on. */
static inline char *
hfi1_unquote(char *text)
{
	const size_t length = strlen(text);

	if (length < 2 || (*text != '"' && *text != '\'') || text[length - 1] != *text)
		return text;
	text[length - 1] = '\0';
	return text + 1;
}

/* Cuts "key = value" in two and returns the key. The value is empty if there is none. */
static inline char *
hfi1_split_pair(char *pair, char **value)
{
	char *key = strsep(&pair, "=");

	*value = pair != NULL ? hfi1_unquote(hfi1_trim(pair)) : key + strlen(key);
	return hfi1_trim(key);
}

/*
 * Returns what follows the number that text starts with, or NULL if it starts with none. Numbers
 * are decimal or 0x, and never octal.
 */
static inline const char *
hfi1_number_scan(const char *text, int64_t *value)
{
	char *end;

	while (isspace((unsigned char)*text))
		text++;
	errno = 0;
	*value = strtoll(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
	return end == text || errno != 0 ? NULL : end;
}

/* Whether the whole text is a number in that range. */
static inline bool
hfi1_parse_number(const char *text, uint32_t least, uint32_t most, uint32_t *number)
{
	int64_t value;
	const char *end = hfi1_number_scan(text, &value);

	*number = (uint32_t)value;
	return end != NULL && *end == '\0' && value >= least && value <= most;
}

#endif /* HFI1_TEXT_H */
