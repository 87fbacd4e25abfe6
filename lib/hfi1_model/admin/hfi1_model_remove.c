/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <errno.h>

#include "hfi1_model_adapter.h"
#include "hfi1_model_port.h"
#include "hfi1_model_remove.h"

static int
refuse_if_in_use(struct hfi1_model_fabric *fabric, struct hfi1_error *error)
{
	hfi1_model_reclaim(fabric);
	for (unsigned int unit = 0; unit < model_unit_limit(fabric->shared); unit++) {
		const struct model_adapter *adapter = &fabric->shared->adapters[unit];

		if (adapter->incarnation != 0)
			return HFI1_FAIL(error, EBUSY,
					 "fabric %s is in use: process %d has adapter %u; end its "
					 "users first",
					 fabric->name, adapter->pid, unit);
	}
	return 0;
}

int
hfi1_model_remove(const char *name, struct hfi1_error *error)
{
	return hfi1_model_remove_if(name, refuse_if_in_use, error);
}
