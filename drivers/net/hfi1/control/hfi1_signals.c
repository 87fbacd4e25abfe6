/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_signals.h"

#include <signal.h>

#include <rte_common.h>
#include <rte_per_lcore.h>

static RTE_DEFINE_PER_LCORE(unsigned int, depth);
static RTE_DEFINE_PER_LCORE(sigset_t, mask_before);

void
hfi1_signals_block(void)
{
	/* Linux kills a process at once if the signal for its own fault is blocked. */
	static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};

	if (RTE_PER_LCORE(depth) == 0) {
		sigset_t blocked;

		sigfillset(&blocked);
		for (unsigned int index = 0; index < RTE_DIM(faults); index++)
			sigdelset(&blocked, faults[index]);
		pthread_sigmask(SIG_BLOCK, &blocked, &RTE_PER_LCORE(mask_before));
	}
	RTE_PER_LCORE(depth)++;
}

void
hfi1_signals_restore(void)
{
	if (--RTE_PER_LCORE(depth) == 0)
		pthread_sigmask(SIG_SETMASK, &RTE_PER_LCORE(mask_before), NULL);
}
