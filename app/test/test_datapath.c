/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_test_port.h"

static int
test_frames_cross_both_ways(void)
{
	uint16_t a, b;

	test_port_pair("", 1, NULL, &a, &b);
	EXPECT(test_reaches(a, b));
	EXPECT(test_reaches(b, a));
	return TEST_SUCCESS;
}

static struct unit_test_suite suite = {
	.suite_name = "hfi1 datapath",
	.unit_test_cases =
		{
			TEST_PORT_CASE(test_frames_cross_both_ways),
			TEST_CASES_END(),
		},
};

HFI1_REGISTER_SUITE(hfi1_datapath_autotest, suite);
