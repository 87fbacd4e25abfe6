/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_control_message.h"
#include "hfi1_service.h"

/* A peer that has missed its keep-alive is not waited for. */
#define OVERDUE_US (HFI1_KEEP_ALIVE_US + HFI1_TICK_US)
/* Among more, some port is always changing, and all would stay alert and crowd the CPUs. */
#define FEW_PEERS 16U

static struct hfi1_message
message_to(const struct hfi1_port *port, struct hfi1_endpoint to, uint32_t incarnation,
	   uint8_t flags)
{
	struct hfi1_message message = {
		.to = to, .opcode = HFI1_OPCODE_CONTROL, .header = port->self};

	message.header.to = incarnation;
	message.header.flags = flags;
	message.header.generation = port->generation;
	return message;
}

bool
hfi1_segment_greet(struct hfi1_local *local, struct hfi1_endpoint to)
{
	struct hfi1_message message = message_to(local->port, to, 0, 0);

	return hfi1_control_send(local, &message, HFI1_GATE_SERVICE);
}

static bool
write_to(struct hfi1_local *local, const struct hfi1_session *session, uint8_t flags)
{
	static const struct hfi1_wire_announcement receives_nothing;
	const struct hfi1_peer_view *view = &session->view;
	const struct hfi1_port *port = local->port;
	struct hfi1_message message =
		message_to(port, (struct hfi1_endpoint){view->lid, view->control_context},
			   view->incarnation, flags);

	message.takes_16b = (view->steering.flags & HFI1_STEERING_TAKES_16B) != 0;
	message.header.ticket = view->ticket;
	message.header.reply_ticket = session->ticket;
	message.header.acknowledged = session->generation;
	if (session->acknowledged != port->generation && flags == 0)
		message.announcement = hfi1_session_is_in_scope(port, session) ? &port->announcement
									       : &receives_nothing;
	return hfi1_control_send(local, &message, HFI1_GATE_SERVICE);
}

/* Words why two ports cannot deal with each other, and tells the other if it does not know. */
static void
turn_down(struct hfi1_local *local, struct hfi1_endpoint from,
	  const struct hfi1_wire_header *header)
{
	struct hfi1_port *port = local->port;
	struct hfi1_message refusal = message_to(port, from, header->from, HFI1_WIRE_REFUSAL);
	const bool is_answer = (header->flags & HFI1_WIRE_REFUSAL) != 0;

	hfi1_count(&port->counters, HFI1_PEERS_REFUSED, 1);
	if (header->version != HFI1_WIRE_VERSION)
		hfi1_complain(local, HFI1_OTHER_WIRE, from.lid, from.context, header->version,
			      HFI1_WIRE_VERSION);
	else if (header->segment != port->self.segment)
		hfi1_complain(local,
			      "port %u:%u is on segment %u and this one on %u; give both the same "
			      "segment=",
			      from.lid, from.context, header->segment, port->self.segment);
	else
		hfi1_complain(local, "%s port %u:%u, having %u peers already; split the segment",
			      is_answer ? "no room at" : "no room here for", from.lid, from.context,
			      HFI1_MAX_PEERS);
	if (is_answer)
		hfi1_contacts_refused(local, from);
	else
		(void)hfi1_control_send(local, &refusal, HFI1_GATE_SERVICE);
}

static void
update_session(struct hfi1_local *local, struct hfi1_session *session,
	       const struct hfi1_letter *letter, uint64_t now)
{
	struct hfi1_segment *segment = &local->service->segment;
	const struct hfi1_wire_header *header = &letter->header;
	/* One meant for an earlier owner of the context serves as a greeting. */
	const bool addressed = header->to == local->port->self.from;
	const uint32_t acknowledged = addressed ? header->acknowledged : 0;
	const bool needs_answer = header->generation != session->generation ||
				  acknowledged != local->port->generation;

	if (needs_answer)
		session->next_letter = 0;
	if (needs_answer || acknowledged != session->acknowledged) {
		segment->next_run = 0;
		if (segment->live <= FEW_PEERS)
			hfi1_service_stay_alert(local, now);
	}
	session->heard = now;
	session->acknowledged = acknowledged;
	if (addressed && header->reply_ticket != session->view.ticket) {
		session->view.ticket = header->reply_ticket;
		session->view.epoch = ++segment->epoch;
	}
	if (letter->has_announcement && header->generation != session->generation) {
		session->generation = header->generation;
		hfi1_session_accept(local, session, &letter->announcement);
	}
	hfi1_session_publish(local, session);
	hfi1_session_report_duplicates(local, session);
}

/* The last slot is for the port itself. A newcomer at a peer's endpoint takes that peer's place. */
static bool
make_room(struct hfi1_local *local, struct hfi1_endpoint from)
{
	struct hfi1_segment *segment = &local->service->segment;
	const struct hfi1_port *port = local->port;
	const struct hfi1_endpoint own = {port->path.lid, port->self.control_context};
	const bool is_own = from.lid == own.lid && from.context == own.context;
	struct hfi1_session *there = hfi1_session_at(segment, from);

	if (there != NULL)
		hfi1_session_retire(local, there);
	return segment->live <
	       (is_own || hfi1_session_at(segment, own) != NULL ? HFI1_PEER_SLOTS : HFI1_MAX_PEERS);
}

