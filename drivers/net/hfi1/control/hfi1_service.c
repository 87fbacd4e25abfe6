/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Who runs the passes: a service lcore if there is one, the control thread, and calls that wait. */

#include "hfi1_service.h"

#include <unistd.h>

#include <rte_service_component.h>

#include "hfi1_dead_holder.h"
#include "hfi1_fork.h"
#include "hfi1_queue_state.h"
#include "hfi1_rendezvous.h"
#include "hfi1_reset.h"
#include "hfi1_sequence_sync.h"

static void
pass_if_stale(struct hfi1_process *process, void *worked)
{
	if (process->service != NULL &&
	    rte_get_tsc_cycles() - HFI1_LOAD(process->port->last_pass) >=
		    hfi1_ticks(HFI1_PASS_INTERVAL_US))
		*(bool *)worked = hfi1_service_pass(process);
}

static int32_t
run_on_lcore(void *argument)
{
	const struct rte_eth_dev *dev = argument;
	bool worked = false;

	(void)hfi1_processes_visit(dev - rte_eth_devices, pass_if_stale, &worked);
	return worked ? 0 : -EAGAIN;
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
control_round(void *argument)
{
	struct hfi1_process *process = argument;
	struct hfi1_service *service = process->service;
	bool worked;

	pass_if_stale(process, &worked);
	hfi1_rule_transfer_work(process);
	hfi1_link_reread(process);
	hfi1_link_check_freeze(process);
	hfi1_reset_run(process);
	if (service->registered && !service->mapped &&
	    hfi1_is_due(&service->next_mapping, rte_get_tsc_cycles(), US_PER_S))
		service->mapped = map_to_lcore(service->id);
	if (rte_get_tsc_cycles() < HFI1_LOAD(service->moving_until))
		return HFI1_PASS_INTERVAL_US;
	if (rte_get_tsc_cycles() < HFI1_LOAD(service->poll_fast_until))
		return HFI1_BUSY_SLEEP_US;
	return RTE_MAX(HFI1_LOAD(service->idle_sleep_us), HFI1_IDLE_SLEEP_US);
}

static const struct hfi1_thread_ops control_thread = {.role = "ctl", .round = control_round};

int
hfi1_service_start(struct hfi1_process *process, const char *rendezvous, struct hfi1_error *error)
{
	int result = rendezvous[0] != '\0' ? hfi1_rendezvous_start(process, rendezvous, error) : 0;

	if (result != 0)
		return result;
	process->service->owner = getpid();
	hfi1_fork_prepare();
	register_service(process);
	return hfi1_thread_start(&process->service->thread, &control_thread, process,
				 process->port_id, error);
}

static bool
is_stale(const struct hfi1_port *port, uint32_t microseconds)
{
	return rte_get_tsc_cycles() > HFI1_LOAD(port->last_pass) + hfi1_ticks(microseconds);
}

/* After daemon(), one child gets threads of its own, once the parent has ended. */
static void
take_over(struct hfi1_process *process)
{
	struct hfi1_service *service = process->service;
	struct hfi1_error error;
	bool is_mine;

	if (!is_stale(process->port, 2 * HFI1_IDLE_SLEEP_US) || getppid() == service->owner ||
	    process->dp.mapped_serials[HFI1_CONTROL] == 0 || !hfi1_port_try_lock(process))
		return;
	is_mine = service->is_inherited &&
		  HFI1_CAS(process->port->takeovers, (uint32_t){service->takeovers},
			   service->takeovers + 1);
	if (is_mine) {
		service->takeovers++;
		service->owner = getpid();
		HFI1_STORE(service->is_inherited, false);
		hfi1_free_dead_holders_gates(process, HFI1_GATE_SERVICE);
		if (hfi1_rendezvous_restart(process, &error) != 0 ||
		    hfi1_thread_start(&service->thread, &control_thread, process, process->port_id,
				      &error) != 0)
			HFI1_LOG(ERR, process->port->name, "after a fork: %s", error.text);
	}
	hfi1_port_unlock(process);
}

static void
pass_now(struct hfi1_process *process, void *is_inherited)
{
	if (process->service != NULL && HFI1_LOAD(process->service->is_inherited)) {
		take_over(process);
		*(bool *)is_inherited |= HFI1_LOAD(process->service->is_inherited);
	}
	(void)hfi1_service_pass(process);
}

static void
pass_all(void)
{
	bool is_inherited = false;

	for (uint16_t port_id = 0; port_id < RTE_MAX_ETHPORTS; port_id++)
		(void)hfi1_processes_visit(port_id, pass_now, &is_inherited);
	if (!is_inherited && HFI1_LOAD(hfi1_forked))
		HFI1_STORE(hfi1_forked, false);
}

static void
outrank_caller(struct hfi1_process *process, void *argument __rte_unused)
{
	if (process->service == NULL || HFI1_LOAD(process->service->is_inherited))
		return;
	hfi1_thread_outrank_caller(&process->service->thread);
	if (hfi1_port_try_lock(process)) {
		hfi1_rendezvous_outrank_caller(process);
		hfi1_port_unlock(process);
	}
}

void
hfi1_service_revive(struct hfi1_process *process)
{
	if (process->service == NULL || !is_stale(process->port, HFI1_STALE_SERVICE_US))
		return;
	for (uint16_t port_id = 0; port_id < RTE_MAX_ETHPORTS; port_id++)
		(void)hfi1_processes_visit(port_id, outrank_caller, NULL);
	pass_all();
	/* If their priority could not be raised, threads of the same one get their turn. */
	sched_yield();
}

bool
hfi1_service_wait(struct hfi1_process *process, uint32_t timeout_us, hfi1_condition_t *condition,
		  void *argument)
{
	const uint64_t deadline = rte_get_tsc_cycles() + hfi1_ticks(timeout_us);

	for (unsigned int round = 0;; round++) {
		/* Read first, so that a caller that was descheduled still has a last look. */
		const bool is_late = rte_get_tsc_cycles() > deadline;
		bool holds;

		if (round != 0)
			pass_all();
		hfi1_port_lock(process);
		holds = condition(process, argument);
		hfi1_port_unlock(process);
		if (holds || is_late)
			return holds;
		/* Peers in this process answer within a few rounds. */
		if (round > 5)
			rte_delay_us_sleep(HFI1_BUSY_SLEEP_US / 4);
	}
}

static bool
are_known(struct hfi1_process *process, void *generation)
{
	return hfi1_settings_are_known(process->port, *(uint32_t *)generation);
}

void
hfi1_service_announce(struct hfi1_process *process)
{
	uint32_t generation = hfi1_settings_changed(process->port);

	(void)hfi1_service_wait(process, HFI1_SETTLE_US, are_known, &generation);
}

static bool
are_rings_empty(struct hfi1_process *process, void *deadline)
{
	bool are_empty = true;

	HFI1_FOREACH_OPEN_PAIR(process->port, pair)
		are_empty &= hfi1_pair_empty_ring(process, pair, *(uint64_t *)deadline);
	return are_empty;
}

static void
empty_rings(struct hfi1_process *process)
{
	uint64_t deadline = rte_get_tsc_cycles() + hfi1_ticks(HFI1_TX_DRAIN_MAX_US / 2);

	(void)hfi1_service_wait(process, HFI1_TX_DRAIN_MAX_US, are_rings_empty, &deadline);
}

/* What a stop left in the rings arrives, or its receivers learn that it will not. */
static void
settle_sequences(struct hfi1_process *process)
{
	empty_rings(process);
	hfi1_port_lock(process);
	HFI1_FOREACH_OPEN_PAIR(process->port, pair)
		hfi1_sequence_sync_now(process, pair);
	hfi1_port_unlock(process);
	empty_rings(process);
}

/* Tells the peers, and lets the packets that do so leave the ring. */
static bool
has_left(struct hfi1_process *process, void *argument __rte_unused)
{
	struct hfi1_queue_pair *control = process->port->pairs[HFI1_CONTROL];

	if (!hfi1_protocol_leave(process))
		return false;
	hfi1_queue_begin_stop(process, control, &control->tx);
	hfi1_pair_continue_stops(process, control, rte_get_tsc_cycles());
	return control->tx.state == HFI1_QUEUE_STOPPED;
}

static bool
is_own(struct hfi1_process *process, void *argument __rte_unused)
{
	return !process->service->is_inherited;
}

bool
hfi1_service_stop(struct hfi1_process *process)
{
	struct hfi1_service *service = process->service;
	bool ended;

	if (!hfi1_service_wait(process, HFI1_SETTLE_US, is_own, NULL))
		return false;
	ended = hfi1_thread_stop(&service->thread, HFI1_RESET_WAIT_US);

	hfi1_rendezvous_stop(process);
	unregister_service(service);
	hfi1_port_lock(process);
	service->stopped = true;
	hfi1_secondaries_reap(process);
	hfi1_secondaries_forget(process);
	hfi1_port_unlock(process);
	if (process->port->pairs[HFI1_CONTROL] != NULL) {
		settle_sequences(process);
		(void)hfi1_service_wait(process, 2 * HFI1_TX_DRAIN_US, has_left, NULL);
	}
	hfi1_link_cancel_callbacks(process);
	return ended;
}
