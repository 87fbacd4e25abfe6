/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * A context is two files: its memory, and a FIFO. The FIFO is the interrupt, and a lock on it is
 * the claim to the context's number, which so lasts until every holder of the descriptor has gone.
 */

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hfi1_model_private.h"

#define MEMORY "context"
#define WAKE "wake"
#define RETIRE_PATIENCE MODEL_MS
#define PAGE(member)                                                                               \
	{                                                                                          \
		offsetof(struct model_context, member), HFI1_PAGE_SIZE                             \
	}

struct model_region
hfi1_model_region(const struct model_shape *shape, unsigned int type)
{
	size_t window = model_whole_pages((size_t)shape->credits * HFI1_BLOCK_SIZE);
	size_t headers = model_whole_pages((size_t)shape->entries << shape->entry_shift);
	size_t errors = shape->cn5000 ? model_whole_pages(shape->entries * sizeof(uint64_t)) : 0;
	size_t eager = (size_t)shape->buffers * shape->buffer_blocks * HFI1_BLOCK_SIZE;
	size_t start = sizeof(struct model_context), rings = start + 2 * window;
	const struct model_region regions[HFI1_MAP_TYPES] = {
		[HFI1_MAP_CREDITS] = PAGE(credits),
		/* OPX opa_proto.c opx_map_hfi_mem */
		[HFI1_MAP_REGISTERS] = {offsetof(struct model_context, registers),
					shape->cn5000 ? 2 * HFI1_PAGE_SIZE : HFI1_PAGE_SIZE},
		[HFI1_MAP_EVENTS] = PAGE(events),
		[HFI1_MAP_STATUS] = PAGE(status),
		[HFI1_MAP_DMA_TAIL] = {offsetof(struct model_context, dma_tail),
				       shape->dma_tail ? HFI1_PAGE_SIZE : 0},
		[HFI1_MAP_SDMA_COMPLETIONS] = PAGE(sdma_completions),
		[HFI1_MAP_PIO_SOP] = {start, window},
		[HFI1_MAP_PIO_BODY] = {start + window, window},
		[HFI1_MAP_HEADER_QUEUE] = {rings, headers},
		[HFI1_MAP_ERROR_QUEUE] = {rings + headers, errors},
		[HFI1_MAP_EAGER] = {rings + headers + errors, model_whole_pages(eager)},
	};

	return regions[type < HFI1_MAP_TYPES ? type : 0];
}

static size_t
file_size(const struct model_shape *shape)
{
	struct model_region last = hfi1_model_region(shape, HFI1_MAP_EAGER);

	return last.offset + last.size;
}

static void *
locate(const struct model_view *view, enum hfi1_map_type type)
{
	return (uint8_t *)view->base + hfi1_model_region(&view->shape, type).offset;
}

static void
describe(struct model_view *view, unsigned int unit, unsigned int slot)
{
	view->unit = (uint16_t)unit;
	view->slot = (uint16_t)slot;
	view->sop = locate(view, HFI1_MAP_PIO_SOP);
	view->body = locate(view, HFI1_MAP_PIO_BODY);
	view->headers = locate(view, HFI1_MAP_HEADER_QUEUE);
	view->errors = locate(view, HFI1_MAP_ERROR_QUEUE);
	view->eager = locate(view, HFI1_MAP_EAGER);
}

static const char *
file_name(char name[MODEL_FILE_NAME_SIZE], const char *kind, unsigned int unit, unsigned int slot)
{
	(void)snprintf(name, MODEL_FILE_NAME_SIZE, "%s-%u-%u", kind, unit,
		       slot + MODEL_FIRST_CONTEXT);
	return name;
}

static bool
is_sound(const struct model_shape *shape)
{
	return shape->credits >= 2 && shape->credits <= HFI1_MAX_CREDITS && shape->entries >= 2 &&
	       shape->entries <= UINT16_MAX &&
	       (shape->entry_shift == 7 || (shape->entry_shift == 6 && !shape->cn5000)) &&
	       shape->buffers >= 2 && shape->buffers <= UINT16_MAX &&
	       shape->buffer_blocks >= HFI1_BLOCKS(HFI1_MODEL_MAX_PACKET) &&
	       shape->buffer_blocks <= UINT16_MAX;
}

int
hfi1_model_context_map(const struct hfi1_model_fabric *fabric, unsigned int unit, unsigned int slot,
		       struct model_view *view)
{
	char name[MODEL_FILE_NAME_SIZE];
	uint32_t incarnation = MODEL_LOAD(fabric->shared->adapters[unit].contexts[slot]);
	int result;

