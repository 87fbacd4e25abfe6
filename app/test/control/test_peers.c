/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* How ports find each other, and which of them do. */

#include <stdlib.h>
#include <unistd.h>

#include "hfi1_test_port.h"

struct directory {
	char path[64];
};

static struct directory
make_directory(void)
{
	struct directory directory = {P_tmpdir "/hfi1 test=XXXXXX"};

	RTE_VERIFY(mkdtemp(directory.path) != NULL);
	return directory;
}

static uint16_t
port_in(const struct directory *directory, const char *more)
{
	char devargs[256];

	(void)snprintf(devargs, sizeof(devargs), "rendezvous=%s,%s", directory->path, more);
	return test_port_up(devargs, 1, NULL);
}

/* The control context is the first that a port opens. */
static unsigned int
context_of(uint16_t port)
{
	return test_adapter(port)->contexts[0].number;
}

static int
test_rendezvous_directory(void)
{
	const struct directory directory = make_directory();
	const uint16_t elsewhere = test_port_up("", 1, NULL);
	const uint16_t a = port_in(&directory, "");
	const uint16_t b = port_in(&directory, "");

	EXPECT(test_wait_peers(a, 1) && test_wait_peers(b, 1));
	EXPECT(test_reaches(a, b) && test_reaches(b, a));
	EXPECT(!test_link_is_up(elsewhere));
	EXPECT(rmdir(directory.path) != 0 && errno == ENOTEMPTY);
	test_port_remove(a);
	test_port_remove(b);
	EXPECT_OK(rmdir(directory.path));
	return TEST_SUCCESS;
}

/* Each has a directory to itself, so only peer= can bring them together. */
static int
test_peer_on_one_side_is_enough(void)
{
	const struct directory directories[] = {make_directory(), make_directory(),
						make_directory()};
	const uint16_t a = port_in(&directories[0], "");
	const uint16_t b = port_in(&directories[1], "");
	const unsigned int lids[] = {test_adapter(a)->lid, test_adapter(b)->lid};
	char peers[64];
	uint16_t c;

	EXPECT(test_logged("as peer=%u:%u,", lids[0], context_of(a)));
	EXPECT(!test_link_is_up(a) && !test_link_is_up(b));
	(void)snprintf(peers, sizeof(peers), "peer=%u:%u,peer=0x%X:0x%x", lids[0], context_of(a),
		       lids[1], context_of(b));
	c = port_in(&directories[2], peers);
	EXPECT(test_wait_peers(c, 2) && test_wait_peers(a, 2) && test_wait_peers(b, 2));
	EXPECT(test_reaches(a, b) && test_reaches(a, c) && test_reaches(c, a) &&
	       test_reaches(c, b));
	test_fabric_make("%s", "");
	for (unsigned int index = 0; index < RTE_DIM(directories); index++)
		EXPECT_OK(rmdir(directories[index].path));
	return TEST_SUCCESS;
}

static int
test_named_peer_may_come_later_and_return(void)
{
	const struct directory directories[] = {make_directory(), make_directory()};
	const uint16_t first = test_port_add("");
	char peer[32];
	uint16_t a;

	/* The fabric hands out LIDs in order, and the same one to the same unit. */
	(void)snprintf(peer, sizeof(peer), "peer=%u:%u", test_adapter(first)->lid + 2,
		       context_of(first));
	a = port_in(&directories[0], peer);
	for (unsigned int round = 0; round < 2; round++) {
		uint16_t b;

		EXPECT(test_wait_peers(a, 0));
		b = port_in(&directories[1], "");
		EXPECT(test_wait_peers(a, 1) && test_wait_peers(b, 1));
		EXPECT(test_reaches(a, b) && test_reaches(b, a));
		test_port_remove(b);
	}
	EXPECT_EQ(test_stats(a).imissed, 0);
	test_port_remove(a);
	EXPECT(rmdir(directories[0].path) == 0 && rmdir(directories[1].path) == 0);
	return TEST_SUCCESS;
}

static int
check_apart(const char *one, const char *other)
{
	const uint16_t ports[] = {test_port_up(one, 1, NULL), test_port_up(other, 1, NULL),
				  test_port_up(one, 1, NULL), test_port_up(other, 1, NULL)};

	for (unsigned int index = 0; index < RTE_DIM(ports); index++) {
		EXPECT(test_wait_peers(ports[index], 1));
		EXPECT_EQ(test_who_gets_to(ports[index], test_mac(ports[index]), TEST_BROADCAST),
			  RTE_BIT32(ports[index ^ 2]));
	}
	return TEST_SUCCESS;
}

static int
test_segments_do_not_see_each_other(void)
{
	return check_apart("", "segment=65535");
}

static int
test_partitions_do_not_see_each_other(void)
{
	test_fabric_make("pkeys=0x8001,0x8002,0xffff");
	return check_apart("", "pkey=0x8002,sl=3");
}

/* As testpmd --tx-first does. */
static int
test_start_waits_for_the_peers_that_are_up(void)
{
	const uint16_t ports[] = {test_port_add(""), test_port_add(""), test_port_add("")};

	for (unsigned int index = RTE_DIM(ports); index-- > 0;) {
		EXPECT_OK(test_port_configure(ports[index], 1, 1, NULL, NULL));
		EXPECT_OK(rte_eth_dev_start(ports[index]));
	}
	for (unsigned int index = 0; index < RTE_DIM(ports); index++) {
		struct test_flow flow = test_flow(ports[index], ports[(index + 1) % 3], 60);

		EXPECT(test_push(ports[index], 0, &flow, 32));
		EXPECT_EQ(test_take(ports[(index + 1) % 3], 0, &flow, 32), 32);
	}
	return TEST_SUCCESS;
}

static struct unit_test_suite suite = {
	.suite_name = "hfi1 peers",
	.unit_test_cases =
		{
			TEST_PORT_CASE(test_rendezvous_directory),
			TEST_PORT_CASE(test_peer_on_one_side_is_enough),
			TEST_PORT_CASE(test_named_peer_may_come_later_and_return),
			TEST_PORT_CASE(test_segments_do_not_see_each_other),
			TEST_PORT_CASE(test_partitions_do_not_see_each_other),
			TEST_PORT_CASE(test_start_waits_for_the_peers_that_are_up),
			TEST_CASES_END(),
		},
};

HFI1_REGISTER_SUITE(hfi1_peers_autotest, suite);
