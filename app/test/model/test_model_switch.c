/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The software switch: routing, full receivers, congestion marks and slow links. */

#include <endian.h>
#include <errno.h>
#include <unistd.h>

#include "hfi1_test.h"
#include "hfi1_test_rig.h"

#define SMALL_RINGS "header_entries = 64\neager_buffers = 4\neager_buffer_size = 16384\n"
#define PATIENT "hol_timeout = 3600000\n"

static struct rig_context *sender, *receiver;
static struct rig_arrival arrival;

static int
expect_drop(const struct rig_packet *packet, enum hfi1_model_counter reason)
{
	uint64_t before = rig_count(sender, reason);

	rig_write(sender, packet);
	RIG_ASSERT(!rig_flush(sender));
	RIG_ASSERT_IS(rig_count(sender, reason), before + 1);
	RIG_ASSERT_IS(rig_drain(receiver), 0);
	RIG_ASSERT(rig_passes(sender, sender));
	return TEST_SUCCESS;
}

static int
test_undeliverable(void)
{
	static const struct {
		unsigned int byte;
		uint8_t bits;
		enum hfi1_model_counter reason;
	} flaws[] = {
		{10, 0x01, HFI1_MODEL_DROP_NO_ROUTE},	{10, 0xc0, HFI1_MODEL_DROP_NO_ROUTE},
		{11, 0x02, HFI1_MODEL_DROP_NO_ROUTE},	{23, 0x10, HFI1_MODEL_DROP_NO_CONTEXT},
		{23, 0x0b, HFI1_MODEL_DROP_NO_CONTEXT}, {23, 0xf0, HFI1_MODEL_DROP_NO_CONTEXT},
		{31, 0xc0, HFI1_MODEL_DROP_FORMAT},	{31, 0x04, HFI1_MODEL_DROP_FORMAT},
		{3, 0x08, HFI1_MODEL_DROP_FORMAT},
	};

	rig_pair("", &sender, &receiver);
	for (unsigned int i = 0; i < RTE_DIM(flaws); i++) {
		struct rig_packet *packet = rig_build(sender, receiver, 100, 0);

		((uint8_t *)packet)[flaws[i].byte] ^= flaws[i].bits;
		TEST_ASSERT_SUCCESS(expect_drop(packet, flaws[i].reason), "flaw %u", i);
	}
	return TEST_SUCCESS;
}

static int
test_a_packet_too_long_for_the_receivers_link_is_dropped(void)
{
	rig_pair("", &sender, &receiver);
	RIG_ASSERT_IS(hfi1_model_change(rig_fabric, 1, "mtu", "2048", &rig_error), 0);
	RIG_ASSERT(rig_passes(sender, receiver));
	return expect_drop(rig_build(sender, receiver, 2176, 0), HFI1_MODEL_DROP_TOO_LONG);
}

static int
test_keys(void)
{
	rig_pair("", &sender, &receiver);
	RIG_ASSERT_IS(hfi1_model_change(rig_fabric, 1, "pkeys", "0x8002,1", &rig_error), 0);
	RIG_ASSERT(rig_passes(sender, receiver));
	RIG_ASSERT_IS(hfi1_model_change(rig_fabric, 1, "pkeys", "0x8002", &rig_error), 0);
	RIG_ASSERT_IS(expect_drop(rig_build(sender, receiver, 0, 0), HFI1_MODEL_DROP_PKEY), 0);
	RIG_ASSERT_IS(rig_count(receiver, HFI1_MODEL_RX_PKEY_MISMATCH), 1);
	receiver = rig_open(rig_plug("jkey = 1000"), 0);
	RIG_ASSERT_IS(expect_drop(rig_build(sender, receiver, 0, 0), HFI1_MODEL_DROP_JKEY), 0);
	RIG_ASSERT_IS(rig_count(receiver, HFI1_MODEL_RX_JKEY_MISMATCH), 1);
	return TEST_SUCCESS;
}

static int
test_reopened_receiver(void)
{
	rig_pair("", &sender, &receiver);
	for (unsigned int i = 0; i < 3; i++) {
		RIG_ASSERT(rig_passes(sender, receiver));
		rig_close(receiver);
		RIG_ASSERT(rig_send(sender, receiver, 64, 0));
		RIG_ASSERT_IS(rig_count(sender, HFI1_MODEL_DROP_NO_CONTEXT), i + 1);
		receiver = rig_open(receiver->adapter, 0);
	}
	return TEST_SUCCESS;
}

