/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Plugging adapters into a fabric, and reclaiming those whose processes have gone. */

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hfi1_model_private.h"

#define RELEASE_PATIENCE (2 * MODEL_SECOND)
#define PICOSECONDS_A_BYTE_AT_1_MBPS 8000000U
#define FNV_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)
/* A locally administered EUI-64 */
#define GUID_PREFIX (UINT64_C(0x02) << 56)
#define GUID_FABRIC 55, 16

uint64_t
hfi1_model_guid(const struct hfi1_model_fabric *fabric, unsigned int unit)
{
	uint64_t hash = FNV_BASIS;

	for (const char *letter = fabric->name; *letter != '\0'; letter++)
		hash = (hash ^ (uint8_t)*letter) * FNV_PRIME;
	return GUID_PREFIX | HFI1_PUT(GUID_FABRIC, hash) | (unit + 1);
}

static void
reclaim_adapter(struct hfi1_model_fabric *fabric, unsigned int unit)
{
	struct model_adapter *adapter = &fabric->shared->adapters[unit];

	MODEL_STORE(adapter->owner, 0);
	if (hfi1_model_contexts_reclaim(fabric, unit) > 0)
		return;
	/* A process may have died between making a context's files and announcing it. */
	for (unsigned int slot = 0; slot < HFI1_MODEL_MAX_CONTEXTS; slot++)
		hfi1_model_context_reclaim(fabric, unit, slot);
	MODEL_STORE(adapter->lid, 0);
	MODEL_STORE(adapter->incarnation, 0);
}

void
hfi1_model_reclaim(struct hfi1_model_fabric *fabric)
{
	struct model_switch *shared = fabric->shared;
	uint32_t living = fabric->user;

	for (unsigned int unit = 0; unit < model_unit_limit(shared); unit++) {
		uint32_t owner = MODEL_LOAD(shared->adapters[unit].owner);

		if (shared->adapters[unit].incarnation == 0 || owner == living)
			continue;
		if (hfi1_model_user_lives(fabric, owner))
			living = owner;
		else
			reclaim_adapter(fabric, unit);
	}
	if (shared->tap_owner != 0 && !hfi1_model_user_lives(fabric, shared->tap_owner)) {
		MODEL_STORE(shared->tap, 0);
		unlinkat(fabric->directory_fd, MODEL_TAP_FILE, 0);
		MODEL_STORE(shared->tap_owner, 0);
	}
}

void
hfi1_model_try_reclaim(struct hfi1_model_fabric *fabric, uint64_t patience)
{
	int lock_fd = hfi1_model_directory_lock(fabric->directory_fd, patience);

	if (lock_fd < 0)
		return;
	hfi1_model_reclaim(fabric);
	hfi1_model_directory_unlock(lock_fd);
}

static bool
are_lids_free(const struct model_switch *shared, uint32_t first, uint32_t count)
{
	for (uint32_t lid = first; lid < first + count; lid++)
		if (model_unit_of_lid(shared, lid) != HFI1_MODEL_MAX_ADAPTERS)
			return false;
	return true;
}

/* Returns the wanted LID, or with 0 the lowest free one, for the adapter to take; else 0. */
uint32_t
hfi1_model_lid_reserve(struct model_switch *shared, unsigned int unit, uint32_t wanted)
{
	uint32_t count = 1U << (shared->adapters[unit].settings.lmc & MODEL_MAX_LMC);

	for (uint32_t first = count; first < HFI1_9B_MULTICAST_BASE; first += count) {
		if ((wanted != 0 && first != wanted) || !are_lids_free(shared, first, count))
			continue;
		for (uint32_t lid = first; lid < first + count; lid++)
			MODEL_STORE(shared->unit_of_lid[lid], (uint16_t)unit);
		return first;
	}
	return 0;
}

void
hfi1_model_rate_apply(struct model_adapter *adapter)
{
	uint32_t rate = MODEL_LOAD(adapter->settings.rate);

	MODEL_STORE(adapter->egress_idle_at, 0);
	MODEL_STORE(adapter->ingress_idle_at, 0);
	if (rate == 0) {
		MODEL_CLEAR(adapter->unusual, MODEL_SLOW);
		return;
	}
	MODEL_STORE(adapter->byte_ps, PICOSECONDS_A_BYTE_AT_1_MBPS / rate);
	MODEL_OR(adapter->unusual, MODEL_SLOW);
}

/* Returns the lowest free unit, made ready. The incarnation comes last, and makes it count. */
static int
take_unit(struct hfi1_model_fabric *fabric, const struct hfi1_model_adapter_settings *settings,
	  struct hfi1_error *error)
{
	struct model_switch *shared = fabric->shared;
	struct model_adapter *adapter;
	unsigned int unit = 0;

