/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Follows what the fabric manager sets in sysfs: the path and the congestion table. */

#include "hfi1_frame.h"
#include "hfi1_link.h"
#include "hfi1_queue_pair.h"

static int
read_path(struct hfi1_process *process, struct hfi1_path *path, struct hfi1_error *error)
{
	const struct hfi1_port *port = process->port;
	int result = hfi1_path_read(process->adapter, port->identity.port, port->wanted_pkey,
				    port->wanted_sl, path, error);

	if (result != 0)
		return result;
	if (path->lid == 0)
		return HFI1_FAIL(error, ENETDOWN, "%s has no LID; start the fabric manager",
				 process->adapter->name);
	if (path->lid >= HFI1_9B_MULTICAST_BASE && !port->tables.use_16b)
		return HFI1_FAIL(error, ERANGE,
				 "%s has LID 0x%x, too high for 9B headers; give header=16b, or "
				 "assign a LID below 0x%x",
				 process->adapter->name, path->lid, HFI1_9B_MULTICAST_BASE);
	if (path->mtu < HFI1_MIN_LINK_MTU)
		return HFI1_FAIL(error, ERANGE,
				 "sl=%u leads to VL %u, whose MTU is %u on %s; choose an SL that "
				 "the fabric manager has set up",
				 path->sl, path->vl, path->mtu, process->adapter->name);
	return 0;
}

/* Having no free descriptor, or being shut out of sysfs, says nothing about the link. */
static bool
is_news(int result)
{
	return result == 0 || result == -ENOKEY || result == -ERANGE || result == -ENETDOWN;
}

static void
set_max_mtu(struct hfi1_port *port, uint32_t link_mtu)
{
	uint32_t credits = port->pairs[HFI1_CONTROL]->info.sizes.credits;

	HFI1_STORE(port->max_mtu, hfi1_max_frame(credits, link_mtu) - HFI1_FRAME_OVERHEAD);
}

/* Queues pause while they take up a new path. That is needless if only the speed or LMC differs. */
static bool
changes_packets(struct hfi1_path before, const struct hfi1_path *path)
{
	before.speed_mbps = path->speed_mbps;
	before.lmc = path->lmc;
	return memcmp(&before, path, sizeof(before)) != 0;
}

static void
adopt_path(struct hfi1_link *link, struct hfi1_process *process, const struct hfi1_path *path)
{
	struct hfi1_port *port = process->port;
	const struct hfi1_path before = port->path;

	if (memcmp(path, &before, sizeof(before)) == 0)
		return;
	port->path = *path;
	link->changed_at = rte_get_tsc_cycles();
	if (changes_packets(before, path)) {
		port->path_generation++;
		port->path_changed_at = rte_get_tsc_cycles();
		/* Peers size their packets by this link's MTU too. */
		(void)hfi1_settings_changed(port);
	}
	HFI1_STORE(port->tables.pkey, path->pkey);
	set_max_mtu(port, path->mtu);
	if (before.lid != 0 && before.lid != path->lid) {
		port->lid_is_new = true;
		link->lid_known_by = rte_get_tsc_cycles() + hfi1_ticks(HFI1_SETTLE_US);
		hfi1_count(&port->counters, HFI1_LID_CHANGES, 1);
		HFI1_LOG(WARNING, port->name,
			 "the LID changed from %u; this port is now peer=%u:%u", before.lid,
			 path->lid, port->tables.self.control_context);
	} else {
		HFI1_LOG(NOTICE, port->name,
			 "on %s as peer=%u:%u, segment %u, job key 0x%04x, P_Key 0x%04x, SL %u, SC "
			 "%u, VL %u, MTU up to %u",
			 process->adapter->name, path->lid, port->tables.self.control_context,
			 port->tables.self.segment, port->pairs[HFI1_CONTROL]->info.base.jkey,
			 path->pkey, path->sl, path->sc, path->vl, port->max_mtu);
	}
	HFI1_FOREACH_OPEN_PAIR(port, pair)
		(void)hfi1_pair_follow_path(process, pair);
	port->rejoins++;
}