static int
test_lossless(void)
{
	for (uint32_t payload = 0; payload <= 4096; payload += 4096) {
		uint32_t sent = 0, received = 0;

		rig_pair(SMALL_RINGS PATIENT, &sender, &receiver);
		while (rig_send(sender, receiver, payload, sent))
			RIG_ASSERT(++sent < 1000);
		RIG_ASSERT(rig_flush(sender));
		RIG_ASSERT_IS(rig_info(receiver)->queued, payload == 0 ? 63 : 16);
		while (rig_receive(receiver, &arrival)) {
			RIG_ASSERT(arrival.intact && arrival.serial == received++ && !arrival.fecn);
			rig_flush(sender);
		}
		RIG_ASSERT_IS(received, sent);
		RIG_ASSERT(!rig_flush(sender));
	}
	return TEST_SUCCESS;
}

static int
test_head_of_line_timeout(void)
{
	struct rig_context *other;
	uint64_t start;

	rig_pair(SMALL_RINGS "hol_timeout = 40", &sender, &receiver);
	other = rig_open(rig_plug(NULL), 0);
	start = rig_milliseconds();
	for (unsigned int i = 0; i < 64; i++)
		RIG_ASSERT(rig_send(sender, receiver, 0, i));
	RIG_ASSERT(rig_send(sender, other, 0, 0));
	while (rig_drain(other) == 0) {
		RIG_ASSERT(rig_milliseconds() - start < 10000);
		usleep(1000);
		rig_flush(sender);
	}
	RIG_ASSERT(rig_milliseconds() - start >= 40);
	RIG_ASSERT(rig_info(receiver)->stalled);

	/* Nobody waits for it a second time. */
	RIG_ASSERT(rig_send(sender, receiver, 0, 0) && rig_passes(sender, other));
	RIG_ASSERT(rig_send(other, receiver, 0, 0) && rig_passes(other, sender));
	RIG_ASSERT_IS(rig_count(sender, HFI1_MODEL_DROP_STALLED), 2);
	RIG_ASSERT_IS(rig_drain(receiver), 63);
	RIG_ASSERT(rig_passes(sender, receiver));
	RIG_ASSERT(!rig_info(receiver)->stalled);
	return TEST_SUCCESS;
}

static int
test_lossy(void)
{
	rig_pair(SMALL_RINGS "lossy", &sender, &receiver);
	for (unsigned int i = 0; i < 70; i++)
		RIG_ASSERT(rig_send(sender, receiver, 4096, i));
	RIG_ASSERT(!rig_flush(sender));
	for (unsigned int i = 0; i < 63; i++) {
		RIG_ASSERT(rig_receive(receiver, &arrival) && arrival.serial == i);
		RIG_ASSERT_IS(arrival.errors, i < 16 ? 0 : HFI1_ERROR_TID);
		RIG_ASSERT_IS(arrival.rhf >> 15 & 1, i < 16);
	}
	RIG_ASSERT_IS(rig_count(sender, HFI1_MODEL_DROP_EAGER_FULL), 63 - 16);
	RIG_ASSERT_IS(rig_count(sender, HFI1_MODEL_DROP_HEADER_FULL), 7);
	RIG_ASSERT_IS(
		strcmp(rig_attribute(receiver->adapter, "ports/1/hw_counters/RcvHdrOvr11"), "7\n"),
		0);
	RIG_ASSERT(rig_passes(sender, receiver));
	return TEST_SUCCESS;
}

static int
test_control_context_is_lossy(void)
{
	rig_pair(PATIENT, &sender, &receiver);
	receiver = rig_open(receiver->adapter, HFI1_OPEN_LOSSY);
	for (unsigned int i = 0; i < 2000; i++)
		RIG_ASSERT(rig_send(sender, receiver, 512, i));
	RIG_ASSERT(!rig_flush(sender));
	/* It has room for an announcement from each of a segment's peers. */
	for (unsigned int i = 0; i < 1024; i++)
		RIG_ASSERT(rig_receive(receiver, &arrival) && arrival.intact && !arrival.fecn);
	RIG_ASSERT(rig_count(receiver, HFI1_MODEL_RX_HEADER_FULL) > 0);
	return TEST_SUCCESS;
}

