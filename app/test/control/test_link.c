/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Link state, its events, and loopback mode. */

#include "hfi1_atomic.h"
#include "hfi1_test_port.h"

static unsigned int events;
static bool was_up;

static int
note_event(uint16_t port, enum rte_eth_event_type type __rte_unused, void *argument __rte_unused,
	   void *result __rte_unused)
{
	HFI1_STORE(was_up, test_link_is_up(port));
	HFI1_RELEASE(events, events + 1);
	return 0;
}

static bool
stop_listening(uint16_t port, enum rte_eth_event_type type)
{
	return TEST_EVENTUALLY(rte_eth_dev_callback_unregister(port, type, note_event, NULL) == 0);
}

static int
test_link_is_up_while_a_peer_receives(void)
{
	const uint16_t a = test_port_up("", 1, NULL);
	const uint16_t b = test_port_add("");
	struct test_flow flow = test_flow(a, b, 60);

	EXPECT_OK(test_port_configure(b, 1, 1, NULL, NULL));
	for (unsigned int round = 0; round < 2; round++) {
		EXPECT(test_wait_peers(a, 0) && !test_link_is_up(b));
		EXPECT_EQ(test_offer(a, 0, &flow, 4), 0);
		EXPECT_OK(rte_eth_dev_start(b));
		EXPECT(test_wait_peers(a, 1) && test_wait_peers(b, 1));
		EXPECT(test_transfer(a, b, &flow, 4, 4));
		EXPECT_OK(rte_eth_dev_stop(b));
	}
	EXPECT_EQ(test_stats(a).oerrors, 0);
	return TEST_SUCCESS;
}

/* Releases that have no name for 400 Gb/s are told the next speed below. */
#ifdef RTE_ETH_SPEED_NUM_400G
#define CN5000_SPEED RTE_ETH_SPEED_NUM_400G
#else
#define CN5000_SPEED RTE_ETH_SPEED_NUM_200G
#endif

static int
test_speed(void)
{
	static const struct {
		const char *chip;
		uint32_t speed;
	} chips[] = {{"opa100", RTE_ETH_SPEED_NUM_100G}, {"cn5000", CN5000_SPEED}};

	for (unsigned int index = 0; index < RTE_DIM(chips); index++) {
		struct rte_eth_dev_info info;
		struct rte_eth_link link;
		uint16_t a, b;

		test_fabric_make("chip=%s", chips[index].chip);
		test_port_pair("", 1, NULL, &a, &b);
		EXPECT_OK(rte_eth_link_get(a, &link));
		EXPECT_EQ(link.link_speed, chips[index].speed);
		EXPECT_EQ(link.link_duplex, RTE_ETH_LINK_FULL_DUPLEX);
		EXPECT_OK(rte_eth_dev_info_get(a, &info));
		EXPECT(info.speed_capa >= RTE_ETH_LINK_SPEED_100G);
		EXPECT_OK(rte_eth_dev_stop(a));
		EXPECT_OK(test_port_configure(
			a, 1, 1, &(struct rte_eth_conf){.link_speeds = info.speed_capa}, NULL));
		EXPECT_EQ(test_port_configure(
				  a, 1, 1,
				  &(struct rte_eth_conf){.link_speeds = RTE_ETH_LINK_SPEED_10G},
				  NULL),
			  -EINVAL);
		EXPECT(test_logged("sets the speed, now %u Mb/s", link.link_speed));
	}
	return TEST_SUCCESS;
}

static int
test_link_set_down_and_up(void)
{
	struct test_flow flow;
	uint16_t a, b;

	test_port_pair("", 1, NULL, &a, &b);
	flow = test_flow(a, b, 60);
	EXPECT_OK(rte_eth_dev_set_link_down(a));
	EXPECT(!test_link_is_up(a) && test_wait_peers(b, 0));
	EXPECT_EQ(test_offer(a, 0, &flow, 1), 0);
	EXPECT_OK(rte_eth_dev_set_link_up(a));
	EXPECT(test_wait_peers(a, 1) && test_wait_peers(b, 1));
	EXPECT(test_reaches(a, b) && test_reaches(b, a));
	return TEST_SUCCESS;
}

static int
test_link_events(void)
{
	const uint16_t a = test_port_up("", 1, &(struct rte_eth_conf){.intr_conf.lsc = 1});
	uint16_t b;

	events = 0;
	EXPECT_OK(rte_eth_dev_callback_register(a, RTE_ETH_EVENT_INTR_LSC, note_event, NULL));
	b = test_port_up("", 1, NULL);
	EXPECT(TEST_EVENTUALLY(HFI1_ACQUIRE(events) == 1) && was_up);
	EXPECT_OK(rte_eth_dev_set_link_down(a));
	EXPECT(TEST_EVENTUALLY(HFI1_ACQUIRE(events) == 2) && !was_up);
	EXPECT_OK(rte_eth_dev_set_link_up(a));
	EXPECT(TEST_EVENTUALLY(HFI1_ACQUIRE(events) == 3) && was_up);
	test_port_remove(b);
	EXPECT(TEST_EVENTUALLY(HFI1_ACQUIRE(events) == 4) && !was_up);
	EXPECT(stop_listening(a, RTE_ETH_EVENT_INTR_LSC));
	return TEST_SUCCESS;
}

