/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* What the kernel's module refuses or leaves behind, as the software adapter imitates it. */

#include <linux/capability.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "hfi1_errno.h"
#include "hfi1_test_fault.h"

static int
await_removal(bool link_goes_down)
{
	uint16_t port, peer;

	test_port_pair("", 1, NULL, &port, &peer);
	TEST_INJECT(port, HFI1_MODEL_OVERHEAT);
	if (link_goes_down)
		TEST_INJECT(port, HFI1_MODEL_LINK_DOWN);
	EXPECT(TEST_WITHIN(3 * TEST_PATIENCE_MS, rte_eth_dev_is_removed(port)));
	EXPECT_EQ(test_logged("check its cooling"), 1);
	EXPECT(!test_link_is_up(port) && !rte_eth_dev_is_removed(peer));
	return TEST_SUCCESS;
}

static int
test_an_overheated_adapter_is_removed(void)
{
	return await_removal(false);
}

/* No reset is tried then, so only the question to the kernel can tell. */
static int
test_also_if_its_link_reads_down(void)
{
	return await_removal(true);
}

static int
test_a_lossy_context_writes_no_tail(void)
{
	const struct hfi1_model_adapter_info *adapter;
	struct test_flow flow;
	uint16_t port, peer;

	test_fabric_make("lossy=on");
	test_port_pair("", 1, NULL, &port, &peer);
	flow = test_flow(peer, port, RTE_ETHER_MIN_LEN);
	for (unsigned int round = 0; round < 3; round++) {
		EXPECT(test_transfer(peer, port, &flow, 100, 7));
		EXPECT_OK(rte_eth_dev_stop(port));
		EXPECT_OK(rte_eth_dev_start(port));
		EXPECT(test_wait_peers(peer, 1));
	}
	adapter = test_adapter(port);
	for (unsigned int index = 0; index < adapter->context_count; index++)
		EXPECT_EQ(adapter->contexts[index].tail_writes, 0);
	return TEST_SUCCESS;
}

/* Turns CAP_SYS_ADMIN over for this thread. False if it never had it. */
static bool
toggle_admin(void)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[2];

	RTE_VERIFY(syscall(SYS_capget, &header, sets) == 0);
	sets[0].effective ^= RTE_BIT32(CAP_SYS_ADMIN);
	return syscall(SYS_capset, &header, sets) == 0;
}

static int
test_a_queue_with_another_job_key_is_refused(void)
{
	const uint16_t port = test_port_add("");
	int result;

	if (!toggle_admin()) {
		printf("missing privilege: CAP_SYS_ADMIN, to drop it\n");
		return TEST_SKIPPED;
	}
	result = test_port_configure(port, 1, 1, NULL, NULL);
	RTE_VERIFY(toggle_admin());
	EXPECT_EQ(result, -EPERM);
	EXPECT_EQ(test_logged("drop privilege before the probe"), 1);
	EXPECT_EQ(test_adapter(port)->context_count, 1);
	EXPECT_OK(test_port_configure(port, 1, 1, NULL, NULL));
	return TEST_SUCCESS;
}

static int
test_a_cn5000_is_probed_with_its_cable_out(void)
{
	struct rte_eth_dev_info info;
	uint16_t port, peer;

	test_fabric_make("chip=cn5000 contexts=8");
	peer = test_port_up("port=2", 1, NULL);
	test_fabric_alter("cable=off");
	port = test_port_up("", 1, NULL);
	EXPECT_EQ(test_logged("give port=1 if the cable goes there"), 1);
	TEST_INJECT(port, HFI1_MODEL_LINK_UP);
	EXPECT(test_wait_peers(port, 1) && test_wait_peers(peer, 1) && test_reaches(port, peer));

	/* The other port's contexts are of no use to this one. */
	EXPECT_OK(rte_eth_dev_info_get(port, &info));
	EXPECT_EQ(info.max_rx_queues, 7);
	EXPECT_EQ(hfi1_processes[test_port_add(" Port = 1")]->port->identity.port, 1);
	return TEST_SUCCESS;
}

static int
test_a_port_that_is_not_there_is_refused(void)
{
	EXPECT(test_port_probe("fabric=%s,port=2", test_fabric_name) < 0);
	EXPECT_EQ(test_logged("has no port 2"), 1);
	EXPECT(test_port_probe("fabric=%s,port=3", test_fabric_name) < 0);
	EXPECT_EQ(test_logged("'port=3' is not valid"), 1);
	return TEST_SUCCESS;
}

static int
test_eperm_for_the_pkey_is_harmless_only_without_checks(void)
{
	uint16_t port, peer;

	test_fabric_make("check_pkey=off");
	EXPECT(test_port_probe("fabric=%s", test_fabric_name) < 0);
	EXPECT(test_logged("every packet would halt the context") != 0);
	test_fabric_make("check_pkey=off integrity=off");
	test_port_pair("", 1, NULL, &port, &peer);
	EXPECT(test_reaches(port, peer));
	return TEST_SUCCESS;
}

static int
test_refused_eager_buffers_name_the_kernel(void)
{
	const struct hfi1_adapter adapter = {.name = "hfi1_0"};
	struct hfi1_error error;
	struct utsname host;

	EXPECT_OK(uname(&host));
	(void)hfi1_explain(&error, &adapter, HFI1_CALL_MMAP(HFI1_MAP_EAGER), -EINVAL);
	EXPECT(strstr(error.text, host.release) != NULL);
	EXPECT(strstr(error.text, "opa-psm2 issue 74") != NULL);
	EXPECT(strstr(error.text, "interface") == NULL);
	return TEST_SUCCESS;
}

static struct unit_test_suite suite = {
	.suite_name = "hfi1 refusals of the kernel",
	.unit_test_cases =
		{
			TEST_FAULT_CASE(test_an_overheated_adapter_is_removed),
			TEST_FAULT_CASE(test_also_if_its_link_reads_down),
			TEST_FAULT_CASE(test_a_lossy_context_writes_no_tail),
			TEST_FAULT_CASE(test_a_queue_with_another_job_key_is_refused),
			TEST_FAULT_CASE(test_a_cn5000_is_probed_with_its_cable_out),
			TEST_FAULT_CASE(test_a_port_that_is_not_there_is_refused),
			TEST_FAULT_CASE(test_eperm_for_the_pkey_is_harmless_only_without_checks),
			TEST_FAULT_CASE(test_refused_eager_buffers_name_the_kernel),
			TEST_CASES_END(),
		},
};

HFI1_REGISTER_SUITE(hfi1_kernel_refusals_autotest, suite);
