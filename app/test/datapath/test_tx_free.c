/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* When a Tx queue gives back the mbufs of frames that have left. */

#include "hfi1_test_backlog.h"

static struct test_backlog backlog;

static int
test_a_frame_that_need_not_wait_is_freed_at_once(void)
{
	test_backlog_make(&backlog, "", 2, 0, 0);
	EXPECT(test_push(backlog.sender, 0, &backlog.flow, 8));
	EXPECT(rte_mempool_full(backlog.flow.pool));
	EXPECT_EQ(test_xstat(backlog.sender, "tx_queued"), 0);
	EXPECT_EQ(rte_eth_tx_done_cleanup(backlog.sender, 0, 0), 0);
	return TEST_SUCCESS;
}

static int
test_mbufs_come_back_only_in_the_applications_calls(void)
{
	test_backlog_make(&backlog, TEST_BACKLOG_BLOCKING, 2, 0, 0);
	EXPECT_OK(test_backlog_block(&backlog, 100));
	EXPECT_EQ(rte_eth_tx_done_cleanup(backlog.sender, 0, 0), 0);
	EXPECT(test_all_arrive(backlog.receiver, &backlog.flow));
	EXPECT(!TEST_WITHIN(3 * TEST_BACKLOG_STILL_MS,
			    ((void)test_drain(backlog.sender, 0),
			     rte_mempool_in_use_count(backlog.flow.pool) != 100)));

	EXPECT_EQ(rte_eth_tx_done_cleanup(backlog.sender, 0, 7), 7);
	EXPECT_EQ(rte_mempool_in_use_count(backlog.flow.pool), 93);
	EXPECT_EQ(rte_eth_tx_done_cleanup(backlog.sender, 0, 0), 93);
	EXPECT(rte_mempool_full(backlog.flow.pool));

	EXPECT_OK(test_backlog_block(&backlog, 3));
	EXPECT(test_all_arrive(backlog.receiver, &backlog.flow));
	EXPECT(TEST_EVENTUALLY(rte_eth_tx_burst(backlog.sender, 0, NULL, 0) == 0 &&
			       rte_mempool_full(backlog.flow.pool)));
	return TEST_SUCCESS;
}

static int
let_through(unsigned int count)
{
	const uint64_t goal = test_backlog_waiting(&backlog) - count;

	EXPECT(TEST_EVENTUALLY(test_take(backlog.receiver, 0, &backlog.flow, 1) < 0 ||
			       test_backlog_waiting(&backlog) <= goal));
	test_backlog_settle(&backlog);
	EXPECT_EQ(rte_eth_tx_burst(backlog.sender, 0, NULL, 0), 0);
	return TEST_SUCCESS;
}

static int
test_bursts_free_by_the_threshold(void)
{
	struct rte_eth_txq_info info;

	test_backlog_make(&backlog, TEST_BACKLOG_BLOCKING, 2, 1024, 200);
	EXPECT_OK(rte_eth_tx_queue_info_get(backlog.sender, 0, &info));
	EXPECT_EQ(info.conf.tx_free_thresh, 200);
	EXPECT_OK(test_backlog_block(&backlog, 500));
	EXPECT_OK(let_through(20));
	EXPECT_EQ(rte_mempool_in_use_count(backlog.flow.pool), 500);
	EXPECT_OK(let_through(200));
	EXPECT(test_backlog_waiting(&backlog) != 0 &&
	       rte_mempool_in_use_count(backlog.flow.pool) <= 300);
	return TEST_SUCCESS;
}

static int
test_a_pool_smaller_than_the_queue_starves_nobody(void)
{
	test_backlog_make(&backlog, "rate=1000 credits=116", 2, 0, 256);
	backlog.flow.pool = test_pool_make(20, RTE_MBUF_DEFAULT_DATAROOM);
	for (unsigned int round = 0; round < 40; round++) {
		EXPECT_EQ(test_backlog_burst(&backlog, 20), 20);
		EXPECT(TEST_EVENTUALLY(
			(round % 2 == 0 ? rte_eth_tx_burst(backlog.sender, 0, NULL, 0)
					: rte_eth_tx_done_cleanup(backlog.sender, 0, 0)) >= 0 &&
			rte_mempool_full(backlog.flow.pool)));
		EXPECT(test_all_arrive(backlog.receiver, &backlog.flow));
	}
	return TEST_SUCCESS;
}

