/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Several queues: their counts, states, descriptions and limits. */

#include "hfi1_test_port.h"

static bool
has_states(uint16_t port, uint16_t queue, bool rx_started, bool tx_started)
{
	struct rte_eth_rxq_info rx;
	struct rte_eth_txq_info tx;

	return rte_eth_rx_queue_info_get(port, queue, &rx) == 0 &&
	       rte_eth_tx_queue_info_get(port, queue, &tx) == 0 &&
	       (rx.queue_state == RTE_ETH_QUEUE_STATE_STARTED) == rx_started &&
	       (tx.queue_state == RTE_ETH_QUEUE_STATE_STARTED) == tx_started;
}

static bool
crosses(uint16_t from, uint16_t tx_queue, uint16_t to, uint16_t rx_queue)
{
	struct test_flow flow = test_flow(from, to, 60 + tx_queue);

	return test_push(from, tx_queue, &flow, 10) && test_take(to, rx_queue, &flow, 32) == 10;
}

static bool
refuses(uint16_t port, uint16_t queue)
{
	struct test_flow flow = test_flow(port, port, 60);

	return test_offer(port, queue, &flow, 1) == 0;
}

static uint16_t
port_with(uint16_t rx_queues, uint16_t tx_queues)
{
	const uint16_t port = test_port_add("");

	RTE_VERIFY(test_port_configure(port, rx_queues, tx_queues, NULL, NULL) == 0);
	RTE_VERIFY(rte_eth_dev_start(port) == 0);
	return port;
}

/* OVS sends on more queues than its peer has. */
static int
test_unequal_counts(void)
{
	const uint16_t a = port_with(1, 5);
	const uint16_t b = port_with(3, 2);

	EXPECT(test_wait_peers(a, 1) && test_wait_peers(b, 1));
	for (unsigned int round = 0; round < 10; round++)
		EXPECT(crosses(a, round % 5, b, 0) && crosses(b, round % 2, a, 0));
	EXPECT_EQ(test_stats(a).imissed + test_stats(b).imissed, 0);
	return TEST_SUCCESS;
}

static int
test_ports_that_only_send_or_only_receive(void)
{
	const uint16_t a = port_with(0, 1);
	const uint16_t b = port_with(1, 0);

	EXPECT(test_wait_peers(a, 1) && crosses(a, 0, b, 0));
	EXPECT_EQ(test_xstat(b, "peers_reachable"), 0);
	return TEST_SUCCESS;
}

static int
test_states_follow_the_port(void)
{
	const uint16_t port = test_port_add("");

	EXPECT_OK(test_port_configure(port, 2, 2, NULL, NULL));
	for (unsigned int round = 0; round < 2; round++) {
		EXPECT(has_states(port, 0, false, false) && has_states(port, 1, false, false));
		EXPECT_OK(rte_eth_dev_start(port));
		EXPECT(has_states(port, 0, true, true) && has_states(port, 1, true, true));
		EXPECT_OK(rte_eth_dev_rx_queue_stop(port, 1));
		EXPECT_OK(rte_eth_dev_stop(port));
	}
	return TEST_SUCCESS;
}

static int
test_rx_and_tx_queues_stop_and_start_alone(void)
{
	uint16_t a, b;

	test_port_pair("", 2, NULL, &a, &b);
	for (unsigned int round = 0; round < 2; round++) {
		EXPECT_OK(rte_eth_dev_tx_queue_stop(a, 0));
		EXPECT(has_states(a, 0, true, false));
		EXPECT(refuses(a, 0) && crosses(a, 1, b, 0) && crosses(b, 0, a, 0));
		EXPECT_OK(rte_eth_dev_tx_queue_start(a, 0));
		EXPECT_OK(rte_eth_dev_rx_queue_stop(a, 0));
		EXPECT(has_states(a, 0, false, true));
		EXPECT(crosses(a, 0, b, 0) && crosses(b, 0, a, 1));
		EXPECT_OK(rte_eth_dev_rx_queue_stop(a, 1));
		EXPECT(test_wait_peers(b, 0) && refuses(b, 0));
		EXPECT_OK(rte_eth_dev_rx_queue_start(a, 1));
		EXPECT_OK(rte_eth_dev_rx_queue_start(a, 0));
		EXPECT(crosses(b, 0, a, 0));
	}
	EXPECT_EQ(test_stats(a).ipackets, test_stats(b).opackets);
	EXPECT_EQ(test_stats(a).imissed + test_stats(b).imissed, 0);
	return TEST_SUCCESS;
}

