/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* What the port knows of each peer, and how that reaches the tables which bursts read. */

#include "hfi1_service.h"

static uint32_t
slot_of(const struct hfi1_session *session)
{
	return HFI1_GET(HFI1_TICKET_SLOT, session->ticket);
}

static uint32_t
bucket_of(struct hfi1_endpoint endpoint)
{
	return (endpoint.lid * 67 + endpoint.context) % HFI1_ENDPOINT_BUCKETS;
}

struct hfi1_session *
hfi1_session_at(struct hfi1_segment *segment, struct hfi1_endpoint endpoint)
{
	struct hfi1_session *session;

	LIST_FOREACH(session, &segment->endpoints[bucket_of(endpoint)], by_endpoint) {
		if (session->view.lid == endpoint.lid &&
		    session->view.control_context == endpoint.context)
			break;
	}
	return session;
}

struct hfi1_session *
hfi1_session_of(struct hfi1_local *local, const struct hfi1_wire_header *header)
{
	struct hfi1_segment *segment = &local->service->segment;
	uint32_t slot = hfi1_peers_identify(&local->port->peers, header);

	if (slot != HFI1_NO_SLOT)
		return &segment->sessions[slot];
	for (slot = 0; slot < segment->used; slot++) {
		if (segment->sessions[slot].view.incarnation == header->from)
			return &segment->sessions[slot];
	}
	return NULL;
}

/* The slot that has been silent the longest, emptied of its addresses. */
static uint32_t
reclaim_slot(struct hfi1_local *local)
{
	const struct hfi1_session *sessions = local->service->segment.sessions;
	uint32_t oldest = HFI1_NO_SLOT;

	for (uint32_t slot = 0; slot < HFI1_PEER_SLOTS; slot++) {
		if (!sessions[slot].view.is_live &&
		    (oldest == HFI1_NO_SLOT || sessions[slot].heard < sessions[oldest].heard))
			oldest = slot;
	}
	hfi1_addresses_purge(&local->port->addresses, oldest);
	return oldest;
}

struct hfi1_session *
hfi1_session_admit(struct hfi1_local *local, uint32_t incarnation)
{
	struct hfi1_segment *segment = &local->service->segment;
	uint32_t slot = segment->used < HFI1_PEER_SLOTS ? segment->used++ : reclaim_slot(local);
	struct hfi1_session *session;
	struct hfi1_peer *peer;
	uint32_t use;

	session = &segment->sessions[slot];
	use = HFI1_GET(HFI1_TICKET_USE, session->ticket) + 1;
	*session = (struct hfi1_session){
		.ticket = HFI1_PUT(HFI1_TICKET_USE, use) | slot,
		.view = {.incarnation = incarnation,
			 .epoch = ++segment->epoch,
			 .ticket = HFI1_NO_TICKET},
	};
	peer = &local->port->peers.slots[slot];
	HFI1_STORE(peer->congestion, 0);
	HFI1_STORE(peer->missed, 0);
	HFI1_RELEASE(peer->identity, hfi1_peer_identity(incarnation, session->ticket));
	return session;
}

void
hfi1_session_place(struct hfi1_local *local, struct hfi1_session *session,
		   struct hfi1_endpoint endpoint)
{
	struct hfi1_segment *segment = &local->service->segment;
	struct hfi1_session *there = hfi1_session_at(segment, endpoint);

	if (there == session)
		return;
	if (there != NULL)
		hfi1_session_retire(local, there);
	if (session->view.is_live) {
		LIST_REMOVE(session, by_endpoint);
	} else {
		segment->live++;
		hfi1_count(&local->port->counters, HFI1_PEERS_JOINED, 1);
		HFI1_LOG(INFO, local->port->name, "peer %u:%u has joined", endpoint.lid,
			 endpoint.context);
	}
	session->view.is_live = true;
	session->view.lid = endpoint.lid;
	session->view.control_context = endpoint.context;
	LIST_INSERT_HEAD(&segment->endpoints[bucket_of(endpoint)], session, by_endpoint);
}

static bool
is_among(const uint64_t *addresses, uint32_t count, uint64_t mac)
{
	for (uint32_t index = 0; index < count; index++) {
		if (addresses[index] == mac)
			return true;
	}
	return false;
}

static uint64_t
entry_for(const struct hfi1_session *session, uint64_t mac)
{
	return mac | HFI1_PUT(HFI1_ADDRESS_SLOT, slot_of(session)) | HFI1_ADDRESS_OWN;
}

/* The latest claim wins, which is what a restart and a bond's failover need. */
static void
claim(struct hfi1_local *local, const struct hfi1_session *session, uint64_t mac)
{
	(void)hfi1_addresses_enter(&local->port->addresses, entry_for(session, mac));
}

