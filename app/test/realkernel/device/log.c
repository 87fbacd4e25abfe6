/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Messages, on QEMU's standard error. Each kind is printed only a few times. */

#include "opa100.h"

#define REPEATS 32

static void G_GNUC_PRINTF(3, 0)
	print(const struct adapter *a, const char *kind, const char *format, va_list arguments)
{
	static GHashTable *counts;

	if (counts == NULL)
		counts = g_hash_table_new(NULL, NULL);
	unsigned int count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, format));
	if (count >= REPEATS && !a->trace)
		return;
	g_hash_table_insert(counts, (void *)(uintptr_t)format, GUINT_TO_POINTER(count + 1));

	g_autofree char *text = g_strdup_vprintf(format, arguments);
	fprintf(stderr, "[%10.6f] adapter %u: %s: %s\n",
		qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) / 1e9, a->index, kind, text);
}

void
violation(struct adapter *a, const char *format, ...)
{
	va_list arguments;

	a->statistics.violations++;
	va_start(arguments, format);
	print(a, "violation", format, arguments);
	va_end(arguments);
}

void
note(struct adapter *a, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print(a, "note", format, arguments);
	va_end(arguments);
}
