/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_peer_state.h"

#include <wchar.h>

/* A gigabyte. Windows are compared as 32-bit counts of blocks. */
#define MOST_RX_BLOCKS RTE_BIT32(24)

static struct hfi1_peer *
writable(struct hfi1_peers *peers, const struct hfi1_peer *peer)
{
	return &peers->by_slot[hfi1_peer_slot(peer)];
}

static struct hfi1_peer_entry *
entry_of(const struct hfi1_peers *peers, const struct hfi1_peer *peer)
{
	return &peers->port->tables.peers.slots[hfi1_peer_slot(peer)];
}

void
hfi1_peer_watch(struct hfi1_peers *peers, const struct hfi1_peer *peer, uint64_t since)
{
	const uint32_t slot = hfi1_peer_slot(peer);

	if (peer->state == HFI1_PEER_GONE)
		return;
	if (peer->watched_since == 0 || peer->watched_since > since)
		peers->by_slot[slot].watched_since = since;
	peers->watched[slot / 64] |= RTE_BIT64(slot % 64);
}

void
hfi1_peer_unwatch(struct hfi1_peers *peers, const struct hfi1_peer *peer)
{
	const uint32_t slot = hfi1_peer_slot(peer);

	peers->watched[slot / 64] &= ~RTE_BIT64(slot % 64);
	peers->by_slot[slot].watched_since = 0;
}

/* wmemchr is the C library's vectorized search for a 32-bit word. */
static const struct hfi1_peer *
search(const struct hfi1_peers *peers, const uint32_t *keys, uint32_t key)
{
	const wchar_t *found = wmemchr((const wchar_t *)keys, (wchar_t)key, peers->used);

	return found != NULL && key != 0 ? &peers->by_slot[found - (const wchar_t *)keys] : NULL;
}

const struct hfi1_peer *
hfi1_peer_at(const struct hfi1_peers *peers, struct hfi1_endpoint endpoint)
{
	return search(peers, peers->endpoints, hfi1_endpoint_pack(endpoint));
}

const struct hfi1_peer *
hfi1_peer_of(const struct hfi1_peers *peers, const struct hfi1_wire_header *header)
{
	const uint32_t slot = hfi1_peer_table_identify(&peers->port->tables.peers, header);

	return slot != HFI1_NO_SLOT ? &peers->by_slot[slot]
				    : search(peers, peers->incarnations, header->from);
}

struct hfi1_peer_name
hfi1_peer_name(const struct hfi1_peer *peer)
{
	struct hfi1_peer_name name;

	(void)snprintf(name.text, sizeof(name.text),
		       peer->host_name[0] != '\0' ? "peer %u:%u (%s)" : "peer %u:%u%s",
		       peer->info.lid, peer->info.control_context, peer->host_name);
	return name;
}

bool
hfi1_peer_answers_at(const struct hfi1_peers *peers, uint32_t lid, uint64_t now)
{
	for (uint32_t slot = 0; slot < peers->used; slot++) {
		if (hfi1_endpoint_unpack(peers->endpoints[slot]).lid == lid &&
		    !hfi1_peer_is_overdue(&peers->by_slot[slot], now))
			return true;
	}
	return false;
}

/* Of the peers that are GONE, the one that has been silent the longest gives up its slot. */
static uint32_t
reclaim_slot(struct hfi1_peers *peers)
{
	const struct hfi1_peer *all = peers->by_slot;
	uint32_t oldest = HFI1_NO_SLOT;

	for (uint32_t slot = 0; slot < HFI1_PEER_SLOTS; slot++) {
		if (all[slot].state == HFI1_PEER_GONE &&
		    (oldest == HFI1_NO_SLOT || all[slot].heard < all[oldest].heard))
			oldest = slot;
	}
	hfi1_mac_table_purge(&peers->port->tables.macs, oldest);
	return oldest;
}

