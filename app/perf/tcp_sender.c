/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Sends TCP frames of one length through port 0, by TSO if they pass the MTU. As with testpmd's
 * txonly, only their headers are written. Each line of input is the length of a turn in seconds.
 */

#include <stdio.h>
#include <stdlib.h>

#include <rte_cycles.h>
#include <rte_ethdev.h>
#include <rte_ip.h>
#include <rte_tcp.h>

#include "perf_port.h"

#define PORT 0
#define STANDARD_LENGTH (RTE_ETHER_HDR_LEN + RTE_ETHER_MTU)
#define LONGEST (RTE_ETHER_HDR_LEN + UINT16_MAX)
#define MOST_MBUFS (LONGEST / RTE_MBUF_DEFAULT_DATAROOM + 1)
#define HEADERS (RTE_ETHER_HDR_LEN + sizeof(struct rte_ipv4_hdr) + sizeof(struct rte_tcp_hdr))

static uint8_t headers[HEADERS];

static void
write_headers(const struct rte_ether_addr *destination, unsigned int length)
{
	struct rte_ether_hdr ethernet = perf_header(PORT, destination);
	const struct rte_ipv4_hdr ip = {
		.version_ihl = RTE_IPV4_VHL_DEF,
		.total_length = rte_cpu_to_be_16(length - sizeof(ethernet)),
		.next_proto_id = IPPROTO_TCP,
	};
	const struct rte_tcp_hdr tcp = {.data_off = sizeof(tcp) / 4 << 4};

	ethernet.ether_type = RTE_BE16(RTE_ETHER_TYPE_IPV4);
	memcpy(headers, &ethernet, sizeof(ethernet));
	memcpy(headers + sizeof(ethernet), &ip, sizeof(ip));
	memcpy(headers + sizeof(ethernet) + sizeof(ip), &tcp, sizeof(tcp));
}

/* One frame, chained from all the mbufs. */
static void
make_large(struct rte_mbuf **mbufs, unsigned int count, unsigned int length)
{
	for (unsigned int index = 0; index + 1 < count; index++) {
		mbufs[index]->data_len = RTE_MBUF_DEFAULT_DATAROOM;
		mbufs[index]->next = mbufs[index + 1];
	}
	mbufs[count - 1]->data_len = length - (count - 1) * RTE_MBUF_DEFAULT_DATAROOM;
	mbufs[0]->nb_segs = count;
	mbufs[0]->ol_flags = RTE_MBUF_F_TX_TCP_SEG | RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM;
	mbufs[0]->tx_offload =
		rte_mbuf_tx_offload(RTE_ETHER_HDR_LEN, sizeof(struct rte_ipv4_hdr),
				    sizeof(struct rte_tcp_hdr), STANDARD_LENGTH - HEADERS, 0, 0, 0);
}

/* A full burst of ordinary frames, or one large frame. */
static void
send_burst(struct rte_mempool *pool, unsigned int length)
{
	const bool is_large = length > STANDARD_LENGTH;
	const unsigned int count =
		is_large ? (length - 1) / RTE_MBUF_DEFAULT_DATAROOM + 1 : PERF_BURST;
	const unsigned int frames = is_large ? 1 : count;
	struct rte_mbuf *mbufs[MOST_MBUFS + 1];
	uint16_t sent;

	if (rte_pktmbuf_alloc_bulk(pool, mbufs, count) != 0) {
		(void)rte_eth_tx_burst(PORT, 0, NULL, 0);
		return;
	}
	for (unsigned int index = 0; index < frames; index++) {
		memcpy(rte_pktmbuf_mtod(mbufs[index], void *), headers, sizeof(headers));
		mbufs[index]->pkt_len = length;
		mbufs[index]->data_len = RTE_MIN(length, 0U + STANDARD_LENGTH);
	}
	if (is_large)
		make_large(mbufs, count, length);
	sent = rte_eth_tx_burst(PORT, 0, mbufs, frames);
	rte_pktmbuf_free_bulk(mbufs + sent, frames - sent);
}

int
main(int argc, char **argv)
{
	char **arguments = perf_init(argc, argv, 2, "FRAME-LENGTH DESTINATION");
	const unsigned int length = perf_number(arguments[0], HEADERS, LONGEST);
	struct rte_mempool *pool = perf_pool(STANDARD_LENGTH);
	struct rte_ether_addr destination;
	char line[64];
	double seconds;

	perf_check(rte_ether_unformat_addr(arguments[1], &destination) == 0 ? 0 : -EINVAL,
		   "read the destination");
	write_headers(&destination, length);
	perf_start(PORT, pool, STANDARD_LENGTH,
		   RTE_ETH_TX_OFFLOAD_TCP_TSO | RTE_ETH_TX_OFFLOAD_MULTI_SEGS);
	perf_wait_for_link(PORT);
	puts("ready");
	while (fgets(line, sizeof(line), stdin) != NULL && (seconds = strtod(line, NULL)) > 0) {
		const uint64_t end = rte_rdtsc() + (uint64_t)(seconds * (double)rte_get_tsc_hz());

		while (rte_rdtsc() < end)
			send_burst(pool, length);
		puts("done");
	}
	perf_finish();
	return EXIT_SUCCESS;
}
