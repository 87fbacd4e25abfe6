/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Numbers as sysfs and people write them: decimal or 0x, and never octal. */

#ifndef HFI1_NUMBER_H
#define HFI1_NUMBER_H

#include <ctype.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <strings.h>

/* Returns what follows the number that text starts with, or NULL if it starts with none. */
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

#endif /* HFI1_NUMBER_H */
