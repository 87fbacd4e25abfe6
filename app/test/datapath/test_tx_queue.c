/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Frames that wait in a Tx queue's descriptors, behind the PIO ring. */

#include <rte_random.h>

#include "hfi1_test_fault.h"

#define LENGTH 1500U
#define JUMBO 9014U
#define DEFAULT_DESCRIPTORS 512U
#define POOL_SIZE 1400U
/* A receiver that is not polled holds some 50 frames, and then blocks the PIO ring for good. */
#define BLOCKING                                                                                   \
	"credits=116 header_entries=64 eager_buffers=4 eager_buffer_size=16384 hol_timeout=600000"
/* After one notification a frame takes 20 ms, for good. */
#define PACING "rate=10000 cc_table=0,0x3fff cc_increase=1 cc_minimum=1"
#define STILL_MS 100U

static uint16_t sender;
static uint16_t receiver;
static uint16_t other;
static struct test_flow flow;
static struct rte_mempool *pool; /* of the sender's frames alone */

static void
make_segment(const char *settings, unsigned int ports, uint16_t descriptors, uint16_t free_thresh)
{
	const struct rte_eth_conf conf = {.txmode.offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS};

	test_fabric_make("%s", settings);
	sender = test_port_add("");
	RTE_VERIFY(test_port_configure(sender, 1, 1, &conf, NULL) == 0 &&
		   rte_eth_tx_queue_setup(
			   sender, 0, descriptors, SOCKET_ID_ANY,
			   &(struct rte_eth_txconf){.tx_free_thresh = free_thresh}) == 0 &&
		   rte_eth_dev_start(sender) == 0);
	receiver = test_port_up("", 1, NULL);
	if (ports == 3)
		other = test_port_up("", 1, NULL);
	RTE_VERIFY(test_wait_peers(sender, ports - 1));
	flow = test_flow(sender, receiver, LENGTH);
	pool = test_pool_make(POOL_SIZE, RTE_MBUF_DEFAULT_DATAROOM);
}

static struct rte_mbuf *
make_frame(const struct test_flow *of, uint64_t number)
{
	uint8_t bytes[TEST_MAX_FRAME];

	return test_mbuf(pool, bytes, test_frame_write(of, number, bytes), UINT16_MAX);
}

/* As test_offer(), from the sender's own pool. */
static unsigned int
offer(unsigned int count)
{
	struct rte_mbuf *mbufs[TEST_MAX_BURST];
	unsigned int accepted;

	for (unsigned int index = 0; index < count; index++)
		mbufs[index] = make_frame(&flow, flow.sent + index);
	accepted = rte_eth_tx_burst(sender, 0, mbufs, count);
	rte_pktmbuf_free_bulk(mbufs + accepted, count - accepted);
	flow.sent += accepted;
	return accepted;
}

static bool
push(unsigned int count)
{
	return TEST_EVENTUALLY((count -= offer(count)) == 0);
}

/* The first burst that takes anything. One that meets the service inside the queue may not. */
static unsigned int
one_burst(unsigned int count)
{
	unsigned int accepted;

	(void)TEST_EVENTUALLY((accepted = offer(count)) != 0);
	return accepted;
}

static uint64_t
waiting(void)
{
	const struct rte_eth_stats stats = test_stats(sender);

	return flow.sent - stats.opackets - stats.oerrors;
}

static void
await_standstill(void)
{
	uint64_t before;

	do
		before = waiting();
	while (TEST_WITHIN(STILL_MS, waiting() != before));
}

/* Blocks the PIO ring, and leaves just so many frames waiting and no other mbuf in the queue. */
static int
block_with(unsigned int count)
{
	do {
		EXPECT(push(1));
		if (waiting() != 0)
			await_standstill();
	} while (waiting() == 0);
	EXPECT(TEST_EVENTUALLY(rte_eth_tx_done_cleanup(sender, 0, 0) >= 0 &&
			       rte_mempool_in_use_count(pool) == waiting()));
	while (waiting() < count)
		EXPECT(push(RTE_MIN(count - waiting(), UINT64_C(32))));
	EXPECT_EQ(rte_mempool_in_use_count(pool), count);
	return TEST_SUCCESS;
}

