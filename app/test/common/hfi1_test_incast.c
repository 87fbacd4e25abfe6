/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_test_incast.h"

#include <rte_common.h>

#include "hfi1_cc.h"
#include "hfi1_receive.h"

/* The clock ticks in nanoseconds. */
#define SECOND UINT64_C(1000000000)
#define MILLISECOND UINT64_C(1000000)
#define PAUSE_PERIOD_MS 100U
#define LONGEST_STEP 5000U
#define NOTIFICATION_DELAY 10000U

#define LINK_MBPS 100000U
#define BURST 32U
#define CREDITS 397U
#define HEADER_ENTRIES 2048U
#define NOTIFICATIONS_IN_FLIGHT 256U

struct packet {
	uint32_t sender;
	uint32_t frames;
	uint32_t bytes;
	uint64_t end; /* of its payload, counted from the first packet's start */
};

struct sender {
	uint64_t congestion;
	struct hfi1_pacer pacer;
	uint64_t next_burst;
	uint32_t waiting;				 /* frames */
	uint64_t notifications[NOTIFICATIONS_IN_FLIGHT]; /* when each arrives */
	uint32_t notified;
	uint32_t heard;
	uint64_t delivered;
};

struct simulation {
	const struct hfi1_incast *incast;
	struct hfi1_cc cc;
	uint64_t now;
	double frame_time;
	uint64_t random;
	struct sender senders[HFI1_INCAST_MAX_SENDERS];
	struct packet queue[HEADER_ENTRIES];
	uint32_t head, scanned, tail;
	uint64_t bytes_in, bytes_out;
	double busy_until;
	struct hfi1_notifier notifier;
	uint64_t lost;
};

static uint32_t
random_below(struct simulation *sim, uint32_t bound)
{
	sim->random = sim->random * UINT64_C(6364136223846793005) + 1;
	return ((sim->random >> 32) * bound) >> 32;
}

static void
enqueue(struct simulation *sim, uint32_t sender, uint32_t frames, uint32_t bytes)
{
	const uint64_t queued = sim->bytes_in - sim->bytes_out;

	if (sim->tail - sim->head == HEADER_ENTRIES || queued + bytes > sim->incast->queue_bytes) {
		sim->lost += frames;
		return;
	}
	sim->bytes_in += bytes;
	sim->queue[sim->tail++ % HEADER_ENTRIES] = (struct packet){
		.sender = sender,
		.frames = frames,
		.bytes = bytes,
		.end = sim->bytes_in,
	};
}

/* As hfi1_tx_burst, which can write no more than a ringful at once. */
static void
send_burst(struct simulation *sim, uint32_t number)
{
	const uint32_t blocks = HFI1_BLOCKS(sim->incast->length);
	const uint32_t most = RTE_MAX(CREDITS / 3 / blocks, 1U);
	struct sender *sender = &sim->senders[number];
	uint32_t credits = CREDITS;
	bool paced;

	for (; sender->heard != sender->notified &&
	       sender->notifications[sender->heard % NOTIFICATIONS_IN_FLIGHT] <= sim->now;
	     sender->heard++)
		(void)hfi1_cc_raise(&sim->cc, &sender->congestion, sim->now);

	paced = sender->congestion != 0;
	if (paced && !hfi1_cc_admit(&sim->cc, &sender->congestion, &sender->pacer, sim->now))
		return;
	while (sender->waiting != 0 && credits > blocks) {
		uint32_t frames = RTE_MIN(sender->waiting, most);

		frames = RTE_MIN(frames, (credits - 1) / blocks);
		enqueue(sim, number, frames, frames * blocks * HFI1_BLOCK_SIZE);
		sender->waiting -= frames;
		credits -= 1 + frames * blocks;
	}
	if (paced)
		sender->pacer.bytes += (CREDITS - credits) * HFI1_BLOCK_SIZE;
}

static void
offer(struct simulation *sim, uint32_t number)
{
	const uint64_t period = (uint64_t)(BURST * sim->frame_time);
	struct sender *sender = &sim->senders[number];

	if (sender->waiting == 0 && sender->next_burst <= sim->now) {
		sender->waiting = BURST;
		sender->next_burst = RTE_MAX(sender->next_burst, sim->now - period) + period;
	}
	if (sender->waiting != 0)
		send_burst(sim, number);
}

static void
notify(struct simulation *sim, const struct packet *packet)
{
	struct sender *sender = &sim->senders[packet->sender];

	if (sim->incast->control && sender->notified - sender->heard < NOTIFICATIONS_IN_FLIGHT &&
	    hfi1_notifier_admit(&sim->notifier, &sim->cc, sim->now))
		sender->notifications[sender->notified++ % NOTIFICATIONS_IN_FLIGHT] =
			sim->now + NOTIFICATION_DELAY;
}

