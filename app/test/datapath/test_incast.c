/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The congestion loop with the built-in table, on a simulated clock. */

#include <inttypes.h>

#include "hfi1_cc.h"
#include "hfi1_test.h"
#include "hfi1_test_incast.h"

/* A software adapter's eager buffers, and what the software switch holds for a slow link. */
#define RECEIVER_BYTES (2U << 20)
#define SWITCH_BYTES (512U << 10)

#define MOST_LOSS 0.01
#define LEAST_GAIN 20
#define LEAST_GOODPUT 0.85
#define LEAST_FAIRNESS 0.9
#define LONGEST_RECOVERY_MS 100

static int
check_loop(struct hfi1_incast incast)
{
	struct hfi1_incast_result on, off;

	incast.queue_bytes = incast.slow_link ? SWITCH_BYTES : RECEIVER_BYTES;
	off = hfi1_incast_simulate(&incast);
	incast.control = true;
	on = hfi1_incast_simulate(&incast);
	TEST_ASSERT(on.loss < MOST_LOSS && on.loss * LEAST_GAIN < off.loss &&
			    on.goodput >= LEAST_GOODPUT && on.fairness >= LEAST_FAIRNESS &&
			    on.recovery_ms <= LONGEST_RECOVERY_MS,
		    "%u senders, %u Mb/s, %u bytes: loss %.4f against %.4f, goodput %.3f, "
		    "fairness %.3f, recovery in %.1f ms",
		    incast.senders, incast.mbps, incast.length, on.loss, off.loss, on.goodput,
		    on.fairness, on.recovery_ms);
	return TEST_SUCCESS;
}

static int
check_lengths(struct hfi1_incast incast)
{
	static const unsigned int lengths[] = {64, 1514, 9000};

	for (unsigned int i = 0; i < RTE_DIM(lengths); i++) {
		incast.length = lengths[i];
		if (check_loop(incast) != TEST_SUCCESS)
			return TEST_FAILED;
	}
	return TEST_SUCCESS;
}

static int
check_rates(bool slow_link)
{
	static const unsigned int rates[] = {200, 2000, 20000};
	struct hfi1_incast incast = {.senders = 4, .slow_link = slow_link};

	for (unsigned int i = 0; i < RTE_DIM(rates); i++) {
		incast.mbps = rates[i];
		if (check_lengths(incast) != TEST_SUCCESS)
			return TEST_FAILED;
	}
	return TEST_SUCCESS;
}

static int
test_slow_receiver(void)
{
	return check_rates(false);
}

static int
test_slow_link(void)
{
	return check_rates(true);
}

static int
test_sixteen_senders(void)
{
	return check_lengths((struct hfi1_incast){.senders = 16, .mbps = 1000});
}

static int
test_latecomer_gets_its_share(void)
{
	return check_lengths((struct hfi1_incast){.senders = 4, .mbps = 1000, .latecomer_ms = 900});
}

/* The index starts at the link's rate, far above these senders'. */
static int
test_slow_senders_react_before_the_queue_fills(void)
{
	const struct hfi1_incast incast = {
		.senders = 4,
		.mbps = 4000,
		.length = 64,
		.queue_bytes = RECEIVER_BYTES,
		.control = true,
	};
	double onset = hfi1_incast_simulate(&incast).onset_ms;

	TEST_ASSERT(onset == 0, "lost %.1f ms of traffic", onset);
	return TEST_SUCCESS;
}

/* A queue overflows while nobody reads it, so only the goodput counts here. */
static int
test_pause_does_not_leave_the_receiver_idle(void)
{
	struct hfi1_incast incast = {
		.mbps = 10000,
		.length = 1514,
		.queue_bytes = RECEIVER_BYTES,
		.control = true,
		.pause_ms = 4,
	};

	for (incast.senders = 1; incast.senders <= 4; incast.senders *= 4) {
		double goodput = hfi1_incast_simulate(&incast).goodput;

		TEST_ASSERT(goodput >= LEAST_GOODPUT, "%u senders: goodput %.3f", incast.senders,
			    goodput);
	}
	return TEST_SUCCESS;
}

/* The clock ticks in nanoseconds. */
static int
test_recovery_from_the_limit(void)
{
	const uint64_t millisecond = 1000000;
	const uint64_t hour = 3600000 * millisecond;
	struct hfi1_cc_table table;
	struct hfi1_cc cc;
	uint64_t word = 0;
	uint64_t now;

	hfi1_cc_table_builtin(&table);
	hfi1_cc_configure(&cc, &table, 1000 * millisecond, 100000);
	for (now = hour; now < hour + 20 * millisecond; now += millisecond / 100)
		(void)hfi1_cc_raise(&cc, &word, now);
	TEST_ASSERT(hfi1_cc_index(&cc, &word, now) + 1 >= table.limit, "after a storm");
	TEST_ASSERT(hfi1_cc_index(&cc, &word, now - millisecond) + 1 >= table.limit,
		    "for a thread whose clock reading is older");
	for (uint64_t hours = 0; hours < 1000; hours++) {
		const uint64_t later = now + LONGEST_RECOVERY_MS * millisecond + hours * hour;
		uint64_t unread = word;

		TEST_ASSERT_EQUAL(hfi1_cc_index(&cc, &unread, later), 0, "%" PRIu64 " hours later",
				  hours);
	}
	return TEST_SUCCESS;
}

static struct unit_test_suite suite = {
	.suite_name = "hfi1 incast",
	.unit_test_cases =
		{
			TEST_CASE(test_slow_receiver),
			TEST_CASE(test_slow_link),
			TEST_CASE(test_sixteen_senders),
			TEST_CASE(test_latecomer_gets_its_share),
			TEST_CASE(test_slow_senders_react_before_the_queue_fills),
			TEST_CASE(test_pause_does_not_leave_the_receiver_idle),
			TEST_CASE(test_recovery_from_the_limit),
			TEST_CASES_END(),
		},
};

HFI1_REGISTER_SUITE(hfi1_incast_autotest, suite);