/* Makes no call on the sender. */
static bool
all_arrive(uint16_t port, struct test_flow *of)
{
	int taken = 0;

	return TEST_EVENTUALLY((taken = test_take(port, 0, of, TEST_MAX_BURST)) < 0 ||
			       of->received == of->sent) &&
	       taken >= 0;
}

static int
test_a_queue_of_jumbo_frames_leaves_with_no_further_call(void)
{
	const struct rte_eth_conf conf = {.rxmode.mtu = JUMBO - RTE_ETHER_HDR_LEN};
	uint16_t *const ports[] = {&sender, &receiver};

	test_fabric_make("rate=10000");
	pool = test_pool_make(POOL_SIZE, JUMBO + 2 * RTE_VLAN_HLEN);
	for (unsigned int index = 0; index < RTE_DIM(ports); index++) {
		*ports[index] = test_port_add("");
		EXPECT_OK(test_port_configure(*ports[index], 1, 1, &conf, pool));
		EXPECT_OK(rte_eth_dev_start(*ports[index]));
	}
	EXPECT(test_wait_peers(sender, 1));
	flow = test_flow(sender, receiver, JUMBO);
	EXPECT_EQ(one_burst(DEFAULT_DESCRIPTORS), DEFAULT_DESCRIPTORS);
	EXPECT(all_arrive(receiver, &flow));
	EXPECT(TEST_EVENTUALLY(test_stats(sender).opackets == DEFAULT_DESCRIPTORS));
	EXPECT_EQ(test_stats(sender).obytes, DEFAULT_DESCRIPTORS * JUMBO);
	return TEST_SUCCESS;
}

static int
expect_statuses(unsigned int descriptors, unsigned int full)
{
	for (unsigned int offset = 0; offset < descriptors; offset++)
		EXPECT_EQ(rte_eth_tx_descriptor_status(sender, 0, offset),
			  offset < descriptors - full ? RTE_ETH_TX_DESC_DONE
						      : RTE_ETH_TX_DESC_FULL);
	EXPECT_EQ(rte_eth_tx_descriptor_status(sender, 0, descriptors), -EINVAL);
	return TEST_SUCCESS;
}

static int
test_a_queue_holds_its_descriptors_worth(void)
{
	static const uint16_t wishes[] = {0, 64, 100, 1024};

	for (unsigned int index = 0; index < RTE_DIM(wishes); index++) {
		const unsigned int descriptors = wishes[index] ?: DEFAULT_DESCRIPTORS;
		struct rte_eth_txq_info info;
		uint64_t queued;

		make_segment(BLOCKING, 2, wishes[index], 0);
		EXPECT_OK(rte_eth_tx_queue_info_get(sender, 0, &info));
		EXPECT_EQ(info.nb_desc, descriptors);
		EXPECT_OK(expect_statuses(descriptors, 0));
		EXPECT_OK(block_with(10));
		EXPECT_OK(expect_statuses(descriptors, 10));
		queued = test_xstat(sender, "tx_queued");
		EXPECT(queued >= 10);

		while (waiting() < descriptors - 5)
			EXPECT(push(1));
		EXPECT_EQ(one_burst(32), 5);
		EXPECT_EQ(offer(1), 0);
		EXPECT_OK(expect_statuses(descriptors, descriptors));
		EXPECT_EQ(test_xstat(sender, "tx_queued") - queued, descriptors - 10);

		EXPECT(all_arrive(receiver, &flow));
		EXPECT(TEST_EVENTUALLY(waiting() == 0));
		EXPECT_OK(expect_statuses(descriptors, 0));
		EXPECT_EQ(test_stats(sender).oerrors, 0);
	}
	return TEST_SUCCESS;
}