const struct hfi1_peer *
hfi1_peer_admit(struct hfi1_peers *peers, uint32_t incarnation)
{
	const uint32_t slot = peers->used < HFI1_PEER_SLOTS ? peers->used++ : reclaim_slot(peers);
	struct hfi1_peer_entry *entry = &peers->port->tables.peers.slots[slot];
	struct hfi1_peer *peer = &peers->by_slot[slot];
	const uint32_t use = HFI1_GET(HFI1_HANDLE_USE, peer->handle) + 1;

	*peer = (struct hfi1_peer){
		.handle = HFI1_PUT(HFI1_HANDLE_USE, use) | slot,
		.info = {.incarnation = incarnation,
			 .epoch = ++peers->epoch,
			 .handle = HFI1_NO_HANDLE},
	};
	peers->incarnations[slot] = incarnation;
	HFI1_STORE(entry->congestion, 0);
	HFI1_STORE(entry->missed, 0);
	HFI1_STORE(entry->rules_stamp, 0);
	HFI1_RELEASE(entry->identity, hfi1_peer_identity(incarnation, peer->handle));
	return peer;
}

/* Works out anew all that follows from which peers are live, and where. */
static void
recount(struct hfi1_peers *peers)
{
	memset(peers->endpoints, 0, peers->used * sizeof(*peers->endpoints));
	peers->live = 0;
	peers->digest = 0;
	HFI1_FOREACH_PEER(peers, peer) {
		peers->endpoints[hfi1_peer_slot(peer)] =
			hfi1_endpoint_pack(hfi1_peer_endpoint(peer));
		peers->live++;
		/* In loopback mode a port is its own peer, but messages add its share anyway. */
		if (peer->info.incarnation != peers->port->tables.self.from)
			peers->digest += hfi1_endpoint_hash(hfi1_peer_endpoint(peer));
	}
	peers->changes++;
}

static void
set_endpoint(struct hfi1_peers *peers, struct hfi1_peer *peer, struct hfi1_endpoint endpoint,
	     uint64_t now)
{
	const struct hfi1_peer *there;

	peer->info.is_displaced = false;
	if (peers->endpoints[hfi1_peer_slot(peer)] == hfi1_endpoint_pack(endpoint))
		return;
	/*
	 * A peer that was at this endpoint has either died or got a new LID. Until it is known
	 * which, its frames wait: sent or flooded, they would reach the wrong port.
	 */
	there = hfi1_peer_at(peers, endpoint);
	if (there != NULL) {
		writable(peers, there)->info.is_displaced = true;
		hfi1_peer_publish(peers, there);
		hfi1_peer_watch(peers, there, now);
	}
	peer->info.lid = endpoint.lid;
	peer->info.control_context = endpoint.context;
	if (peer->state == HFI1_PEER_GONE) {
		peer->state = HFI1_PEER_JOINING;
		hfi1_count(&peers->port->counters, HFI1_PEERS_JOINED, 1);
	}
	recount(peers);
}

bool
hfi1_peer_has_address(const struct hfi1_peer *peer, uint64_t mac)
{
	return hfi1_mac_is_among(peer->addresses, peer->address_count, mac);
}

static uint64_t
mac_entry(const struct hfi1_peer *peer, uint64_t mac)
{
	return mac | HFI1_PUT(HFI1_MAC_SLOT, hfi1_peer_slot(peer)) | HFI1_MAC_OWN;
}

/*
 * The latest claim to an address wins, which a restarted port and a bond's failover both need.
 * The loser may be dead and still have frames queued here. So that these do not win the address
 * back, nothing is learnt from its frames until it has been heard again.
 */
