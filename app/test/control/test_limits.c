/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The stated limits: each is reached, and what lies past it is refused in words or flooded. */

#include "hfi1_control_rx.h"
#include "hfi1_service.h"
#include "hfi1_test_stranger.h"

/* As the guide states them, whatever the driver's constants say. */
#define PEERS 1024U
#define QUEUES 64U
#define ADDRESSES 16384U
#define LINES_OF_A_KIND 32U

#define PEERS_PER_STRANGER 256U
#define BURST 64U

static struct test_stranger *crowd[PEERS / PEERS_PER_STRANGER];

static struct rte_ether_addr
address_of(uint32_t number)
{
	return (struct rte_ether_addr){{0x02, 0x77, 0, number >> 16, number >> 8, number}};
}

/* The crowd answers no keep-alive, so on a busy machine it would expire before the test ends. */
static void
excuse_silence(uint16_t port)
{
	struct hfi1_process *process = hfi1_processes[port];

	hfi1_port_lock(process);
	hfi1_control_of(process)->protocol.liveness.listening_since = rte_get_tsc_cycles();
	hfi1_port_unlock(process);
}

/* A peer names a control context of its own, but takes its frames at its stranger's context. */
static void
write_as_peer(uint16_t port, unsigned int peer, uint32_t incarnation, uint8_t flags)
{
	struct test_stranger *stranger = crowd[peer / PEERS_PER_STRANGER];
	struct hfi1_wire_header header = hfi1_processes[port]->port->tables.self;
	struct hfi1_wire_announcement announcement = test_stranger_announcement(stranger).fixed;

	announcement.address_count = 1;
	memcpy(announcement.addresses, address_of(peer).addr_bytes, RTE_ETHER_ADDR_LEN);
	header.flags = flags;
	header.to = header.from;
	header.from = incarnation;
	header.control_context = peer % PEERS_PER_STRANGER;
	header.reply_handle = 0;
	header.generation = 1;
	test_stranger_send(stranger, port, HFI1_CONTROL, HFI1_OPCODE_CONTROL, &header,
			   &announcement, sizeof(announcement));
	excuse_silence(port);
	hfi1_service_pass(hfi1_processes[port]);
}

static bool
crowd_greets(uint16_t port, uint32_t first_incarnation)
{
	for (unsigned int peer = 0; peer < PEERS; peer++)
		write_as_peer(port, peer, first_incarnation + peer, 0);
	return TEST_EVENTUALLY(!hfi1_control_is_pending(&hfi1_processes[port]->dp)) &&
	       test_xstat(port, "peers_joined") >= first_incarnation - 1 + PEERS &&
	       test_xstat(port, "peers_reachable") == PEERS;
}

/* Greetings are lost while a busy machine holds the service up. */
static bool
crowd_joins(uint16_t port, uint32_t first_incarnation)
{
	return TEST_EVENTUALLY(crowd_greets(port, first_incarnation)) &&
	       test_wait_peers(port, PEERS);
}

/* Adds what has come to each peer's count. The port's syncs would soon fill a queue left unread. */
static void
crowd_takes(uint16_t port, uint32_t first_incarnation, unsigned int frames[PEERS])
{
	struct hfi1_packet packet;

	excuse_silence(port);
	for (unsigned int index = 0; index < RTE_DIM(crowd); index++) {
		while (test_stranger_take(crowd[index], &packet)) {
			const struct hfi1_wire_header *header = packet.software;
			const uint32_t peer = header->to - first_incarnation;

			if (packet.opcode != HFI1_OPCODE_FRAMES || header->frames == 0)
				continue;
			RTE_VERIFY(peer / PEERS_PER_STRANGER == index);
			frames[peer] += header->frames;
		}
	}
}

static int
check_each_has(uint16_t port, uint32_t first_incarnation, unsigned int frames[PEERS],
	       unsigned int count)
{
	EXPECT(TEST_EVENTUALLY(
		(crowd_takes(port, first_incarnation, frames), test_has_all_left(port))));
	crowd_takes(port, first_incarnation, frames);
	for (unsigned int peer = 0; peer < PEERS; peer++)
		EXPECT_EQ(frames[peer], count);
	return TEST_SUCCESS;
}

static int
check_crowd_is_served(uint16_t port, uint32_t first_incarnation)
{
	struct test_flow flow = test_flow(port, port, 60);
	unsigned int frames[PEERS] = {0};

	EXPECT(crowd_joins(port, first_incarnation));
	for (unsigned int peer = 0; peer < PEERS; peer++) {
		crowd_takes(port, first_incarnation, frames);
		flow.to = address_of(peer);
		EXPECT(TEST_EVENTUALLY(test_offer(port, 0, &flow, 1) == 1));
	}
	EXPECT_OK(check_each_has(port, first_incarnation, frames, 1));
	flow.to = TEST_BROADCAST;
	EXPECT(TEST_EVENTUALLY(test_offer(port, 0, &flow, 1) == 1));
	return check_each_has(port, first_incarnation, frames, 2);
}

static int
test_peers(void)
{
	uint16_t latecomer;
	uint16_t port;

	port = test_port_up("", 1, NULL);
	for (unsigned int index = 0; index < RTE_DIM(crowd); index++)
		crowd[index] = test_stranger_add();
	EXPECT_OK(check_crowd_is_served(port, 1));
	/* All restart, which uses every slot again. */
	EXPECT_OK(check_crowd_is_served(port, 1 + PEERS));
	EXPECT_EQ(test_xstat(port, "peers_refused"), 0);

	latecomer = test_port_up("", 1, NULL);
	EXPECT(TEST_EVENTUALLY((excuse_silence(port),
				test_logged("no room here for port 6:11, having 1024 peers") &&
					test_logged("no room at port 1:11, having 1024 peers"))));
	EXPECT(!test_link_is_up(latecomer));
	EXPECT(crowd_joins(port, 1 + PEERS));
	write_as_peer(port, 0, 1 + PEERS, HFI1_WIRE_LEAVING);
	EXPECT(test_wait_peers(latecomer, 1) && test_reaches(latecomer, port));
	return TEST_SUCCESS;
}

