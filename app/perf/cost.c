/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * The driver's own cost for a frame, in bursts of 32 on one CPU, beside a floor that copies the
 * same bytes to or from the same memory and frees or allocates the same mbufs. The software
 * adapter's work is not timed. Prints CSV.
 */

#include <stdio.h>
#include <stdlib.h>

#include <rte_cycles.h>
#include <rte_ethdev.h>
#include <rte_memcpy.h>

#include "perf_fabric.h"
#include "perf_internals.h"
#include "perf_port.h"

#define MAX_ROUNDS 1000U
#define TX_BURSTS_A_ROUND 512U
#define CLOCK_SAMPLES 1001U
/* A burst that takes this many times as long as reading the clock was descheduled. */
#define INTERRUPTED 10000U

/* callgrind finds these functions by name. */
#define COUNTED __rte_noinline

struct tally {
	uint64_t frames;
	uint64_t timed_frames;
	uint64_t ticks;
};

typedef uint16_t(burst_t)(struct rte_mbuf **frames);

static const unsigned int lengths[] = {64, 512, 1514};

static struct rte_mempool *pool;
static unsigned int length;
/* The filler keeps the receiver's queue full. What the sender writes never leaves its ring. */
static uint16_t receiver, filler, sender;
static struct perf_ring pio, eager;
static uint64_t clock_cost;

static inline uint8_t *
next_frame(struct perf_ring *ring)
{
	uint8_t *place;

	if (ring->offset + length > ring->size)
		ring->offset = 0;
	place = ring->start + ring->offset;
	ring->offset += RTE_CACHE_LINE_ROUNDUP(length);
	return place;
}

static COUNTED uint16_t
driver_tx(struct rte_mbuf **frames)
{
	uint16_t sent = 0;

	while (sent < PERF_BURST)
		sent += rte_eth_tx_burst(sender, 0, frames + sent, PERF_BURST - sent);
	return sent;
}

static COUNTED uint16_t
floor_tx(struct rte_mbuf **frames)
{
	struct perf_ring ring = pio;

	for (unsigned int i = 0; i < PERF_BURST; i++)
		rte_memcpy(next_frame(&ring), rte_pktmbuf_mtod(frames[i], void *),
			   frames[i]->data_len);
	rte_pktmbuf_free_bulk(frames, PERF_BURST);
	pio = ring;
	return PERF_BURST;
}

static COUNTED uint16_t
driver_rx(struct rte_mbuf **frames)
{
	return rte_eth_rx_burst(receiver, 0, frames, PERF_BURST);
}

static COUNTED uint16_t
floor_rx(struct rte_mbuf **frames)
{
	struct perf_ring ring = eager;

	if (rte_pktmbuf_alloc_bulk(pool, frames, PERF_BURST) < 0)
		return 0;
	for (unsigned int i = 0; i < PERF_BURST; i++) {
		frames[i]->pkt_len = length;
		frames[i]->data_len = length;
		rte_memcpy(rte_pktmbuf_mtod(frames[i], void *), next_frame(&ring), length);
	}
	eager = ring;
	return PERF_BURST;
}

static inline uint64_t
read_clock(void)
{
	uint64_t now;

	_mm_lfence();
	now = rte_rdtsc();
	_mm_lfence();
	return now;
}

static void
measure_clock(void)
{
	uint64_t costs[CLOCK_SAMPLES];

	for (unsigned int i = 0; i < CLOCK_SAMPLES; i++) {
		uint64_t start = read_clock();

		costs[i] = read_clock() - start;
	}
	clock_cost = perf_median(costs, CLOCK_SAMPLES);
}

static uint16_t
timed(burst_t *burst, struct rte_mbuf **frames, struct tally *tally)
{
	uint64_t start = read_clock();
	uint16_t count = burst(frames);
	uint64_t ticks = read_clock() - start;

	tally->frames += count;
	if (ticks < INTERRUPTED * clock_cost) {
		tally->ticks += ticks - clock_cost;
		tally->timed_frames += count;
	}
	return count;
}

static struct rte_ether_hdr
header_to_receiver(uint16_t port)
{
	struct rte_ether_addr address;

	perf_check(rte_eth_macaddr_get(receiver, &address), "read an address");
	return perf_header(port, &address);
}

static struct tally
time_tx(burst_t *burst)
{
	const struct rte_ether_hdr header = header_to_receiver(sender);
	struct rte_mbuf *frames[PERF_BURST];
	struct tally tally = {0};

	for (unsigned int i = 0; i < TX_BURSTS_A_ROUND; i++) {
		perf_frames(pool, &header, length, frames, PERF_BURST);
		timed(burst, frames, &tally);
	}
	return tally;
}

