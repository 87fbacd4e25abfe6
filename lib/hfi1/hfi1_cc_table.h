/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The congestion control table: the fabric manager's, from sysfs, or a built-in one. */

#ifndef HFI1_CC_TABLE_H
#define HFI1_CC_TABLE_H

#include "hfi1_backend.h"
#include "hfi1_chip.h"
#include "hfi1_error.h"

/* Linux mad.h IB_CC_TABLE_CAP_DEFAULT tables of IB_CCT_ENTRIES */
#define HFI1_CC_MAX_ENTRIES 1984U

/* An entry is a packet's idle time as a multiple of its own: Linux init.c set_link_ipg */
#define HFI1_CC_SHIFT 15, 14
#define HFI1_CC_MULTIPLIER 13, 0

struct hfi1_cc_table {
	uint32_t timer_ns;	/* the index falls by one this often; never 0 */
	uint16_t limit;		/* the highest index; never 0 */
	uint8_t increase;	/* for each BECN; never 0 */
	uint8_t minimum;	/* the index falls no lower; at most the limit */
	uint16_t log_threshold; /* an index that reaches this is worth a log line; 0 for never */
	uint8_t most_raises;	/* at once, up to 15, then one a timer step; 0 for no limit */
	uint16_t entries[HFI1_CC_MAX_ENTRIES];
};

/* Checks the contents of the two sysfs files, and takes from them what applies to one SL. */
int hfi1_cc_table_parse(const void *settings, size_t settings_size, const void *entries,
			size_t entries_size, uint8_t sl, struct hfi1_cc_table *table,
			struct hfi1_error *error);

/*
 * Returns -ENOENT if the fabric manager gave no table for this SL, and -EINVAL for a bad one. Any
 * other failure says nothing about the table.
 */
int hfi1_cc_table_read(struct hfi1_adapter *adapter, unsigned int port, uint8_t sl,
		       struct hfi1_cc_table *table, struct hfi1_error *error);

void hfi1_cc_table_builtin(struct hfi1_cc_table *table);

#endif /* HFI1_CC_TABLE_H */
