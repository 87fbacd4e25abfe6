/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Stores that happen only while the thread holds a receiver's lock, even if it is suspended between
 * the look at the lock and the store. So the lock can be taken from a suspended sender, which then
 * is as harmless as a dead one.
 *
 * Each is a restartable sequence: Linux sends a thread that it has interrupted inside one back to
 * the start. See Linux core include/uapi/linux/rseq.h struct rseq_cs
 */

#ifndef HFI1_MODEL_GUARD_H
#define HFI1_MODEL_GUARD_H

#include <emmintrin.h>
#include <stdbool.h>
#include <stddef.h>

#include "hfi1_model_shm.h"

/* Where glibc has registered each thread's struct rseq. Releases before 2.35 lack these. */
extern const ptrdiff_t __rseq_offset
	__attribute__((weak)); /* NOLINT(bugprone-reserved-identifier) */
extern const unsigned int __rseq_size
	__attribute__((weak)); /* NOLINT(bugprone-reserved-identifier) */
/* The offset of rseq_cs in it */
#define MODEL_RSEQ_CS 8
/* RSEQ_SIG must precede the place of a restart. As an operand, it confuses no disassembler. */
#define MODEL_RSEQ_SIGNATURE "0x53053053"

struct model_guard {
	uint64_t holder;    /* what this sender puts in a receiver's lock */
	uint64_t *sequence; /* tells the kernel which sequence the thread is in */
	uint64_t unused;    /* stands in for that where the kernel or glibc has none */
};

/* For a holder that is no sender, and from which the lock is never taken. */
#define MODEL_UNGUARDED(fabric) (&(struct model_guard){(fabric)->locker, &(uint64_t){0}})

static inline bool
model_guard_is_available(void)
{
#ifdef __SANITIZE_THREAD__
	return false;
#else
	return &__rseq_size != NULL && __rseq_size != 0;
#endif
}

/* gcc has a builtin for this only from release 11 on. */
static inline char *
model_thread_pointer(void)
{
	char *pointer;

	__asm__("movq %%fs:0, %0" : "=r"(pointer));
	return pointer;
}

/* For the calling thread, until model_guard_end. */
static inline void
model_guard_begin(struct model_guard *guard, uint64_t holder)
{
	guard->holder = holder;
	guard->sequence =
		(holder & MODEL_HOLDER_GUARDED) != 0
			? (uint64_t *)(model_thread_pointer() + __rseq_offset + MODEL_RSEQ_CS)
			: &guard->unused;
}

/* The kernel must not be left with an address in a library that may be unloaded. */
static inline void
model_guard_end(const struct model_guard *guard)
{
	*(volatile uint64_t *)guard->sequence = 0;
}

/*
 * Runs the stores if this thread still holds the lock, and yields whether it did. An interrupted
 * thread may have made only some of them, so the last must be the one that publishes the rest.
 */
#define MODEL_GUARDED(guard, lock_word, stores, ...)                                               \
	__extension__({                                                                            \
		bool is_held_;                                                                     \
		__asm__ volatile(".pushsection .data.rel.ro, \"aw\"\n"                             \
				 ".balign 32\n"                                                    \
				 "1: .long 0, 0\n"                                                 \
				 ".quad 3f, 4f - 3f, 5f\n"                                         \
				 ".popsection\n"                                                   \
				 ".pushsection .text.model_restart, \"ax\"\n"                      \
				 "ud1 " MODEL_RSEQ_SIGNATURE "(%%rip), %%edi\n"                    \
				 "5: jmp 2f\n"                                                     \
				 ".popsection\n"                                                   \
				 "2: leaq 1b(%%rip), %%rax\n"                                      \
				 "movq %%rax, (%[sequence])\n"                                     \
				 "3: cmpq %[holder], %[lock]\n"                                    \
				 "jne 4f\n" stores "\n4:"                                          \
				 : "=@cce"(is_held_)                                               \
				 : [sequence] "r"((guard)->sequence),                              \
				   [holder] "r"((guard)->holder), [lock] "m"(lock_word),           \
				   __VA_ARGS__                                                     \
				 : "rax", "memory");                                               \
		is_held_;                                                                          \
	})

#ifdef __SANITIZE_THREAD__
/* The sanitizer must see the stores. No lock is taken from its holder in such a build. */
#define MODEL_GUARDED_STORE(guard, lock, word, new_value)                                          \
	((void)(guard), (void)&(lock), HFI1_RELEASE(word, new_value), true)
#else
#define MODEL_GUARDED_STORE(guard, lock, word, new_value)                                          \
	MODEL_GUARDED(guard, lock, "mov %[value], (%[to])", [to] "r"(&(word)),                     \
		      [value] "r"((typeof(word))(new_value)))
#endif

/* A header of 49 to 64 bytes that ends at an entry's RHF, and then the RHF. */
static inline bool
model_guarded_entry(const struct model_guard *guard, const uint64_t *lock, uint64_t *place,
		    const uint8_t *header, uint32_t size, uint64_t rhf)
{
#ifdef __SANITIZE_THREAD__
	memcpy((uint8_t *)place - size, header, size);
	return MODEL_GUARDED_STORE(guard, *lock, *place, rhf);
#else
	const __m128i_u *parts = (const __m128i_u *)header;

	return MODEL_GUARDED(guard, *lock,
			     "movups %[a], (%[to])\n"
			     "movups %[b], 16(%[to])\n"
			     "movups %[c], 32(%[to])\n"
			     "movups %[d], -16(%[place])\n"
			     "movq %[rhf], (%[place])",
			     [to] "r"((uint8_t *)place - size), [place] "r"(place), [rhf] "r"(rhf),
			     [a] "x"(_mm_loadu_si128(parts)), [b] "x"(_mm_loadu_si128(parts + 1)),
			     [c] "x"(_mm_loadu_si128(parts + 2)),
			     [d] "x"(_mm_loadu_si128((const __m128i_u *)(header + size) - 1)));
#endif
}

/* One instruction, so that a sender cannot be suspended in it and later store an old count. */
static inline void
model_add_at_once(uint64_t *counter, uint64_t amount)
{
	__asm__("addq %1, %0" : "+m"(*counter) : "er"(amount));
}

#endif /* HFI1_MODEL_GUARD_H */
