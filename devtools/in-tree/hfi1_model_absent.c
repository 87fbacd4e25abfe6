/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Takes the software adapter's place in a driver that is built without it. */

#include <errno.h>
#include <stddef.h>

#include <rte_common.h>

#include "hfi1_model.h"

int
hfi1_model_attach(const char *name, struct hfi1_adapter **adapter, struct hfi1_error *error)
{
	*adapter = NULL;
	return HFI1_FAIL(error, ENOTSUP,
			 "fabric=%s needs the software adapter, and this driver was built without "
			 "it; give unit= for a real adapter, or add the driver to DPDK again "
			 "without --without-model",
			 name);
}

int
hfi1_model_join(const char *name, unsigned int unit __rte_unused, struct hfi1_adapter **adapter,
		struct hfi1_error *error)
{
	return hfi1_model_attach(name, adapter, error);
}

/* Nothing can be attached, so there is no adapter to ask about. */
const char *
hfi1_model_directory(const struct hfi1_adapter *adapter __rte_unused)
{
	return NULL;
}
