/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Preloaded, it makes a program become the user nobody on SIGUSR1, as VPP does once it runs. */

#include <signal.h>
#include <unistd.h>

#include <rte_common.h>

#define NOBODY 65534

static void
drop_privilege(int number)
{
	static const char done[] = "privilege is dropped\n";

	if (setgid(NOBODY) < 0 || setuid(NOBODY) < 0 ||
	    write(STDOUT_FILENO, done, sizeof(done) - 1) < 0)
		_exit(number);
}

RTE_INIT(await_signal)
{
	(void)signal(SIGUSR1, drop_privilege);
}
