/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* dpdk-hfi1 show: a snapshot of fabrics, and its forms as text and as JSON. */

#ifndef HFI1_TOOL_SHOW_H
#define HFI1_TOOL_SHOW_H

#include "hfi1_model_admin.h"

struct adapter_view {
	struct hfi1_model_adapter_info info;
	/* Of each counter, per second since the snapshot before. */
	double rates[HFI1_MODEL_COUNTERS];
	double context_rates[HFI1_MODEL_MAX_CONTEXTS][HFI1_MODEL_COUNTERS];
};

struct fabric_view {
	char name[HFI1_MODEL_NAME_SIZE];
	int result; /* if negative, error says why there is nothing more */
	struct hfi1_error error;
	double time;
	struct hfi1_model_fabric_info info;
	unsigned int adapter_count;
	struct adapter_view *adapters;
};

struct snapshot {
	unsigned int count;
	struct fabric_view *fabrics;
};

/* Of one fabric, or of all if name is NULL. before may be empty. */
int snapshot_take(struct snapshot *snapshot, const char *name, const struct snapshot *before,
		  struct hfi1_error *error);
void snapshot_free(struct snapshot *snapshot);

uint64_t dropped_packets(const uint64_t counters[HFI1_MODEL_COUNTERS]);
const char *adapter_state(const struct hfi1_model_adapter_info *adapter);
const char *context_state(const struct hfi1_model_context_info *context);

/* Calls say with a sentence for each thing that is wrong with the adapter, and its remedy. */
void diagnose(const struct fabric_view *fabric, const struct hfi1_model_adapter_info *adapter,
	      void (*say)(const char *sentence, void *data), void *data);

void print_text(const struct snapshot *snapshot);
void print_json(const struct snapshot *snapshot, bool one_line);

#endif /* HFI1_TOOL_SHOW_H */
