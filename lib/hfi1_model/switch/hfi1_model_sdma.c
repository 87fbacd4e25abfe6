/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "hfi1_model_check.h"
#include "hfi1_model_forward.h"
#include "hfi1_model_sdma.h"
#include "hfi1_model_sdma_request.h"
#include "hfi1_model_tap.h"

struct model_sdma {
	uint32_t locker; /* of the process that assigned the context */
	uint32_t head;
	uint32_t tail;
	uint64_t last_stop; /* stands for the engine's last halt and freeze, once they are over */
	struct model_wait wait;
	uint8_t queue[MODEL_SDMA_SLOTS]; /* slots, oldest first */
	bool in_use[MODEL_SDMA_SLOTS];
	struct model_sdma_request requests[MODEL_SDMA_SLOTS];
};

struct model_sdma *
hfi1_model_sdma_new(const struct model_file *file)
{
	struct model_sdma *sdma = calloc(1, sizeof(*sdma));

	if (sdma != NULL)
		sdma->locker = file->fabric->locker;
	return sdma;
}

/* Linux user_sdma.c set_comp_state */
static void
set_status(const struct model_file *file, unsigned int slot, enum hfi1_sdma_status status,
	   int error)
{
	struct hfi1_sdma_completion *completion = &file->view.context->sdma_completions[slot];

	if (status == HFI1_SDMA_ERROR)
		HFI1_STORE(completion->error, error);
	HFI1_RELEASE(completion->status, status);
}

static unsigned int
oldest_slot(const struct model_sdma *sdma)
{
	return sdma->queue[sdma->head & (MODEL_SDMA_SLOTS - 1)];
}

static void
finish_oldest(struct model_file *file, int error)
{
	struct model_sdma *sdma = file->sdma;
	const unsigned int slot = oldest_slot(sdma);

	sdma->head++;
	sdma->in_use[slot] = false;
	sdma->wait.since = 0;
	set_status(file, slot, error != 0 ? HFI1_SDMA_ERROR : HFI1_SDMA_COMPLETE, error);
}

/* An engine that stops aborts all that it holds: Linux sdma.c sdma_flush */
static bool
check_engine(struct model_file *file)
{
	const struct model_adapter *adapter = file->adapter;
	const uint64_t frozen_until = HFI1_ACQUIRE(adapter->frozen_until);
	const uint64_t halted_until = HFI1_ACQUIRE(adapter->sdma_halted_until);
	const bool is_down =
		(HFI1_ACQUIRE(adapter->flags) & MODEL_LINK_DOWN) || !file->view.shape.cabled;
	struct model_sdma *sdma = file->sdma;

	if (likely(!is_down && frozen_until + halted_until == sdma->last_stop))
		return true;
	while (sdma->head != sdma->tail)
		finish_oldest(file, HFI1_SDMA_ABORTED);
	if (is_down || model_now() < RTE_MAX(frozen_until, halted_until))
		return false;
	sdma->last_stop = frozen_until + halted_until;
	return true;
}

/* An engine checks what a send context does: Linux hfi.h hfi1_pkt_base_sdma_integrity */
static enum hfi1_model_halt
check_packet(const struct model_file *file, struct model_sdma_header *header,
	     const struct model_payload *payload, struct model_packet *packet)
{
	const unsigned int rules = file->slow_paths & MODEL_UNCHECKED ? 0 : MODEL_RULE_PATH;

	/* The length fields would have wrapped. */
	MODEL_REQUIRE(payload->length <= HFI1_MODEL_MAX_PACKET, HFI1_MODEL_HALT_TOO_LONG);
	if (packet->is_16b)
		return model_check_16b(file, header->pbc, rules, packet);
	MODEL_REQUIRE(model_is_9b(&file->view, header->pbc), HFI1_MODEL_HALT_FORMAT);
	return model_check_9b(file, header->pbc, rules, packet);
}

static enum model_send_result
send_packet(struct model_pass *pass, struct model_sdma_request *request)
{
	struct model_file *file = pass->file;
	struct model_sdma_header header;
	struct model_packet packet = {.header = &header.as_9b, .is_16b = request->is_16b};
	struct model_payload payload;
	struct model_room room = {0};
	enum hfi1_model_halt halt;
	int verdict;

	hfi1_model_sdma_next(request, &header, &payload);
	halt = check_packet(file, &header, &payload, &packet);
	if (unlikely(halt != HFI1_MODEL_HALT_NONE)) {
		hfi1_model_violation_count(file, halt);
		return MODEL_REJECTED;
	}
	verdict = model_admit(pass, &file->sdma->wait, &packet, &room);
	if (unlikely(verdict == MODEL_WAIT)) {
		if (!file->is_dropping)
			return MODEL_BLOCKED;
		verdict = HFI1_MODEL_DROP_STALLED;
	}
	if (unlikely(HFI1_ACQUIRE(file->shared->tap) != 0))
		hfi1_model_tap_record(file, &packet, &payload, verdict);
	if (likely(room.peer != NULL)) {
		if (room.eager)
			hfi1_model_gather(file, room.peer, &payload,
					  model_eager_address(room.peer, &room));
		if (unlikely(!model_announce(pass, &packet, &room)))
			return MODEL_BLOCKED;
	}
	model_count_departure(file, &packet, verdict);
	MODEL_COUNT(file->view.context->send.sdma_packets, 1);
	request->sent_length += payload.length;
	request->sent_packets++;
	return MODEL_SENT;
}

