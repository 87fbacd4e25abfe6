/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Finds the adapter that `run` holds. */

#include "preload.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static struct {
	char tree[PATH_MAX];
	char fabric[HFI1_MODEL_NAME_SIZE];
	unsigned int unit;
} run;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct hfi1_adapter *adapter;

/* The handle is the parent's, so a child joins for itself. */
static void
forget_adapter(void)
{
	pthread_mutex_init(&lock, NULL);
	adapter = NULL;
}

static void
read_environment(void)
{
	const char *tree = getenv(RUN_TREE_VARIABLE), *fabric = getenv(RUN_FABRIC_VARIABLE);
	const char *unit = getenv(RUN_UNIT_VARIABLE);

	if (tree == NULL || fabric == NULL || unit == NULL)
		return;
	(void)snprintf(run.tree, sizeof(run.tree), "%s", tree);
	(void)snprintf(run.fabric, sizeof(run.fabric), "%s", fabric);
	run.unit = strtoul(unit, NULL, 10);
	pthread_atfork(NULL, NULL, forget_adapter);
}

/* Other libraries' constructors may call first, as PSM2's does. */
const char *
preload_tree(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_environment);
	return run.tree[0] != '\0' ? run.tree : NULL;
}

struct hfi1_adapter *
preload_adapter(void)
{
	struct hfi1_adapter *joined;
	struct hfi1_error error;

	if (preload_tree() == NULL)
		return NULL;
	pthread_mutex_lock(&lock);
	if (adapter == NULL && hfi1_model_join(run.fabric, run.unit, &adapter, &error) < 0) {
		(void)fprintf(stderr, "dpdk-hfi1 run: %s\n", error.text);
		adapter = NULL;
	}
	joined = adapter;
	pthread_mutex_unlock(&lock);
	return joined;
}