/* Leaves all of the pool's mbufs in the queue, sent, and then makes no call on the sender. */
static int
run_dry(void)
{
	EXPECT_OK(test_backlog_block(&backlog, backlog.flow.pool->size));
	EXPECT(test_all_arrive(backlog.receiver, &backlog.flow));
	return TEST_SUCCESS;
}

static int
test_the_service_refills_a_dry_pool_if_any_thread_may(void)
{
	test_backlog_make(&backlog, TEST_BACKLOG_BLOCKING, 2, 0, 0);
	backlog.flow.pool = test_pool_make(100, RTE_MBUF_DEFAULT_DATAROOM);
	EXPECT_OK(run_dry());
	EXPECT(TEST_EVENTUALLY(rte_mempool_full(backlog.flow.pool) && test_logged("ran dry") == 1));

	backlog.flow.pool = test_pool_make(200, RTE_MBUF_DEFAULT_DATAROOM);
	EXPECT_OK(test_backlog_block(&backlog, 100));
	EXPECT(test_all_arrive(backlog.receiver, &backlog.flow));
	EXPECT(!TEST_WITHIN(3 * TEST_BACKLOG_STILL_MS,
			    rte_mempool_in_use_count(backlog.flow.pool) != 100));

	backlog.flow.pool = rte_pktmbuf_pool_create_by_ops(
		"single", 100, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE, SOCKET_ID_ANY, "ring_sp_sc");
	EXPECT_OK(run_dry());
	EXPECT(!TEST_WITHIN(3 * TEST_BACKLOG_STILL_MS, !rte_mempool_empty(backlog.flow.pool)));
	EXPECT_OK(rte_eth_dev_stop(backlog.sender));
	EXPECT(rte_mempool_full(backlog.flow.pool));
	rte_mempool_free(backlog.flow.pool);
	return TEST_SUCCESS;
}

static int
test_shared_mbufs_wait_unchanged_and_are_freed_once(void)
{
	struct rte_mbuf *originals[60];
	uint8_t bytes[TEST_BACKLOG_LENGTH];
	uint64_t first;

	test_backlog_make(&backlog, TEST_BACKLOG_BLOCKING, 2, 0, 0);
	EXPECT_OK(test_backlog_block(&backlog, 1));
	first = backlog.flow.sent;
	for (unsigned int index = 0; index < RTE_DIM(originals); index++) {
		struct rte_mbuf *mbuf =
			test_mbuf(backlog.flow.pool, bytes,
				  test_frame_write(&backlog.flow, backlog.flow.sent++, bytes),
				  index % 3 == 0 ? 333 : UINT16_MAX);

		originals[index] = mbuf;
		if (index % 2 == 0)
			mbuf = rte_pktmbuf_clone(mbuf, backlog.flow.pool);
		else
			rte_pktmbuf_refcnt_update(mbuf, 1);
		EXPECT_EQ(test_send(backlog.sender, 0, &mbuf, 1), 1);
	}
	EXPECT(test_all_arrive(backlog.receiver, &backlog.flow));
	EXPECT_OK(rte_eth_dev_stop(backlog.sender));
	for (unsigned int index = 0; index < RTE_DIM(originals); index++) {
		EXPECT(test_frame_is(originals[index], &backlog.flow, first + index));
		for (const struct rte_mbuf *part = originals[index]; part != NULL;
		     part = part->next)
			EXPECT_EQ(rte_mbuf_refcnt_read(part), 1);
	}
	rte_pktmbuf_free_bulk(originals, RTE_DIM(originals));
	EXPECT(rte_mempool_full(backlog.flow.pool));
	return TEST_SUCCESS;
}

static struct unit_test_suite suite = {
	.suite_name = "hfi1 freeing of sent mbufs",
	.unit_test_cases =
		{
			TEST_PORT_CASE(test_a_frame_that_need_not_wait_is_freed_at_once),
			TEST_PORT_CASE(test_mbufs_come_back_only_in_the_applications_calls),
			TEST_PORT_CASE(test_bursts_free_by_the_threshold),
			TEST_PORT_CASE(test_a_pool_smaller_than_the_queue_starves_nobody),
			TEST_PORT_CASE(test_the_service_refills_a_dry_pool_if_any_thread_may),
			TEST_PORT_CASE(test_shared_mbufs_wait_unchanged_and_are_freed_once),
			TEST_CASES_END(),
		},
};

HFI1_REGISTER_SUITE(hfi1_tx_free_autotest, suite);
