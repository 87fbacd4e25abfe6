/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <string.h>

#include "hfi1_model_links.h"
#include "hfi1_model_peers.h"
#include "hfi1_model_send.h"
#include "hfi1_model_tap.h"

/* A try fails only because another sender has just claimed room. */
#define CLAIM_TRIES 1024
/* The last byte of a 16B packet: Linux common.h SIZE_OF_LT. Its value on the wire is assumed. */
#define TAIL_FLIT 0x40

static struct model_tap_ring *
find_ring(struct hfi1_model_fabric *fabric)
{
	struct model_view *view = HFI1_ACQUIRE(fabric->peers[MODEL_TAP_VIEW]), fresh = {0};

	if (view != NULL && view->incarnation == HFI1_ACQUIRE(fabric->shared->tap))
		return view->base;
	if (hfi1_model_link_map(fabric, MODEL_TAP_FILE, sizeof(struct model_tap_ring),
				MODEL_TAP_MAGIC, &fresh) < 0)
		return NULL;
	view = hfi1_model_peer_keep(fabric, MODEL_TAP_VIEW, &fresh);
	return view != NULL ? view->base : NULL;
}

static void
write_record(const struct model_file *file, const struct model_packet *packet,
	     const struct model_payload *payload, int verdict, struct hfi1_model_packet *record)
{
	size_t header =
		packet->is_16b ? sizeof(struct hfi1_header_16b) : sizeof(struct hfi1_header_9b);
	uint8_t *end = record->bytes + header;

	record->time_ns = model_clock(CLOCK_REALTIME);
	record->length = packet->length;
	record->unit = file->view.unit;
	record->is_16b = packet->is_16b;
	record->drop = (uint8_t)verdict;
	memcpy(record->bytes, packet->header, header);
	if (payload == NULL) {
		hfi1_model_payload_read(&file->view, packet, end);
		end += packet->payload;
	}
	for (unsigned int i = 0; payload != NULL && i < payload->count; i++)
		end = mempcpy(end, payload->vectors[i].iov_base, payload->vectors[i].iov_len);
	memset(end, 0, (size_t)(record->bytes + packet->length - end));
	if (packet->is_16b)
		record->bytes[packet->length - 1] = TAIL_FLIT;
}

/* False if the ring is full. */
static bool
claim_room(struct model_tap_ring *ring, uint32_t sender, uint64_t lines, uint64_t *position)
{
	for (int tries = 0; tries < CLAIM_TRIES; tries++) {
		const uint64_t next = HFI1_ACQUIRE(ring->claimed);
		uint64_t found = model_free_claim(next);
		const uint64_t own = found | HFI1_PUT(MODEL_CLAIM_SENDER, sender) |
				     HFI1_PUT(MODEL_CLAIM_LINES, lines);

		if (next + lines > HFI1_ACQUIRE(ring->freed) + MODEL_TAP_LINES)
			return false;
		if (HFI1_CAS(*model_claim_at(ring, next), found, own)) {
			model_pass_claim(ring, next, own);
			*position = next;
			return true;
		}
		model_pass_claim(ring, next, found);
	}
	return false;
}

void
hfi1_model_tap_record(struct model_file *file, const struct model_packet *packet,
		      const struct model_payload *payload, int verdict)
{
	struct model_tap_ring *ring = find_ring(file->fabric);
	const size_t size = RTE_ALIGN_CEIL(MODEL_RECORD_HEAD + packet->length, MODEL_LINE);
	uint64_t position;

	if (ring == NULL)
		return;
	if (!claim_room(ring, file->fabric->locker, size / MODEL_LINE, &position)) {
		HFI1_ADD(ring->missed, 1);
		return;
	}
	write_record(file, packet, payload, verdict, model_record_at(ring, position));
	HFI1_SET_BITS(*model_claim_at(ring, position), MODEL_CLAIM_WRITTEN);
}
