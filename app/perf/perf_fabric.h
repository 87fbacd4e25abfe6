/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* One program's own software fabric. A failure ends the program with a message. */

#ifndef PERF_FABRIC_H
#define PERF_FABRIC_H

#include <stdbool.h>

#include <rte_mempool.h>

/* The fabric has default settings otherwise. */
void perf_fabric_open(bool lossy);
void perf_fabric_close(void);

/* Plugs in and starts a port, with these devargs besides the fabric's name. */
uint16_t perf_fabric_port(struct rte_mempool *pool, unsigned int length, const char *devargs);

/* Limits a port's link; 0 lifts the limit. */
void perf_fabric_set_rate(uint16_t port, unsigned int mbps);

uint64_t perf_fabric_packets_received(uint16_t port);

/* The size of all the fabric's files, whether or not their pages have been touched. */
uint64_t perf_fabric_bytes(void);

#endif /* PERF_FABRIC_H */
