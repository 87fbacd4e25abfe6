/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* dpdk-hfi1 check: one line for each thing that a port needs, and a remedy if it is amiss. */

#ifndef HFI1_TOOL_CHECK_H
#define HFI1_TOOL_CHECK_H

#include "hfi1_path.h"

/* One for control, and one for a queue pair. */
#define CONTEXTS_OF_A_PORT 2

enum verdict {
	VERDICT_OK,
	VERDICT_WARNING, /* a port works, but less well than it could */
	VERDICT_FAILURE,
	VERDICTS
};

struct checkup {
	unsigned int port;
	uint16_t pkey;
	uint8_t sl;
	struct hfi1_adapter *adapter;
	struct hfi1_identity identity;
	struct hfi1_path path;
	unsigned int verdicts[VERDICTS];
};

__rte_format_printf(4, 5) void report(struct checkup *checkup, enum verdict verdict,
				      const char *topic, const char *format, ...);
/* Follows a warning or a failure whose text has none. */
__rte_format_printf(1, 2) void remedy(const char *format, ...);

/* What sysfs tells. Fills in the path, and returns whether there is one. */
bool check_port(struct checkup *checkup);
void check_congestion(struct checkup *checkup);
void check_free_contexts(struct checkup *checkup);

/* What only an open context tells. It is opened as the driver opens one, and sends nothing. */
void check_context(struct checkup *checkup);

#endif /* HFI1_TOOL_CHECK_H */
