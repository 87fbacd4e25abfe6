/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "settings.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "log.h"

#define FILE_VERSION 1
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* Comes with text that is copied from a web page. */
#define NO_BREAK_SPACE "\xc2\xa0"

/* The bytes of the blank that the text starts with, or 0. */
static size_t
blank_length(const char *text)
{
	if (strncmp(text, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0)
		return strlen(NO_BREAK_SPACE);
	return isspace((unsigned char)*text) != 0;
}

static char *
trim(char *text)
{
	char *end;

	while (blank_length(text) != 0)
		text += blank_length(text);
	end = text;
	for (char *at = text; *at != '\0';) {
		if (blank_length(at) != 0)
			at += blank_length(at);
		else
			end = ++at;
	}
	*end = '\0';
	return text;
}

/* Returns 0 unless the text is a number, with or without quotes. */
static long
parse_number(char *text)
{
	const char *start = trim(text);
	const size_t quotes = strspn(start, "\"'");
	char *end;
	const long number = strtol(start + quotes, &end, 10);

	return strlen(end) == quotes && strncmp(end, start, quotes) == 0 ? number : 0;
}

int
tap_settings_set_queues(struct tap_settings *settings, char *value, const char *origin)
{
	const long queues = parse_number(value);

	if (queues < 1 || queues > TAP_MAX_QUEUES)
		return TAP_REFUSE("%s'%.64s' is not a number of queues; give 1 to %d", origin,
				  trim(value), TAP_MAX_QUEUES);
	settings->queues = queues;
	return 0;
}

static int
add_devarg(struct tap_settings *settings, const char *key, const char *value, const char *origin)
{
	const size_t used = strlen(settings->devargs);
	const size_t room = sizeof(settings->devargs) - used;

	settings->has_mac |= strcasecmp(key, "mac") == 0;
	if ((size_t)snprintf(settings->devargs + used, room, "%s%s=%s", used != 0 ? "," : "", key,
			     value) < room)
		return 0;
	return TAP_REFUSE("%sthe device arguments have over %d bytes; name fewer peers", origin,
			  TAP_MAX_DEVARGS - 1);
}

static int
add_queues(struct tap_settings *settings, char *value, const char *origin)
{
	const uint16_t earlier = settings->queues;
	const int status = tap_settings_set_queues(settings, value, origin);

	if (status != 0 || earlier == 0 || earlier == settings->queues)
		return status;
	return TAP_REFUSE("%squeues is given as both %u and %u; keep one", origin, earlier,
			  settings->queues);
}

static int
check_version(char *value, const char *origin)
{
	const long version = parse_number(value);

	if (version == FILE_VERSION)
		return 0;
	return TAP_REFUSE("%sversion '%.64s' is not %d; %s", origin, trim(value), FILE_VERSION,
			  version > FILE_VERSION ? "install a newer dpdk-hfi1" : "leave it out");
}

static int
add_entry(struct tap_settings *settings, char *entry, const char *origin)
{
	char *value = entry;
	const char *key;

	if (strchr(entry, '=') == NULL)
		return TAP_REFUSE("%s'%.64s' is not KEY=VALUE, such as unit=0 or fabric=demo",
				  origin, entry);
	key = trim(strsep(&value, "="));
	if (strcasecmp(key, "queues") == 0)
		return add_queues(settings, value, origin);
	if (strcasecmp(key, "version") == 0)
		return check_version(value, origin);
	return add_devarg(settings, key, trim(value), origin);
}

int
tap_settings_add(struct tap_settings *settings, char *entries, const char *origin)
{
	int status = 0;

	while (entries != NULL && status == 0) {
		char *entry = trim(strsep(&entries, ","));

		if (*entry != '\0')
			status = add_entry(settings, entry, origin);
	}
	return status;
}

/* A # inside a word, as in a path, starts none. */
static void
cut_comment(char *line)
{
	for (char *at = line; *at != '\0'; at++) {
		const size_t blank = blank_length(at);

		if ((at == line || blank != 0) && at[blank] == '#') {
			*at = '\0';
			return;
		}
	}
}

static int
add_lines(struct tap_settings *settings, char *text, const char *path)
{
	int status = 0;

	if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		text += strlen(BYTE_ORDER_MARK);
	for (unsigned int number = 1; *text != '\0' && status == 0; number++) {
		char origin[PATH_MAX + sizeof(", line 4294967295: ")];
		char *line = text;
		char *end = line + strcspn(line, "\r\n");

		text = end + (*end == '\r');
		text += *text == '\n';
		*end = '\0';
		cut_comment(line);
		(void)snprintf(origin, sizeof(origin), "%s, line %u: ", path, number);
		status = tap_settings_add(settings, line, origin);
	}
	return status;
}

int
tap_settings_read_file(struct tap_settings *settings, const char *path)
{
	static char text[8 * TAP_MAX_DEVARGS];
	FILE *file = fopen(path, "re");
	const size_t length = file != NULL ? fread(text, 1, sizeof(text), file) : 0;
	const int error = file == NULL || ferror(file) ? errno : 0;
	int status;

	if (file != NULL)
		(void)fclose(file);
	if (error != 0)
		return TAP_REFUSE(
			"cannot read %s: %s; put the device arguments there, or give them "
			"after the name, such as unit=0 or fabric=demo",
			path, strerror(error));
	if (length == sizeof(text) || memchr(text, '\0', length) != NULL)
		return TAP_REFUSE("%s is not plain text of under %zu KiB; save it as UTF-8", path,
				  sizeof(text) / 1024);
	text[length] = '\0';
	status = add_lines(settings, text, path);
	if (status == 0 && settings->devargs[0] == '\0')
		return TAP_REFUSE("%s has no device arguments; add unit=0, or fabric=demo", path);
	return status;
}