static void
claim(struct hfi1_peers *peers, const struct hfi1_peer *peer, uint64_t mac)
{
	const uint32_t slot = hfi1_mac_table_lookup(&peers->port->tables.macs, mac);

	if (slot < HFI1_PEER_SLOTS && slot != hfi1_peer_slot(peer)) {
		struct hfi1_peer *loser = &peers->by_slot[slot];

		HFI1_STORE(entry_of(peers, loser)->may_be_gone, true);
		loser->macs_lost++;
		loser->mac_was_taken = true;
		hfi1_peer_watch(peers, loser, rte_get_tsc_cycles());
	}
	(void)hfi1_mac_table_enter(&peers->port->tables.macs, mac_entry(peer, mac));
}

/*
 * For a peer that has just been heard, and so is alive: warns if another port has one of its
 * addresses too. If that port has just claimed it, it may be the backup member of a bond. Nothing
 * tells which of the two is active, so frames for the address are flooded until one of them sends.
 */
static void
check_duplicates(struct hfi1_port *port, struct hfi1_peer *peer)
{
	for (uint32_t index = 0; index < peer->address_count; index++) {
		const uint64_t mac = peer->addresses[index];
		const uint64_t known = hfi1_mac_table_find(&port->tables.macs, mac);
		const bool another_peer_has_it =
			(known & HFI1_MAC_OWN) != 0 && known != mac_entry(peer, mac);
		char text[RTE_ETHER_ADDR_FMT_SIZE];

		if (another_peer_has_it && peer->mac_was_taken)
			(void)hfi1_mac_table_enter(&port->tables.macs, mac | HFI1_MAC_CONTESTED);
		if (!another_peer_has_it && (peer->info.incarnation == port->tables.self.from ||
					     !hfi1_port_has_address(port, mac)))
			continue;
		rte_ether_format_addr(text, sizeof(text), (const struct rte_ether_addr *)&mac);
		hfi1_log_limited(port,
				 "duplicate address %s: peer %u:%u and another port both have it; "
				 "unless they are in one bond, give one of them another with mac=",
				 text, peer->info.lid, peer->info.control_context);
	}
	peer->mac_was_taken = false;
}

/* If another peer announces the address too, frames for it go to that one from now on. */
static void
give_up(struct hfi1_peers *peers, const struct hfi1_peer *peer, uint64_t mac)
{
	struct hfi1_mac_table *table = &peers->port->tables.macs;

	hfi1_mac_table_disown(table, mac, hfi1_peer_slot(peer));
	hfi1_mac_table_disown(table, mac, HFI1_NO_SLOT);
	if (hfi1_mac_table_find(table, mac) != 0)
		return;
	HFI1_FOREACH_PEER(peers, other) {
		if (other != peer && hfi1_peer_has_address(other, mac)) {
			claim(peers, other, mac);
			return;
		}
	}
}

static void
set_addresses(struct hfi1_peers *peers, struct hfi1_peer *peer, const uint64_t *addresses,
	      uint32_t count)
{
	for (uint32_t index = 0; index < peer->address_count; index++) {
		if (!hfi1_mac_is_among(addresses, count, peer->addresses[index]))
			give_up(peers, peer, peer->addresses[index]);
	}
	/* Only new addresses are claimed. An old one that has been seen elsewhere stays there. */
	for (uint32_t index = 0; index < count; index++) {
		if (!hfi1_peer_has_address(peer, addresses[index]))
			claim(peers, peer, addresses[index]);
	}
	for (uint32_t index = 0; index < count; index++)
		peer->addresses[index] = addresses[index];
	peer->address_count = count;
}

static bool
is_receiving(const struct hfi1_wire_steering *steering, uint8_t queue)
{
	return queue < HFI1_MAX_QUEUES && (steering->queues >> queue & 1) != 0;
}

/* Bursts use these values as indexes without checking them, so a peer must not choose freely. */
static void
bound_steering(struct hfi1_wire_steering *steering)
{
	if (steering->max_frame < RTE_ETHER_HDR_LEN || steering->link_mtu < HFI1_MIN_LINK_MTU)
		steering->queues = 0;
	if (!is_receiving(steering, steering->default_queue))
		steering->default_queue = steering->queues == 0 ? 0 : rte_ctz64(steering->queues);
	for (unsigned int entry = 0; entry < HFI1_RETA_SIZE; entry++) {
		if (!is_receiving(steering, steering->reta[entry]))
			steering->reta[entry] = steering->default_queue;
	}
}

