/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Who runs the passes: a service lcore if there is one, the control thread, and calls that wait. */

#include "hfi1_service.h"

#include <rte_service_component.h>

#include "hfi1_recovery.h"

static void
pass_if_stale(struct hfi1_process *process, void *argument __rte_unused)
{
	if (process->service != NULL &&
	    rte_get_tsc_cycles() - HFI1_LOAD(process->service->last_pass) >=
		    hfi1_ticks(HFI1_PASS_INTERVAL_US))
		hfi1_service_pass(process);
}

static int32_t
run_on_lcore(void *argument)
{
	const struct rte_eth_dev *dev = argument;

	return hfi1_processes_visit(dev - rte_eth_devices, pass_if_stale, NULL) ? 0 : -EAGAIN;
}

/* EAL maps only the services that exist when it starts. The application's own choice stands. */
static bool
map_to_lcore(uint32_t id)
{
	unsigned int chosen = RTE_MAX_LCORE;

	for (unsigned int lcore = 0; lcore < RTE_MAX_LCORE; lcore++) {
		if (!rte_lcore_has_role(lcore, ROLE_SERVICE))
			continue;
		if (rte_service_map_lcore_get(id, lcore) == 1)
			return true;
		if (rte_service_lcore_may_be_active(lcore) == 1 &&
		    (chosen == RTE_MAX_LCORE || rte_service_lcore_count_services(lcore) <
							rte_service_lcore_count_services(chosen)))
			chosen = lcore;
	}
	return chosen != RTE_MAX_LCORE && rte_service_map_lcore_set(id, chosen, 1) == 0;
}

static void
register_service(struct hfi1_process *process)
{
	struct hfi1_service *service = process->service;
	struct rte_service_spec spec = {
		.callback = run_on_lcore,
		.callback_userdata = process->dev,
		.capabilities = RTE_SERVICE_CAP_MT_SAFE,
		.socket_id = process->port->identity.numa_node,
	};

	(void)snprintf(spec.name, sizeof(spec.name), "net_hfi1_port_%u",
		       process->dev->data->port_id);
	service->registered = rte_service_component_register(&spec, &service->id) == 0;
	if (!service->registered) {
		HFI1_LOG(
			NOTICE, process->port->name,
			"EAL has no room for another service; the control thread will do its work");
		return;
	}
	rte_service_set_stats_enable(service->id, 1);
	rte_service_component_runstate_set(service->id, 1);
	rte_service_runstate_set(service->id, 1);
	service->mapped = map_to_lcore(service->id);
}

/* rte_eal_cleanup ends all services before it removes devices; these calls then just fail. */
static void
unregister_service(struct hfi1_service *service)
{
	const uint64_t deadline = rte_get_tsc_cycles() + hfi1_ticks(HFI1_SETTLE_US);

	if (!service->registered || rte_service_component_runstate_set(service->id, 0) != 0)
		return;
	while (rte_service_may_be_active(service->id) == 1 && rte_get_tsc_cycles() < deadline)
		rte_delay_us_sleep(HFI1_PASS_INTERVAL_US);
	rte_service_component_unregister(service->id);
}

/* Calls that may block are made here, where they hold up no other port. */
static uint32_t
control_round(struct hfi1_process *process)
{
	struct hfi1_service *service = process->service;

	pass_if_stale(process, NULL);
	hfi1_link_reread(process);
	hfi1_recovery_run(process);
	if (service->registered && !service->mapped &&
	    hfi1_is_due(&service->next_mapping, rte_get_tsc_cycles(), US_PER_S))
		service->mapped = map_to_lcore(service->id);
	return rte_get_tsc_cycles() < HFI1_LOAD(service->poll_fast_until) ? HFI1_BUSY_SLEEP_US
									  : HFI1_IDLE_SLEEP_US;
}

int
hfi1_service_start(struct hfi1_process *process, const struct hfi1_devargs *devargs,
		   const char *rendezvous, struct hfi1_error *error)
{
	int result = 0;

	hfi1_port_lock(process->port);
	for (unsigned int peer = 0; peer < devargs->peer_count; peer++)
		hfi1_discovery_add(process, devargs->peers[peer], HFI1_FOR_EVER);
	hfi1_port_unlock(process->port);
	if (rendezvous[0] != '\0')
		result = hfi1_rendezvous_start(process, rendezvous, error);
	if (result != 0)
		return result;
	register_service(process);
	return hfi1_thread_start(&process->service->thread, "ctl", control_round, process, error);
}

void
hfi1_service_stop(struct hfi1_process *process)
{
	struct hfi1_service *service = process->service;

	hfi1_thread_stop(&service->thread);
	hfi1_rendezvous_stop(process);
	unregister_service(service);
	hfi1_port_lock(process->port);
	service->stopped = true;
	if (process->port->pairs[HFI1_CONTROL] != NULL)
		hfi1_protocol_leave(process);
	hfi1_mp_forget_all(process);
	hfi1_port_unlock(process->port);
	hfi1_link_cancel_callbacks(process);
}

static void
pass_now(struct hfi1_process *process, void *argument __rte_unused)
{
	hfi1_service_pass(process);
}

static bool
is_settled(struct hfi1_process *process, uint64_t since)
{
	const struct hfi1_service *service = process->service;
	struct hfi1_port *port = process->port;
	bool settled;

	hfi1_port_lock(port);
	settled = port->settled == port->generation &&
		  (service == NULL || (service->last_pass >= since &&
				       rte_get_tsc_cycles() >= service->discovery.awaited_until));
	hfi1_port_unlock(port);
	return settled;
}

void
hfi1_service_settle(struct hfi1_process *process)
{
	const uint64_t since = rte_get_tsc_cycles();

	/* Peers in this process answer within a few rounds, so those go by without a sleep. */
	for (unsigned int round = 0;; round++) {
		for (uint16_t port_id = 0; port_id < RTE_MAX_ETHPORTS; port_id++)
			(void)hfi1_processes_visit(port_id, pass_now, NULL);
		if (is_settled(process, since) ||
		    rte_get_tsc_cycles() - since > hfi1_ticks(HFI1_SETTLE_US))
			return;
		if (round >= 4)
			rte_delay_us_sleep(HFI1_BUSY_SLEEP_US / 4);
	}
}
