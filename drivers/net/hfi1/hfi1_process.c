/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_process.h"

#include <stdlib.h>

#include "hfi1_hash.h"
#include "hfi1_mp.h"
#include "hfi1_queue_pair.h"
#include "hfi1_rx.h"
#include "hfi1_service.h"

/* The longest that a descheduled burst is waited for again, after a stop has waited for it. */
#define LAST_WAIT_US HFI1_TICK_US

struct hfi1_process *
hfi1_process_create(struct rte_eth_dev *dev, struct rte_device *device)
{
	struct hfi1_process *process =
		aligned_alloc(alignof(struct hfi1_process), sizeof(*process));
	const enum hfi1_simd simd = hfi1_simd_choose();

	if (process == NULL)
		return NULL;
	*process = (struct hfi1_process){
		.dp = {.holder = HFI1_GATE_PRIMARY,
		       .simd = simd,
		       .write = hfi1_pio_writer(simd),
		       .unpack = hfi1_rx_unpacker(simd),
		       .gfni = hfi1_hash_has_gfni()},
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.port_id = dev->data->port_id,
		.dev = dev,
		.device = device,
	};
	dev->device = device;
	dev->process_private = process;
	return process;
}

void
hfi1_process_bind(struct hfi1_process *process)
{
	struct hfi1_port *port = process->port;

	process->dp.tables = &port->tables;
	process->dp.control_rxq = &port->pairs[HFI1_CONTROL]->rxq;
	process->dp.control_txq = &port->pairs[HFI1_CONTROL]->txq;
}

void
hfi1_process_publish(struct hfi1_process *process)
{
	hfi1_datapaths[process->port_id] = &process->dp;
	hfi1_processes_set(process->port_id, process);
}

/* Who may still use the port after its close. */
struct users {
	bool here;
	bool elsewhere;
};

static bool
is_unused(struct hfi1_process *process, void *argument)
{
	struct users *users = argument;

	*users = (struct users){0};
	HFI1_FOREACH_PAIR(process->port, pair) {
		const uint32_t holders[] = {HFI1_ACQUIRE(pair->rxq.common.gate.holder),
					    HFI1_ACQUIRE(pair->txq.common.gate.holder)};

		for (unsigned int index = 0; index < RTE_DIM(holders); index++) {
			users->here |= holders[index] == process->dp.holder;
			users->elsewhere |= holders[index] != 0;
		}
	}
	return !users->here && (process->service == NULL || !users->elsewhere);
}

/* A secondary process must not read the port once the primary has freed it. */
static bool
is_port_there(const struct hfi1_process *process)
{
	return process->port != NULL && process->dev->data->dev_private == process->port &&
	       process->dp.control_rxq != NULL;
}

/* What a suspended or interrupted burst will touch when it goes on is never freed. */
void
hfi1_process_destroy(struct hfi1_process *process)
{
	const bool is_primary = process->service != NULL;
	const bool thread_is_stuck = is_primary && !hfi1_service_stop(process);
	struct users users = {0};

	hfi1_mp_detach(process);
	hfi1_processes_set(process->port_id, NULL);
	process->dev->process_private = NULL;
	if (is_port_there(process))
		(void)hfi1_service_wait(process, LAST_WAIT_US, is_unused, &users);
	users.here |= thread_is_stuck;

	if (is_primary && (users.here || users.elsewhere)) {
		HFI1_LOG(WARNING, process->port->name,
			 "the port is closed, but %s, so its memory stays allocated",
			 thread_is_stuck ? "the kernel has not returned from a reset"
					 : "a thread or secondary process is still inside a burst");
		process->dev->data->dev_private = NULL;
	} else if (is_primary) {
		hfi1_pairs_free(process->port);
	}
	if (users.here)
		return;
	for (unsigned int index = 0; index < HFI1_PAIRS; index++)
		hfi1_context_close(&process->dp.contexts[index]);
	if (process->adapter != NULL)
		hfi1_adapter_release(process->adapter);
	free(process->service);
	free(process);
}