static int
test_many_silent_peers_leave_room_in_the_log_for_other_warnings(void)
{
	const uint16_t port = test_port_up("", 1, NULL);

	for (unsigned int index = 0; index < RTE_DIM(crowd); index++)
		crowd[index] = test_stranger_add();
	EXPECT(crowd_joins(port, 1));
	EXPECT(TEST_EVENTUALLY(test_xstat(port, "peers_expired") == PEERS));
	EXPECT(TEST_EVENTUALLY(
		(write_as_peer(port, 0, 1, HFI1_WIRE_REFUSAL), test_logged("no room at port"))));
	EXPECT_EQ(test_logged("has fallen silent"), LINES_OF_A_KIND);
	EXPECT_EQ(test_logged("no more such warnings"), 1);
	return TEST_SUCCESS;
}

static int
test_queues(void)
{
	struct test_flow flow;
	uint16_t a;
	uint16_t b;

	test_fabric_make("eager_buffers=4");
	test_port_pair("", QUEUES, NULL, &a, &b);
	flow = test_flow(a, b, 60);
	for (unsigned int queue = 0; queue < QUEUES; queue++) {
		EXPECT_EQ(test_offer(a, queue, &flow, BURST), BURST);
		EXPECT_EQ(test_take(b, 0, &flow, BURST), BURST);
	}
	EXPECT_EQ(test_stats(b).imissed, 0);
	EXPECT_OK(rte_eth_dev_stop(a));
	EXPECT_EQ(rte_eth_dev_configure(a, QUEUES + 1, 1, &(struct rte_eth_conf){0}), -EINVAL);
	EXPECT_EQ(rte_eth_dev_configure(a, 1, QUEUES + 1, &(struct rte_eth_conf){0}), -EINVAL);
	EXPECT_EQ(test_logged("=65 > 64"), 2);
	return TEST_SUCCESS;
}

/* One frame from each of those addresses, or to each. True if the far port gets them all. */
static bool
exchange(uint16_t near, uint16_t far, uint16_t bystander, uint32_t count, bool is_source)
{
	for (uint32_t first = 0; first < count; first += BURST) {
		struct rte_mbuf *mbufs[BURST];

		for (uint32_t index = 0; index < BURST; index++) {
			struct test_flow flow = test_flow(near, far, 60);

			*(is_source ? &flow.from : &flow.to) = address_of(first + index);
			mbufs[index] = test_frame(&flow, 0);
		}
		if (test_send(near, 0, mbufs, BURST) != BURST || test_drain(far, 0) != BURST)
			return false;
		(void)test_drain(bystander, 0);
	}
	return true;
}

static int
test_learnt_addresses(void)
{
	const uint16_t port = test_port_up("", 1, NULL);
	const uint16_t bridge = test_port_up("", 1, NULL);
	const uint16_t other = test_port_up("", 1, NULL);
	const uint32_t too_many = 8 * ADDRESSES;
	uint64_t flooded;
	uint16_t newcomer;

	EXPECT(test_wait_peers(port, 2) && test_wait_peers(bridge, 2));
	EXPECT_OK(rte_eth_promiscuous_enable(bridge));
	EXPECT(exchange(bridge, port, other, ADDRESSES, true));
	EXPECT(exchange(port, bridge, other, ADDRESSES, false));
	EXPECT_EQ(test_xstat(port, "tx_flooded"), 0);

	EXPECT(exchange(bridge, port, other, too_many, true));
	EXPECT(exchange(port, bridge, other, too_many, false));
	flooded = test_xstat(port, "tx_flooded");
	EXPECT(flooded != 0 && flooded <= too_many - ADDRESSES);
	EXPECT_EQ(test_xstat(port, "rx_addresses_unlearnt"), flooded);

	/* A port's own address finds room even in a full table. */
	newcomer = test_port_up("", 1, NULL);
	EXPECT(test_wait_peers(port, 3) && test_reaches(port, newcomer));
	EXPECT_EQ(test_xstat(port, "tx_flooded"), flooded);
	return TEST_SUCCESS;
}

static int
test_ports_of_a_process(void)
{
	test_fabric_make("eager_buffers=4");
	for (unsigned int port = 0; port < RTE_MAX_ETHPORTS; port++)
		(void)test_port_add("");
	EXPECT(test_port_probe("fabric=%s", test_fabric_name) < 0);
	EXPECT(test_logged("ethdev has no room for the port; it takes %u", RTE_MAX_ETHPORTS));
	return TEST_SUCCESS;
}

static struct unit_test_suite suite = {
	.suite_name = "hfi1 limits",
	.unit_test_cases =
		{
			TEST_STRANGER_CASE(test_peers),
			TEST_STRANGER_CASE(
				test_many_silent_peers_leave_room_in_the_log_for_other_warnings),
			TEST_PORT_CASE(test_queues),
			TEST_PORT_CASE(test_learnt_addresses),
			TEST_PORT_CASE(test_ports_of_a_process),
			TEST_CASES_END(),
		},
};

HFI1_REGISTER_SUITE(hfi1_limits_autotest, suite);