static int
test_a_frame_that_need_not_wait_is_freed_at_once(void)
{
	make_segment("", 2, 0, 0);
	EXPECT(push(8));
	EXPECT(rte_mempool_full(pool));
	EXPECT_EQ(test_xstat(sender, "tx_queued"), 0);
	EXPECT_EQ(rte_eth_tx_done_cleanup(sender, 0, 0), 0);
	return TEST_SUCCESS;
}

static int
test_mbufs_come_back_only_in_the_applications_calls(void)
{
	make_segment(BLOCKING, 2, 0, 0);
	EXPECT_OK(block_with(100));
	EXPECT_EQ(rte_eth_tx_done_cleanup(sender, 0, 0), 0);
	EXPECT(all_arrive(receiver, &flow));
	EXPECT(!TEST_WITHIN(3 * STILL_MS,
			    ((void)test_drain(sender, 0), rte_mempool_in_use_count(pool) != 100)));

	EXPECT_EQ(rte_eth_tx_done_cleanup(sender, 0, 7), 7);
	EXPECT_EQ(rte_mempool_in_use_count(pool), 93);
	EXPECT_EQ(rte_eth_tx_done_cleanup(sender, 0, 0), 93);
	EXPECT(rte_mempool_full(pool));

	EXPECT_OK(block_with(3));
	EXPECT(all_arrive(receiver, &flow));
	EXPECT(TEST_EVENTUALLY(rte_eth_tx_burst(sender, 0, NULL, 0) == 0 &&
			       rte_mempool_full(pool)));
	return TEST_SUCCESS;
}

static int
let_through(unsigned int count)
{
	const uint64_t goal = waiting() - count;

	EXPECT(TEST_EVENTUALLY(test_take(receiver, 0, &flow, 1) < 0 || waiting() <= goal));
	await_standstill();
	EXPECT_EQ(rte_eth_tx_burst(sender, 0, NULL, 0), 0);
	return TEST_SUCCESS;
}

static int
test_bursts_free_by_the_threshold(void)
{
	struct rte_eth_txq_info info;

	make_segment(BLOCKING, 2, 1024, 200);
	EXPECT_OK(rte_eth_tx_queue_info_get(sender, 0, &info));
	EXPECT_EQ(info.conf.tx_free_thresh, 200);
	EXPECT_OK(block_with(500));
	EXPECT_OK(let_through(20));
	EXPECT_EQ(rte_mempool_in_use_count(pool), 500);
	EXPECT_OK(let_through(200));
	EXPECT(waiting() != 0 && rte_mempool_in_use_count(pool) <= 300);
	return TEST_SUCCESS;
}

static int
test_an_rx_burst_moves_the_queue(void)
{
	make_segment(BLOCKING, 2, 0, 0);
	EXPECT_OK(block_with(200));
	test_hold_service(sender);
	EXPECT(TEST_EVENTUALLY(
		((void)test_drain(sender, 0),
		 test_take(receiver, 0, &flow, 32) < 0 || flow.received == flow.sent)));
	EXPECT_EQ(flow.received, flow.sent);
	return TEST_SUCCESS;
}

static int
test_a_pool_smaller_than_the_queue_starves_nobody(void)
{
	make_segment("rate=1000 credits=116", 2, 0, 256);
	pool = test_pool_make(20, RTE_MBUF_DEFAULT_DATAROOM);
	for (unsigned int round = 0; round < 40; round++) {
		EXPECT_EQ(one_burst(20), 20);
		EXPECT(TEST_EVENTUALLY((round % 2 == 0
						? rte_eth_tx_burst(sender, 0, NULL, 0)
						: rte_eth_tx_done_cleanup(sender, 0, 0)) >= 0 &&
				       rte_mempool_full(pool)));
		EXPECT(all_arrive(receiver, &flow));
	}
	return TEST_SUCCESS;
}

/* Leaves all of the pool's mbufs in the queue, sent, and then makes no call on the sender. */
static int
run_dry(void)
{
	EXPECT_OK(block_with(pool->size));
	EXPECT(all_arrive(receiver, &flow));
	return TEST_SUCCESS;
}

