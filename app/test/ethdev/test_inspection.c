/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* What a port tells of its queues and its adapter, and a reset of it. */

#include <rte_mbuf_dyn.h>

#include "hfi1_test_port.h"

static uint16_t sender, port;

static int
test_timestamps_follow_the_clock(void)
{
	struct test_flow flow;
	uint64_t flag;
	int offset;

	test_port_pair("", 1,
		       &(struct rte_eth_conf){.rxmode.offloads = RTE_ETH_RX_OFFLOAD_TIMESTAMP},
		       &sender, &port);
	offset = rte_mbuf_dynfield_lookup(RTE_MBUF_DYNFIELD_TIMESTAMP_NAME, NULL);
	EXPECT(offset >= 0);
	flag = RTE_BIT64(rte_mbuf_dynflag_lookup(RTE_MBUF_DYNFLAG_RX_TIMESTAMP_NAME, NULL));
	flow = test_flow(sender, port, 60);
	for (unsigned int round = 0; round < 3; round++) {
		struct rte_mbuf *mbuf;
		uint64_t times[3];
		uint64_t flags;

		EXPECT_OK(rte_eth_read_clock(port, &times[0]));
		EXPECT(test_push(sender, 0, &flow, 1) && test_receive(port, 0, &mbuf, 1) == 1);
		EXPECT_OK(rte_eth_read_clock(port, &times[2]));
		times[1] = *RTE_MBUF_DYNFIELD(mbuf, offset, rte_mbuf_timestamp_t *);
		flags = mbuf->ol_flags;
		rte_pktmbuf_free(mbuf);
		EXPECT(flags == flag && times[0] < times[1] && times[1] < times[2]);
	}
	return TEST_SUCCESS;
}

static int
test_rx_descriptor_status(void)
{
	struct rte_eth_rxq_info queue;
	struct test_flow flow;

	test_port_pair("", 1, NULL, &sender, &port);
	EXPECT_OK(rte_eth_rx_queue_info_get(port, 0, &queue));
	flow = test_flow(sender, port, 60);
	EXPECT(test_push(sender, 0, &flow, 5));
	for (uint16_t waiting = 5; waiting != 0; waiting--) {
		EXPECT(TEST_EVENTUALLY(rte_eth_rx_descriptor_status(port, 0, waiting - 1) ==
				       RTE_ETH_RX_DESC_DONE));
		EXPECT_EQ(rte_eth_rx_descriptor_status(port, 0, waiting), RTE_ETH_RX_DESC_AVAIL);
		EXPECT(TEST_EVENTUALLY(test_take(port, 0, &flow, 1) == 1));
	}
	EXPECT_EQ(rte_eth_rx_descriptor_status(port, 0, 0), RTE_ETH_RX_DESC_AVAIL);
	EXPECT_EQ(rte_eth_rx_descriptor_status(port, 0, queue.nb_desc), -EINVAL);
	return TEST_SUCCESS;
}

static int
test_registers(void)
{
	/* Five of the control context, and then of each queue. The second is the header queue's
	 * head. */
	const unsigned int head = 5 + 1;
	struct rte_dev_reg_info info = {0};
	uint64_t before[15];
	uint64_t after;

	test_port_pair("", 2, NULL, &sender, &port);
	EXPECT_OK(rte_eth_dev_get_reg_info(port, &info));
	EXPECT(info.length == RTE_DIM(before) && info.width == sizeof(uint64_t) &&
	       info.version != 0);
	info.data = before;
	EXPECT_OK(rte_eth_dev_get_reg_info(port, &info));
	for (unsigned int round = 0; round < 20; round++)
		EXPECT(test_reaches(sender, port));
	info = (struct rte_dev_reg_info){.data = &after, .offset = head, .length = 1};
	EXPECT_OK(rte_eth_dev_get_reg_info(port, &info));
	EXPECT(before[head] == 0 && after != 0);
	info.offset = RTE_DIM(before);
	EXPECT_EQ(rte_eth_dev_get_reg_info(port, &info), -EINVAL);
	return TEST_SUCCESS;
}

static int
test_a_reset_gives_the_queues_back_and_the_port_works_again(void)
{
	struct rte_ether_addr group = TEST_MULTICAST(1);
	struct test_flow flow;

	test_port_pair("", 4, NULL, &sender, &port);
	EXPECT_OK(rte_eth_dev_set_mc_addr_list(port, &group, 1));
	flow = test_flow(sender, port, 60);
	EXPECT(test_push(sender, 0, &flow, 5));
	EXPECT_OK(rte_eth_dev_reset(port));
	EXPECT(test_adapter(port)->context_count == 1 && test_wait_peers(sender, 0));
	EXPECT_EQ(test_stats(port).imissed, 5);
	EXPECT_EQ(rte_eth_dev_start(port), -EINVAL);
	EXPECT_OK(test_port_configure(port, 1, 1, NULL, NULL));
	EXPECT_OK(rte_eth_dev_start(port));
	EXPECT(test_wait_peers(sender, 1) && test_reaches(sender, port) &&
	       test_reaches(port, sender));
	EXPECT_EQ(test_who_gets_to(sender, test_mac(sender), group), 0);
	return TEST_SUCCESS;
}

static struct unit_test_suite suite = {
	.suite_name = "hfi1 inspection",
	.unit_test_cases =
		{
			TEST_PORT_CASE(test_timestamps_follow_the_clock),
			TEST_PORT_CASE(test_rx_descriptor_status),
			TEST_PORT_CASE(test_registers),
			TEST_PORT_CASE(test_a_reset_gives_the_queues_back_and_the_port_works_again),
			TEST_CASES_END(),
		},
};

HFI1_REGISTER_SUITE(hfi1_inspection_autotest, suite);
