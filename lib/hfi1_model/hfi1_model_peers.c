/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * A process maps each context that it sends to once, on first use. Senders read the table with no
 * lock, so a view that leaves it is unmapped only after every flush under way has ended.
 */

#include <sched.h>
#include <stdlib.h>

#include "hfi1_model_private.h"

#define TIDY_PERIOD (500 * MODEL_MS)
#define FLUSH_PATIENCE (10 * MODEL_MS)

static void
retire(struct hfi1_model_fabric *fabric, struct model_view *view)
{
	do
		view->next_retired = MODEL_LOAD(fabric->retired);
	while (!MODEL_CAS(fabric->retired, view->next_retired, view));
}

/* Takes the mapping over, and returns its lasting view or NULL. */
struct model_view *
hfi1_model_peer_keep(struct hfi1_model_fabric *fabric, size_t index, struct model_view *view)
{
	struct model_view *kept = malloc(sizeof(*kept)), *old;

	if (kept == NULL) {
		hfi1_model_memory_unmap(view);
		return NULL;
	}
	*kept = *view;
	old = MODEL_SWAP(fabric->peers[index], kept);
	if (old != NULL)
		retire(fabric, old);
	return kept;
}

struct model_view *
hfi1_model_peer_map(struct hfi1_model_fabric *fabric, unsigned int unit, unsigned int slot)
{
	struct model_view view = {0};

	if (hfi1_model_context_map(fabric, unit, slot, &view) < 0)
		return NULL;
	return hfi1_model_peer_keep(fabric, (size_t)unit * HFI1_MODEL_MAX_CONTEXTS + slot, &view);
}

static void
retire_if_stale(struct hfi1_model_fabric *fabric, size_t index, const uint32_t *incarnation)
{
	struct model_view *view = MODEL_LOAD(fabric->peers[index]);

	if (view != NULL &&
	    (incarnation == NULL || view->incarnation != MODEL_LOAD(*incarnation)) &&
	    MODEL_CAS(fabric->peers[index], view, NULL))
		retire(fabric, view);
}

static void
retire_views(struct hfi1_model_fabric *fabric, bool all)
{
	const struct model_switch *shared = fabric->shared;
	size_t index = 0;

	for (unsigned int unit = 0; unit < model_unit_limit(shared); unit++)
		for (unsigned int slot = 0; slot < HFI1_MODEL_MAX_CONTEXTS; slot++)
			retire_if_stale(fabric, index++,
					all ? NULL : &shared->adapters[unit].contexts[slot]);
	retire_if_stale(fabric, MODEL_TAP_VIEW, all ? NULL : &shared->tap);
}

static bool
await_flushes(struct hfi1_model_fabric *fabric)
{
	uint64_t deadline = model_now() + FLUSH_PATIENCE;
	const struct model_file *file;

	LIST_FOREACH(file, &fabric->files, link) {
		uint64_t passes = MODEL_LOAD(file->passes);

		while ((passes & 1) && MODEL_LOAD(file->passes) == passes) {
			if (model_now() > deadline)
				return false;
			sched_yield();
		}
	}
	return true;
}

static void
unmap_retired(struct hfi1_model_fabric *fabric)
{
	struct model_view *view = MODEL_SWAP(fabric->retired, NULL), *next;
	bool unused = view != NULL && await_flushes(fabric);

	for (; view != NULL; view = next) {
		next = view->next_retired;
		if (unused) {
			hfi1_model_memory_unmap(view);
			free(view);
		} else {
			retire(fabric, view);
		}
	}
}

void
hfi1_model_peers_prune(struct hfi1_model_fabric *fabric)
{
	pthread_mutex_lock(&fabric->mutex);
	retire_views(fabric, false);
	unmap_retired(fabric);
	pthread_mutex_unlock(&fabric->mutex);
}

void
hfi1_model_peers_free(struct hfi1_model_fabric *fabric)
{
	retire_views(fabric, true);
	unmap_retired(fabric);
	free((void *)fabric->peers);
}

static bool
is_due(uint64_t *last, uint64_t now)
{
	uint64_t then = MODEL_LOAD(*last);

	return now - then >= TIDY_PERIOD && MODEL_CAS(*last, then, now);
}

/* There is no daemon, so the living clear up after the dead as they go. */
void
hfi1_model_tidy(struct hfi1_model_fabric *fabric)
{
	uint64_t now = model_now();

	if (!is_due(&fabric->tidied_at, now))
		return;
	if (is_due(&fabric->shared->reclaimed_at, now))
		hfi1_model_try_reclaim(fabric, 0);
	hfi1_model_peers_prune(fabric);
}