static int
test_the_service_refills_a_dry_pool_if_any_thread_may(void)
{

	make_segment(BLOCKING, 2, 0, 0);
	pool = test_pool_make(100, RTE_MBUF_DEFAULT_DATAROOM);
	EXPECT_OK(run_dry());
	EXPECT(TEST_EVENTUALLY(rte_mempool_full(pool) && test_logged("ran dry") == 1));

	pool = test_pool_make(200, RTE_MBUF_DEFAULT_DATAROOM);
	EXPECT_OK(block_with(100));
	EXPECT(all_arrive(receiver, &flow));
	EXPECT(!TEST_WITHIN(3 * STILL_MS, rte_mempool_in_use_count(pool) != 100));

	pool = rte_pktmbuf_pool_create_by_ops("single", 100, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE,
					      SOCKET_ID_ANY, "ring_sp_sc");

	EXPECT_OK(run_dry());
	EXPECT(!TEST_WITHIN(3 * STILL_MS, !rte_mempool_empty(pool)));
	EXPECT_OK(rte_eth_dev_stop(sender));
	EXPECT(rte_mempool_full(pool));
	rte_mempool_free(pool);
	return TEST_SUCCESS;
}

static int
test_shared_mbufs_wait_unchanged_and_are_freed_once(void)
{
	struct rte_mbuf *originals[60];
	uint8_t bytes[LENGTH];
	uint64_t first;

	make_segment(BLOCKING, 2, 0, 0);
	EXPECT_OK(block_with(1));
	first = flow.sent;
	for (unsigned int index = 0; index < RTE_DIM(originals); index++) {
		struct rte_mbuf *mbuf =
			test_mbuf(pool, bytes, test_frame_write(&flow, flow.sent++, bytes),
				  index % 3 == 0 ? 333 : UINT16_MAX);

		originals[index] = mbuf;
		if (index % 2 == 0)
			mbuf = rte_pktmbuf_clone(mbuf, pool);
		else
			rte_pktmbuf_refcnt_update(mbuf, 1);
		EXPECT_EQ(test_send(sender, 0, &mbuf, 1), 1);
	}
	EXPECT(all_arrive(receiver, &flow));
	EXPECT_OK(rte_eth_dev_stop(sender));
	for (unsigned int index = 0; index < RTE_DIM(originals); index++) {
		EXPECT(test_frame_is(originals[index], &flow, first + index));
		for (const struct rte_mbuf *part = originals[index]; part != NULL;
		     part = part->next)
			EXPECT_EQ(rte_mbuf_refcnt_read(part), 1);
	}
	rte_pktmbuf_free_bulk(originals, RTE_DIM(originals));
	EXPECT(rte_mempool_full(pool));
	return TEST_SUCCESS;
}

/* Takes what has come. False if a frame is damaged, or comes after a later one. */
static bool
take_rising(uint16_t port, int64_t *last)
{
	struct rte_mbuf *mbuf;
	bool rising = true;

	while (rte_eth_rx_burst(port, 0, &mbuf, 1) == 1) {
		rising &= test_frame_number(mbuf) > *last;
		*last = test_frame_number(mbuf);
		rte_pktmbuf_free(mbuf);
	}
	return rising;
}

static int
expect_balanced_books(int64_t *last)
{
	bool rising = true;

	EXPECT(TEST_EVENTUALLY((rising &= take_rising(receiver, last),
				test_stats(receiver).ipackets + test_stats(receiver).imissed +
						test_stats(sender).oerrors ==
					flow.sent)));
	EXPECT(rising);
	return TEST_SUCCESS;
}