/* In each round both send a packet, and the receiver takes some. */
static unsigned int
count_marks(struct rig_context *first, struct rig_context *second, unsigned int taken)
{
	unsigned int marks = 0;

	for (unsigned int round = 0; round < 1000; round++) {
		rig_send(first, receiver, 64, round);
		rig_send(second, receiver, 64, round);
		for (unsigned int i = 0; i < taken && rig_receive(receiver, &arrival); i++)
			marks += arrival.fecn;
	}
	while (rig_receive(receiver, &arrival))
		marks += arrival.fecn;
	return marks;
}

static int
test_marks_need_contention(void)
{
	struct rig_context *rival;

	for (unsigned int i = 0; i < 2; i++) {
		rig_pair(i == 0 ? SMALL_RINGS "lossy" : SMALL_RINGS "lossy\nchip = cn5000", &sender,
			 &receiver);
		sender->use_16b = sender->cn5000;
		rival = rig_open(rig_plug(NULL), 0);
		RIG_ASSERT_IS(count_marks(sender, rig_open(sender->adapter, 0), 1), 0);
		/* One sender after another is no contention. */
		RIG_ASSERT_IS(count_marks(rival, rival, 1), 0);
		RIG_ASSERT_IS(count_marks(sender, rival, 2), 0);
		RIG_ASSERT(count_marks(sender, rival, 1) > 900);
		RIG_ASSERT(rig_count(receiver, HFI1_MODEL_RX_FECN) > 900);
	}
	return TEST_SUCCESS;
}

/* At 80 Mb/s a link takes 10,000 bytes each millisecond. */
static int
expect_limited(unsigned int unit, uint64_t allowance)
{
	uint64_t start = rig_milliseconds(), bytes = 0;

	RIG_ASSERT_IS(hfi1_model_change(rig_fabric, unit, "rate", "80", &rig_error), 0);
	while (bytes < allowance + 500000) {
		if (!rig_send(sender, receiver, 4096, 0))
			usleep(200);
		bytes += rig_drain(receiver) * 4096;
		RIG_ASSERT(bytes <= allowance + (rig_milliseconds() - start + 2) * 10000);
		RIG_ASSERT(rig_milliseconds() - start < 10000);
	}
	RIG_ASSERT_IS(hfi1_model_change(rig_fabric, unit, "rate", "0", &rig_error), 0);
	RIG_ASSERT(!rig_flush(sender));
	RIG_ASSERT_IS(rig_count(receiver, HFI1_MODEL_RX_PACKETS),
		      rig_count(sender, HFI1_MODEL_TX_PACKETS));
	/* Only the receiver's link has a queue before it in the switch. */
	RIG_ASSERT_IS(rig_count(receiver, HFI1_MODEL_RX_FECN) != 0, unit != 0);
	rig_drain(receiver);
	return TEST_SUCCESS;
}

static int
test_slow_links(void)
{
	struct rig_context *rival;

	rig_pair("", &sender, &receiver);
	RIG_ASSERT_IS(expect_limited(0, 32 << 10), TEST_SUCCESS);
	RIG_ASSERT_IS(expect_limited(1, 512 << 10), TEST_SUCCESS);

	receiver = rig_open(rig_plug("lossy\nrate = 1"), 0);
	rival = rig_open(rig_plug(NULL), 0);
	for (unsigned int i = 0; i < 100; i++) {
		RIG_ASSERT(rig_send(sender, receiver, 8192, i) &&
			   rig_send(rival, receiver, 8192, i));
		rig_drain(receiver);
	}
	RIG_ASSERT(rig_count(receiver, HFI1_MODEL_RX_FECN) > 0);
	RIG_ASSERT(rig_count(rival, HFI1_MODEL_DROP_LINK_FULL) > 0);
	return TEST_SUCCESS;
}

static struct unit_test_suite suite = {
	.suite_name = "hfi1 software switch",
	.unit_test_cases =
		{
			RIG_CASE(test_undeliverable),
			RIG_CASE(test_keys),
			RIG_CASE(test_a_packet_too_long_for_the_receivers_link_is_dropped),
			RIG_CASE(test_reopened_receiver),
			RIG_CASE(test_lossless),
			RIG_CASE(test_head_of_line_timeout),
			RIG_CASE(test_lossy),
			RIG_CASE(test_control_context_is_lossy),
			RIG_CASE(test_marks_need_contention),
			RIG_CASE(test_slow_links),
			TEST_CASES_END(),
		},
};

HFI1_REGISTER_SUITE(hfi1_model_switch_autotest, suite);