static int
test_deferred_start(void)
{
	const uint16_t a = test_port_add("");
	const uint16_t b = port_with(1, 1);

	EXPECT_OK(test_port_configure(a, 2, 2, NULL, NULL));
	EXPECT_OK(rte_eth_rx_queue_setup(a, 0, 0, SOCKET_ID_ANY,
					 &(struct rte_eth_rxconf){.rx_deferred_start = 1},
					 test_pool));
	EXPECT_OK(rte_eth_tx_queue_setup(a, 1, 0, SOCKET_ID_ANY,
					 &(struct rte_eth_txconf){.tx_deferred_start = 1}));
	EXPECT_OK(rte_eth_dev_start(a));
	EXPECT(has_states(a, 0, false, true) && has_states(a, 1, true, false));
	EXPECT(crosses(b, 0, a, 1) && refuses(a, 1));
	EXPECT_OK(rte_eth_dev_rx_queue_start(a, 0));
	EXPECT_OK(rte_eth_dev_tx_queue_start(a, 1));
	EXPECT(crosses(b, 0, a, 0) && crosses(a, 1, b, 0));
	return TEST_SUCCESS;
}

static int
test_queues_are_set_up_while_running(void)
{
	struct rte_mempool *pool = test_pool_make(64, RTE_MBUF_DEFAULT_DATAROOM);
	const uint16_t a = test_port_add("");
	const uint16_t b = port_with(1, 1);
	struct test_flow flow = test_flow(b, a, 60);
	struct rte_mbuf *mbuf;

	EXPECT_OK(rte_eth_dev_configure(a, 2, 2, &(struct rte_eth_conf){0}));
	EXPECT_OK(rte_eth_dev_start(a));
	EXPECT_OK(rte_eth_tx_queue_setup(a, 1, 0, SOCKET_ID_ANY, NULL));
	EXPECT_OK(rte_eth_rx_queue_setup(a, 1, 0, SOCKET_ID_ANY, NULL, test_pool));
	EXPECT_OK(rte_eth_dev_tx_queue_start(a, 1));
	EXPECT_OK(rte_eth_dev_rx_queue_start(a, 1));
	EXPECT(crosses(a, 1, b, 0) && crosses(b, 0, a, 1));

	EXPECT_OK(rte_eth_dev_rx_queue_stop(a, 1));
	EXPECT_OK(rte_eth_rx_queue_setup(a, 1, 0, SOCKET_ID_ANY, NULL, pool));
	EXPECT_OK(rte_eth_dev_rx_queue_start(a, 1));
	EXPECT(test_push(b, 0, &flow, 1) && test_receive(a, 1, &mbuf, 1) == 1);
	EXPECT(mbuf->pool == pool);
	rte_pktmbuf_free(mbuf);
	return TEST_SUCCESS;
}

static int
test_queue_info_tells_the_setup(void)
{
	const struct rte_eth_conf conf = {.rxmode.offloads = RTE_ETH_RX_OFFLOAD_IPV4_CKSUM};
	const struct rte_eth_rxconf rx_conf = {.offloads = RTE_ETH_RX_OFFLOAD_SCATTER};
	const struct rte_eth_txconf tx_conf = {.offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS,
					       .tx_deferred_start = 1};
	const uint16_t port = test_port_add("");
	struct rte_eth_rxq_info rx;
	struct rte_eth_txq_info tx;

	EXPECT_OK(test_port_configure(port, 2, 2, &conf, NULL));
	EXPECT_OK(rte_eth_rx_queue_setup(port, 1, 2048, SOCKET_ID_ANY, &rx_conf, test_pool));
	EXPECT_OK(rte_eth_tx_queue_setup(port, 1, 100, SOCKET_ID_ANY, &tx_conf));
	EXPECT_OK(rte_eth_rx_queue_info_get(port, 1, &rx));
	EXPECT(rx.mp == test_pool && rx.nb_desc == 2048 && rx.scattered_rx);
	EXPECT_EQ(rx.rx_buf_size, RTE_MBUF_DEFAULT_DATAROOM);
	EXPECT_EQ(rx.conf.offloads, conf.rxmode.offloads | rx_conf.offloads);
	EXPECT_OK(rte_eth_tx_queue_info_get(port, 1, &tx));
	EXPECT(tx.nb_desc == 100 && tx.conf.tx_deferred_start);
	EXPECT_EQ(tx.conf.offloads, tx_conf.offloads);
	EXPECT_OK(rte_eth_rx_queue_info_get(port, 0, &rx));
	EXPECT(rx.nb_desc != 0 && !rx.scattered_rx);
	return TEST_SUCCESS;
}

static int
test_burst_modes(void)
{
	struct rte_eth_burst_mode mode;
	uint16_t a, b;

	test_port_pair("", 1, NULL, &a, &b);
	EXPECT_OK(rte_eth_rx_burst_mode_get(a, 0, &mode));
	EXPECT(strstr(mode.info, "OPA100, sequence, fast handler") != NULL);
	EXPECT_OK(rte_eth_tx_burst_mode_get(a, 0, &mode));
	EXPECT(strstr(mode.info, "PIO, 9B headers") != NULL);
	return TEST_SUCCESS;
}