/* Sends until a frame has to wait in the filler's last descriptor, and returns how many were
 * accepted. */
static uint64_t
fill_queue(void)
{
	const struct rte_ether_hdr header = header_to_receiver(filler);
	struct rte_mbuf *frames[PERF_BURST];
	struct rte_eth_txq_info queue;
	uint64_t total = 0;

	perf_check(rte_eth_tx_queue_info_get(filler, 0, &queue), "ask about the Tx queue");
	do {
		uint16_t sent;

		perf_frames(pool, &header, length, frames, PERF_BURST);
		sent = rte_eth_tx_burst(filler, 0, frames, PERF_BURST);
		rte_pktmbuf_free_bulk(frames + sent, PERF_BURST - sent);
		total += sent;
	} while (rte_eth_tx_descriptor_status(filler, 0, queue.nb_desc - 1) ==
		 RTE_ETH_TX_DESC_DONE);
	return total;
}

/* Both contenders start on a queue that has just been filled, so the caches hold the same. */
static struct tally
time_rx(burst_t *burst, uint64_t *delivered)
{
	struct rte_mbuf *frames[PERF_BURST];
	struct tally tally = {0};
	uint64_t queued;
	uint16_t count;

	eager = perf_eager_ring(receiver);
	queued = fill_queue();
	while (tally.frames < queued && (count = timed(burst, frames, &tally)) > 0)
		rte_pktmbuf_free_bulk(frames, count);
	do {
		(void)rte_eth_tx_burst(filler, 0, NULL, 0);
		count = rte_eth_rx_burst(receiver, 0, frames, PERF_BURST);
		rte_pktmbuf_free_bulk(frames, count);
	} while (count > 0);
	*delivered += queued;
	return tally;
}

static void
print(const char *what, uint64_t amount, uint64_t frames)
{
	printf("%u,%s,%" PRIu64 ",%" PRIu64 "\n", length, what, amount, frames);
}

/* As if the bursts that were not timed had taken as long as the rest. */
static uint64_t
all_ticks(const struct tally *tally)
{
	return tally->timed_frames == 0 ? 0 : tally->ticks * tally->frames / tally->timed_frames;
}

static COUNTED void
measure_length(unsigned int rounds)
{
	const uint32_t blocks = perf_blocks_written(sender);
	const uint64_t entries = perf_fabric_packets_received(receiver);
	uint64_t sent = 0;
	uint64_t delivered = 0;

	for (unsigned int round = 0; round < rounds; round++) {
		const struct tally tallies[] = {
			time_tx(driver_tx),
			time_tx(floor_tx),
			time_rx(driver_rx, &delivered),
			time_rx(floor_rx, &delivered),
		};
		const char *const names[] = {"driver_tx", "floor_tx", "driver_rx", "floor_rx"};

		for (unsigned int i = 0; i < RTE_DIM(tallies); i++)
			print(names[i], all_ticks(&tallies[i]), tallies[i].frames);
		sent += tallies[0].frames;
	}
	print("blocks", perf_blocks_written(sender) - blocks, sent);
	print("entries", perf_fabric_packets_received(receiver) - entries, delivered);
}

int
main(int argc, char **argv)
{
	unsigned int rounds = perf_number(*perf_init(argc, argv, 1, "ROUNDS"), 1, MAX_ROUNDS);
	const unsigned int longest = lengths[RTE_DIM(lengths) - 1];

	pool = perf_pool(longest);
	perf_fabric_open(false);
	receiver = perf_fabric_port(pool, longest, "");
	puts("length,what,amount,frames");
	print("shared_bytes", perf_fabric_bytes(), 0);
	print("hertz", rte_get_tsc_hz(), 0);
	filler = perf_fabric_port(pool, longest, "sdma=off");
	sender = perf_fabric_port(pool, longest, "sdma=off");
	perf_wait_for_peer(filler, receiver);
	perf_wait_for_peer(sender, receiver);
	perf_wait_for_peer(receiver, filler);
	pio = perf_free_credits_at_once(sender);

	measure_clock();
	for (unsigned int i = 0; i < RTE_DIM(lengths); i++) {
		length = lengths[i];
		measure_length(rounds);
	}
	perf_finish();
	perf_fabric_close();
	return EXIT_SUCCESS;
}