	if (incarnation == 0)
		return -ENOENT;
	result = hfi1_model_memory_map(fabric->directory_fd, file_name(name, MEMORY, unit, slot),
				       sizeof(struct model_context), MODEL_CONTEXT_MAGIC, view);
	if (result < 0)
		return result;
	if (view->incarnation == incarnation) {
		view->shape = view->context->shape;
		if (is_sound(&view->shape) && file_size(&view->shape) <= view->size) {
			describe(view, unit, slot);
			return 0;
		}
	}
	hfi1_model_memory_unmap(view);
	return -ENODATA;
}

static int
open_file(const struct hfi1_model_fabric *fabric, const char *kind, unsigned int unit,
	  unsigned int slot)
{
	char name[MODEL_FILE_NAME_SIZE];
	int fd = openat(fabric->directory_fd, file_name(name, kind, unit, slot),
			O_RDWR | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

/* Opens the context's FIFO or its memory. Reading too, a writer to the FIFO gets no SIGPIPE. */
int
hfi1_model_context_open(const struct hfi1_model_fabric *fabric, const struct model_view *view,
			bool wake)
{
	return open_file(fabric, wake ? WAKE : MEMORY, view->unit, view->slot);
}

/* Returns the locked FIFO, or -EBUSY. */
static int
claim(const struct hfi1_model_fabric *fabric, unsigned int unit, unsigned int slot)
{
	int fd = open_file(fabric, WAKE, unit, slot);
	struct stat status;

	if (fd < 0)
		return fd;
	if (flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &status) == 0 && status.st_nlink > 0)
		return fd;
	close(fd);
	return -EBUSY;
}

void
hfi1_model_context_count(const struct model_context *context,
			 uint64_t counters[HFI1_MODEL_COUNTERS])
{
	for (unsigned int i = 0; i < HFI1_MODEL_RX_PACKETS; i++)
		counters[i] = MODEL_LOAD(context->send.counters[i]);
	for (unsigned int i = HFI1_MODEL_RX_PACKETS; i < HFI1_MODEL_COUNTERS; i++)
		counters[i] = MODEL_LOAD(MODEL_RX_COUNTER(&context->receive, i));
}

/* Idle senders may keep the file mapped for a while, so its rings are given back at once. */
static void
shut(const struct hfi1_model_fabric *fabric, struct model_view *view)
{
	struct model_receive *receive = &view->context->receive;

	MODEL_STORE(receive->reception, MODEL_CLOSED);
	if (!hfi1_model_receive_lock(fabric, view, RETIRE_PATIENCE))
		return;
	MODEL_STORE(receive->reception, MODEL_CLOSED);
	MODEL_STORE(receive->lock, 0);
	madvise(view->headers, view->size - (size_t)(view->headers - (uint8_t *)view->base),
		MADV_REMOVE);
}

/* Ends what the number's last holder left. Needs the claim. */
static void
retire(struct hfi1_model_fabric *fabric, unsigned int unit, unsigned int slot)
{
	struct model_adapter *adapter = &fabric->shared->adapters[unit];
	uint64_t counters[HFI1_MODEL_COUNTERS] = {0};
	char name[MODEL_FILE_NAME_SIZE];
	struct model_view view;

	if (hfi1_model_context_map(fabric, unit, slot, &view) == 0) {
		shut(fabric, &view);
		hfi1_model_context_count(view.context, counters);
		hfi1_model_memory_unmap(&view);
	}
	MODEL_STORE(adapter->contexts[slot], 0);
	for (unsigned int i = 0; i < HFI1_MODEL_COUNTERS; i++)
		MODEL_ADD(adapter->closed_counters[i], counters[i]);
	unlinkat(fabric->directory_fd, file_name(name, MEMORY, unit, slot), 0);
}

static void
give_up(struct hfi1_model_fabric *fabric, unsigned int unit, unsigned int slot, int fd)
{
	char name[MODEL_FILE_NAME_SIZE];

	retire(fabric, unit, slot);
	unlinkat(fabric->directory_fd, file_name(name, WAKE, unit, slot), 0);
	close(fd);
}

static int
make_and_claim(const struct hfi1_model_fabric *fabric, unsigned int unit, unsigned int slot)
{
	char name[MODEL_FILE_NAME_SIZE];
	int fd;

	file_name(name, WAKE, unit, slot);
	if (mkfifoat(fabric->directory_fd, name, S_IRUSR | S_IWUSR) < 0 && errno != EEXIST)
		return -errno;
	fd = claim(fabric, unit, slot);
	return fd == -ENOENT ? -EBUSY : fd;
}

void
hfi1_model_context_reclaim(struct hfi1_model_fabric *fabric, unsigned int unit, unsigned int slot)
{
	/* Somebody may have deleted the FIFO of a context that is still announced. */
	int fd = MODEL_LOAD(fabric->shared->adapters[unit].contexts[slot]) != 0
			 ? make_and_claim(fabric, unit, slot)
			 : claim(fabric, unit, slot);

	if (fd >= 0)
		give_up(fabric, unit, slot, fd);
}

unsigned int
hfi1_model_contexts_reclaim(struct hfi1_model_fabric *fabric, unsigned int unit)
{
	const uint32_t *contexts = fabric->shared->adapters[unit].contexts;
	unsigned int left = 0;

	for (unsigned int slot = 0; slot < HFI1_MODEL_MAX_CONTEXTS; slot++) {
		if (MODEL_LOAD(contexts[slot]) != 0)
			hfi1_model_context_reclaim(fabric, unit, slot);
		left += MODEL_LOAD(contexts[slot]) != 0;
	}
	return left;
}

/* Repeats until the adapter has held still, so that of two racing callers the later state stays. */
void
hfi1_model_status_show(const struct model_adapter *adapter, struct model_context *context)
{
	unsigned int cabled = model_cabled_port(adapter);
	uint32_t state;

	do {
		uint64_t device = HFI1_STATUS_INITTED | HFI1_STATUS_CHIP_PRESENT;

		state = MODEL_LOAD(adapter->unusual);
		MODEL_STORE(context->status[0],
			    state & MODEL_FAILED ? device | HFI1_STATUS_HWERROR : device);
		for (unsigned int port = 1; port <= cabled; port++)
			MODEL_STORE(context->status[port],
				    port == cabled && !(state & MODEL_LINK_DOWN)
					    ? device | HFI1_STATUS_ACTIVE
					    : device);
		__atomic_thread_fence(__ATOMIC_SEQ_CST);
	} while (state != MODEL_LOAD(adapter->unusual));
}

static int
furnish(struct model_file *file, const struct model_shape *shape, unsigned int slot)
{
	struct hfi1_model_fabric *fabric = file->fabric;
	struct model_stamp stamp = {MODEL_CONTEXT_MAGIC, MODEL_VERSION,
				    hfi1_model_next_number(file->shared)};
	unsigned int unit = file->handle->adapter.unit;
	struct model_view *view = &file->view;
	char name[MODEL_FILE_NAME_SIZE];
	int result;

	retire(fabric, unit, slot);
	result = hfi1_model_memory_make(fabric->directory_fd, file_name(name, MEMORY, unit, slot),
					file_size(shape), &stamp, view);
	if (result < 0)
		return result;
	/* Never on the stack, whose leftovers PSM2 uses to fill blocks. */
	if (getrandom(&view->context->send.sentinel, sizeof(uint64_t), 0) < 0) {
		result = -errno;
		hfi1_model_memory_unmap(view);
		return result;
	}
	view->context->shape = view->shape = *shape;
	view->context->pid = getpid();
	describe(view, unit, slot);
	hfi1_model_send_reset(view);
	view->context->receive.header_tail = HFI1_PUT(MODEL_TAIL_SEQUENCE, 1);
	view->context->receive.reception = shape->cabled ? MODEL_RUNNING : MODEL_STOPPED;
	MODEL_SWAP(file->adapter->contexts[slot], stamp.incarnation);
	hfi1_model_status_show(file->adapter, view->context);
	return 0;
}

/* Takes the lowest free number, as Linux init.c allocate_rcd_index does. */
int
hfi1_model_context_make(struct model_file *file, const struct model_shape *shape)
{
	uint32_t slots = model_min(file->adapter->settings.contexts, HFI1_MODEL_MAX_CONTEXTS);
	unsigned int unit = file->handle->adapter.unit;

	if (!is_sound(shape))
		return -EIO;
	for (unsigned int slot = 0; slot < slots; slot++) {
		int fd = make_and_claim(file->fabric, unit, slot), result;

		if (fd == -EBUSY)
			continue;
		if (fd < 0)
			return fd;
		result = furnish(file, shape, slot);
		if (result < 0)
			give_up(file->fabric, unit, slot, fd);
		else
			file->file.fd = fd;
		return result;
	}
	return -EBUSY;
}