/* As prescan in hfi1_rx.c */
static void
prescan(struct simulation *sim)
{
	for (sim->scanned = RTE_MAX(sim->scanned, sim->head); sim->scanned != sim->tail;
	     sim->scanned++) {
		const struct packet *packet = &sim->queue[sim->scanned % HEADER_ENTRIES];
		uint32_t by_headers =
			(sim->scanned - sim->head) * HFI1_RECEIVE_FULL / HEADER_ENTRIES;
		uint32_t by_eager = (packet->end - sim->bytes_out) * HFI1_RECEIVE_FULL /
				    sim->incast->queue_bytes;

		if (hfi1_notifier_backlog(&sim->notifier, RTE_MAX(by_headers, by_eager)))
			notify(sim, packet);
	}
}

/* By chance that rises with the queue, as on the software fabric. */
static bool
switch_marks(struct simulation *sim)
{
	const uint32_t eighth = sim->incast->queue_bytes / 8;

	return sim->bytes_in - sim->bytes_out > eighth + random_below(sim, 5 * eighth);
}

/* A receiver takes a burst at a time, and a link a packet. */
static void
drain(struct simulation *sim)
{
	const bool link = sim->incast->slow_link;
	uint32_t taken = 0;

	while (sim->head != sim->tail && taken < (link ? 1 : BURST)) {
		struct packet *packet = &sim->queue[sim->head % HEADER_ENTRIES];
		uint32_t frames = link ? packet->frames : RTE_MIN(packet->frames, BURST - taken);

		taken += frames;
		sim->senders[packet->sender].delivered += frames;
		packet->frames -= frames;
		if (packet->frames != 0)
			break;
		sim->bytes_out = packet->end;
		sim->head++;
		if (link && switch_marks(sim))
			notify(sim, packet);
	}
	sim->busy_until += taken * sim->frame_time;
	if (!link)
		prescan(sim);
}

static void
run_until(struct simulation *sim, uint64_t end)
{
	const uint32_t senders = sim->incast->senders;
	const uint32_t step = RTE_MIN((uint32_t)(BURST * sim->frame_time), LONGEST_STEP);

	while (sim->now < end) {
		uint32_t first = random_below(sim, senders);

		sim->busy_until = RTE_MAX(sim->busy_until, (double)sim->now);
		sim->now += step / 2 + random_below(sim, step / 2);
		for (uint32_t turn = 0; turn < senders; turn++)
			offer(sim, (first + turn) % senders);
		if (sim->now / MILLISECOND % PAUSE_PERIOD_MS < sim->incast->pause_ms)
			continue;
		while (sim->head != sim->tail && sim->busy_until <= (double)sim->now)
			drain(sim);
	}
}

static double
recovery_ms(struct simulation *sim)
{
	uint64_t later = sim->now;

	for (uint32_t number = 0; number < sim->incast->senders; number++)
		while (hfi1_cc_index(&sim->cc, &sim->senders[number].congestion, later) != 0)
			later += MILLISECOND / 10;
	return (double)(later - sim->now) / MILLISECOND;
}

struct hfi1_incast_result
hfi1_incast_simulate(const struct hfi1_incast *incast)
{
	static struct simulation simulation;
	struct simulation *sim = &simulation;
	const double running = 1 - (double)incast->pause_ms / PAUSE_PERIOD_MS;
	struct hfi1_cc_table table;
	uint64_t lost_at_first;
	double delivered = 0;
	double squares = 0;

	*sim = (struct simulation){
		.incast = incast,
		.now = SECOND,
		.frame_time = incast->length * 8000.0 / incast->mbps,
	};
	hfi1_cc_table_builtin(&table);
	hfi1_cc_configure(&sim->cc, &table, SECOND, LINK_MBPS);
	sim->senders[incast->senders - 1].next_burst = SECOND + incast->latecomer_ms * MILLISECOND;

	run_until(sim, 2 * SECOND);
	lost_at_first = sim->lost;
	sim->lost = 0;
	for (uint32_t number = 0; number < incast->senders; number++)
		sim->senders[number].delivered = 0;
	run_until(sim, 3 * SECOND);

	for (uint32_t number = 0; number < incast->senders; number++) {
		double share = (double)sim->senders[number].delivered;

		delivered += share;
		squares += share * share;
	}
	return (struct hfi1_incast_result){
		.loss = (double)sim->lost / ((double)sim->lost + delivered),
		.goodput = delivered * sim->frame_time / (running * SECOND),
		.fairness = delivered * delivered / (incast->senders * squares),
		.onset_ms = (double)lost_at_first * sim->frame_time / MILLISECOND,
		.recovery_ms = recovery_ms(sim),
	};
}