static int
test_a_stop_returns_every_mbuf_and_counts_the_rest(void)
{
	int64_t last = -1;

	make_segment(BLOCKING, 2, 0, 0);
	EXPECT_OK(block_with(100));
	EXPECT_OK(rte_eth_dev_tx_queue_stop(sender, 0));
	EXPECT(rte_mempool_full(pool));
	EXPECT_EQ(test_xstat(sender, "tx_stopped_dropped"), 100);
	EXPECT_OK(rte_eth_dev_tx_queue_start(sender, 0));
	EXPECT_OK(expect_balanced_books(&last));

	EXPECT_OK(block_with(50));
	EXPECT_OK(rte_eth_dev_stop(sender));
	EXPECT(rte_mempool_full(pool));
	EXPECT_EQ(test_xstat(sender, "tx_stopped_dropped"), 150);
	EXPECT_EQ(test_stats(sender).oerrors, 150);
	EXPECT_OK(rte_eth_dev_start(sender));
	EXPECT_OK(expect_balanced_books(&last));

	EXPECT_OK(block_with(50));
	test_port_remove(sender);
	EXPECT(rte_mempool_full(pool));
	return TEST_SUCCESS;
}

/* With room left in the receiver's header queue, for the sync. */
static int
test_the_receiver_counts_what_a_close_takes_from_the_ring(void)
{
	uint64_t left;

	make_segment(BLOCKING, 2, 0, 0);
	EXPECT_OK(block_with(10));
	EXPECT_OK(rte_eth_dev_stop(sender));
	left = test_stats(sender).opackets;
	test_port_remove(sender);
	EXPECT(TEST_EVENTUALLY(
		((void)test_drain(receiver, 0),
		 test_stats(receiver).ipackets + test_stats(receiver).imissed == left)));
	EXPECT(test_stats(receiver).imissed != 0);
	return TEST_SUCCESS;
}

static int
test_waiting_frames_outlast_faults(void)
{
	static const enum hfi1_model_fault_kind faults[] = {
		HFI1_MODEL_LINK_DOWN, HFI1_MODEL_HALT, HFI1_MODEL_FREEZE, HFI1_MODEL_LID_CHANGE};

	for (unsigned int index = 0; index < RTE_DIM(faults); index++) {
		const bool is_reset = faults[index] != HFI1_MODEL_LID_CHANGE;
		int64_t last = -1;

		make_segment(BLOCKING, 2, 0, 0);
		EXPECT_OK(block_with(300));
		TEST_INJECT(sender, faults[index]);
		if (faults[index] == HFI1_MODEL_LINK_DOWN) {
			EXPECT(TEST_EVENTUALLY(!test_link_is_up(sender)));
			EXPECT_EQ(offer(1), 0);
			TEST_INJECT(sender, HFI1_MODEL_LINK_UP);
		}
		EXPECT(TEST_EVENTUALLY(
			test_xstat(sender, is_reset ? "context_resets" : "lid_changes") != 0));
		TEST_ASSERT_SUCCESS(expect_balanced_books(&last), "fault %d", faults[index]);
		EXPECT_EQ(last, flow.sent - 1);
		EXPECT_EQ(test_stats(sender).oerrors, 0);
		/* A reset wipes the PIO ring, which holds a few frames, and no more. */
		EXPECT(test_stats(receiver).ipackets >= 300);
	}
	return TEST_SUCCESS;
}

static int
pace_the_receiver(void)
{
	make_segment(PACING, 3, 0, 0);
	TEST_INJECT(receiver, HFI1_MODEL_FECN, .context = test_context(receiver, 0), .count = 1);
	EXPECT(push(1) && all_arrive(receiver, &flow));
	EXPECT(TEST_EVENTUALLY(test_xstat(sender, "cc_notifications_received") == 1));
	return TEST_SUCCESS;
}

static int
test_frames_pass_those_of_a_paced_peer(void)
{
	struct test_flow passing;
	struct rte_mbuf *mbufs[400];

	EXPECT_OK(pace_the_receiver());
	passing = test_flow(sender, other, RTE_ETHER_MIN_LEN);
	for (unsigned int index = 0; index < RTE_DIM(mbufs); index++)
		mbufs[index] = index % 8 != 7 ? make_frame(&flow, flow.sent++)
					      : make_frame(&passing, passing.sent++);
	EXPECT_EQ(test_send(sender, 0, mbufs, RTE_DIM(mbufs)), RTE_DIM(mbufs));
	EXPECT(all_arrive(other, &passing));
	EXPECT(test_take(receiver, 0, &flow, TEST_MAX_BURST) >= 0);
	EXPECT(flow.received < flow.sent / 2);

	/* No descriptor is left, and these need none. */
	EXPECT(TEST_EVENTUALLY(offer(64) == 0));
	for (unsigned int round = 0; round < 200; round++) {
		(void)offer(8);
		EXPECT(test_transfer(sender, other, &passing, 8, 8));
	}
	EXPECT(test_take(receiver, 0, &flow, TEST_MAX_BURST) >= 0);
	EXPECT(flow.received < DEFAULT_DESCRIPTORS);
	return TEST_SUCCESS;
}

