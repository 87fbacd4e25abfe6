/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_port.h"

#include <rte_malloc.h>
#include <rte_rwlock.h>

struct hfi1_process *hfi1_processes[RTE_MAX_ETHPORTS];
static rte_rwlock_t visitors[RTE_MAX_ETHPORTS];

void *
hfi1_zmalloc_near(size_t size, int numa_node)
{
	void *memory = rte_zmalloc_socket("net_hfi1", size, RTE_CACHE_LINE_SIZE, numa_node);

	return memory != NULL ? memory : rte_zmalloc("net_hfi1", size, RTE_CACHE_LINE_SIZE);
}

int
hfi1_port_init_lock(struct hfi1_port *port)
{
	pthread_mutexattr_t attributes;
	int result;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	result = pthread_mutex_init(&port->lock, &attributes);
	pthread_mutexattr_destroy(&attributes);
	return -result;
}

/* A secondary process only changes settings under the lock, and half a change is still valid. */
static bool
is_taken(struct hfi1_port *port, int result)
{
	return result == 0 || (result == EOWNERDEAD && pthread_mutex_consistent(&port->lock) == 0);
}

void
hfi1_port_lock(struct hfi1_port *port)
{
	(void)is_taken(port, pthread_mutex_lock(&port->lock));
}

bool
hfi1_port_try_lock(struct hfi1_port *port)
{
	return is_taken(port, pthread_mutex_trylock(&port->lock));
}

void
hfi1_port_unlock(struct hfi1_port *port)
{
	pthread_mutex_unlock(&port->lock);
}

void
hfi1_processes_set(uint16_t port_id, struct hfi1_process *process)
{
	rte_rwlock_write_lock(&visitors[port_id]);
	hfi1_processes[port_id] = process;
	rte_rwlock_write_unlock(&visitors[port_id]);
}

bool
hfi1_processes_visit(uint16_t port_id, void (*visit)(struct hfi1_process *process, void *argument),
		     void *argument)
{
	struct hfi1_process *process;

	if (port_id >= RTE_MAX_ETHPORTS || rte_rwlock_read_trylock(&visitors[port_id]) != 0)
		return false;
	process = hfi1_processes[port_id];
	if (process != NULL)
		visit(process, argument);
	rte_rwlock_read_unlock(&visitors[port_id]);
	return process != NULL;
}
