/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* What the benchmark programs share. A failure ends the program with a message. */

#ifndef PERF_PORT_H
#define PERF_PORT_H

#include <rte_ether.h>
#include <rte_mbuf.h>

/* testpmd's defaults */
#define PERF_BURST 32U
#define PERF_POOL_CACHE 250U

#define PERF_MAX_LENGTH 9014U

/* Ends the program if a call returned a negative errno. */
void perf_check(int result, const char *what);

unsigned long perf_number(const char *text, unsigned long least, unsigned long most);

/* Starts EAL, and leaves the arguments after "--", of which there must be that many. */
char **perf_init(int argc, char **argv, int count, const char *usage);

/* Holds a frame of that length in each mbuf. */
struct rte_mempool *perf_pool(unsigned int length);

/* Hot-plugs a port, and returns its number. */
uint16_t perf_plug(const char *name, const char *devargs);

/* Starts one queue pair, with an MTU that carries frames of that length. */
void perf_start(uint16_t port, struct rte_mempool *pool, unsigned int length, uint64_t tx_offloads);

void perf_wait_for_link(uint16_t port);

/* The header of frames from a port to an address. */
struct rte_ether_hdr perf_header(uint16_t port, const struct rte_ether_addr *destination);

/* Allocates frames with that header. */
void perf_frames(struct rte_mempool *pool, const struct rte_ether_hdr *header, unsigned int length,
		 struct rte_mbuf **frames, unsigned int count);

/* Sorts the values. */
uint64_t perf_median(uint64_t *values, size_t count);

/* Closes every port, and EAL. */
void perf_finish(void);

#endif /* PERF_PORT_H */