static int
test_removal_event(void)
{
	struct hfi1_model_fault fault = {.kind = HFI1_MODEL_FATAL};
	struct hfi1_error error;
	uint16_t a, b;

	test_port_pair("", 1, &(struct rte_eth_conf){.intr_conf.rmv = 1}, &a, &b);
	events = 0;
	EXPECT_OK(rte_eth_dev_callback_register(a, RTE_ETH_EVENT_INTR_RMV, note_event, NULL));
	EXPECT(!rte_eth_dev_is_removed(a));
	fault.unit = test_unit(a);
	EXPECT_OK(hfi1_model_inject(test_fabric, &fault, &error));
	EXPECT(TEST_EVENTUALLY(HFI1_ACQUIRE(events) == 1));
	EXPECT(rte_eth_dev_is_removed(a) && !rte_eth_dev_is_removed(b));
	EXPECT(stop_listening(a, RTE_ETH_EVENT_INTR_RMV));
	return TEST_SUCCESS;
}

static int
close_port(uint16_t port, enum rte_eth_event_type type __rte_unused, void *argument __rte_unused,
	   void *result __rte_unused)
{
	HFI1_RELEASE(events, rte_eth_dev_stop(port) == 0 && rte_eth_dev_close(port) == 0);
	return 0;
}

static int
test_a_callback_may_close_its_port(void)
{
	const enum rte_eth_event_type type = RTE_ETH_EVENT_INTR_LSC;
	const uint16_t a = test_port_up("", 1, &(struct rte_eth_conf){.intr_conf.lsc = 1});

	events = 0;
	EXPECT_OK(rte_eth_dev_callback_register(a, type, close_port, NULL));
	(void)test_port_up("", 1, NULL);
	EXPECT(TEST_EVENTUALLY(HFI1_ACQUIRE(events) == 1));
	EXPECT(!rte_eth_dev_is_valid_port(a));
	/* ethdev keeps it for the next port with this number, and forgets it only by this call. */
	EXPECT(TEST_EVENTUALLY(
		rte_eth_dev_callback_unregister(RTE_ETH_ALL, type, close_port, NULL) == 0));
	return TEST_SUCCESS;
}

static int
restart(uint16_t port, uint32_t loopback)
{
	EXPECT_OK(rte_eth_dev_stop(port));
	EXPECT_OK(test_port_configure(port, 1, 1, &(struct rte_eth_conf){.lpbk_mode = loopback},
				      NULL));
	return rte_eth_dev_start(port);
}

static int
test_loopback_needs_no_peer(void)
{
	const uint16_t port = test_port_up("", 1, &(struct rte_eth_conf){.lpbk_mode = 1});
	struct test_flow flow = test_flow(port, port, RTE_ETHER_HDR_LEN);

	EXPECT(test_wait_peers(port, 1));
	flow.lengths = RTE_ETHER_MTU + 1;
	EXPECT(test_transfer(port, port, &flow, 3000, 100));
	EXPECT_EQ(test_logged("duplicate"), 0);
	return TEST_SUCCESS;
}

static int
test_looped_port_leaves_the_segment(void)
{
	const uint16_t port = test_port_up("", 1, NULL);
	const uint16_t a = test_port_up("", 1, NULL);
	const uint16_t b = test_port_up("", 1, NULL);

	for (unsigned int round = 0; round < 2; round++) {
		EXPECT_OK(restart(port, 1));
		EXPECT(test_wait_peers(port, 1) && test_wait_peers(a, 1));
		EXPECT_EQ(test_who_gets_to(port, test_mac(port), TEST_BROADCAST), RTE_BIT32(port));
		EXPECT_EQ(test_who_gets_to(a, test_mac(a), TEST_BROADCAST), RTE_BIT32(b));
		EXPECT_OK(restart(port, 0));
		EXPECT(test_wait_peers(port, 2) && test_wait_peers(a, 2));
		EXPECT_EQ(test_who_gets_to(port, test_mac(port), TEST_BROADCAST),
			  RTE_BIT32(a) | RTE_BIT32(b));
		EXPECT(test_reaches(a, port));
	}
	return TEST_SUCCESS;
}

static struct unit_test_suite suite = {
	.suite_name = "hfi1 link",
	.unit_test_cases =
		{
			TEST_PORT_CASE(test_link_is_up_while_a_peer_receives),
			TEST_PORT_CASE(test_speed),
			TEST_PORT_CASE(test_link_set_down_and_up),
			TEST_PORT_CASE(test_link_events),
			TEST_PORT_CASE(test_removal_event),
			TEST_PORT_CASE(test_a_callback_may_close_its_port),
			TEST_PORT_CASE(test_loopback_needs_no_peer),
			TEST_PORT_CASE(test_looped_port_leaves_the_segment),
			TEST_CASES_END(),
		},
};

HFI1_REGISTER_SUITE(hfi1_link_autotest, suite);
