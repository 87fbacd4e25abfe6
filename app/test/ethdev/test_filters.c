/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Addresses, and the filters that decide what a port takes. */

#include "hfi1_test_port.h"

#define MULTICAST_LIMIT 256U

static uint16_t sender, port;

/* The only peer is sent all unicast, so the filters alone decide. */
static bool
takes(struct rte_ether_addr to)
{
	return test_who_gets_to(sender, test_mac(sender), to) == RTE_BIT32(port);
}

static bool
takes_tag(uint16_t type, uint16_t tag)
{
	const struct {
		struct rte_ether_hdr ether;
		struct rte_vlan_hdr vlan;
	} frame = {{test_mac(port), test_mac(sender), rte_cpu_to_be_16(type)},
		   {rte_cpu_to_be_16(tag), RTE_BE16(RTE_ETHER_TYPE_ARP)}};

	return test_who_gets(sender, &frame, sizeof(frame)) == RTE_BIT32(port);
}

static bool
takes_vlan(uint16_t tag)
{
	return takes_tag(RTE_ETHER_TYPE_VLAN, tag);
}

static int
test_promiscuous_mode(void)
{
	test_port_pair("", 1, NULL, &sender, &port);
	for (unsigned int round = 0; round < 2; round++) {
		EXPECT(takes(test_mac(port)) && takes(TEST_BROADCAST));
		EXPECT(!takes(TEST_UNICAST(1)) && !takes(TEST_MULTICAST(1)));
		EXPECT_OK(rte_eth_promiscuous_enable(port));
		EXPECT(takes(TEST_UNICAST(1)) && takes(TEST_MULTICAST(1)));
		EXPECT_OK(rte_eth_promiscuous_disable(port));
	}
	EXPECT_EQ(test_xstat(port, "rx_filtered"), 2);
	EXPECT_EQ(test_xstat(sender, "tx_multicast_unwanted"), 2);
	EXPECT_EQ(test_stats(port).ipackets, 8);
	EXPECT_EQ(test_stats(port).ibytes, 8 * RTE_ETHER_MIN_LEN);
	EXPECT_EQ(test_stats(port).ierrors + test_stats(port).imissed, 0);
	return TEST_SUCCESS;
}

static int
test_allmulticast_mode(void)
{
	test_port_pair("", 1, NULL, &sender, &port);
	EXPECT_OK(rte_eth_allmulticast_enable(port));
	EXPECT(takes(TEST_MULTICAST(1)) && !takes(TEST_UNICAST(1)));
	EXPECT_OK(rte_eth_allmulticast_disable(port));
	EXPECT(!takes(TEST_MULTICAST(1)) && takes(TEST_BROADCAST));
	return TEST_SUCCESS;
}

static int
test_address_is_set_while_running(void)
{
	struct rte_ether_addr first;

	test_port_pair("", 1, NULL, &sender, &port);
	first = test_mac(port);
	EXPECT_OK(rte_eth_dev_default_mac_addr_set(port, &TEST_UNICAST(1)));
	EXPECT(takes(TEST_UNICAST(1)) && !takes(first));
	return TEST_SUCCESS;
}

static int
test_addresses_are_added_and_removed(void)
{
	struct rte_eth_dev_info info;

	test_port_pair("", 1, NULL, &sender, &port);
	/* With a third port, an address that the sender was not told is flooded. */
	(void)test_port_up("", 1, NULL);
	EXPECT(test_wait_peers(sender, 2));
	EXPECT_OK(rte_eth_dev_info_get(port, &info));
	for (unsigned int index = 1; index < info.max_mac_addrs; index++)
		EXPECT_OK(rte_eth_dev_mac_addr_add(port, &TEST_UNICAST(index), 0));
	EXPECT_EQ(rte_eth_dev_mac_addr_add(port, &TEST_UNICAST(0), 0), -ENOSPC);
	for (unsigned int index = 1; index < info.max_mac_addrs; index++)
		EXPECT(takes(TEST_UNICAST(index)));
	EXPECT_EQ(test_xstat(sender, "tx_flooded"), 0);
	for (unsigned int index = 1; index < info.max_mac_addrs; index += 2)
		EXPECT_OK(rte_eth_dev_mac_addr_remove(port, &TEST_UNICAST(index)));
	for (unsigned int index = 1; index < info.max_mac_addrs; index++)
		EXPECT_EQ(takes(TEST_UNICAST(index)), index % 2 == 0);
	/* An empty place in the list matches nothing. */
	EXPECT(!takes((struct rte_ether_addr){0}));
	EXPECT_OK(rte_eth_dev_mac_addr_add(port, &TEST_MULTICAST(1), 0));
	EXPECT(takes(TEST_MULTICAST(1)));
	return TEST_SUCCESS;
}

