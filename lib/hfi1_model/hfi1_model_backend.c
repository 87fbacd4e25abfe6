/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The file operations of the software adapter, as in Linux file_ops.c. */

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "hfi1_model_private.h"

static int
open_file(struct hfi1_adapter *adapter, unsigned int flags, struct hfi1_file **opened)
{
	/* Whole lines, since the files of one process are flushed by different cores. */
	const size_t size = (sizeof(struct model_file) + MODEL_LINE - 1) & ~(MODEL_LINE - 1UL);
	struct model_handle *handle = (struct model_handle *)adapter;
	struct model_file *file;

	if (MODEL_LOAD(handle->shared->incarnation) != handle->incarnation)
		return -ENXIO;
	file = aligned_alloc(MODEL_LINE, size);
	if (file == NULL)
		return -ENOMEM;
	*file = (struct model_file){
		.file = {.ops = &hfi1_model_ops, .fd = -1},
		.fabric = handle->fabric,
		.shared = handle->fabric->shared,
		.adapter = handle->shared,
		.drain = hfi1_model_drain_choose(),
		.handle = handle,
		.flags = flags,
	};
	*opened = &file->file;
	return 0;
}

/* Makes a file that has got its context known to the rest of the process. */
int
hfi1_model_file_start(struct model_file *file)
{
	struct hfi1_model_fabric *fabric = file->fabric;
	int result = 0;

	file->random = file->view.incarnation;
	pthread_mutex_lock(&fabric->mutex);
	LIST_INSERT_HEAD(&fabric->files, file, link);
	if (file->flags & HFI1_MODEL_OPEN_WATCHED)
		result = hfi1_model_watch_start(fabric);
	pthread_mutex_unlock(&fabric->mutex);
	return result;
}

static void
close_file(struct hfi1_file *handle)
{
	struct model_file *file = (struct model_file *)handle;
	struct hfi1_model_fabric *fabric = file->fabric;

	if (file->view.base != NULL) {
		pthread_mutex_lock(&fabric->mutex);
		LIST_REMOVE(file, link);
		/* Silicon would long have sent what the program wrote last. */
		if (file->flags & HFI1_MODEL_OPEN_WATCHED)
			hfi1_model_flush_watched(file);
		pthread_mutex_unlock(&fabric->mutex);
		hfi1_model_memory_unmap(&file->view);
		close(handle->fd);
		hfi1_model_context_reclaim(fabric, file->view.unit, file->view.slot);
		hfi1_model_peers_prune(fabric);
	}
	free(file);
}

static int
adopt_file(struct hfi1_adapter *adapter, int fd, unsigned int context, struct hfi1_file **adopted)
{
	unsigned int slot = context - MODEL_FIRST_CONTEXT;
	struct model_file *file;
	int result = slot < HFI1_MODEL_MAX_CONTEXTS ? open_file(adapter, 0, adopted) : -EINVAL;

	if (result < 0)
		return result;
	file = (struct model_file *)*adopted;
	result = hfi1_model_context_map(file->fabric, adapter->unit, slot, &file->view);
	if (result < 0) {
		free(file);
		*adopted = NULL;
		return result;
	}
	file->file.fd = fd;
	return hfi1_model_file_start(file);
}

/*
 * The program gets the model's own address of what both use in turn on one core: the level 1
 * cache of AMD's processors misses on each change between two addresses of a line.
 */
static bool
is_lent(unsigned int type)
{
	return type == HFI1_MAP_PIO_SOP || type == HFI1_MAP_PIO_BODY || type == HFI1_MAP_CREDITS;
}

/* Linux file_ops.c hfi1_file_mmap */
static bool
is_read_only(unsigned int type)
{
	return type == HFI1_MAP_CREDITS || type == HFI1_MAP_EAGER || type == HFI1_MAP_STATUS ||
	       type == HFI1_MAP_DMA_TAIL || type == HFI1_MAP_ERROR_QUEUE;
}

static int
map_region(struct hfi1_file *handle, uint64_t offset, size_t length, int protection, void **address)
{
	const struct model_file *file = (struct model_file *)handle;
	const struct model_view *view = &file->view;
	unsigned int type = HFI1_TOKEN_TYPE(offset);
	struct model_region region;
	int fd, result;

	if (view->base == NULL ||
	    offset != hfi1_token(type, (uint8_t)(view->slot + MODEL_FIRST_CONTEXT), 0))
		return -EINVAL;
	region = hfi1_model_region(&view->shape, type);
	if (region.size == 0 || model_whole_pages(length) != region.size)
		return -EINVAL;
	if ((protection & PROT_WRITE) && is_read_only(type))
		return -EPERM;
	if (is_lent(type)) {
		*address = (uint8_t *)view->base + region.offset;
		return 0;
	}
	fd = hfi1_model_context_open(file->fabric, view, false);
	if (fd < 0)
		return fd;
	*address = mmap(NULL, region.size, protection, MAP_SHARED, fd, (off_t)region.offset);
	result = *address == MAP_FAILED ? -errno : 0;
	close(fd);
	return result;
}

static void
unmap_region(struct hfi1_file *handle, void *address, size_t length)
{
	const struct model_view *view = &((struct model_file *)handle)->view;

	if ((uintptr_t)address - (uintptr_t)view->base >= view->size)
		munmap(address, length);
}

const struct hfi1_backend_ops hfi1_model_ops = {
	.open = open_file,
	.adopt = adopt_file,
	.ioctl = hfi1_model_ioctl,
	.mmap = map_region,
	.munmap = unmap_region,
	.poll = hfi1_model_poll,
	.flush = hfi1_model_flush,
	.close = close_file,
	.read_attribute = hfi1_model_read_attribute,
	.release = hfi1_model_release,
};
