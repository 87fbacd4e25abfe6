/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Holds ports on a segment. For each number on its input, the first port sends that many bursts to
 * each of the others in turn, and those receive them. All of it runs on one thread, whose CPU time
 * for a frame is printed, with the memory that the ports take of DPDK's heap.
 */

#include <stdlib.h>
#include <time.h>

#include <rte_cycles.h>
#include <rte_ethdev.h>
#include <rte_malloc.h>

#include "perf_port.h"

#define LENGTH 64U

static uint16_t ports[RTE_MAX_ETHPORTS];
static struct rte_ether_hdr headers[RTE_MAX_ETHPORTS];

static uint64_t
cpu_nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static size_t
heap_bytes(const struct rte_mempool *pool)
{
	struct rte_malloc_socket_stats heap;

	perf_check(rte_malloc_get_socket_stats(pool->mz->socket_id, &heap), "read the heap's size");
	return heap.heap_allocsz_bytes;
}

static unsigned int
move_burst(struct rte_mempool *pool, unsigned int to)
{
	struct rte_mbuf *frames[PERF_BURST];
	uint16_t count;

	perf_frames(pool, &headers[to], LENGTH, frames, PERF_BURST);
	count = rte_eth_tx_burst(ports[0], 0, frames, PERF_BURST);
	rte_pktmbuf_free_bulk(frames + count, PERF_BURST - count);
	count = rte_eth_rx_burst(ports[to], 0, frames, PERF_BURST);
	rte_pktmbuf_free_bulk(frames, count);
	return count;
}

static uint64_t
xstat(const char *name)
{
	uint64_t value;
	uint64_t id;

	perf_check(rte_eth_xstats_get_id_by_name(ports[0], name, &id), "find a statistic");
	perf_check(rte_eth_xstats_get_by_id(ports[0], &id, &value, 1), "read a statistic");
	return value;
}

int
main(int argc, char **argv)
{
	char **arguments = perf_init(argc, argv, 2, "PORTS DEVARGS");
	const unsigned int count = perf_number(arguments[0], 2, RTE_MAX_ETHPORTS);
	struct rte_mempool *pool = perf_pool(LENGTH);
	const size_t heap_without_ports = heap_bytes(pool);
	char line[RTE_ETH_NAME_MAX_LEN];

	for (unsigned int index = 0; index < count; index++) {
		struct rte_ether_addr address;

		(void)snprintf(line, sizeof(line), "net_hfi1_%u", index);
		ports[index] = perf_plug(line, arguments[1]);
		perf_start(ports[index], pool, LENGTH, 0);
		perf_check(rte_eth_macaddr_get(ports[index], &address), "read an address");
		headers[index] = perf_header(ports[0], &address);
	}
	printf("ready\n");
	while (scanf("%15s", line) == 1 && strcmp(line, "quit") != 0) {
		const unsigned long rounds = perf_number(line, 1, UINT32_MAX);
		const uint64_t start = cpu_nanoseconds();
		uint64_t frames = 0;
		double cost;

		for (unsigned long round = 0; round < rounds; round++) {
			for (unsigned int to = 1; to < count; to++)
				frames += move_burst(pool, to);
		}
		cost = (double)(cpu_nanoseconds() - start) / (double)frames;
		printf("%.2f ns, %zu bytes, %" PRIu64 " peers\n", cost,
		       heap_bytes(pool) - heap_without_ports, xstat("peers_reachable"));
	}
	perf_finish();
	return 0;
}
