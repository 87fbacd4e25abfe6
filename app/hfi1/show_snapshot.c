/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <errno.h>
#include <string.h>

#include "command.h"
#include "show.h"

/* Programs report what they have read in steps of so many: Linux driver.c process_rcv_update */
#define HEAD_BATCH 16U

static void *
allocate(size_t count, size_t size)
{
	void *memory = calloc(count + 1, size);

	if (memory == NULL)
		errx(EXIT_FAILURE, "out of memory");
	return memory;
}

static void
read_fabric(struct fabric_view *view, const char *name)
{
	struct hfi1_model_holders holders = {0};
	struct hfi1_model_fabric *fabric;

	view->result = hfi1_model_open(name, 0, &fabric, &view->error);
	if (view->result < 0)
		return;
	hfi1_model_fabric_info(fabric, &view->info);
	view->time = monotonic_seconds();
	view->adapters = allocate(view->info.adapters, sizeof(*view->adapters));
	for (unsigned int unit = 0;
	     unit < view->info.unit_limit && view->adapter_count < view->info.adapters; unit++) {
		struct hfi1_model_adapter_info *adapter = &view->adapters[view->adapter_count].info;

		if (hfi1_model_adapter_info(fabric, unit, adapter) < 0)
			continue;
		hfi1_model_holders_resolve(&holders, fabric, adapter);
		for (unsigned int i = 0; i < adapter->context_count; i++)
			adapter->contexts[i].queued &= ~(HEAD_BATCH - 1);
		view->adapter_count++;
	}
	hfi1_model_holders_free(&holders);
	hfi1_model_close(fabric);
}

static void
set_rates(double *rates, const uint64_t *now, const uint64_t *before, double seconds)
{
	for (unsigned int i = 0; i < HFI1_MODEL_COUNTERS; i++)
		rates[i] = now[i] >= before[i] ? (double)(now[i] - before[i]) / seconds : 0;
}

static void
compare_adapter(struct adapter_view *view, const struct hfi1_model_adapter_info *before,
		double seconds)
{
	const struct hfi1_model_adapter_info *now = &view->info;

	set_rates(view->rates, now->counters, before->counters, seconds);
	for (unsigned int n = 0; n < now->context_count; n++)
		for (unsigned int b = 0; b < before->context_count; b++)
			if (now->contexts[n].number == before->contexts[b].number)
				set_rates(view->context_rates[n], now->contexts[n].counters,
					  before->contexts[b].counters, seconds);
}

/* Both lists are in the order of their units. */
static void
compare_fabric(struct fabric_view *now, const struct fabric_view *before)
{
	for (unsigned int n = 0, b = 0; n < now->adapter_count && b < before->adapter_count;) {
		const struct hfi1_model_adapter_info *earlier = &before->adapters[b].info;
		struct adapter_view *view = &now->adapters[n];

		if (view->info.unit == earlier->unit && view->info.pid == earlier->pid)
			compare_adapter(view, earlier, now->time - before->time);
		if (view->info.unit <= earlier->unit)
			n++;
		else
			b++;
	}
}

static int
add_fabric(struct snapshot *snapshot, const char *name, const struct snapshot *before)
{
	struct fabric_view *view = &snapshot->fabrics[snapshot->count++];

	*view = (struct fabric_view){0};
	(void)snprintf(view->name, sizeof(view->name), "%s", name);
	read_fabric(view, name);
	for (unsigned int i = 0; i < before->count; i++)
		if (strcmp(before->fabrics[i].name, name) == 0)
			compare_fabric(view, &before->fabrics[i]);
	return view->result;
}

int
snapshot_take(struct snapshot *snapshot, const char *name, const struct snapshot *before,
	      struct hfi1_error *error)
{
	char(*names)[HFI1_MODEL_NAME_SIZE] = NULL;
	int count = name != NULL ? 1 : hfi1_model_list(&names, error);

	if (count < 0)
		return count;
	*snapshot = (struct snapshot){.fabrics = allocate(count, sizeof(*snapshot->fabrics))};
	for (int i = 0; i < count; i++)
		/* One that was listed may have vanished with its last adapter since. */
		if (add_fabric(snapshot, name ?: names[i], before) == -ENOENT && name == NULL)
			snapshot->count--;
	free(names);
	return 0;
}

void
snapshot_free(struct snapshot *snapshot)
{
	for (unsigned int i = 0; i < snapshot->count; i++)
		free(snapshot->fabrics[i].adapters);
	free(snapshot->fabrics);
}
