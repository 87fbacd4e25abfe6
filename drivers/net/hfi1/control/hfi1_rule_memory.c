/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_rule_memory.h"

#include <stdlib.h>

#include <rte_malloc.h>

#include "hfi1_service_state.h"

/* A polling loop is outside its gate for a small share of the time. */
#define GATE_LOOKS 64U

struct hfi1_rules *
hfi1_rules_allocate(const struct hfi1_port *port, uint32_t size)
{
	struct hfi1_rules *table =
		hfi1_zmalloc_near(hfi1_rules_memory(size), port->identity.numa_node);

	if (table != NULL)
		table->size = size;
	return table;
}

void
hfi1_rules_retire(struct hfi1_process *process, const struct hfi1_rules *table)
{
	struct hfi1_rule_exchange *exchange = &process->service->rules;
	struct hfi1_rules *retired = (struct hfi1_rules *)(uintptr_t)table;

	if (retired == NULL)
		return;
	retired->readers = UINT64_MAX;
	SLIST_INSERT_HEAD(&exchange->retired, retired, retired);
	exchange->retired_count++;
	HFI1_STORE(exchange->has_work, true);
}

static bool
is_seen_empty(struct hfi1_gate *gate)
{
	for (unsigned int looks = 0; looks < GATE_LOOKS; looks++) {
		/* A write, so that a burst which enters later sees what came before this. */
		if (HFI1_ADD(gate->holder, 0) == 0)
			return true;
		rte_pause();
	}
	return false;
}

/* Rx bursts read the port's own table, and Tx bursts those of its peers. */
static bool
is_unread(const struct hfi1_port *port, struct hfi1_rules *table)
{
	for (uint64_t rest = table->readers; rest != 0; rest &= rest - 1) {
		struct hfi1_queue_pair *pair = port->pairs[rte_ctz64(rest)];

		if (pair == NULL ||
		    is_seen_empty(table->is_own ? &pair->rxq.common.gate : &pair->txq.common.gate))
			table->readers &= ~RTE_BIT64(rte_ctz64(rest));
	}
	return table->readers == 0;
}

bool
hfi1_rules_are_unread(struct hfi1_process *process)
{
	struct hfi1_rules *table;
	bool all = true;

	SLIST_FOREACH(table, &process->service->rules.retired, retired)
	all &= is_unread(process->port, table);
	return all;
}

static struct hfi1_rules *
take_unread(struct hfi1_process *process)
{
	struct hfi1_rule_exchange *exchange = &process->service->rules;
	struct hfi1_rules *table;

	hfi1_port_lock(process);
	SLIST_FOREACH(table, &exchange->retired, retired)
	{
		if (is_unread(process->port, table))
			break;
	}
	if (table != NULL) {
		SLIST_REMOVE(&exchange->retired, table, hfi1_rules, retired);
		exchange->retired_count--;
	} else if (exchange->retired_count != 0) {
		HFI1_STORE(exchange->has_work, true);
	}
	hfi1_port_unlock(process);
	return table;
}

void
hfi1_rules_collect(struct hfi1_process *process)
{
	for (struct hfi1_rules *table; (table = take_unread(process)) != NULL;)
		rte_free(table);
}

void
hfi1_rules_free_all(struct hfi1_process *process)
{
	struct hfi1_service *service = process->service;

	hfi1_rules_retire(process, process->port->tables.filter.rules);
	for (uint32_t slot = 0; slot < service->protocol.used; slot++) {
		hfi1_rules_retire(process, service->protocol.peers[slot].info.rules);
		free(service->rules.buffers[slot]);
	}
	for (struct hfi1_rules *table; (table = SLIST_FIRST(&service->rules.retired)) != NULL;
	     rte_free(table))
		SLIST_REMOVE_HEAD(&service->rules.retired, retired);
}
