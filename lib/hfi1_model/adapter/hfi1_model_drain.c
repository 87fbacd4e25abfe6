/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <sys/platform/x86.h>

#include "hfi1_model_drain.h"
#include "hfi1_model_trial.h"

/* An interrupt can spoil a trial, so it takes some to change the choice. */
#define MOST_VOTES 3
/* For so few, the fence after streaming stores always costs more than they save. */
#define FEW_BLOCKS 5U

const struct model_copy *
hfi1_model_copy_choose(void)
{
	return CPU_FEATURE_ACTIVE(AVX2) ? &hfi1_model_copy_avx2 : &hfi1_model_copy_sse;
}

static inline bool
drain_packet(const struct model_file *file, const struct model_packet *packet, uint8_t *to,
	     bool streaming)
{
	const struct model_view *view = &file->view;
	model_drain_t *copy = streaming ? file->copy->drain_streaming : file->copy->drain;
	uint64_t sentinel = view->context->send.sentinel;
	uint32_t blocks = packet->blocks - 1;
	uint32_t first = RTE_MIN(blocks, view->shape.credits - packet->body);
	bool whole = copy(to, model_block(view->body, packet->body), first, sentinel);

	if (first < blocks)
		whole &= copy(to + (size_t)first * HFI1_BLOCK_SIZE, view->body, blocks - first,
			      sentinel);
	/* Streaming stores are not ordered, and must show before the header does. */
	if (streaming)
		_mm_sfence();
	return whole;
}

static __rte_noinline bool
drain_on_trial(const struct model_file *file, const struct model_packet *packet, uint8_t *to,
	       struct model_copy_choice *choice, bool streaming)
{
	uint64_t start = model_fenced_tsc();
	bool whole = drain_packet(file, packet, to, streaming);
	uint64_t cycles = model_fenced_tsc() - start;

	if (!streaming) {
		choice->cached_cycles = cycles;
		choice->cached_blocks = packet->blocks;
	} else if (model_streaming_cost(cycles, packet->blocks - 1) * choice->cached_blocks <
		   choice->cached_cycles * packet->blocks) {
		choice->votes += choice->votes < MOST_VOTES;
	} else {
		choice->votes -= choice->votes > -MOST_VOTES;
	}
	return whole;
}

bool
hfi1_model_drain(const struct model_file *file, struct model_view *peer,
		 const struct model_packet *packet, uint8_t *to)
{
	struct model_copy_choice *choice = &peer->copy[packet->blocks > MODEL_LONG_BLOCKS];
	uint32_t turn;

	if (packet->blocks <= FEW_BLOCKS)
		return drain_packet(file, packet, to, false);
	turn = choice->payloads++ & (MODEL_TRIAL_PERIOD - 1);
	if (unlikely(turn < 2))
		return drain_on_trial(file, packet, to, choice, turn == 1);
	return drain_packet(file, packet, to, choice->votes > 0);
}
