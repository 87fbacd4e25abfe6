/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <errno.h>

#include "hfi1_model_adapter.h"
#include "hfi1_model_holders.h"
#include "hfi1_model_port.h"
#include "hfi1_model_remove.h"

struct use {
	unsigned int unit;
	struct model_held_lock lock;
};

static int
find_use(struct hfi1_model_fabric *fabric, void *data)
{
	struct use *use = data;

	hfi1_model_reclaim(fabric);
	for (use->unit = 0; use->unit < model_unit_limit(fabric->shared); use->unit++) {
		if (fabric->shared->adapters[use->unit].incarnation != 0) {
			use->lock = hfi1_model_adapter_lock(fabric, use->unit);
			return 1;
		}
	}
	return 0;
}

int
hfi1_model_remove(const char *name, struct hfi1_error *error)
{
	struct hfi1_model_holders holders = {0};
	char process[HFI1_MODEL_PROCESS_TEXT_SIZE];
	struct use use;
	int pid, result = hfi1_model_remove_if(name, find_use, &use, error);

	if (result <= 0)
		return result;
	/* Only now, since reading /proc may take longer than others wait for the fabric's lock. */
	pid = hfi1_model_holder_find(&holders, &use.lock);
	hfi1_model_holders_free(&holders);
	return HFI1_FAIL(error, EBUSY, "fabric %s is in use: %s has adapter %u; %s", name,
			 hfi1_model_process_text(pid, process), use.unit,
			 pid != 0 ? "end its users first"
				  : "run this command outside any container, to learn which");
}
