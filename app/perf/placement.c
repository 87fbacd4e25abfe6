/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Prints how many nanoseconds a cache line takes to go from one CPU to another and back. That
 * tells whether they share a cache just now, which a virtual machine cannot learn otherwise.
 */

#include <immintrin.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define BATCHES 20U
#define TRIPS_A_BATCH 200U

static alignas(128) unsigned int ball;

static void
return_ball(unsigned int awaited)
{
	while (__atomic_load_n(&ball, __ATOMIC_ACQUIRE) != awaited)
		_mm_pause();
	__atomic_store_n(&ball, awaited + 1, __ATOMIC_RELEASE);
}

static void
move_to(const char *cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(strtoul(cpu, NULL, 10), &set);
	if (sched_setaffinity(0, sizeof(set), &set) != 0) {
		fprintf(stderr, "cannot run on CPU %s\n", cpu);
		exit(EXIT_FAILURE);
	}
}

static void *
answer(void *cpu)
{
	move_to(cpu);
	for (unsigned int trip = 0; trip < BATCHES * TRIPS_A_BATCH; trip++)
		return_ball(2 * trip + 1);
	return NULL;
}

static double
nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int
main(int argc, char **argv)
{
	double least = 0;
	pthread_t other;

	if (argc != 3 || pthread_create(&other, NULL, answer, argv[2]) != 0) {
		fprintf(stderr, "usage: %s CPU OTHER-CPU\n", argv[0]);
		return EXIT_FAILURE;
	}
	move_to(argv[1]);
	for (unsigned int batch = 0; batch < BATCHES; batch++) {
		double time = -nanoseconds();

		for (unsigned int trip = 0; trip < TRIPS_A_BATCH; trip++)
			return_ball(2 * (batch * TRIPS_A_BATCH + trip));
		time += nanoseconds();
		least = batch == 0 || time < least ? time : least;
	}
	pthread_join(other, NULL);
	printf("%.0f\n", least / TRIPS_A_BATCH);
	return EXIT_SUCCESS;
}
