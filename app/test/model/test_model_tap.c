/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The capture tap: what it records, and senders that write to it at once, stop or die there. */

#include <endian.h>
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hfi1_test.h"
#include "hfi1_test_rig.h"

#define HANG_MS 30000U

static struct rig_context *sender, *receiver;

static int
test_tap(void)
{
	static struct hfi1_model_packet seen;
	struct hfi1_model_tap *tap, *second;
	unsigned int read = 0;

	rig_pair("chip = cn5000", &sender, &receiver);
	RIG_ASSERT_IS(hfi1_model_tap_open(rig_fabric, &tap, &rig_error), 0);
	RIG_ASSERT_IS(hfi1_model_tap_open(rig_fabric, &second, &rig_error), -EBUSY);
	for (uint32_t i = 0; i < 2000; i++) {
		uint32_t payload = i * 8 % 10240;

		sender->use_16b = i & 1;
		RIG_ASSERT(rig_send(sender, receiver, payload, i) && rig_drain(receiver) == 1);
		RIG_ASSERT(hfi1_model_tap_read(tap, &seen));
		RIG_ASSERT(seen.is_16b == sender->use_16b && seen.unit == 0 && seen.drop == 0);
		RIG_ASSERT_IS(seen.length, payload + (seen.is_16b ? 72 : 60));
		TEST_ASSERT_BUFFERS_ARE_EQUAL(seen.bytes,
					      rig_build(sender, receiver, payload, i)->bytes,
					      payload + (seen.is_16b ? 64 : 56), "packet %u", i);
	}
	rig_close(receiver);
	for (unsigned int i = 0; i < 1000; i++)
		RIG_ASSERT(rig_send(sender, receiver, 10240, i));
	for (; hfi1_model_tap_read(tap, &seen); read++)
		RIG_ASSERT_IS(seen.drop, HFI1_MODEL_DROP_NO_CONTEXT);
	RIG_ASSERT(read < 1000 && read + hfi1_model_tap_missed(tap) == 1000);
	hfi1_model_tap_close(tap);

	RIG_ASSERT_IS(hfi1_model_tap_open(rig_fabric, &tap, &rig_error), 0);
	RIG_ASSERT(rig_passes(sender, sender) && hfi1_model_tap_read(tap, &seen));
	hfi1_model_tap_close(tap);
	return TEST_SUCCESS;
}

/* Runs body in a child whose sender is on an adapter of its own. */
static pid_t
start_child(int (*body)(void))
{
	struct hfi1_adapter *adapter;
	const pid_t child = rig_fork();

	if (child != 0)
		return child;
	RTE_VERIFY(hfi1_model_attach(rig_name, &adapter, &rig_error) == 0);
	sender = rig_open(adapter, 0);
	_exit(body() != TEST_SUCCESS);
}