static int
test_multicast_list(void)
{
	struct rte_ether_addr list[MULTICAST_LIMIT + 1];

	test_port_pair("", 1, NULL, &sender, &port);
	for (unsigned int index = 0; index < RTE_DIM(list); index++)
		list[index] = TEST_MULTICAST(index);
	EXPECT_OK(rte_eth_dev_set_mc_addr_list(port, list, MULTICAST_LIMIT));
	for (unsigned int index = 0; index < RTE_DIM(list); index++)
		EXPECT_EQ(takes(list[index]), index < MULTICAST_LIMIT);

	EXPECT_OK(rte_eth_dev_set_mc_addr_list(port, list + 5, 1));
	EXPECT_EQ(rte_eth_dev_set_mc_addr_list(port, list, RTE_DIM(list)), -ENOSPC);
	EXPECT(test_logged("limit of %u", MULTICAST_LIMIT));
	list[1] = TEST_UNICAST(1);
	EXPECT_EQ(rte_eth_dev_set_mc_addr_list(port, list, 2), -EINVAL);
	EXPECT(test_logged("entry 1 of the multicast list is unicast"));
	EXPECT(takes(list[5]) && !takes(list[0]) && !takes(list[6]));

	EXPECT_OK(rte_eth_dev_set_mc_addr_list(port, NULL, 0));
	EXPECT(!takes(list[5]));
	return TEST_SUCCESS;
}

static int
test_vlan_filter(void)
{
	static const uint16_t vlans[] = {1, 63, 64, RTE_ETHER_MAX_VLAN_ID};
	const uint16_t priority = 5 << 13;

	test_port_pair("", 1, NULL, &sender, &port);
	EXPECT(takes_vlan(7));
	EXPECT_OK(rte_eth_dev_set_vlan_offload(port, RTE_ETH_VLAN_FILTER_OFFLOAD));
	EXPECT(takes(test_mac(port)) && takes_vlan(priority));
	for (unsigned int index = 0; index < RTE_DIM(vlans); index++) {
		EXPECT(!takes_vlan(vlans[index]) && !takes_tag(RTE_ETHER_TYPE_QINQ, vlans[index]));
		EXPECT_OK(rte_eth_dev_vlan_filter(port, vlans[index], 1));
		EXPECT(takes_vlan(vlans[index] | priority));
		EXPECT(takes_tag(RTE_ETHER_TYPE_QINQ, vlans[index]));
	}
	EXPECT_OK(rte_eth_dev_vlan_filter(port, 63, 0));
	EXPECT(!takes_vlan(63) && takes_vlan(1) && takes_vlan(64));
	EXPECT_EQ(rte_eth_dev_set_vlan_offload(port, RTE_ETH_VLAN_EXTEND_OFFLOAD), -EINVAL);
	EXPECT(!takes_vlan(63));
	EXPECT_OK(rte_eth_dev_set_vlan_offload(port, 0));
	EXPECT(takes_vlan(63));
	return TEST_SUCCESS;
}

static int
test_filters_outlast_a_restart(void)
{
	const struct rte_eth_conf conf = {.rxmode.offloads = RTE_ETH_RX_OFFLOAD_VLAN_FILTER};

	test_port_pair("", 1, &conf, &sender, &port);
	EXPECT_OK(rte_eth_dev_vlan_filter(port, 5, 1));
	EXPECT_OK(rte_eth_dev_mac_addr_add(port, &TEST_UNICAST(1), 0));
	EXPECT_OK(rte_eth_dev_set_mc_addr_list(port, &TEST_MULTICAST(1), 1));
	EXPECT_OK(rte_eth_dev_stop(port));
	EXPECT_OK(rte_eth_dev_default_mac_addr_set(port, &TEST_UNICAST(2)));
	EXPECT_OK(test_port_configure(port, 2, 2, &conf, NULL));
	EXPECT_OK(rte_eth_dev_start(port));
	EXPECT(takes_vlan(5) && !takes_vlan(6));
	EXPECT(takes(TEST_UNICAST(1)) && takes(TEST_UNICAST(2)) && !takes(TEST_UNICAST(3)));
	EXPECT(takes(TEST_MULTICAST(1)) && !takes(TEST_MULTICAST(2)));
	return TEST_SUCCESS;
}

/* Applications take an empty burst for an empty queue, and may then sleep. */
static int
test_wanted_frames_come_out_from_among_others(void)
{
	struct rte_mbuf *mbufs[TEST_MAX_BURST];
	struct test_flow wanted, other;

	test_port_pair("", 1, NULL, &sender, &port);
	wanted = test_flow(sender, port, 60);
	other = wanted;
	other.to = TEST_UNICAST(1);
	for (unsigned int index = 0; index < RTE_DIM(mbufs); index++)
		mbufs[index] = index % 50 == 49 ? test_frame(&wanted, wanted.sent++)
						: test_frame(&other, index);
	EXPECT_EQ(test_send(sender, 0, mbufs, RTE_DIM(mbufs)), RTE_DIM(mbufs));
	EXPECT_EQ(test_take(port, 0, &wanted, 32), wanted.sent);
	EXPECT_EQ(test_xstat(port, "rx_filtered"), RTE_DIM(mbufs) - wanted.sent);
	return TEST_SUCCESS;
}

static struct unit_test_suite suite = {
	.suite_name = "hfi1 filters",
	.unit_test_cases =
		{
			TEST_PORT_CASE(test_promiscuous_mode),
			TEST_PORT_CASE(test_allmulticast_mode),
			TEST_PORT_CASE(test_address_is_set_while_running),
			TEST_PORT_CASE(test_addresses_are_added_and_removed),
			TEST_PORT_CASE(test_multicast_list),
			TEST_PORT_CASE(test_vlan_filter),
			TEST_PORT_CASE(test_filters_outlast_a_restart),
			TEST_PORT_CASE(test_wanted_frames_come_out_from_among_others),
			TEST_CASES_END(),
		},
};

HFI1_REGISTER_SUITE(hfi1_filters_autotest, suite);