static int
test_frames_for_a_peer_that_has_gone_are_counted(void)
{
	EXPECT_OK(pace_the_receiver());
	EXPECT(push(500));
	test_port_remove(receiver);
	EXPECT(TEST_EVENTUALLY(waiting() == 0));
	EXPECT(test_stats(sender).oerrors != 0);
	EXPECT_EQ(test_xstat(sender, "tx_peer_gone_dropped"), test_stats(sender).oerrors);
	EXPECT(rte_eth_tx_done_cleanup(sender, 0, 0) > 0 && rte_mempool_full(pool));
	EXPECT(test_reaches(sender, other));
	return TEST_SUCCESS;
}

static int
test_a_stalled_peer_costs_the_others_no_frame(void)
{
	struct test_flow passing;

	make_segment(BLOCKING " hol_timeout=100", 3, 0, 0);
	passing = test_flow(sender, other, RTE_ETHER_MIN_LEN);
	for (unsigned int round = 0; round < 25; round++) {
		EXPECT_EQ(one_burst(16), 16);
		EXPECT(test_push(sender, 0, &passing, 4));
		EXPECT(test_take(other, 0, &passing, TEST_MAX_BURST) >= 0);
	}
	EXPECT(all_arrive(other, &passing));
	return TEST_SUCCESS;
}

static int
test_a_flood_takes_one_descriptor_and_loses_no_copy(void)
{
	struct test_flow copies;

	make_segment(BLOCKING, 3, 256, 0);
	flow.to = TEST_BROADCAST;
	EXPECT(push(256));
	await_standstill();
	EXPECT(rte_eth_tx_done_cleanup(sender, 0, 0) >= 0);
	while (rte_mempool_in_use_count(pool) < 256)
		EXPECT(push(1));
	EXPECT_EQ(offer(1), 0);

	copies = flow;
	EXPECT(TEST_EVENTUALLY(test_take(receiver, 0, &flow, 32) < 0 ||
			       test_take(other, 0, &copies, 32) < 0 ||
			       flow.received + copies.received == 2 * flow.sent));
	EXPECT_EQ(flow.received + copies.received, 2 * flow.sent);
	EXPECT_EQ(test_xstat(sender, "tx_flood_copies_dropped"), 0);
	EXPECT(TEST_EVENTUALLY(test_stats(sender).opackets == flow.sent));
	EXPECT_EQ(test_xstat(sender, "tx_flooded"), flow.sent);
	return TEST_SUCCESS;
}

