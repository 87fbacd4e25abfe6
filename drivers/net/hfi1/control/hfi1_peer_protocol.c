/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_peer_protocol.h"

#include "hfi1_peer_message.h"

/* A silent peer is asked this long after it was heard, so that its answer is not yet overdue. */
#define QUESTION_US (HFI1_KEEP_ALIVE_US - HFI1_TICK_US)

void
hfi1_protocol_init(struct hfi1_protocol *protocol, struct hfi1_process *process)
{
	protocol->peers.port = process->port;
	protocol->peers.dp = &process->dp;
	protocol->liveness.peers = &protocol->peers;
	protocol->lists.peers = &protocol->peers;
	protocol->lists.discovery = &protocol->discovery;
	protocol->discovery.peers = &protocol->peers;
	protocol->outage.peers = &protocol->peers;
	protocol->moves.peers = &protocol->peers;
	protocol->rules.peers = &protocol->peers;
	protocol->echoes.peers = &protocol->peers;
}

static void
drop_peer(struct hfi1_protocol *protocol, const struct hfi1_peer *peer, uint64_t now)
{
	hfi1_peer_retire(&protocol->peers, peer);
	hfi1_rule_transfer_forget(&protocol->rules, peer);
	hfi1_discovery_note_loss(&protocol->discovery, peer->info.lid, now);
	protocol->lists.requests[hfi1_peer_slot(peer)] = (struct hfi1_list_request){0};
	protocol->contacts[hfi1_peer_slot(peer)] = (struct hfi1_contact){0};
}

/* Logs why the two ports cannot be peers. Unless the other port said so first, it is told too. */
static void
reject(struct hfi1_protocol *protocol, struct hfi1_endpoint from,
       const struct hfi1_wire_header *header)
{
	struct hfi1_port *port = protocol->peers.port;
	const bool is_refusal = (header->flags & HFI1_WIRE_REFUSAL) != 0;

	hfi1_count(&port->counters, HFI1_PEERS_REFUSED, 1);
	if (header->version != HFI1_WIRE_VERSION)
		hfi1_warn(port, HFI1_WARNING_WIRE_VERSION, from.lid, HFI1_OTHER_WIRE, from.lid,
			  from.context, header->version, HFI1_WIRE_VERSION);
	else if (header->segment != port->tables.self.segment)
		hfi1_warn(port, HFI1_WARNING_SEGMENT, from.lid,
			  "port %u:%u is on segment %u and this one on %u; give both "
			  "the same segment=",
			  from.lid, from.context, header->segment, port->tables.self.segment);
	else
		hfi1_warn(port, HFI1_WARNING_SEGMENT, from.lid,
			  "%s port %u:%u, having %u peers already; split the segment",
			  is_refusal ? "no room at" : "no room here for", from.lid, from.context,
			  HFI1_MAX_PEERS);
	if (is_refusal)
		hfi1_discovery_note_refusal(&protocol->discovery, from);
	else
		(void)hfi1_message_send_to(&protocol->peers, from, header->from, HFI1_WIRE_REFUSAL);
}

/* Whether each of the two ports has the other's latest announcement. */
static bool
is_current(const struct hfi1_protocol *protocol, const struct hfi1_peer *peer)
{
	return peer->state > HFI1_PEER_JOINING &&
	       peer->acknowledged == protocol->peers.announcement.generation;
}

static void
take_header(struct hfi1_protocol *protocol, const struct hfi1_peer *peer, uint32_t lid,
	    const struct hfi1_control_message *message, uint64_t now)
{
	struct hfi1_contact *contact = &protocol->contacts[hfi1_peer_slot(peer)];
	const bool was_known = peer->state > HFI1_PEER_JOINING;
	const uint32_t acknowledged = peer->acknowledged;

	hfi1_peer_update(&protocol->peers, peer, lid, message,
			 protocol->rules.in[hfi1_peer_slot(peer)].is_installed, now);
	if (hfi1_has_announcement(message) || message->header.generation != peer->generation ||
	    peer->acknowledged != protocol->peers.announcement.generation) {
		contact->needs_answer = true;
		contact->next_message = 0;
		hfi1_peer_watch(&protocol->peers, peer, now);
	} else if (contact->next_message != 0) {
		contact->next_message = now + hfi1_ticks(QUESTION_US);
	}
	if (contact->needs_answer || peer->acknowledged != acknowledged)
		protocol->last_change = now;
	/* In a large segment, a list is asked for only when a digest shows that one is needed. */
	if (!was_known && peer->state > HFI1_PEER_JOINING && protocol->peers.live <= HFI1_FEW_PEERS)
		hfi1_lists_ask(&protocol->lists, peer, now);
}