static void
reread_table(struct hfi1_link *link, struct hfi1_process *process)
{
	struct hfi1_port *port = process->port;
	struct hfi1_cc_table table;
	struct hfi1_error error;
	int result = hfi1_cc_table_read(process->adapter, port->identity.port, port->wanted_sl,
					&table, &error);
	const bool is_unread = result != 0 && result != -ENOENT && result != -EINVAL;

	/* A table that could not be read is no reason to drop the one in use. */
	if (is_unread && port->tables.cc.limit != 0)
		return;
	if (result != 0)
		hfi1_cc_table_builtin(&table);
	hfi1_port_lock(process);
	if (result != 0 && result != link->table_result)
		HFI1_LOG(NOTICE, port->name, "using the built-in congestion table: %s", error.text);
	link->table_result = result;
	hfi1_cc_configure(&port->tables.cc, &table, rte_get_tsc_hz(), port->path.speed_mbps);
	hfi1_port_unlock(process);
}

static int
reread(struct hfi1_link *link, struct hfi1_process *process, struct hfi1_error *error)
{
	struct hfi1_port *port = process->port;
	const uint64_t now = rte_get_tsc_cycles();
	struct hfi1_path path;
	uint32_t downs;
	bool table_due;
	bool path_due;
	int result;

	hfi1_port_lock(process);
	downs = link->downs;
	if (port->path_is_suspect)
		link->next_path = 0;
	port->path_is_suspect = false;
	path_due = link->is_active && !port->removed &&
		   (hfi1_is_due(&link->next_path, now,
				link->path_usable ? HFI1_PATH_PERIOD_US : HFI1_TICK_US) ||
		    now < link->watch_path_until);
	hfi1_port_unlock(process);
	if (!path_due)
		return 0;
	result = read_path(process, &path, error);

	hfi1_port_lock(process);
	if (result == 0) {
		adopt_path(link, process, &path);
		hfi1_warnings_withdraw(port, HFI1_WARNING_LINK);
	}
	if (result == 0 && !link->path_usable && downs != 0)
		HFI1_LOG(NOTICE, port->name, "the link of %s is active again",
			 process->adapter->name);
	if (is_news(result))
		link->path_usable = result == 0 && downs == link->downs;
	table_due = result == 0 && port->tables.cc_enabled &&
		    hfi1_is_due(&link->next_table, now, HFI1_CC_TABLE_PERIOD_US);
	hfi1_port_unlock(process);
	if (table_due)
		reread_table(link, process);
	hfi1_port_lock(process);
	hfi1_link_update_activity(link, process->port);
	hfi1_port_unlock(process);
	return result;
}

uint64_t
hfi1_link_reread(struct hfi1_link *link, struct hfi1_process *process)
{
	struct hfi1_error error;
	const int result = reread(link, process, &error);
	const uint64_t now = rte_get_tsc_cycles();
	bool is_changing;

	hfi1_port_lock(process);
	if (result != 0)
		hfi1_warn(process->port, HFI1_WARNING_LINK, 0, "%s. Until then %s", error.text,
			  link->path_usable ? "the port keeps the path that it has"
					    : "the link is down");
	/* The pass that came before this could not know of the change. */
	is_changing = now < link->watch_path_until || link->changed_at > process->port->last_pass;
	hfi1_port_unlock(process);
	return is_changing ? hfi1_retry_time(now) : HFI1_NEVER;
}

int
hfi1_link_init(struct hfi1_link *link, struct hfi1_process *process, struct hfi1_error *error)
{
	struct hfi1_port *port = process->port;
	const struct hfi1_queue_pair *control = port->pairs[HFI1_CONTROL];
	int result;

	hfi1_port_lock(process);
	set_max_mtu(port, HFI1_MAX_PAYLOAD);
	hfi1_link_watch(link, process, rte_get_tsc_cycles());
	hfi1_port_unlock(process);
	if (!link->is_active)
		HFI1_LOG(WARNING, port->name,
			 "port %u of %s is not Active, and the link is down until it is; check the "
			 "cable and the fabric manager%s",
			 port->identity.port, process->adapter->name,
			 port->identity.port_is_guess ? ", and give port=1 if the cable goes there"
						      : "");
	result = reread(link, process, error);
	if (result != 0 || !port->link_active || control->path_generation == port->path_generation)
		return result;
	/*
	 * The control queue has not taken the path, so the kernel refused its P_Key. Setting that
	 * once more gives the probe the reason to report.
	 */
	return hfi1_context_set_pkey(hfi1_context_of(process, control), &control->info,
				     process->adapter, port->path.pkey, error);
}