void
hfi1_segment_take(struct hfi1_local *local, uint32_t lid, const struct hfi1_letter *letter,
		  uint64_t now)
{
	const struct hfi1_wire_header *header = &letter->header;
	const struct hfi1_endpoint from = {lid, header->control_context};
	struct hfi1_session *session;

	if (header->from == 0 || lid == 0 || lid >= HFI1_16B_MULTICAST_BASE)
		return;
	if (header->version != HFI1_WIRE_VERSION || header->segment != local->port->self.segment ||
	    (header->flags & HFI1_WIRE_REFUSAL) != 0) {
		turn_down(local, from, header);
		return;
	}
	session = hfi1_session_of(local, header);
	if ((header->flags & HFI1_WIRE_LEAVING) != 0) {
		if (session != NULL && session->view.is_live)
			hfi1_session_retire(local, session);
		return;
	}
	if ((session == NULL || !session->view.is_live) && !make_room(local, from)) {
		turn_down(local, from, header);
		return;
	}
	if (session == NULL)
		session = hfi1_session_admit(local, header->from);
	hfi1_session_place(local, session, from);
	update_session(local, session, letter, now);
}

void
hfi1_segment_was_deaf(struct hfi1_local *local, uint64_t now)
{
	local->service->segment.listening_since = now;
}

void
hfi1_segment_hail(struct hfi1_local *local)
{
	struct hfi1_segment *segment = &local->service->segment;

	for (uint32_t slot = 0; slot < segment->used; slot++) {
		segment->sessions[slot].next_letter = 0;
		/* Loopback mode may have changed. */
		hfi1_session_publish(local, &segment->sessions[slot]);
	}
	segment->next_run = 0;
}

static bool
is_current(const struct hfi1_port *port, const struct hfi1_session *session)
{
	return session->acknowledged == port->generation && session->generation != 0;
}

static void
keep_in_touch(struct hfi1_local *local, struct hfi1_session *session, uint64_t now)
{
	/* The larger the segment, the longer its ports take to answer when all start at once. */
	uint64_t retry = HFI1_ANNOUNCE_RETRY_US + local->service->segment.live * HFI1_BUSY_SLEEP_US;

	if (now < session->next_letter)
		return;
	if (!write_to(local, session, 0))
		hfi1_service_stay_alert(local, now);
	else if (is_current(local->port, session) || retry > HFI1_KEEP_ALIVE_US)
		session->next_letter = now + hfi1_ticks(HFI1_KEEP_ALIVE_US);
	else
		session->next_letter = now + hfi1_ticks(retry);
}

void
hfi1_segment_run(struct hfi1_local *local, uint64_t now)
{
	struct hfi1_segment *segment = &local->service->segment;
	struct hfi1_port *port = local->port;
	bool settled = true;

	if (segment->announced != port->generation) {
		segment->announced = port->generation;
		hfi1_segment_hail(local);
		hfi1_service_stay_alert(local, now);
	}
	if (now < segment->next_run)
		return;
	segment->next_run = now + hfi1_ticks(HFI1_TICK_US);
	for (uint32_t slot = 0; slot < segment->used && port->link_active; slot++) {
		struct hfi1_session *session = &segment->sessions[slot];

		if (!session->view.is_live)
			continue;
		if (now - RTE_MAX(session->heard, segment->listening_since) >
		    hfi1_ticks(HFI1_PEER_EXPIRY_US)) {
			hfi1_count(&port->counters, HFI1_PEERS_EXPIRED, 1);
			hfi1_complain(local,
				      "peer %u:%u has fallen silent, and is dropped until it is "
				      "heard again",
				      session->view.lid, session->view.control_context);
			hfi1_session_retire(local, session);
			continue;
		}
		keep_in_touch(local, session, now);
		segment->next_run = RTE_MIN(segment->next_run, session->next_letter);
		settled &=
			is_current(port, session) || now - session->heard > hfi1_ticks(OVERDUE_US);
	}
	port->settled = settled ? port->generation : 0;
}

void
hfi1_segment_leave(struct hfi1_local *local)
{
	const struct hfi1_segment *segment = &local->service->segment;
	const uint64_t deadline = rte_get_tsc_cycles() + hfi1_ticks(HFI1_TX_DRAIN_US);

	for (uint32_t slot = 0; slot < segment->used && local->port->link_active; slot++) {
		const struct hfi1_session *session = &segment->sessions[slot];

		while (session->view.is_live && !write_to(local, session, HFI1_WIRE_LEAVING) &&
		       rte_get_tsc_cycles() < deadline)
			rte_delay_us_sleep(HFI1_PASS_INTERVAL_US);
	}
	hfi1_channel_drain(local, local->port->channels[HFI1_CONTROL]);
}