static void
take_payload(struct hfi1_protocol *protocol, const struct hfi1_peer *peer,
	     const struct hfi1_control_message *message, uint64_t now)
{
	const union hfi1_wire_payload *payload = &message->payload;

	switch (message->header.msg_type) {
	case HFI1_MSG_KEEP_ALIVE:
	case HFI1_MSG_KEEP_ALIVE_ACK:
		/* If this is lost, the peer asks again. */
		if (message->header.msg_type == HFI1_MSG_KEEP_ALIVE)
			(void)hfi1_message_send_digest(&protocol->peers, peer,
						       HFI1_MSG_KEEP_ALIVE_ACK);
		hfi1_moves_check_count(&protocol->moves, peer, payload->digest.notices);
		if (payload->digest.ports != hfi1_message_digest(&protocol->peers))
			hfi1_lists_ask(&protocol->lists, peer, now);
		break;
	case HFI1_MSG_LIST_REQUEST:
		hfi1_lists_take_request(&protocol->lists, peer, now);
		break;
	case HFI1_MSG_PEER_LIST:
		hfi1_lists_take(&protocol->lists, peer, &payload->list, now);
		break;
	case HFI1_MSG_SUSPECTS:
		hfi1_liveness_take_suspects(&protocol->liveness, &payload->list, now);
		break;
	case HFI1_MSG_RULES:
		hfi1_rule_transfer_take_part(&protocol->rules, peer, &payload->rules, now);
		break;
	case HFI1_MSG_RULES_ACK:
		hfi1_rule_transfer_take_ack(&protocol->rules, peer, &payload->rules_ack, now);
		break;
	case HFI1_MSG_ECHO:
		hfi1_echo_take_request(&protocol->echoes, peer, &payload->echo, now);
		break;
	case HFI1_MSG_ECHO_REPLY:
		hfi1_echo_take_reply(&protocol->echoes, &payload->echo);
		break;
	case HFI1_MSG_ADDRESS_REPORT:
		hfi1_moves_take_report(&protocol->moves, peer, &payload->addresses);
		break;
	case HFI1_MSG_ADDRESS_NOTICE:
		hfi1_moves_take_notice(&protocol->moves, peer, &payload->addresses);
		break;
	}
}

/* One slot is kept for the port itself, which is its own peer in loopback mode. */
static bool
has_room(const struct hfi1_peers *peers, struct hfi1_endpoint from)
{
	const struct hfi1_endpoint own = hfi1_port_endpoint(peers->port);
	const bool is_own = hfi1_endpoint_pack(from) == hfi1_endpoint_pack(own);

	return peers->live <
	       (is_own || hfi1_peer_at(peers, own) != NULL ? HFI1_PEER_SLOTS : HFI1_MAX_PEERS);
}

