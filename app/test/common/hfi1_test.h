/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Registration of the driver's suites with DPDK's test runner. */

#ifndef HFI1_TEST_H
#define HFI1_TEST_H

#include <stdio.h>
#include <string.h>

#include <rte_common.h>
#include <rte_debug.h>
#include <rte_log.h>

#include <test.h>

void hfi1_test_register(struct test_command *command);

/*
 * Makes a struct unit_test_suite runnable by its own name and as part of hfi1_autotest.
 * Use it once in test_<topic>.c: HFI1_REGISTER_SUITE(hfi1_<topic>_autotest, suite);
 */
#define HFI1_REGISTER_SUITE(name, suite)                                                           \
	static int hfi1_run_suite(void)                                                            \
	{                                                                                          \
		return unit_test_suite_runner(&(suite));                                           \
	}                                                                                          \
	static struct test_command hfi1_suite_command;                                             \
	RTE_INIT(name)                                                                             \
	{                                                                                          \
		hfi1_test_register(&hfi1_suite_command);                                           \
	}                                                                                          \
	static struct test_command hfi1_suite_command = {.command = #name,                         \
							 .callback = hfi1_run_suite}

#endif