	while (unit < HFI1_MODEL_MAX_ADAPTERS && shared->adapters[unit].incarnation != 0)
		unit++;
	if (unit == HFI1_MODEL_MAX_ADAPTERS)
		return HFI1_FAIL(error, EUSERS,
				 "fabric %s has its limit of %u adapters; use another fabric",
				 fabric->name, HFI1_MODEL_MAX_ADAPTERS);
	adapter = &shared->adapters[unit];
	*adapter = (struct model_adapter){
		.settings = *settings,
		.owner = fabric->user,
		.pid = getpid(),
	};
	hfi1_model_rate_apply(adapter);
	MODEL_STORE(adapter->lid, hfi1_model_lid_reserve(shared, unit, 0));
	if (adapter->lid == 0)
		return HFI1_FAIL(error, EUSERS, "fabric %s has no LIDs left; use a smaller lmc",
				 fabric->name);
	if (unit >= shared->unit_limit)
		MODEL_STORE(shared->unit_limit, unit + 1);
	MODEL_STORE(adapter->incarnation, hfi1_model_next_number(shared));
	return (int)unit;
}

static int
new_handle(struct hfi1_model_fabric *fabric, unsigned int unit, bool owner,
	   struct hfi1_adapter **adapter, struct hfi1_error *error)
{
	struct model_handle *handle = calloc(1, sizeof(*handle));

	if (handle == NULL)
		return HFI1_FAIL(error, ENOMEM, "fabric %s: no memory for an adapter",
				 fabric->name);
	hfi1_model_hold(fabric);
	handle->fabric = fabric;
	handle->shared = &fabric->shared->adapters[unit];
	handle->incarnation = MODEL_LOAD(handle->shared->incarnation);
	handle->owner = owner;
	handle->adapter.ops = &hfi1_model_ops;
	handle->adapter.unit = unit;
	(void)snprintf(handle->adapter.name, sizeof(handle->adapter.name),
		       "adapter %u of fabric %s", unit & (HFI1_MODEL_MAX_ADAPTERS - 1),
		       fabric->name);
	*adapter = &handle->adapter;
	return 0;
}

int
hfi1_model_plug(struct hfi1_model_fabric *fabric,
		const struct hfi1_model_adapter_settings *settings, struct hfi1_adapter **adapter,
		struct hfi1_error *error)
{
	int lock_fd, unit, result;

	if (settings == NULL)
		settings = &fabric->settings.adapter;
	result = hfi1_model_adapter_settings_check(settings, error);
	if (result < 0)
		return result;
	lock_fd = hfi1_model_directory_lock(fabric->directory_fd, MODEL_PATIENCE);
	if (lock_fd < 0)
		return hfi1_model_lock_failure(fabric->name, lock_fd, error);
	hfi1_model_reclaim(fabric);
	unit = take_unit(fabric, settings, error);
	result = unit < 0 ? unit : new_handle(fabric, (unsigned int)unit, true, adapter, error);
	if (unit >= 0 && result < 0)
		reclaim_adapter(fabric, (unsigned int)unit);
	hfi1_model_directory_unlock(lock_fd);
	return result;
}

int
hfi1_model_attach(const char *name, struct hfi1_adapter **adapter, struct hfi1_error *error)
{
	struct hfi1_model_fabric *fabric;
	int result = hfi1_model_open(name, HFI1_MODEL_MAKE, &fabric, error);

	if (result < 0)
		return result;
	result = hfi1_model_plug(fabric, NULL, adapter, error);
	hfi1_model_close(fabric);
	return result;
}

int
hfi1_model_join(const char *name, unsigned int unit, struct hfi1_adapter **adapter,
		struct hfi1_error *error)
{
	struct hfi1_model_fabric *fabric;
	int result = hfi1_model_open(name, 0, &fabric, error);

	if (result < 0)
		return result;
	if (unit < HFI1_MODEL_MAX_ADAPTERS &&
	    MODEL_LOAD(fabric->shared->adapters[unit].incarnation))
		result = new_handle(fabric, unit, false, adapter, error);
	else
		result = HFI1_FAIL(error, ENODEV,
				   "fabric %s has no adapter %u; the process that plugged it in "
				   "must still run",
				   name, unit);
	hfi1_model_close(fabric);
	return result;
}

void
hfi1_model_release(struct hfi1_adapter *adapter)
{
	struct model_handle *handle = (struct model_handle *)adapter;
	struct hfi1_model_fabric *fabric = handle->fabric;

	if (handle->owner)
		MODEL_STORE(handle->shared->owner, 0);
	hfi1_model_try_reclaim(fabric, RELEASE_PATIENCE);
	hfi1_model_peers_prune(fabric);
	free(handle);
	hfi1_model_close(fabric);
}

const char *
hfi1_model_directory(const struct hfi1_adapter *adapter)
{
	return ((const struct model_handle *)adapter)->fabric->users_path;
}
