/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <string.h>

#include "hfi1_model_gather.h"
#include "hfi1_model_packet.h"
#include "hfi1_model_trial.h"

/* Shorter pieces have too few whole lines for anything but ordinary stores. */
#define SHORT_PIECE 256U
/* An interrupt can spoil a trial, so another kind must win so many in a row. */
#define WINS_NEEDED 2U

enum store_kind {
	STORE_VECTOR,	 /* best while the receiver shares our last cache */
	STORE_STRING,	 /* rep movsb, which on some processors need not fetch the lines */
	STORE_STREAMING, /* past the caches */
	STORE_KINDS
};

static inline void
copy_string(void *to, const void *from, size_t length)
{
	__asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(length) : : "memory");
}

static inline void
gather(const struct model_file *file, const struct model_payload *payload, uint8_t *to,
       enum store_kind kind)
{
	for (unsigned int i = 0; i < payload->count; i++) {
		const uint8_t *from = payload->pieces[i].iov_base;
		const size_t length = payload->pieces[i].iov_len;

		if (length < (kind == STORE_VECTOR ? HFI1_BLOCK_SIZE : SHORT_PIECE))
			memcpy(to, from, length);
		else if (kind == STORE_VECTOR)
			file->copy->copy(to, from, length);
		else if (kind == STORE_STRING)
			copy_string(to, from, length);
		else
			file->copy->copy_streaming(to, from, length);
		to += length;
	}
	/* Streaming stores are not ordered, and must show before the header does. */
	if (kind == STORE_STREAMING)
		_mm_sfence();
}

/* Times the best kind so far, and with the next payload one of the two others, in turn. */
static __rte_noinline void
gather_on_trial(const struct model_file *file, const struct model_payload *payload, uint8_t *to,
		struct model_gather_choice *choice, uint32_t number)
{
	const bool is_rival = number & 1;
	const unsigned int rival = (number & MODEL_TRIAL_PERIOD) != 0;
	const enum store_kind kind =
		model_ring_add(choice->best, is_rival ? rival + 1 : 0, STORE_KINDS);
	const uint64_t start = model_fenced_tsc();
	uint64_t cycles;

	gather(file, payload, to, kind);
	cycles = model_fenced_tsc() - start;
	if (kind == STORE_STREAMING)
		cycles = model_streaming_cost(cycles, HFI1_BLOCKS(payload->length));
	if (!is_rival) {
		choice->best_cycles = cycles;
		choice->best_bytes = payload->length;
	} else if (cycles * choice->best_bytes >= choice->best_cycles * payload->length) {
		choice->wins[rival] = 0;
	} else if (++choice->wins[rival] == WINS_NEEDED) {
		choice->best = kind;
		memset(choice->wins, 0, sizeof(choice->wins));
	}
}

void
hfi1_model_gather(const struct model_file *file, struct model_view *peer,
		  const struct model_payload *payload, uint8_t *to)
{
	struct model_gather_choice *choice = &peer->gather;
	uint32_t number;

	if (payload->length < MODEL_LONG_BLOCKS * HFI1_BLOCK_SIZE) {
		gather(file, payload, to, STORE_VECTOR);
		return;
	}
	number = choice->payloads++;
	if (unlikely((number & (MODEL_TRIAL_PERIOD - 1)) < 2))
		gather_on_trial(file, payload, to, choice, number);
	else
		gather(file, payload, to, choice->best);
}
