/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * The copy from the PIO ring to an eager buffer. Ordinary stores are fastest when the receiver
 * shares our last cache. When it does not, each line must first be fetched from it, and stores that
 * pass the caches are twice as fast. Threads move, so both ways are timed now and then.
 */

#include <x86intrin.h>

#include "hfi1_model_deliver.h"

/* Further ahead, the receiver's own prefetcher takes the lines back. */
#define PREFETCH_BYTES 256
/* For fewer blocks, the fence after streaming stores costs more than they save. */
#define LONG_PAYLOAD_BLOCKS 32U
/* Two long payloads in so many are a trial. A power of two. */
#define TRIAL_PERIOD 128U
/* An interrupt can spoil a trial, so it takes some to change the choice. */
#define MOST_VOTES 3

MODEL_INLINE bool
drain(uint8_t *to, uint64_t *from, uint32_t blocks, uint64_t sentinel,
      void (*copy_block)(uint8_t *to, const void *from))
{
	const uint64_t *end = model_block(from, blocks);

	for (; from != end; from += MODEL_BLOCK_WORDS, to += HFI1_BLOCK_SIZE) {
		if (MODEL_UNLIKELY(from[MODEL_LAST_WORD] == sentinel))
			return false;
		copy_block(to, from);
		from[MODEL_LAST_WORD] = sentinel;
	}
	return true;
}

MODEL_INLINE void
copy_block_baseline(uint8_t *to, const void *from)
{
	model_prefetch_to_write(to + PREFETCH_BYTES);
	memcpy(to, from, HFI1_BLOCK_SIZE);
}

__attribute__((target("avx2"))) MODEL_INLINE void
copy_block_avx2(uint8_t *to, const void *from)
{
	model_prefetch_to_write(to + PREFETCH_BYTES);
	for (size_t i = 0; i < HFI1_BLOCK_SIZE / sizeof(__m256i); i++)
		_mm256_store_si256((__m256i *)to + i, _mm256_load_si256((const __m256i *)from + i));
}

MODEL_INLINE void
copy_block_streaming(uint8_t *to, const void *from)
{
	for (size_t i = 0; i < HFI1_BLOCK_SIZE / sizeof(__m128i); i++)
		_mm_stream_si128((__m128i *)to + i, _mm_load_si128((const __m128i *)from + i));
}

static bool
drain_baseline(uint8_t *to, uint64_t *from, uint32_t blocks, uint64_t sentinel)
{
	return drain(to, from, blocks, sentinel, copy_block_baseline);
}

__attribute__((target("avx2"))) static bool
drain_avx2(uint8_t *to, uint64_t *from, uint32_t blocks, uint64_t sentinel)
{
	return drain(to, from, blocks, sentinel, copy_block_avx2);
}

static bool
drain_streaming(uint8_t *to, uint64_t *from, uint32_t blocks, uint64_t sentinel)
{
	return drain(to, from, blocks, sentinel, copy_block_streaming);
}

model_drain_t *
hfi1_model_drain_choose(void)
{
	return __builtin_cpu_supports("avx2") ? drain_avx2 : drain_baseline;
}

MODEL_INLINE bool
drain_packet(const struct model_file *file, const struct model_packet *packet, uint8_t *to,
	     bool streaming)
{
	const struct model_view *view = &file->view;
	model_drain_t *copy = streaming ? drain_streaming : file->drain;
	uint64_t sentinel = view->context->send.sentinel;
	uint32_t blocks = packet->blocks - 1;
	uint32_t first = model_min(blocks, view->shape.credits - packet->body);
	bool whole = copy(to, model_block(view->body, packet->body), first, sentinel);

	if (first < blocks)
		whole &= copy(to + (size_t)first * HFI1_BLOCK_SIZE, view->body, blocks - first,
			      sentinel);
	/* Or the header could overtake them. */
	if (streaming)
		_mm_sfence();
	return whole;
}

static uint64_t
settled_time(void)
{
	_mm_mfence();
	_mm_lfence();
	return __rdtsc();
}

__attribute__((noinline)) static bool
drain_on_trial(const struct model_file *file, const struct model_packet *packet, uint8_t *to,
	       struct model_copy_choice *choice, bool streaming)
{
	uint64_t start = settled_time();
	bool whole = drain_packet(file, packet, to, streaming);
	uint64_t cycles = settled_time() - start;

	if (!streaming) {
		choice->cached_cycles = cycles;
		choice->cached_blocks = packet->blocks;
	} else if (cycles * choice->cached_blocks < choice->cached_cycles * packet->blocks) {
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
	struct model_copy_choice *choice = &peer->copy;
	uint32_t turn;

	if (packet->blocks <= LONG_PAYLOAD_BLOCKS)
		return drain_packet(file, packet, to, false);
	turn = choice->payloads++ & (TRIAL_PERIOD - 1);
	if (MODEL_UNLIKELY(turn < 2))
		return drain_on_trial(file, packet, to, choice, turn == 1);
	return drain_packet(file, packet, to, choice->votes > 0);
}