static void
end_child(pid_t child)
{
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

static void
stop_then_go_on(int number __rte_unused)
{
	const struct model_file *file = (struct model_file *)sender->file;

	raise(SIGSTOP);
	/* NOLINTNEXTLINE(bugprone-signal-handler): on Linux it is a bare system call. */
	mprotect(file->fabric->peers[MODEL_TAP_VIEW]->base, sizeof(struct model_tap_ring),
		 PROT_READ | PROT_WRITE);
}

/* Sends two packets to itself, and stops while it writes the second to the tap. */
static int
stop_in_the_tap(void)
{
	struct model_tap_ring *ring;

	RIG_ASSERT(rig_send(sender, sender, 0, 0));
	ring = ((struct model_file *)sender->file)->fabric->peers[MODEL_TAP_VIEW]->base;
	signal(SIGSEGV, stop_then_go_on);
	mprotect(RTE_PTR_ALIGN_CEIL(&ring->records[HFI1_BLOCK_SIZE], HFI1_PAGE_SIZE),
		 HFI1_PAGE_SIZE, PROT_READ);
	RIG_ASSERT(rig_send(sender, sender, 8192, 1));
	return TEST_SUCCESS;
}

/* Sends ten packets while another sender is stopped in the tap, and then gives that the signal. */
static int
expect_capture_beside_a_stopped_sender(int signal_number, unsigned int expected_misses)
{
	static struct hfi1_model_packet packet;
	unsigned int sent = 0, captured = 0;
	struct hfi1_model_tap *tap;
	uint64_t missed;
	pid_t child;
	int status;

	RIG_ASSERT_IS(hfi1_model_tap_open(rig_fabric, &tap, &rig_error), 0);
	child = start_child(stop_in_the_tap);
	RIG_ASSERT(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
	while (sent < 10 && rig_passes(sender, receiver))
		sent++;
	while (hfi1_model_tap_read(tap, &packet))
		captured++;
	if (signal_number == SIGSTOP) {
		hfi1_model_tap_stop(tap);
	} else {
		kill(child, signal_number);
		waitpid(child, NULL, 0);
	}
	while (hfi1_model_tap_read(tap, &packet))
		captured++;
	missed = hfi1_model_tap_missed(tap);
	if (signal_number == SIGSTOP)
		end_child(child);
	hfi1_model_tap_close(tap);
	RIG_ASSERT_IS(missed, expected_misses);
	RIG_ASSERT_IS(captured, 12 - expected_misses);
	return TEST_SUCCESS;
}

static int
test_a_stopped_sender_costs_the_capture_no_packet_of_another(void)
{
	rig_pair("", &sender, &receiver);
	RIG_ASSERT_IS(expect_capture_beside_a_stopped_sender(SIGCONT, 0), TEST_SUCCESS);
	RIG_ASSERT_IS(expect_capture_beside_a_stopped_sender(SIGKILL, 1), TEST_SUCCESS);
	return expect_capture_beside_a_stopped_sender(SIGSTOP, 1);
}

#define TAP_SENDERS 3U
#define TAP_PACKETS 5000U /* from each, so that the ring goes round several times */

static uint32_t
payload_of(uint32_t serial)
{
	return serial * 8 % 4096;
}

static int
send_many_packets(void)
{
	for (uint32_t serial = 1; serial <= TAP_PACKETS; serial++)
		RIG_ASSERT(rig_send(sender, sender, payload_of(serial), serial) &&
			   rig_drain(sender) == 1);
	/* Its unit must not go to a sender that starts later. */
	return pause();
}

static int
expect_whole_packets_in_order(struct hfi1_model_tap *tap)
{
	static struct hfi1_model_packet packet;
	const struct hfi1_header_9b *header = (const void *)packet.bytes;
	const uint64_t deadline = rig_milliseconds() + HANG_MS;
	uint32_t last_serial[2 + TAP_SENDERS] = {0}, captured = 0;

	while (captured + hfi1_model_tap_missed(tap) < TAP_SENDERS * TAP_PACKETS) {
		uint32_t serial;

		RIG_ASSERT(rig_milliseconds() < deadline);
		if (!hfi1_model_tap_read(tap, &packet))
			continue;
		serial = be32toh(header->bth.psn);
		RIG_ASSERT(packet.unit < RTE_DIM(last_serial) && serial > last_serial[packet.unit]);
		TEST_ASSERT_BUFFERS_ARE_EQUAL(
			header + 1,
			rig_build(sender, sender, payload_of(serial), serial)->bytes +
				sizeof(*header),
			payload_of(serial), "packet %u", serial);
		last_serial[packet.unit] = serial;
		captured++;
	}
	RIG_ASSERT(!hfi1_model_tap_read(tap, &packet) && captured >= 1000);
	return TEST_SUCCESS;
}

static int
test_senders_share_the_capture(void)
{
	struct hfi1_model_tap *tap;
	pid_t children[TAP_SENDERS];
	int result;

	rig_pair("", &sender, &receiver);
	RIG_ASSERT_IS(hfi1_model_tap_open(rig_fabric, &tap, &rig_error), 0);
	for (unsigned int child = 0; child < TAP_SENDERS; child++)
		children[child] = start_child(send_many_packets);
	result = expect_whole_packets_in_order(tap);
	for (unsigned int child = 0; child < TAP_SENDERS; child++)
		end_child(children[child]);
	hfi1_model_tap_close(tap);
	return result;
}

static struct unit_test_suite suite = {
	.suite_name = "hfi1 software fabric's capture tap",
	.unit_test_cases =
		{
			RIG_CASE(test_tap),
			RIG_CASE(test_a_stopped_sender_costs_the_capture_no_packet_of_another),
			RIG_CASE(test_senders_share_the_capture),
			TEST_CASES_END(),
		},
};

HFI1_REGISTER_SUITE(hfi1_model_tap_autotest, suite);
