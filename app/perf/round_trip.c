/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Times one frame at a time through port 0 of any driver, to a peer that sends it back. Each line
 * of input is the length of a turn in seconds, and is answered with the turn's median.
 */

#include <stdio.h>
#include <stdlib.h>

#include <rte_cycles.h>
#include <rte_ethdev.h>

#include "perf_port.h"

#define PORT 0
#define MAX_SAMPLES (1U << 21)
#define REPLY_WAIT_SECONDS 5U

static uint64_t samples[MAX_SAMPLES];

static uint64_t
time_one_frame(struct rte_mempool *pool, const struct rte_ether_hdr *header, unsigned int length)
{
	const uint64_t patience = REPLY_WAIT_SECONDS * rte_get_tsc_hz();
	struct rte_mbuf *frames[PERF_BURST];
	uint16_t sent = 0;
	uint16_t received = 0;
	uint64_t elapsed = 0;
	uint64_t start;

	perf_frames(pool, header, length, frames, 1);
	start = rte_rdtsc();
	while (received == 0 && elapsed < patience) {
		if (sent == 0)
			sent = rte_eth_tx_burst(PORT, 0, frames, 1);
		else
			received = rte_eth_rx_burst(PORT, 0, frames, PERF_BURST);
		elapsed = rte_rdtsc() - start;
	}
	if (received != 1 || frames[0]->pkt_len != length)
		rte_exit(EXIT_FAILURE, "the frame did not come back once and whole\n");
	rte_pktmbuf_free(frames[0]);
	return elapsed;
}

int
main(int argc, char **argv)
{
	const struct rte_ether_addr anyone = {{0x02}};
	char **arguments = perf_init(argc, argv, 1, "FRAME-LENGTH");
	unsigned int length = perf_number(arguments[0], RTE_ETHER_HDR_LEN, PERF_MAX_LENGTH);
	struct rte_mempool *pool = perf_pool(length);
	struct rte_ether_hdr header = perf_header(PORT, &anyone);
	struct rte_mbuf *stale[PERF_BURST];
	char line[64];
	double seconds;

	perf_start(PORT, pool, length, 0);
	perf_wait_for_link(PORT);
	/* memif gives its peer buffers to send into only when it is polled. */
	rte_pktmbuf_free_bulk(stale, rte_eth_rx_burst(PORT, 0, stale, PERF_BURST));
	puts("ready");
	while (fgets(line, sizeof(line), stdin) != NULL && (seconds = strtod(line, NULL)) > 0) {
		const double hertz = (double)rte_get_tsc_hz();
		const uint64_t end = rte_rdtsc() + (uint64_t)(seconds * hertz);
		size_t count = 0;

		do
			samples[count++] = time_one_frame(pool, &header, length);
		while (count < MAX_SAMPLES && rte_rdtsc() < end);
		printf("median %.0f ns\n", (double)perf_median(samples, count) * NS_PER_S / hertz);
	}
	perf_finish();
	return EXIT_SUCCESS;
}
