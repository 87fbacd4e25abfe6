/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* What a port or its peer misses while it is away: last losses, a new LID, and changes of rules. */

#include <rte_flow.h>
#include <rte_malloc.h>

#include "hfi1_port.h"
#include "hfi1_rules.h"
#include "hfi1_service.h"
#include "hfi1_test.h"
#include "hfi1_test_fault.h"

static uint16_t sender;
static uint16_t receiver;

static int
test_a_sender_closes_while_its_receiver_does_not_poll(void)
{
	static const char *const settings[] = {"like=opa100 header_entries=64",
					       "header_entries=64 hol_timeout=1"};

	for (unsigned int fabric = 0; fabric < RTE_DIM(settings); fabric++) {
		struct test_flow flow;
		uint64_t counted;

		test_fabric_make("%s", settings[fabric]);
		test_port_pair("", 1, NULL, &sender, &receiver);
		flow = test_flow(sender, receiver, 1400);
		EXPECT(test_send_packets(sender, &flow, 1000));
		EXPECT_OK(rte_eth_dev_stop(sender));
		counted = test_stats(sender).oerrors;
		test_port_remove(sender);
		EXPECT(test_wait_peers(receiver, 0));
		EXPECT(TEST_EVENTUALLY((counted += test_drain(receiver, 0)) +
					       test_stats(receiver).imissed ==
				       flow.sent));
		EXPECT(test_stats(receiver).imissed != 0);
	}
	return TEST_SUCCESS;
}

static int
test_a_new_port_takes_a_peers_old_lid(void)
{
	struct test_flow flow;
	uint16_t newcomer;
	uint32_t lid;

	test_port_pair("", 1, NULL, &sender, &receiver);
	lid = test_adapter(receiver)->lid;
	newcomer = test_port_add("");
	TEST_INJECT(receiver, HFI1_MODEL_LINK_DOWN);
	TEST_INJECT(receiver, HFI1_MODEL_LID_CHANGE, .lid = 99);
	TEST_INJECT(newcomer, HFI1_MODEL_LID_CHANGE, .lid = lid);
	EXPECT_OK(test_port_configure(newcomer, 1, 1, NULL, NULL));
	EXPECT_OK(rte_eth_promiscuous_enable(newcomer));
	EXPECT_OK(rte_eth_dev_start(newcomer));
	EXPECT(test_resumes(sender, newcomer, TEST_RESUME_MS));

	flow = test_flow(sender, receiver, 64);
	EXPECT(test_push(sender, 0, &flow, 100));
	TEST_INJECT(receiver, HFI1_MODEL_LINK_UP);
	EXPECT(TEST_TAKE_UNTIL(receiver, &flow, 32,
			       flow.received + test_stats(receiver).imissed == flow.sent));
	EXPECT_EQ(test_drain(newcomer, 0) + test_xstat(newcomer, "rx_stale_dropped"), 0);
	return TEST_SUCCESS;
}

static struct rte_flow *
steer(struct rte_ether_addr from, uint16_t queue)
{
	const struct rte_flow_item_eth spec = {.hdr.src_addr = from};
	const struct rte_flow_item_eth mask = {.hdr.src_addr = TEST_BROADCAST};
	const struct rte_flow_item pattern[] = {{RTE_FLOW_ITEM_TYPE_ETH, &spec, NULL, &mask}, {0}};
	const struct rte_flow_action actions[] = {
		{RTE_FLOW_ACTION_TYPE_QUEUE, &(struct rte_flow_action_queue){queue}}, {0}};

	return rte_flow_create(receiver, &(struct rte_flow_attr){.ingress = 1}, pattern, actions,
			       NULL);
}

static struct test_flow
flow_from(unsigned int station)
{
	return (struct test_flow){test_mac(receiver), TEST_UNICAST(station), 64};
}

static bool
comes_to(struct test_flow *flow, uint16_t queue)
{
	return test_push(sender, 0, flow, 1) && TEST_WITHIN(20, test_drain(receiver, queue) != 0);
}

/* With its service held, the sender goes on as one does that has just been resumed. */
static int
test_a_destroyed_rule_steers_no_frame_of_a_sender_that_missed_it(void)
{
	struct test_flow steered, plain;
	struct rte_flow *rule;

	test_port_pair("", 2, NULL, &sender, &receiver);
	steered = flow_from(1);
	plain = flow_from(2);
	rule = steer(steered.from, 1);
	EXPECT(rule != NULL && TEST_EVENTUALLY(comes_to(&steered, 1)));

	test_hold_service(sender);
	EXPECT_OK(rte_flow_destroy(receiver, rule, NULL));
	EXPECT(test_push(sender, 0, &steered, 10) && test_push(sender, 0, &plain, 10));
	EXPECT(test_all_arrive(receiver, &plain));
	EXPECT_EQ(test_drain(receiver, 1), 0);
	EXPECT_EQ(test_xstat(receiver, "rx_misdirected_dropped"), 10);
	EXPECT_EQ(test_stats(receiver).imissed, 10);
	test_release_services();
	EXPECT(TEST_EVENTUALLY(comes_to(&steered, 0)));
	EXPECT_EQ(test_drain(receiver, 1), 0);
	return TEST_SUCCESS;
}