static int
test_queue_count_is_in_frames(void)
{
	for (unsigned int by_tail = 0; by_tail < 2; by_tail++) {
		struct test_flow flow;
		uint16_t a, b;

		test_fabric_make("header_entries=64 dma_tail=%u", by_tail);
		test_port_pair("", 1, NULL, &a, &b);
		flow = test_flow(a, b, 60);
		for (unsigned int round = 0; round < 200; round++) {
			EXPECT_EQ(rte_eth_rx_queue_count(b, 0), flow.sent - flow.received);
			EXPECT(test_push(a, 0, &flow, round % 20));
			EXPECT(test_take(b, 0, &flow, 9) >= 0);
		}
	}
	return TEST_SUCCESS;
}

static int
test_more_queues_than_contexts_are_refused(void)
{
	uint16_t a, b;

	test_fabric_make("contexts=4");
	test_port_pair("", 3, NULL, &a, &b);
	EXPECT_OK(rte_eth_dev_stop(a));
	EXPECT_EQ(test_port_configure(a, 1, 4, NULL, NULL), -EINVAL);
	EXPECT(test_logged("4 > 3") || test_logged("than max supported 3"));
	EXPECT_OK(test_port_configure(a, 3, 3, NULL, NULL));
	EXPECT_OK(rte_eth_dev_start(a));
	EXPECT(crosses(a, 2, b, 0));
	return TEST_SUCCESS;
}

static bool
passes_quickly(uint16_t from, uint16_t queue, uint16_t to)
{
	const uint64_t deadline = test_deadline(TEST_PATIENCE_MS);
	struct test_flow flow = test_flow(from, to, 1250);

	while (flow.received < 3000 && !test_is_past(deadline) &&
	       test_push(from, queue, &flow, 100))
		(void)test_take(to, 0, &flow, 100);
	return flow.received == 3000;
}

/* A busy machine only slows the sender, so these bounds hold on any. */
static int
test_rate_limit(void)
{
	const uint64_t mbps = 100;
	const uint64_t length = 1250;
	const uint64_t burst = 8;
	struct test_flow flow;
	uint64_t start, microseconds;
	uint16_t a, b;

	test_port_pair("", 2, NULL, &a, &b);
	flow = test_flow(a, b, length);
	start = rte_get_tsc_cycles();
	EXPECT_OK(rte_eth_set_queue_rate_limit(a, 0, mbps));
	EXPECT(test_transfer(a, b, &flow, 1000, burst));
	microseconds = (rte_get_tsc_cycles() - start) * US_PER_S / rte_get_tsc_hz();
	EXPECT((flow.sent - 2 * burst) * length * 8 <= mbps * microseconds);
	/* Waiting for as long as a burst takes at that rate, with a little to spare, is enough. */
	for (unsigned int round = 0; round < 10; round++) {
		rte_delay_us_block(burst * length * 8 / mbps * 21 / 20);
		EXPECT_EQ(test_offer(a, 0, &flow, burst), burst);
	}
	EXPECT_EQ(test_take(b, 0, &flow, TEST_MAX_BURST), 10 * burst);

	EXPECT_OK(rte_eth_set_queue_rate_limit(a, 0, 1));
	/* At this rate, either would take half a minute. */
	EXPECT(passes_quickly(a, 1, b));
	EXPECT_OK(rte_eth_set_queue_rate_limit(a, 0, 0));
	EXPECT(passes_quickly(a, 0, b));
	EXPECT_EQ(test_stats(a).oerrors, 0);
	EXPECT_EQ(rte_eth_set_queue_rate_limit(a, 2, mbps), -EINVAL);
	EXPECT(test_logged("Tx queue 2 is not set up"));
	return TEST_SUCCESS;
}

static struct unit_test_suite suite = {
	.suite_name = "hfi1 queues",
	.unit_test_cases =
		{
			TEST_PORT_CASE(test_unequal_counts),
			TEST_PORT_CASE(test_ports_that_only_send_or_only_receive),
			TEST_PORT_CASE(test_states_follow_the_port),
			TEST_PORT_CASE(test_rx_and_tx_queues_stop_and_start_alone),
			TEST_PORT_CASE(test_deferred_start),
			TEST_PORT_CASE(test_queues_are_set_up_while_running),
			TEST_PORT_CASE(test_queue_info_tells_the_setup),
			TEST_PORT_CASE(test_burst_modes),
			TEST_PORT_CASE(test_queue_count_is_in_frames),
			TEST_PORT_CASE(test_more_queues_than_contexts_are_refused),
			TEST_PORT_CASE(test_rate_limit),
			TEST_CASES_END(),
		},
};

HFI1_REGISTER_SUITE(hfi1_queues_autotest, suite);
