/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_port.h"

#include <rte_malloc.h>

#include "hfi1_signals.h"

struct hfi1_process *hfi1_processes[RTE_MAX_ETHPORTS];
/* Not rte_rwlock: a real-time thread that spun for it would starve the holder. */
static pthread_rwlock_t visitors[RTE_MAX_ETHPORTS];

static void
init_visitors(void)
{
	for (uint16_t port_id = 0; port_id < RTE_MAX_ETHPORTS; port_id++)
		visitors[port_id] =
			(pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}

RTE_INIT(hfi1_init_visitors)
{
	init_visitors();
}

void *
hfi1_zmalloc_near(size_t size, int numa_node)
{
	void *memory = rte_zmalloc_socket("net_hfi1", size, RTE_CACHE_LINE_SIZE, numa_node);

	return memory != NULL ? memory : rte_zmalloc("net_hfi1", size, RTE_CACHE_LINE_SIZE);
}

void
hfi1_settings_copy(uint8_t *to, const uint8_t *from, size_t size)
{
	for (size_t index = 0; index < size; index++)
		HFI1_STORE(to[index], HFI1_LOAD(from[index]));
}

void
hfi1_port_lock(struct hfi1_process *process)
{
	hfi1_signals_block();
	pthread_mutex_lock(&process->lock);
}

bool
hfi1_port_try_lock(struct hfi1_process *process)
{
	hfi1_signals_block();
	if (pthread_mutex_trylock(&process->lock) == 0)
		return true;
	hfi1_signals_restore();
	return false;
}

void
hfi1_port_unlock(struct hfi1_process *process)
{
	pthread_mutex_unlock(&process->lock);
	hfi1_signals_restore();
}

void
hfi1_processes_set(uint16_t port_id, struct hfi1_process *process)
{
	pthread_rwlock_wrlock(&visitors[port_id]);
	HFI1_STORE(hfi1_processes[port_id], process);
	pthread_rwlock_unlock(&visitors[port_id]);
}

bool
hfi1_processes_visit(uint16_t port_id, void (*visit)(struct hfi1_process *process, void *argument),
		     void *argument)
{
	struct hfi1_process *process = NULL;

	if (port_id >= RTE_MAX_ETHPORTS || HFI1_LOAD(hfi1_processes[port_id]) == NULL)
		return false;
	hfi1_signals_block();
	if (pthread_rwlock_tryrdlock(&visitors[port_id]) == 0) {
		process = hfi1_processes[port_id];
		if (process != NULL)
			visit(process, argument);
		pthread_rwlock_unlock(&visitors[port_id]);
	}
	hfi1_signals_restore();
	return process != NULL;
}

void
hfi1_processes_hold(void)
{
	for (uint16_t port_id = 0; port_id < RTE_MAX_ETHPORTS; port_id++)
		pthread_rwlock_rdlock(&visitors[port_id]);
}

void
hfi1_processes_release(bool in_child)
{
	for (uint16_t port_id = 0; port_id < RTE_MAX_ETHPORTS; port_id++)
		pthread_rwlock_unlock(&visitors[port_id]);
	if (in_child)
		init_visitors();
}
