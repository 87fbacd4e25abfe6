/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* What the ThreadSanitizer programs share. */

#ifndef HFI1_RACE_H
#define HFI1_RACE_H

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "hfi1_atomic.h"

#define RACE_BURSTS 2U

#define RACE_CHECK(condition)                                                                      \
	do {                                                                                       \
		if (!(condition)) {                                                                \
			fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition);  \
			abort();                                                                   \
		}                                                                                  \
	} while (0)

struct race_thread {
	pthread_t id;
	void (*burst)(unsigned int lcore);
	unsigned int lcore;
	bool stop;
};

static inline void *
race_repeat(void *argument)
{
	struct race_thread *thread = argument;

	for (unsigned int round = 1; !HFI1_LOAD(thread->stop); round++) {
		thread->burst(thread->lcore);
		if (round % 64 == 0)
			sched_yield();
	}
	return NULL;
}

/* Calls burst over and over on RACE_BURSTS threads, for as long as service takes. */
static inline void
race(void (*burst)(unsigned int lcore), void (*service)(void))
{
	struct race_thread threads[RACE_BURSTS];

	for (unsigned int lcore = 0; lcore < RACE_BURSTS; lcore++) {
		threads[lcore] = (struct race_thread){.burst = burst, .lcore = lcore};
		RACE_CHECK(pthread_create(&threads[lcore].id, NULL, race_repeat, &threads[lcore]) ==
			   0);
	}
	service();
	for (unsigned int lcore = 0; lcore < RACE_BURSTS; lcore++) {
		HFI1_STORE(threads[lcore].stop, true);
		pthread_join(threads[lcore].id, NULL);
	}
}

#endif
