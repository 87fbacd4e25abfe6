/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "hfi1_model_adapter.h"
#include "hfi1_model_capture.h"
#include "hfi1_model_links.h"
#include "hfi1_model_lock.h"
#include "hfi1_model_peers.h"

struct hfi1_model_tap {
	struct hfi1_model_fabric *fabric;
	struct model_view view;
	uint64_t next; /* the position to read */
	uint64_t end;  /* UINT64_MAX until the tap is stopped */
};

/* Needs the directory's lock. */
static int
install(struct hfi1_model_tap *tap, struct hfi1_error *error)
{
	struct hfi1_model_fabric *fabric = tap->fabric;
	struct model_switch *shared = fabric->shared;
	struct model_stamp stamp = {MODEL_TAP_MAGIC, MODEL_VERSION, hfi1_model_next_number(shared)};
	int result;

	hfi1_model_reclaim(fabric);
	if (HFI1_ACQUIRE(shared->tap_owner) != 0)
		return HFI1_FAIL(error, EBUSY,
				 "fabric %s is being captured already; end that capture first",
				 fabric->name);
	HFI1_RELEASE(shared->tap_owner, fabric->user);
	result = hfi1_model_memory_make(fabric->directory_fd, MODEL_TAP_FILE,
					sizeof(struct model_tap_ring), &stamp, &tap->view);
	if (result < 0) {
		HFI1_RELEASE(shared->tap_owner, 0);
		return hfi1_model_memory_failure(fabric->name, fabric->path, MODEL_TAP_FILE, result,
						 error);
	}
	hfi1_model_link_make(fabric, MODEL_TAP_FILE);
	HFI1_RELEASE(shared->tap, stamp.incarnation);
	return 0;
}

int
hfi1_model_tap_open(struct hfi1_model_fabric *fabric, struct hfi1_model_tap **tap,
		    struct hfi1_error *error)
{
	int lock_fd = hfi1_model_directory_lock_in_turn(fabric->directory_fd, MODEL_LOCK_TIMEOUT);
	int result;
	struct hfi1_model_tap *made;

	if (lock_fd < 0)
		return hfi1_model_lock_failure(fabric->name, lock_fd, error);
	made = calloc(1, sizeof(*made));
	if (made == NULL) {
		result = HFI1_FAIL(error, ENOMEM, "fabric %s: no memory for a tap", fabric->name);
	} else {
		made->fabric = fabric;
		made->end = UINT64_MAX;
		result = install(made, error);
	}
	hfi1_model_directory_unlock(lock_fd);
	if (result < 0) {
		free(made);
		return result;
	}
	hfi1_model_hold(fabric);
	*tap = made;
	return 0;
}

static bool
copy_record(const struct hfi1_model_packet *record, struct hfi1_model_packet *packet)
{
	const uint32_t length = HFI1_LOAD(record->length);

	if (length > HFI1_MODEL_MAX_PACKET)
		return false;
	memcpy(packet, record, MODEL_RECORD_HEAD + length);
	packet->length = length;
	return true;
}

static void
free_lines(struct model_tap_ring *ring, uint64_t first, uint64_t lines)
{
	for (uint64_t position = first; position < first + lines; position++)
		HFI1_STORE(*model_claim_at(ring, position),
			   model_free_claim(position + MODEL_TAP_LINES));
	HFI1_RELEASE(ring->freed, first + lines);
}

bool
hfi1_model_tap_read(struct hfi1_model_tap *tap, struct hfi1_model_packet *packet)
{
	struct model_tap_ring *ring = tap->view.base;
	const bool is_stopped = tap->end != UINT64_MAX;

	while (tap->next < tap->end) {
		const uint64_t *word = model_claim_at(ring, tap->next);
		const uint64_t claim = HFI1_ACQUIRE(*word);
		const uint64_t lines = HFI1_GET(MODEL_CLAIM_LINES, claim);
		bool is_copied;

		if (lines == 0)
			return false;
		if ((claim & MODEL_CLAIM_WRITTEN) == 0 && !is_stopped &&
		    hfi1_model_user_lives(tap->fabric, HFI1_GET(MODEL_CLAIM_SENDER, claim)))
			return false;
		/* Read again, since the sender may have finished just before it died. */
		is_copied = (HFI1_ACQUIRE(*word) & MODEL_CLAIM_WRITTEN) != 0 &&
			    copy_record(model_record_at(ring, tap->next), packet);
		model_pass_claim(ring, tap->next, claim);
		/* A stopped tap passes over live senders, whose room must stay theirs. */
		if (!is_stopped)
			free_lines(ring, tap->next, lines);
		tap->next += lines;
		if (is_copied)
			return true;
		HFI1_ADD(ring->missed, 1);
	}
	return false;
}

void
hfi1_model_tap_stop(struct hfi1_model_tap *tap)
{
	HFI1_RELEASE(tap->fabric->shared->tap, 0);
	tap->end =
		RTE_MIN(tap->end, HFI1_ACQUIRE(((struct model_tap_ring *)tap->view.base)->claimed));
}

uint64_t
hfi1_model_tap_missed(const struct hfi1_model_tap *tap)
{
	return HFI1_ACQUIRE(((const struct model_tap_ring *)tap->view.base)->missed);
}

void
hfi1_model_tap_close(struct hfi1_model_tap *tap)
{
	struct hfi1_model_fabric *fabric = tap->fabric;

	hfi1_model_tap_stop(tap);
	hfi1_model_link_remove(fabric, MODEL_TAP_FILE);
	HFI1_RELEASE(fabric->shared->tap_owner, 0);
	hfi1_model_memory_unmap(&tap->view);
	free(tap);
	hfi1_model_peers_prune(fabric);
	hfi1_model_close(fabric);
}
