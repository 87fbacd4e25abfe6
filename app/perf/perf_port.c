/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "perf_port.h"

#include <stdlib.h>

#include <rte_cycles.h>
#include <rte_dev.h>
#include <rte_errno.h>
#include <rte_ethdev.h>

#define POOL_SIZE 8191U
#define LINK_WAIT_MS 10000U
/* IEEE 802's first type for local experiments */
#define ETHER_TYPE 0x88b5U

void
perf_check(int result, const char *what)
{
	if (result < 0)
		rte_exit(EXIT_FAILURE, "cannot %s: %s\n", what, rte_strerror(-result));
}

unsigned long
perf_number(const char *text, unsigned long least, unsigned long most)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (end == text || *end != '\0' || value < least || value > most)
		rte_exit(EXIT_FAILURE, "'%s' is not a number from %lu to %lu\n", text, least, most);
	return value;
}

char **
perf_init(int argc, char **argv, int count, const char *usage)
{
	int taken = rte_eal_init(argc, argv);

	perf_check(taken < 0 ? -rte_errno : 0, "start EAL");
	if (argc - taken - 1 != count)
		rte_exit(EXIT_FAILURE, "usage: %s EAL-OPTIONS -- %s\n", argv[0], usage);
	return argv + taken + 1;
}

struct rte_mempool *
perf_pool(unsigned int length)
{
	unsigned int room = RTE_MAX(length + RTE_ETHER_CRC_LEN, 0U + RTE_MBUF_DEFAULT_DATAROOM);
	struct rte_mempool *pool = rte_pktmbuf_pool_create(
		"perf", POOL_SIZE, PERF_POOL_CACHE, 0, room + RTE_PKTMBUF_HEADROOM, SOCKET_ID_ANY);

	perf_check(pool == NULL ? -rte_errno : 0, "make a pool of mbufs");
	return pool;
}

uint16_t
perf_plug(const char *name, const char *devargs)
{
	uint16_t port;

	perf_check(rte_eal_hotplug_add("vdev", name, devargs), "add a port");
	perf_check(rte_eth_dev_get_port_by_name(name, &port), "find a port");
	return port;
}

void
perf_start(uint16_t port, struct rte_mempool *pool, unsigned int length, uint64_t tx_offloads)
{
	struct rte_eth_conf configuration = {.txmode.offloads = tx_offloads};

	if (length > RTE_ETHER_MTU + RTE_ETHER_HDR_LEN)
		configuration.rxmode.mtu = length - RTE_ETHER_HDR_LEN;
	perf_check(rte_eth_dev_configure(port, 1, 1, &configuration), "configure a port");
	perf_check(rte_eth_rx_queue_setup(port, 0, 0, SOCKET_ID_ANY, NULL, pool), "set up Rx");
	perf_check(rte_eth_tx_queue_setup(port, 0, 0, SOCKET_ID_ANY, NULL), "set up Tx");
	perf_check(rte_eth_dev_start(port), "start a port");
}

void
perf_wait_for_link(uint16_t port)
{
	struct rte_eth_link link;

	for (unsigned int waited = 0; waited < LINK_WAIT_MS; waited++) {
		if (rte_eth_link_get_nowait(port, &link) == 0 && link.link_status)
			return;
		rte_delay_us_sleep(1000);
	}
	perf_check(-ENOLINK, "reach the peer");
}

struct rte_ether_hdr
perf_header(uint16_t port, const struct rte_ether_addr *destination)
{
	struct rte_ether_hdr header = {
		.dst_addr = *destination,
		.ether_type = RTE_BE16(ETHER_TYPE),
	};

	perf_check(rte_eth_macaddr_get(port, &header.src_addr), "read an address");
	return header;
}

void
perf_frames(struct rte_mempool *pool, const struct rte_ether_hdr *header, unsigned int length,
	    struct rte_mbuf **frames, unsigned int count)
{
	perf_check(rte_pktmbuf_alloc_bulk(pool, frames, count), "allocate mbufs");
	for (unsigned int i = 0; i < count; i++) {
		*rte_pktmbuf_mtod(frames[i], struct rte_ether_hdr *) = *header;
		frames[i]->pkt_len = length;
		frames[i]->data_len = length;
	}
}

static int
compare(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left;
	uint64_t b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

uint64_t
perf_median(uint64_t *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare);
	return values[count / 2];
}

void
perf_finish(void)
{
	uint16_t port;

	RTE_ETH_FOREACH_DEV(port) {
		perf_check(rte_eth_dev_stop(port), "stop a port");
		perf_check(rte_eth_dev_close(port), "close a port");
	}
	rte_eal_cleanup();
}