static void
take_announcement(struct hfi1_peers *peers, struct hfi1_peer *peer,
		  const struct hfi1_wire_full_announcement *wire, bool rules_are_installed)
{
	const uint32_t listed = RTE_MIN((uint32_t)wire->fixed.address_count, HFI1_MAX_UNICAST);
	uint64_t addresses[HFI1_MAX_UNICAST];
	uint32_t count = 0;

	hfi1_announcement_host_name(wire, peer->host_name);
	if (peer->state == HFI1_PEER_JOINING) {
		hfi1_peer_log_note(&peers->log, peers->port, hfi1_peer_name(peer).text, true);
		hfi1_warnings_withdraw_about(peers->port, peer->info.lid);
	}
	/* A peer that is receiving already goes on getting frames while its first rule travels. */
	if (hfi1_announcement_entry(wire, HFI1_ENTRY_HAS_RULES) == 0 || rules_are_installed)
		peer->state = HFI1_PEER_JOINED;
	else if (peer->info.steering.queues == 0)
		peer->state = HFI1_PEER_AWAITING_RULES;
	peer->info.max_lro = hfi1_announcement_entry(wire, HFI1_ENTRY_MAX_LRO);
	peer->info.lro_kinds = hfi1_announcement_entry(wire, HFI1_ENTRY_LRO_KINDS);
	peer->adapter = hfi1_announcement_entry(wire, HFI1_ENTRY_ADAPTER);
	peer->info.rx_blocks =
		RTE_MIN(hfi1_announcement_entry(wire, HFI1_ENTRY_RX_BLOCKS), MOST_RX_BLOCKS);
	peer->info.entry_blocks = peer->info.rx_blocks /
				  RTE_MAX(hfi1_announcement_entry(wire, HFI1_ENTRY_RX_PACKETS), 1U);
	peer->info.filters_groups = hfi1_announcement_groups(wire, &entry_of(peers, peer)->groups);
	peer->info.steering = wire->fixed.steering;
	bound_steering(&peer->info.steering);
	/* A port that does not receive must not take an address from one that does. */
	for (uint32_t index = 0; index < listed && peer->info.steering.queues != 0; index++) {
		const uint64_t mac = hfi1_mac(wire->fixed.addresses[index]);

		if (mac != 0 && (mac & HFI1_MAC_GROUP) == 0)
			addresses[count++] = mac;
	}
	set_addresses(peers, peer, addresses, count);
}

void
hfi1_peer_publish(struct hfi1_peers *peers, const struct hfi1_peer *peer)
{
	struct hfi1_peer_table *table = &peers->port->tables.peers;
	const bool reachable =
		peer->state == HFI1_PEER_JOINED && peer->info.handle != HFI1_NO_HANDLE &&
		peer->info.steering.queues != 0 && hfi1_peer_is_in_scope(peers->port, peer);

	/* In this order, a burst never finds a reachable peer with info that it cannot use. */
	if (!reachable)
		hfi1_peer_table_set_reachable(table, hfi1_peer_slot(peer), false);
	writable(peers, peer)->info.is_live = peer->state != HFI1_PEER_GONE;
	hfi1_peer_entry_publish(entry_of(peers, peer), &peer->info);
	hfi1_peer_table_set_reachable(table, hfi1_peer_slot(peer), reachable);
}

