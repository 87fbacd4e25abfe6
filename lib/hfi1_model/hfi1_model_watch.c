/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * For programs that never flush, a thread watches the PIO windows. Both are filled with a random
 * sentinel, and a block is written once none of its words has that value.
 */

#include <sched.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "hfi1_model_packet.h"

/* The thread sleeps for a sixteenth of the time that it has been idle, within these bounds. */
#define IDLE_SHIFT 4
#define SHORTEST_SLEEP (5 * MODEL_US)
#define LONGEST_SLEEP MODEL_MS

static bool
is_written(const uint64_t *block, uint64_t sentinel)
{
	for (unsigned int i = 0; i < MODEL_BLOCK_WORDS; i++)
		if (MODEL_LOAD(block[i]) == sentinel)
			return false;
	return true;
}

bool
hfi1_model_watch_ready(struct model_file *file, uint32_t position)
{
	const struct model_view *view = &file->view;
	uint64_t sentinel = view->context->send.sentinel;
	const uint64_t *sop = model_block(view->sop, position);
	enum hfi1_model_halt fault;
	uint32_t blocks;

	if (MODEL_LOAD(*model_block(view->body, position)) != sentinel) {
		hfi1_model_violation(file, HFI1_MODEL_HALT_SOP);
		return false;
	}
	if (!is_written(sop, sentinel))
		return false;
	blocks = HFI1_BLOCKS((uint32_t)HFI1_GET(HFI1_PBC_LENGTH_DW, sop[0]) * 4);
	/* A length that cannot be is for the checks to refuse. */
	for (uint32_t i = 1; i < blocks && blocks <= view->shape.credits; i++) {
		position = model_ring_add(position, 1, view->shape.credits);
		if (is_written(model_block(view->body, position), sentinel))
			continue;
		fault = hfi1_model_ring_diagnose(view, position, 1);
		if (fault != HFI1_MODEL_HALT_INCOMPLETE)
			hfi1_model_violation(file, fault);
		return false;
	}
	return true;
}

void
hfi1_model_watch_refill(const struct model_view *view, uint32_t position, uint32_t blocks)
{
	uint64_t sentinel = view->context->send.sentinel;

	for (uint32_t i = 0; i < blocks; i++) {
		uint64_t *block = model_block(i == 0 ? view->sop : view->body, position);

		for (unsigned int word = 0; word < MODEL_BLOCK_WORDS; word++)
			block[word] = sentinel;
		position = model_ring_add(position, 1, view->shape.credits);
	}
}

static bool
flush_files(struct hfi1_model_fabric *fabric)
{
	struct model_file *file;
	bool moved = false;

	pthread_mutex_lock(&fabric->mutex);
	LIST_FOREACH(file, &fabric->files, link) {
		uint32_t consumed;

		if (!(file->flags & HFI1_MODEL_OPEN_WATCHED))
			continue;
		consumed = file->view.context->send.consumed;
		hfi1_model_flush_watched(file);
		moved |= consumed != file->view.context->send.consumed;
	}
	pthread_mutex_unlock(&fabric->mutex);
	return moved;
}

/* It always sleeps: a thread that wakes gets a CPU at once, even among programs that spin. */
static void *
watch(void *argument)
{
	struct hfi1_model_fabric *fabric = argument;
	uint64_t busy_at = model_now();
	cpu_set_t anywhere;

	/* An adapter takes no time from the core that the program has pinned itself to. */
	memset(&anywhere, UINT8_MAX, sizeof(anywhere));
	sched_setaffinity(0, sizeof(anywhere), &anywhere);
	pthread_setname_np(pthread_self(), "hfi1-adapter");
	while (MODEL_LOAD(fabric->watching)) {
		uint64_t pause;

		if (flush_files(fabric))
			busy_at = model_now();
		hfi1_model_tidy(fabric);
		pause = SHORTEST_SLEEP + ((model_now() - busy_at) >> IDLE_SHIFT);
		hfi1_model_sleep(pause < LONGEST_SLEEP ? pause : LONGEST_SLEEP);
	}
	return NULL;
}

/* Needs the fabric's mutex. */
int
hfi1_model_watch_start(struct hfi1_model_fabric *fabric)
{
	sigset_t all, old;
	int result;

	if (fabric->watching)
		return 0;
	MODEL_STORE(fabric->watching, true);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	result = pthread_create(&fabric->watcher, NULL, watch, fabric);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (result != 0)
		MODEL_STORE(fabric->watching, false);
	return -result;
}

void
hfi1_model_watch_stop(struct hfi1_model_fabric *fabric)
{
	/* A forked child has the handle but not the thread. */
	if (MODEL_SWAP(fabric->watching, false) && fabric->pid == getpid())
		pthread_join(fabric->watcher, NULL);
}
