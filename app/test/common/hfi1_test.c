/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* hfi1_autotest: every suite of the driver, one after the other. */

#include "hfi1_test.h"

#define MAX_SUITES 128U

/* The runner's own list is private to it. */
static const struct test_command *suites[MAX_SUITES];
static unsigned int suite_count;

void
hfi1_test_register(struct test_command *command)
{
	RTE_VERIFY(suite_count < MAX_SUITES);
	suites[suite_count++] = command;
	add_test_command(command);
}

static int
run_all_suites(void)
{
	int result = TEST_SKIPPED;

	for (unsigned int i = 0; i < suite_count; i++) {
		int outcome = suites[i]->callback();

		if (outcome != TEST_SUCCESS && outcome != TEST_SKIPPED) {
			printf("%s failed\n", suites[i]->command);
			result = TEST_FAILED;
		} else if (result == TEST_SKIPPED) {
			result = outcome;
		}
	}
	return result;
}

static struct test_command all_suites = {.command = "hfi1_autotest", .callback = run_all_suites};

RTE_INIT(hfi1_autotest)
{
	add_test_command(&all_suites);
}