void
hfi1_peer_update(struct hfi1_peers *peers, const struct hfi1_peer *sender, uint32_t lid,
		 const struct hfi1_control_message *message, bool rules_are_installed, uint64_t now)
{
	const struct hfi1_wire_header *header = &message->header;
	/* A greeting, or a packet for an earlier owner of our context, acknowledges nothing. */
	const bool is_for_us = header->to == peers->port->tables.self.from;
	struct hfi1_peer *peer = writable(peers, sender);

	set_endpoint(peers, peer, (struct hfi1_endpoint){lid, header->control_context}, now);
	peer->heard = now;
	peers->last_heard = now;
	/* Bursts read this cache line all the time, so it is written only to change it. */
	if (entry_of(peers, peer)->may_be_gone)
		HFI1_STORE(entry_of(peers, peer)->may_be_gone, false);
	peer->acknowledged = is_for_us ? header->acknowledged : 0;
	if (is_for_us && header->reply_handle != peer->info.handle) {
		peer->info.handle = header->reply_handle;
		peer->info.epoch = ++peers->epoch;
	}
	if (hfi1_has_announcement(message) && header->generation != peer->generation) {
		peer->generation = header->generation;
		take_announcement(peers, peer, &message->payload.announcement, rules_are_installed);
	}
	hfi1_peer_publish(peers, peer);
	check_duplicates(peers->port, peer);
}

const struct hfi1_rules *
hfi1_peer_set_rules(struct hfi1_peers *peers, const struct hfi1_peer *peer,
		    const struct hfi1_rules *table, uint8_t stamp)
{
	const struct hfi1_rules *old = peer->info.rules;

	writable(peers, peer)->info.rules = table;
	writable(peers, peer)->info.rules_stamp = stamp;
	if (peer->state == HFI1_PEER_AWAITING_RULES)
		writable(peers, peer)->state = HFI1_PEER_JOINED;
	hfi1_peer_publish(peers, peer);
	return old;
}

bool
hfi1_peers_is_announced(const struct hfi1_peers *peers, uint64_t mac)
{
	HFI1_FOREACH_PEER(peers, peer) {
		if (hfi1_peer_has_address(peer, mac))
			return true;
	}
	return hfi1_port_has_address(peers->port, mac);
}

void
hfi1_peer_count_notice(struct hfi1_peers *peers, const struct hfi1_peer *peer)
{
	writable(peers, peer)->notices++;
}

const struct hfi1_peer *
hfi1_peer_predecessor(const struct hfi1_peers *peers, const struct hfi1_peer *peer)
{
	for (uint32_t slot = 0; slot < peers->used; slot++) {
		const struct hfi1_peer *other = &peers->by_slot[slot];

		if (peers->endpoints[slot] == peers->endpoints[hfi1_peer_slot(peer)] &&
		    other != peer && (other->adapter == peer->adapter || other->adapter == 0))
			return other;
	}
	return NULL;
}

void
hfi1_peer_retire(struct hfi1_peers *peers, const struct hfi1_peer *gone)
{
	struct hfi1_peer *peer = writable(peers, gone);

	if (peer->state > HFI1_PEER_JOINING)
		hfi1_peer_log_note(&peers->log, peers->port, hfi1_peer_name(peer).text, false);
	hfi1_peer_unwatch(peers, peer);
	HFI1_STORE(entry_of(peers, peer)->may_be_gone, true);
	peer->info.steering.queues = 0;
	peer->generation = 0;
	peer->acknowledged = 0;
	peer->macs_lost = 0;
	peer->state = HFI1_PEER_GONE;
	recount(peers);
	hfi1_peer_publish(peers, peer);
	set_addresses(peers, peer, NULL, 0);
}

void
hfi1_peers_repair(struct hfi1_peers *peers)
{
	recount(peers);
	for (uint32_t slot = 0; slot < peers->used; slot++) {
		/*
		 * An odd count means that the parent died while writing the entry. Bursts would
		 * never read it again unless the write is ended.
		 */
		if (hfi1_peer_generation(&peers->port->tables.peers, slot) % 2 != 0)
			rte_seqcount_write_end(&peers->port->tables.peers.slots[slot].generation);
		if (peers->by_slot[slot].handle != 0)
			hfi1_peer_publish(peers, &peers->by_slot[slot]);
	}
}
