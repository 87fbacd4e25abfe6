/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The capture tap: a ring in a file of its own, which senders fill under a lock. */

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hfi1_model_packet.h"

#define RING_BYTES (8U << 20)
#define LOCK_SPINS 1024
#define RECORD_HEAD offsetof(struct hfi1_model_packet, bytes)
/* The last byte of a 16B packet: Linux common.h SIZE_OF_LT. Its value on the wire is assumed. */
#define TAIL_FLIT 0x40

struct ring {
	struct model_stamp stamp;
	alignas(MODEL_LINE) uint32_t lock;
	uint64_t written;
	uint64_t missed;
	alignas(MODEL_LINE) uint64_t read;
	/* A record that starts near the end runs on past it. */
	alignas(MODEL_LINE) uint8_t records[RING_BYTES + sizeof(struct hfi1_model_packet)];
};

struct hfi1_model_tap {
	struct hfi1_model_fabric *fabric;
	struct model_view view;
};

static struct hfi1_model_packet *
record_at(struct ring *ring, uint64_t count)
{
	return (struct hfi1_model_packet *)&ring->records[count & (RING_BYTES - sizeof(uint64_t))];
}

static size_t
record_size(uint32_t length)
{
	return (RECORD_HEAD + length + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);
}

static struct ring *
find_ring(struct hfi1_model_fabric *fabric)
{
	struct model_view *view = MODEL_LOAD(fabric->peers[MODEL_TAP_VIEW]), fresh = {0};

	if (view != NULL && view->incarnation == MODEL_LOAD(fabric->shared->tap))
		return view->base;
	if (hfi1_model_memory_map(fabric->directory_fd, MODEL_TAP_FILE, sizeof(struct ring),
				  MODEL_TAP_MAGIC, &fresh) < 0)
		return NULL;
	view = hfi1_model_peer_keep(fabric, MODEL_TAP_VIEW, &fresh);
	return view != NULL ? view->base : NULL;
}

static void
write_record(const struct model_file *file, const struct model_packet *packet, int fate,
	     struct hfi1_model_packet *record)
{
	size_t header =
		packet->is_16b ? sizeof(struct hfi1_header_16b) : sizeof(struct hfi1_header_9b);
	size_t trailer = header + packet->payload;

	record->time_ns = model_clock(CLOCK_REALTIME);
	record->length = packet->length;
	record->unit = file->view.unit;
	record->is_16b = packet->is_16b;
	record->drop = (uint8_t)fate;
	memcpy(record->bytes, packet->header, header);
	hfi1_model_payload_read(&file->view, packet, record->bytes + header);
	memset(record->bytes + trailer, 0, packet->length - trailer);
	if (packet->is_16b)
		record->bytes[packet->length - 1] = TAIL_FLIT;
}

void
hfi1_model_tap_record(struct model_file *file, const struct model_packet *packet, int fate)
{
	struct ring *ring = find_ring(file->fabric);
	size_t size = record_size(packet->length);
	uint64_t written;

	if (ring == NULL)
		return;
	if (!hfi1_model_lock_try(file->fabric, &ring->lock, LOCK_SPINS) &&
	    !hfi1_model_lock_inherit(file->fabric, &ring->lock)) {
		MODEL_ADD(ring->missed, 1);
		return;
	}
	written = ring->written;
	if (written + size - MODEL_LOAD(ring->read) > RING_BYTES) {
		MODEL_ADD(ring->missed, 1);
	} else {
		write_record(file, packet, fate, record_at(ring, written));
		MODEL_STORE(ring->written, written + size);
	}
	MODEL_STORE(ring->lock, 0);
}

/* Needs the directory's lock. */
static int
install(struct hfi1_model_tap *tap, struct hfi1_error *error)
{
	struct hfi1_model_fabric *fabric = tap->fabric;
	struct model_switch *shared = fabric->shared;
	struct model_stamp stamp = {MODEL_TAP_MAGIC, MODEL_VERSION, hfi1_model_next_number(shared)};
	int result;

	hfi1_model_reclaim(fabric);
	if (MODEL_LOAD(shared->tap_owner) != 0)
		return HFI1_FAIL(error, EBUSY,
				 "fabric %s is being captured already; end that capture first",
				 fabric->name);
	MODEL_STORE(shared->tap_owner, fabric->user);
	result = hfi1_model_memory_make(fabric->directory_fd, MODEL_TAP_FILE, sizeof(struct ring),
					&stamp, &tap->view);
	if (result < 0) {
		MODEL_STORE(shared->tap_owner, 0);
		return hfi1_model_memory_failure(fabric->name, fabric->path, MODEL_TAP_FILE, result,
						 error);
	}
	MODEL_STORE(shared->tap, stamp.incarnation);
	return 0;
}

int
hfi1_model_tap_open(struct hfi1_model_fabric *fabric, struct hfi1_model_tap **tap,
		    struct hfi1_error *error)
{
	int lock_fd = hfi1_model_directory_lock(fabric->directory_fd, MODEL_PATIENCE), result;
	struct hfi1_model_tap *made;

	if (lock_fd < 0)
		return hfi1_model_lock_failure(fabric->name, lock_fd, error);
	made = calloc(1, sizeof(*made));
	if (made == NULL) {
		result = HFI1_FAIL(error, ENOMEM, "fabric %s: no memory for a tap", fabric->name);
	} else {
		made->fabric = fabric;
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

bool
hfi1_model_tap_read(struct hfi1_model_tap *tap, struct hfi1_model_packet *packet)
{
	struct ring *ring = tap->view.base;
	uint64_t read = ring->read, written = MODEL_LOAD(ring->written);
	const struct hfi1_model_packet *record = record_at(ring, read);
	uint32_t length;

	if (read == written)
		return false;
	length = record->length;
	if (length > HFI1_MODEL_MAX_PACKET || record_size(length) > written - read) {
		MODEL_STORE(ring->read, written);
		return false;
	}
	memcpy(packet, record, RECORD_HEAD + length);
	packet->length = length;
	MODEL_STORE(ring->read, read + record_size(length));
	return true;
}

uint64_t
hfi1_model_tap_missed(const struct hfi1_model_tap *tap)
{
	return MODEL_LOAD(((const struct ring *)tap->view.base)->missed);
}

void
hfi1_model_tap_close(struct hfi1_model_tap *tap)
{
	struct hfi1_model_fabric *fabric = tap->fabric;

	MODEL_STORE(fabric->shared->tap, 0);
	unlinkat(fabric->directory_fd, MODEL_TAP_FILE, 0);
	MODEL_STORE(fabric->shared->tap_owner, 0);
	hfi1_model_memory_unmap(&tap->view);
	free(tap);
	hfi1_model_peers_prune(fabric);
	hfi1_model_close(fabric);
}