void
hfi1_session_report_duplicates(struct hfi1_local *local, const struct hfi1_session *session)
{
	struct hfi1_port *port = local->port;

	for (uint32_t index = 0; index < session->address_count; index++) {
		const uint64_t mac = session->addresses[index];
		const uint64_t known = hfi1_addresses_find(&port->addresses, mac);
		const bool is_displaced =
			(known & HFI1_ADDRESS_OWN) != 0 && known != entry_for(session, mac);
		char text[RTE_ETHER_ADDR_FMT_SIZE];

		if (!is_displaced &&
		    (session->view.incarnation == port->self.from ||
		     !is_among(port->filter.unicast, port->filter.unicast_end, mac)))
			continue;
		rte_ether_format_addr(text, sizeof(text), (const struct rte_ether_addr *)&mac);
		hfi1_complain(local,
			      "duplicate address %s: peer %u:%u and another port both have it; "
			      "give one of them another with mac=",
			      text, session->view.lid, session->view.control_context);
	}
}

/* A duplicate goes back to a peer that still has it. */
static void
give_up(struct hfi1_local *local, const struct hfi1_session *session, uint64_t mac)
{
	const struct hfi1_segment *segment = &local->service->segment;
	struct hfi1_addresses *table = &local->port->addresses;

	hfi1_addresses_disown(table, mac, slot_of(session));
	if ((hfi1_addresses_find(table, mac) & HFI1_ADDRESS_OWN) != 0)
		return;
	for (uint32_t slot = 0; slot < segment->used; slot++) {
		const struct hfi1_session *other = &segment->sessions[slot];

		if (other != session && is_among(other->addresses, other->address_count, mac)) {
			claim(local, other, mac);
			return;
		}
	}
}

static void
set_addresses(struct hfi1_local *local, struct hfi1_session *session, const uint64_t *addresses,
	      uint32_t count)
{
	for (uint32_t index = 0; index < session->address_count; index++) {
		if (!is_among(addresses, count, session->addresses[index]))
			give_up(local, session, session->addresses[index]);
	}
	for (uint32_t index = 0; index < count; index++) {
		session->addresses[index] = addresses[index];
		claim(local, session, addresses[index]);
	}
	session->address_count = count;
}

static bool
is_receiving(const struct hfi1_wire_steering *steering, uint8_t queue)
{
	return queue < HFI1_MAX_QUEUES && (steering->queues >> queue & 1) != 0;
}

/* Bursts use these as indexes, unchecked. */
static void
bound_steering(struct hfi1_wire_steering *steering)
{
	if (steering->max_frame < RTE_ETHER_HDR_LEN)
		steering->queues = 0;
	if (!is_receiving(steering, steering->default_queue))
		steering->default_queue =
			steering->queues == 0 ? 0 : __builtin_ctzll(steering->queues);
	for (unsigned int entry = 0; entry < HFI1_RETA_SIZE; entry++) {
		if (!is_receiving(steering, steering->reta[entry]))
			steering->reta[entry] = steering->default_queue;
	}
}

void
hfi1_session_accept(struct hfi1_local *local, struct hfi1_session *session,
		    const struct hfi1_wire_announcement *announcement)
{
	uint32_t listed = RTE_MIN((uint32_t)announcement->address_count, HFI1_MAX_UNICAST);
	uint64_t addresses[HFI1_MAX_UNICAST];
	uint32_t count = 0;

	session->view.steering = announcement->steering;
	bound_steering(&session->view.steering);
	/* A port that does not receive must not take an address from one that does. */
	for (uint32_t index = 0; index < listed && session->view.steering.queues != 0; index++) {
		uint64_t mac = hfi1_mac(announcement->addresses[index]);

		if (mac != 0 && (mac & HFI1_MAC_GROUP) == 0)
			addresses[count++] = mac;
	}
	set_addresses(local, session, addresses, count);
}

void
hfi1_session_publish(struct hfi1_local *local, struct hfi1_session *session)
{
	struct hfi1_peers *peers = &local->port->peers;
	const struct hfi1_peer_view *view = &session->view;
	bool reachable = view->is_live && view->ticket != HFI1_NO_TICKET &&
			 view->steering.queues != 0 &&
			 hfi1_session_is_in_scope(local->port, session);

	if (!reachable)
		hfi1_peers_set_reachable(peers, slot_of(session), false);
	hfi1_peer_publish(&peers->slots[slot_of(session)], view);
	hfi1_peers_set_reachable(peers, slot_of(session), reachable);
}

void
hfi1_session_retire(struct hfi1_local *local, struct hfi1_session *session)
{
	HFI1_LOG(INFO, local->port->name, "peer %u:%u has gone", session->view.lid,
		 session->view.control_context);
	LIST_REMOVE(session, by_endpoint);
	local->service->segment.live--;
	session->view.is_live = false;
	session->view.steering.queues = 0;
	session->generation = 0;
	session->acknowledged = 0;
	hfi1_session_publish(local, session);
	set_addresses(local, session, NULL, 0);
}
