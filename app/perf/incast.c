/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Four senders each offer all that one bottleneck takes, on a lossy software fabric; later the
 * bottleneck is lifted. One thread drives all five ports. Prints, as CSV, each sender's running
 * counts and its congestion index.
 */

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <rte_cycles.h>
#include <rte_ethdev.h>

#include "perf_fabric.h"
#include "perf_internals.h"
#include "perf_port.h"

#define SENDERS 4U
#define SAMPLES_PER_SECOND 500U
#define MAX_MILLISECONDS 20000U
#define MAX_MBPS 100000U
#define MILLISECONDS_AFTER 300U
/* What the thread could not do while it was descheduled is not made up for later. */
#define MOST_OWED (2 * PERF_BURST)

struct stamp {
	struct rte_ether_hdr ethernet;
	uint16_t sender;
	uint64_t number;
};

struct ration {
	uint64_t ticks_per_frame;
	uint64_t spent_until;
};

struct counts {
	uint64_t accepted;
	uint64_t delivered;
	uint64_t lost;
	uint32_t index;
};

struct sender {
	uint16_t port;
	uint16_t waiting;
	struct rte_mbuf *frames[PERF_BURST];
	struct rte_ether_hdr header;
	struct ration offer;
	struct counts counts;
};

static struct sender senders[SENDERS];
static struct counts samples[(MAX_MILLISECONDS + MILLISECONDS_AFTER) * SAMPLES_PER_SECOND / 1000]
			    [SENDERS];
static struct rte_mempool *pool;
static unsigned int length;
static uint16_t receiver;
static struct ration intake;

static bool
burst_is_due(struct ration *ration, uint64_t now)
{
	ration->spent_until =
		RTE_MAX(ration->spent_until, now - MOST_OWED * ration->ticks_per_frame);
	return ration->spent_until + PERF_BURST * ration->ticks_per_frame <= now;
}

/* Frames that the port refuses are offered again, so they are not lost. */
static void
offer(struct sender *sender, uint64_t now)
{
	uint16_t sent;

	if (sender->waiting == 0 && burst_is_due(&sender->offer, now)) {
		perf_frames(pool, &sender->header, length, sender->frames, PERF_BURST);
		for (unsigned int i = 0; i < PERF_BURST; i++) {
			struct stamp *stamp = rte_pktmbuf_mtod(sender->frames[i], struct stamp *);

			stamp->sender = sender - senders;
			stamp->number = sender->counts.accepted + i;
		}
		sender->waiting = PERF_BURST;
		sender->offer.spent_until += PERF_BURST * sender->offer.ticks_per_frame;
	}
	if (sender->waiting == 0)
		return;
	sent = rte_eth_tx_burst(sender->port, 0, sender->frames + PERF_BURST - sender->waiting,
				sender->waiting);
	sender->waiting -= sent;
	sender->counts.accepted += sent;
}

static void
take(uint64_t now)
{
	struct rte_mbuf *frames[PERF_BURST];
	uint16_t count;

	if (!burst_is_due(&intake, now))
		return;
	count = rte_eth_rx_burst(receiver, 0, frames, PERF_BURST);
	for (unsigned int i = 0; i < count; i++) {
		const struct stamp *stamp = rte_pktmbuf_mtod(frames[i], struct stamp *);
		struct counts *counts = &senders[stamp->sender].counts;

		counts->lost = stamp->number - counts->delivered++;
	}
	intake.spent_until += count * intake.ticks_per_frame;
	rte_pktmbuf_free_bulk(frames, count);
}

/* Fills the samples from first up to last. */
static void
run(uint64_t start, unsigned int first, unsigned int last)
{
	const uint64_t interval = rte_get_tsc_hz() / SAMPLES_PER_SECOND;

	for (unsigned int sample = first; sample < last; sample++) {
		for (uint64_t now; (now = rte_rdtsc()) < start + (sample + 1) * interval;) {
			for (unsigned int i = 0; i < SENDERS; i++) {
				offer(&senders[i], now);
				take(now);
			}
		}
		for (unsigned int i = 0; i < SENDERS; i++) {
			senders[i].counts.index = perf_congestion_index(senders[i].port, receiver);
			samples[sample][i] = senders[i].counts;
		}
	}
}

static void
start_ports(const char *control, uint64_t ticks_per_frame)
{
	struct rte_ether_addr address;
	char devargs[16];

	(void)snprintf(devargs, sizeof(devargs), "cc=%s", control);
	receiver = perf_fabric_port(pool, length, devargs);
	perf_check(rte_eth_macaddr_get(receiver, &address), "read an address");
	for (unsigned int i = 0; i < SENDERS; i++) {
		senders[i].port = perf_fabric_port(pool, length, devargs);
		senders[i].header = perf_header(senders[i].port, &address);
		senders[i].offer.ticks_per_frame = ticks_per_frame;
		perf_wait_for_peer(senders[i].port, receiver);
		perf_wait_for_peer(receiver, senders[i].port);
	}
}

static void
print_samples(unsigned int count)
{
	puts("milliseconds,sender,accepted,delivered,lost,index");
	for (unsigned int sample = 0; sample < count; sample++) {
		for (unsigned int i = 0; i < SENDERS; i++) {
			const struct counts *counts = &samples[sample][i];

			printf("%u,%u,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%u\n",
			       (sample + 1) * 1000 / SAMPLES_PER_SECOND, i, counts->accepted,
			       counts->delivered, counts->lost, counts->index);
		}
	}
}

int
main(int argc, char **argv)
{
	char **arguments =
		perf_init(argc, argv, 5, "receiver|link MBPS FRAME-LENGTH on|off MILLISECONDS");
	const bool slow_link = strcmp(arguments[0], "link") == 0;
	const unsigned int mbps = perf_number(arguments[1], 1, MAX_MBPS);
	const unsigned int milliseconds = perf_number(arguments[4], 1, MAX_MILLISECONDS);
	const unsigned int lifted = milliseconds * SAMPLES_PER_SECOND / 1000;
	const unsigned int end = lifted + MILLISECONDS_AFTER * SAMPLES_PER_SECOND / 1000;
	uint64_t ticks_per_frame;
	uint64_t start;

	if (!slow_link && strcmp(arguments[0], "receiver") != 0)
		rte_exit(EXIT_FAILURE, "the bottleneck is 'receiver' or 'link'\n");
	length = perf_number(arguments[2], sizeof(struct stamp), PERF_MAX_LENGTH);
	ticks_per_frame = rte_get_tsc_hz() * length * 8 / mbps / 1000000;
	pool = perf_pool(length);
	perf_fabric_open(true);
	start_ports(arguments[3], ticks_per_frame);

	if (slow_link)
		perf_fabric_set_rate(receiver, mbps);
	else
		intake.ticks_per_frame = ticks_per_frame;
	start = rte_rdtsc();
	run(start, 0, lifted);
	perf_fabric_set_rate(receiver, 0);
	intake.ticks_per_frame = 0;
	run(start, lifted, end);

	print_samples(end);
	perf_finish();
	perf_fabric_close();
	return EXIT_SUCCESS;
}