void
hfi1_protocol_receive(struct hfi1_protocol *protocol, uint32_t lid,
		      const struct hfi1_control_message *message, uint64_t now)
{
	const struct hfi1_wire_header *header = &message->header;
	const struct hfi1_endpoint from = {lid, header->control_context};
	struct hfi1_peers *peers = &protocol->peers;
	const struct hfi1_wire_header *self = &peers->port->tables.self;
	const struct hfi1_peer *peer = hfi1_peer_of(peers, header);
	const bool is_live = peer != NULL && peer->state != HFI1_PEER_GONE;

	if (header->from == 0 || lid == 0 || lid >= HFI1_16B_MULTICAST_BASE)
		return;
	if (header->version != HFI1_WIRE_VERSION || header->segment != self->segment ||
	    (header->flags & HFI1_WIRE_REFUSAL) != 0) {
		reject(protocol, from, header);
		return;
	}
	/*
	 * A port hears its own packet if it has been given the LID at which it believes a peer to
	 * be. Outside loopback mode, that must not make it its own peer.
	 */
	if ((header->flags & HFI1_WIRE_LEAVING) != 0 ||
	    (header->from == self->from && !peers->port->loopback)) {
		if (is_live)
			drop_peer(protocol, peer, now);
		return;
	}
	/* A full table cannot hold both, so the newcomer replaces the peer at its endpoint. */
	if (!is_live && !has_room(peers, from) && hfi1_peer_at(peers, from) != NULL)
		drop_peer(protocol, hfi1_peer_at(peers, from), now);
	if (!is_live && !has_room(peers, from)) {
		reject(protocol, from, header);
		return;
	}
	if (peer == NULL)
		peer = hfi1_peer_admit(peers, header->from);
	take_header(protocol, peer, lid, message, now);
	hfi1_outage_note_life(&protocol->outage, peer);
	while (hfi1_has_announcement(message) && hfi1_peer_predecessor(peers, peer) != NULL)
		drop_peer(protocol, hfi1_peer_predecessor(peers, peer), now);
	if (header->to == self->from && message->size != 0)
		take_payload(protocol, peer, message, now);
}

/* Has every peer hear from the port in this run, if it has changed or has been out of touch. */
static void
follow_port(struct hfi1_protocol *protocol, uint64_t now)
{
	struct hfi1_peers *peers = &protocol->peers;

	if (protocol->rejoins != peers->port->rejoins)
		hfi1_discovery_restart(&protocol->discovery);
	else if (protocol->announced == peers->announcement.generation)
		return;
	protocol->rejoins = peers->port->rejoins;
	protocol->announced = peers->announcement.generation;
	protocol->last_change = now;
	HFI1_FOREACH_PEER(peers, peer) {
		protocol->contacts[hfi1_peer_slot(peer)].next_message = 0;
		hfi1_peer_watch(peers, peer, now);
		/* Loopback mode may have changed, and with it who is reachable. */
		hfi1_peer_publish(peers, peer);
	}
}

/* Sends a watched peer all that is due. False if credits ran out. */
static bool
send_due(struct hfi1_protocol *protocol, const struct hfi1_peer *peer, uint64_t now)
{
	struct hfi1_contact *contact = &protocol->contacts[hfi1_peer_slot(peer)];
	const struct hfi1_peers *peers = &protocol->peers;
	/* The larger the segment, the longer its ports take to answer when all start at once. */
	const uint32_t retry_us = RTE_MIN(HFI1_ANNOUNCE_RETRY_US + peers->live * HFI1_PER_PEER_US,
					  HFI1_KEEP_ALIVE_US);

	/*
	 * A peer whose address another has claimed may be dead. A greeting finds that out soonest,
	 * since a live peer answers it at once.
	 */
	if (contact->macs_lost != peer->macs_lost &&
	    !hfi1_message_send_to(peers, hfi1_peer_endpoint(peer), 0, 0))
		return false;
	contact->macs_lost = peer->macs_lost;
	if (now >= contact->next_message) {
		if (is_current(protocol, peer) && !contact->needs_answer
			    ? !hfi1_message_send_digest(peers, peer, HFI1_MSG_KEEP_ALIVE)
			    : !hfi1_message_announce(peers, peer))
			return false;
		contact->needs_answer = false;
		contact->next_message =
			now +
			hfi1_ticks(is_current(protocol, peer) ? HFI1_KEEP_ALIVE_US : retry_us);
	}
	return hfi1_lists_send(&protocol->lists, peer, now) &&
	       hfi1_rule_transfer_send(&protocol->rules, peer, now);
}