/* Whether the receiver would check the steering of the sender's frames. */
static bool
is_checked(void)
{
	const struct hfi1_peers *of_sender =
		&hfi1_control_of(hfi1_processes[sender])->protocol.peers;

	return HFI1_LOAD(hfi1_processes[receiver]->port->tables.peers.slots[0].rules_stamp) !=
	       hfi1_peer_in(of_sender, 0)->info.rules_stamp;
}

/* Does what a call of rte_flow does when the sender never answers, but without the long wait. */
static bool
is_checked_after_a_missed_change(void)
{
	struct hfi1_process *process = hfi1_processes[receiver];
	struct hfi1_rule_transfer *rules = &hfi1_control_of(process)->protocol.rules;
	bool result;

	hfi1_port_lock(process);
	rules->version.epoch++;
	(void)hfi1_rule_transfer_send(rules, hfi1_peer_in(rules->peers, 0), rte_get_tsc_cycles());
	hfi1_rule_transfer_end(rules);
	result = is_checked();
	hfi1_port_unlock(process);
	return result;
}

/* A stamp has three bits, so new ones soon come round to the one that the sender still has. */
static int
test_a_sender_is_checked_however_many_changes_it_misses(void)
{
	struct test_flow steered;

	test_port_pair("", 2, NULL, &sender, &receiver);
	steered = flow_from(1);
	for (unsigned int absence = 0; absence < 3; absence++) {
		/* This returns once the sender has caught up. */
		EXPECT(steer(steered.from, 1) != NULL && TEST_EVENTUALLY(comes_to(&steered, 1)));
		test_hold_service(sender);
		for (unsigned int change = 0; change < 20; change++)
			EXPECT(is_checked_after_a_missed_change());
		test_release_services();
	}
	return TEST_SUCCESS;
}

/* Leaves the receiver believing that the sender has no rules and no stamp. */
static void
lose_the_acknowledgement(void)
{
	struct hfi1_process *process = hfi1_processes[receiver];
	struct hfi1_rule_transfer *rules = &hfi1_control_of(process)->protocol.rules;

	hfi1_port_lock(process);
	hfi1_rule_transfer_take_ack(rules, hfi1_peer_in(rules->peers, 0),
				    &(struct hfi1_wire_rules_ack){0}, rte_get_tsc_cycles());
	hfi1_port_unlock(process);
}

static int
test_a_sender_is_checked_whose_acknowledgement_was_lost(void)
{
	struct test_flow steered;

	test_port_pair("", 2, NULL, &sender, &receiver);
	steered = flow_from(1);
	test_hold_service(sender);
	EXPECT(is_checked_after_a_missed_change());
	test_release_services();
	EXPECT(steer(steered.from, 1) != NULL && TEST_EVENTUALLY(comes_to(&steered, 1)));
	EXPECT(TEST_EVENTUALLY(!is_checked()));

	test_hold_service(sender);
	lose_the_acknowledgement();
	for (unsigned int change = 0; change < 20; change++)
		EXPECT(is_checked_after_a_missed_change());
	return TEST_SUCCESS;
}

static void *
hog_heap(void)
{
	void *list = NULL;

	for (size_t size = RTE_BIT32(30); size >= RTE_CACHE_LINE_SIZE; size /= 2) {
		for (void **block; (block = rte_malloc(NULL, size, 0)) != NULL; list = block)
			*block = list;
	}
	return list;
}

static int
test_a_rule_that_a_peer_has_no_memory_for_is_refused(void)
{
	struct test_flow old, new;
	struct rte_flow *refused;
	void *one_table, *hogged;
	int cause;

	test_port_pair("", 2, NULL, &sender, &receiver);
	old = flow_from(1);
	new = flow_from(2);
	EXPECT(steer(old.from, 1) != NULL);
	/* Both ports have one heap, which then holds the owner's new table but not the sender's
	 * copy. */
	one_table = rte_malloc(
		NULL,
		hfi1_rules_memory(2 * hfi1_processes[receiver]->port->tables.filter.rules->size),
		0);
	hogged = hog_heap();
	rte_free(one_table);
	refused = steer(new.from, 1);
	cause = rte_errno;
	for (void *next; hogged != NULL; hogged = next) {
		next = *(void **)hogged;
		rte_free(hogged);
	}
	EXPECT(refused == NULL && cause == ENOMEM);
	EXPECT(test_logged("has no memory for the flow rules") == 1);
	EXPECT(TEST_EVENTUALLY(comes_to(&old, 1)) && TEST_EVENTUALLY(comes_to(&new, 0)));
	EXPECT(steer(new.from, 1) != NULL && TEST_EVENTUALLY(comes_to(&new, 1)));
	return TEST_SUCCESS;
}

static struct unit_test_suite suite = {
	.suite_name = "hfi1 absence",
	.unit_test_cases =
		{
			TEST_PORT_CASE(test_a_sender_closes_while_its_receiver_does_not_poll),
			TEST_PORT_CASE(test_a_new_port_takes_a_peers_old_lid),
			TEST_FAULT_CASE(
				test_a_destroyed_rule_steers_no_frame_of_a_sender_that_missed_it),
			TEST_FAULT_CASE(test_a_sender_is_checked_however_many_changes_it_misses),
			TEST_FAULT_CASE(test_a_sender_is_checked_whose_acknowledgement_was_lost),
			TEST_PORT_CASE(test_a_rule_that_a_peer_has_no_memory_for_is_refused),
			TEST_CASES_END(),
		},
};

HFI1_REGISTER_SUITE(hfi1_absence_autotest, suite);