/* The queue fills and empties many times, and one receiver is paced now and then. */
static int
test_any_mix_of_unicast_and_floods_keeps_its_order(void)
{
	const uint64_t deadline = test_deadline(6 * TEST_PATIENCE_MS);
	uint64_t due[2] = {0, 0};
	int64_t last[2] = {-1, -1};

	make_segment(BLOCKING " rate=2000 cc_table=linear", 3, 100, 0);
	TEST_INJECT(receiver, HFI1_MODEL_FECN, .count = 200);
	rte_srand(1);
	flow.first_length = TEST_NUMBERED_FRAME;
	flow.lengths = LENGTH - TEST_NUMBERED_FRAME;
	while (flow.sent < 20000) {
		const struct rte_ether_addr ends[] = {test_mac(receiver), test_mac(other),
						      TEST_BROADCAST};
		const unsigned int count = 1 + rte_rand_max(64);
		struct rte_mbuf *mbufs[64];
		uint8_t choices[64];
		unsigned int accepted;

		for (unsigned int index = 0; index < count; index++) {
			choices[index] = rte_rand_max(RTE_DIM(ends));
			flow.to = ends[choices[index]];
			mbufs[index] = make_frame(&flow, flow.sent + index);
		}
		accepted = rte_eth_tx_burst(sender, 0, mbufs, count);
		rte_pktmbuf_free_bulk(mbufs + accepted, count - accepted);
		flow.sent += accepted;
		for (unsigned int index = 0; index < accepted; index++) {
			due[0] += choices[index] != 1;
			due[1] += choices[index] != 0;
		}
		EXPECT(rte_rand_max(4) != 0 || take_rising(receiver, &last[0]));
		EXPECT(rte_rand_max(2) != 0 || take_rising(other, &last[1]));
		EXPECT(!test_is_past(deadline));
	}
	while (test_stats(receiver).ipackets != due[0] || test_stats(other).ipackets != due[1]) {
		EXPECT(take_rising(receiver, &last[0]) && take_rising(other, &last[1]));
		EXPECT_EQ(test_xstat(sender, "tx_flood_copies_dropped"), 0);
		EXPECT(!test_is_past(deadline));
	}
	return TEST_SUCCESS;
}

static int
test_frames_queued_while_the_service_is_inside_are_counted(void)
{
	struct hfi1_gate *gate;
	unsigned int accepted;

	test_port_pair("", 1, NULL, &sender, &receiver);
	flow = test_flow(sender, receiver, RTE_ETHER_MIN_LEN);
	gate = &hfi1_processes[sender]->port->pairs[0]->txq.common.gate;
	EXPECT(TEST_EVENTUALLY(hfi1_gate_take(gate, HFI1_GATE_SERVICE)));
	accepted = test_offer(sender, 0, &flow, 10);
	hfi1_gate_leave(gate);
	EXPECT_EQ(accepted, 10);
	EXPECT(all_arrive(receiver, &flow));
	EXPECT_EQ(test_xstat(sender, "tx_queued"), 10);
	return TEST_SUCCESS;
}

static struct unit_test_suite suite = {
	.suite_name = "hfi1 Tx queue",
	.unit_test_cases =
		{
			TEST_PORT_CASE(test_a_queue_of_jumbo_frames_leaves_with_no_further_call),
			TEST_PORT_CASE(test_a_queue_holds_its_descriptors_worth),
			TEST_PORT_CASE(test_a_frame_that_need_not_wait_is_freed_at_once),
			TEST_PORT_CASE(test_mbufs_come_back_only_in_the_applications_calls),
			TEST_PORT_CASE(test_bursts_free_by_the_threshold),
			TEST_FAULT_CASE(test_an_rx_burst_moves_the_queue),
			TEST_PORT_CASE(test_a_pool_smaller_than_the_queue_starves_nobody),
			TEST_PORT_CASE(test_the_service_refills_a_dry_pool_if_any_thread_may),
			TEST_PORT_CASE(test_shared_mbufs_wait_unchanged_and_are_freed_once),
			TEST_PORT_CASE(test_a_stop_returns_every_mbuf_and_counts_the_rest),
			TEST_PORT_CASE(test_the_receiver_counts_what_a_close_takes_from_the_ring),
			TEST_PORT_CASE(test_waiting_frames_outlast_faults),
			TEST_PORT_CASE(test_frames_pass_those_of_a_paced_peer),
			TEST_PORT_CASE(test_frames_for_a_peer_that_has_gone_are_counted),
			TEST_PORT_CASE(test_a_stalled_peer_costs_the_others_no_frame),
			TEST_PORT_CASE(test_a_flood_takes_one_descriptor_and_loses_no_copy),
			TEST_PORT_CASE(test_any_mix_of_unicast_and_floods_keeps_its_order),
			TEST_PORT_CASE(test_frames_queued_while_the_service_is_inside_are_counted),
			TEST_CASES_END(),
		},
};

HFI1_REGISTER_SUITE(hfi1_tx_queue_autotest, suite);