static bool
send_queued(struct model_file *file)
{
	const uint64_t now = file->slow_paths & MODEL_DELAYS_CREDITS ? model_now() : 0;
	struct model_pass pass = model_pass_begin(file);
	struct model_sdma *sdma = file->sdma;
	bool is_left;

	while (sdma->head != sdma->tail) {
		struct model_sdma_request *request = &sdma->requests[oldest_slot(sdma)];
		const enum model_send_result result =
			request->due > now ? MODEL_BLOCKED : send_packet(&pass, request);

		if (result == MODEL_BLOCKED)
			break;
		if (result == MODEL_REJECTED || request->sent_packets == request->packets)
			finish_oldest(file, result == MODEL_REJECTED ? HFI1_SDMA_SEND_ERROR : 0);
	}
	model_pass_end(&pass);
	is_left = sdma->head != sdma->tail;
	HFI1_STORE(file->slow_paths,
		   (file->slow_paths & ~MODEL_SDMA_QUEUED) | (is_left ? MODEL_SDMA_QUEUED : 0));
	return is_left;
}

bool
hfi1_model_sdma_flush(struct model_file *file)
{
	(void)check_engine(file);
	return send_queued(file);
}

/*
 * Queues one request, and returns the number of vectors that it took: Linux user_sdma.c
 * hfi1_user_sdma_process_request
 */
static int
submit(struct model_file *file, const struct iovec *vectors, unsigned int left, bool is_running,
       uint64_t due)
{
	struct model_sdma *sdma = file->sdma;
	struct hfi1_sdma_request info;
	unsigned int count;
	int result;

	if (vectors->iov_len < sizeof(info) + HFI1_BLOCK_SIZE)
		return -EINVAL;
	if (vectors->iov_base == NULL)
		return -EFAULT;
	memcpy(&info, vectors->iov_base, sizeof(info));
	count = HFI1_GET(HFI1_SDMA_VECTORS, info.control);
	if (info.slot >= MODEL_SDMA_SLOTS || count < 1 || count > left || info.fragment_size == 0)
		return -EINVAL;
	if (sdma->in_use[info.slot])
		return -EBADSLT;
	result = hfi1_model_sdma_parse(file, &info, vectors, &sdma->requests[info.slot]);
	if (result == 0 && !is_running)
		result = -ECOMM;
	if (result == 0 &&
	    unlikely(HFI1_ACQUIRE(file->adapter->flags) & MODEL_FAULT(MODEL_FAULT_SDMA)))
		result = hfi1_model_switch_sdma_fault(file);
	if (result < 0) {
		/* An engine that stops in mid-call aborts instead: Linux sdma.c sdma_send_txlist */
		set_status(file, info.slot, HFI1_SDMA_ERROR,
			   result == -ECOMM && is_running ? HFI1_SDMA_ABORTED : -result);
		return result;
	}
	sdma->requests[info.slot].due = due;
	sdma->in_use[info.slot] = true;
	sdma->queue[sdma->tail++ & (MODEL_SDMA_SLOTS - 1)] = (uint8_t)info.slot;
	set_status(file, info.slot, HFI1_SDMA_QUEUED, 0);
	return (int)count;
}

/* Linux file_ops.c hfi1_write_iter */
static ssize_t
submit_all(struct model_file *file, const struct iovec *vectors, unsigned int count)
{
	const uint32_t delay = file->handle->settings.credit_delay;
	const uint64_t due = delay != 0 ? model_now() + delay : 0;
	const bool is_running = check_engine(file);
	int taken = file->sdma->tail - file->sdma->head == MODEL_SDMA_SLOTS ? -ENOSPC : 0;
	ssize_t requests = 0;

	for (unsigned int done = 0; taken >= 0 && done < count;
	     done += (unsigned int)taken, requests++)
		taken = submit(file, vectors + done, count - done, is_running, due);
	send_queued(file);
	return taken < 0 ? taken : requests;
}

ssize_t
hfi1_model_writev(struct hfi1_file *handle, const struct iovec *vectors, int count)
{
	struct model_file *file = (struct model_file *)handle;
	ssize_t result;

	if (unlikely(count < 0 || count > IOV_MAX || !file->handle->settings.sdma))
		return -EINVAL;
	if (unlikely(file->view.base == NULL))
		return -EIO;
	/* Only the address space that opened the context: Linux mmu_rb.c hfi1_mmu_rb_insert */
	if (unlikely(file->sdma == NULL || file->sdma->locker != file->fabric->locker))
		return -EPERM;
	if (likely(!file->view.shape.watched))
		return submit_all(file, vectors, (unsigned int)count);
	pthread_mutex_lock(&file->fabric->mutex);
	result = submit_all(file, vectors, (unsigned int)count);
	pthread_mutex_unlock(&file->fabric->mutex);
	return result;
}