static uint64_t
run_peer(struct hfi1_protocol *protocol, const struct hfi1_peer *peer, uint64_t now)
{
	if (hfi1_liveness_has_expired(&protocol->liveness, peer, now)) {
		hfi1_count(&protocol->peers.port->counters, HFI1_PEERS_EXPIRED, 1);
		hfi1_log_limited(
			protocol->peers.port,
			"peer %u:%u has fallen silent, and is dropped until it is heard again",
			peer->info.lid, peer->info.control_context);
		hfi1_outage_note_expiry(&protocol->outage, peer,
					peer->heard < protocol->liveness.listening_since, now);
		drop_peer(protocol, peer, now);
		return HFI1_NEVER;
	}
	/*
	 * An ethdev call that changes a setting waits until every peer has it. A peer that is
	 * overdue is probably dead, and is not waited for.
	 */
	protocol->settled &= is_current(protocol, peer) || hfi1_peer_is_overdue(peer, now);
	if (!send_due(protocol, peer, now))
		return hfi1_retry_time(now);
	if (is_current(protocol, peer) && peer->state == HFI1_PEER_JOINED &&
	    !hfi1_rule_transfer_is_owed(&protocol->rules, peer) &&
	    hfi1_liveness_is_sure(&protocol->liveness, peer, now))
		hfi1_peer_unwatch(&protocol->peers, peer);
	return HFI1_NEVER;
}

/*
 * The control context raises no interrupt, so it is polled: often after a change, since changes
 * come in runs, and then less and less. In a large segment some port is always changing, and a host
 * may have hundreds of ports, so there it is never polled often.
 */
static uint64_t
next_poll(const struct hfi1_protocol *protocol, uint64_t now)
{
	const bool is_small = protocol->peers.live <= HFI1_FEW_PEERS;
	const uint32_t longest_us = is_small ? HFI1_POLL_US : HFI1_LARGE_SEGMENT_POLL_US;
	const uint32_t least_us = is_small ? HFI1_RETRY_US : longest_us / 2;

	return RTE_MIN(now + hfi1_ticks(longest_us),
		       hfi1_back_off(protocol->last_change, now, least_us));
}

uint64_t
hfi1_protocol_run(struct hfi1_protocol *protocol, uint64_t now)
{
	struct hfi1_peers *peers = &protocol->peers;
	/*
	 * Poll often after a peer has sent flow rules. Its application waits for our answer to each
	 * rule that it creates, and may create many in a row.
	 */
	uint64_t next = hfi1_back_off(protocol->rules.last_part_at, now, HFI1_PASS_INTERVAL_US);

	follow_port(protocol, now);
	protocol->settled = true;
	protocol->discovery.is_awaited = false;
	if (!peers->port->link_active)
		return next_poll(protocol, now);
	next = RTE_MIN(next, hfi1_liveness_run(&protocol->liveness, now));
	for (uint32_t slot = hfi1_slots_next(peers->watched, 0); slot != HFI1_NO_SLOT;
	     slot = hfi1_slots_next(peers->watched, slot + 1))
		next = RTE_MIN(next, run_peer(protocol, hfi1_peer_in(peers, slot), now));
	next = RTE_MIN(next, hfi1_discovery_run(&protocol->discovery, now));
	hfi1_outage_run(&protocol->outage, now);
	next = RTE_MIN(next, hfi1_echo_run(&protocol->echoes, now));
	next = RTE_MIN(next, hfi1_moves_run(&protocol->moves, now));
	return RTE_MIN(next, next_poll(protocol, now));
}

bool
hfi1_protocol_is_settled(const struct hfi1_protocol *protocol, uint64_t now)
{
	return protocol->settled && !protocol->discovery.is_awaited &&
	       (protocol->lists.asked == 0 ||
		now >= protocol->lists.asked_at + hfi1_ticks(HFI1_ANSWER_US));
}

bool
hfi1_protocol_leave(struct hfi1_protocol *protocol)
{
	const struct hfi1_peers *peers = &protocol->peers;

	for (; protocol->leave_from < peers->used; protocol->leave_from++) {
		const struct hfi1_peer *peer = hfi1_peer_in(peers, protocol->leave_from);

		if (peers->port->link_active && peer->state != HFI1_PEER_GONE &&
		    !hfi1_message_leave(peers, peer))
			return false;
	}
	return true;
}
