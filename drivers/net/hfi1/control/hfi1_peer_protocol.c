/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_control_tx.h"
#include "hfi1_service_state.h"

/* A peer that has missed its keep-alive is not waited for. */
#define OVERDUE_US (HFI1_KEEP_ALIVE_US + HFI1_TICK_US)
/* Among more, some port is always changing, and all would poll fast and crowd the CPUs. */
#define FEW_PEERS 16U

static bool
send_packet(struct hfi1_process *process, const struct hfi1_control_packet *packet)
{
	const bool sent = hfi1_control_send(&process->dp, packet, HFI1_GATE_SERVICE);

	process->service->protocol.sent += sent;
	return sent;
}

static uint32_t
own_generation(const struct hfi1_process *process)
{
	return process->service->announcement.generation;
}

static struct hfi1_control_packet
message_to(const struct hfi1_process *process, struct hfi1_endpoint to, uint32_t incarnation,
	   uint8_t flags)
{
	struct hfi1_control_packet message = {
		.to = to, .opcode = HFI1_OPCODE_CONTROL, .header = process->port->tables.self};

	message.header.to = incarnation;
	message.header.flags = flags;
	message.header.generation = own_generation(process);
	return message;
}

bool
hfi1_protocol_greet(struct hfi1_process *process, struct hfi1_endpoint to)
{
	struct hfi1_control_packet message = message_to(process, to, 0, 0);

	return send_packet(process, &message);
}

static bool
write_to(struct hfi1_process *process, const struct hfi1_peer *peer, uint8_t flags)
{
	static const struct hfi1_wire_full_announcement receives_nothing;
	const struct hfi1_peer_info *info = &peer->info;
	const struct hfi1_port *port = process->port;
	struct hfi1_control_packet message =
		message_to(process, (struct hfi1_endpoint){info->lid, info->control_context},
			   info->incarnation, flags);

	message.takes_16b = (info->steering.flags & HFI1_STEERING_TAKES_16B) != 0;
	message.header.handle = info->handle;
	message.header.reply_handle = peer->handle;
	message.header.acknowledged = peer->generation;
	if (peer->acknowledged != own_generation(process) && flags == 0)
		message.payload = (struct hfi1_sge){hfi1_peer_is_in_scope(port, peer)
							    ? &process->service->announcement.wire
							    : &receives_nothing,
						    HFI1_ANNOUNCEMENT_SIZE};
	return send_packet(process, &message);
}

/* Words why two ports cannot deal with each other, and tells the other if it does not know. */
static void
reject(struct hfi1_process *process, struct hfi1_endpoint from,
       const struct hfi1_wire_header *header)
{
	struct hfi1_port *port = process->port;
	struct hfi1_control_packet refusal =
		message_to(process, from, header->from, HFI1_WIRE_REFUSAL);
	const bool is_answer = (header->flags & HFI1_WIRE_REFUSAL) != 0;

	hfi1_count(&port->counters, HFI1_PEERS_REFUSED, 1);
	if (header->version != HFI1_WIRE_VERSION)
		hfi1_log_limited(process, HFI1_OTHER_WIRE, from.lid, from.context, header->version,
				 HFI1_WIRE_VERSION);
	else if (header->segment != port->tables.self.segment)
		hfi1_log_limited(
			process,
			"port %u:%u is on segment %u and this one on %u; give both the same "
			"segment=",
			from.lid, from.context, header->segment, port->tables.self.segment);
	else
		hfi1_log_limited(process,
				 "%s port %u:%u, having %u peers already; split the segment",
				 is_answer ? "no room at" : "no room here for", from.lid,
				 from.context, HFI1_MAX_PEERS);
	if (!is_answer)
		(void)send_packet(process, &refusal);
}

static void
update_peer(struct hfi1_process *process, struct hfi1_peer *peer,
	    const struct hfi1_control_message *message, uint64_t now)
{
	struct hfi1_peer_protocol *protocol = &process->service->protocol;
	const struct hfi1_wire_header *header = &message->header;
	/* One meant for an earlier owner of the context serves as a greeting. */
	const bool addressed = header->to == process->port->tables.self.from;
	const uint32_t acknowledged = addressed ? header->acknowledged : 0;
	const bool needs_answer =
		header->generation != peer->generation || acknowledged != own_generation(process);

	if (needs_answer)
		peer->next_message = 0;
	if (needs_answer || acknowledged != peer->acknowledged) {
		protocol->next_run = 0;
		if (protocol->live <= FEW_PEERS)
			hfi1_service_poll_fast(process, now);
	}
	peer->heard = now;
	protocol->last_heard = now;
	hfi1_peer_set_heard(process, peer);
	peer->acknowledged = acknowledged;
	if (addressed && header->reply_handle != peer->info.handle) {
		peer->info.handle = header->reply_handle;
		peer->info.epoch = ++protocol->epoch;
	}
	if (message->has_announcement && header->generation != peer->generation) {
		peer->generation = header->generation;
		hfi1_peer_accept(process, peer, &message->announcement);
	}
	hfi1_peer_publish(process, peer);
	hfi1_peer_report_duplicates(process, peer);
}

/* The last slot is for the port itself. A newcomer at a peer's endpoint takes that peer's place. */
static bool
make_room(struct hfi1_process *process, struct hfi1_endpoint from)
{
	struct hfi1_peer_protocol *protocol = &process->service->protocol;
	const struct hfi1_port *port = process->port;
	const struct hfi1_endpoint own = {port->path.lid, port->tables.self.control_context};
	const bool is_own = from.lid == own.lid && from.context == own.context;
	struct hfi1_peer *there = hfi1_peer_at(protocol, from);

	if (there != NULL)
		hfi1_peer_retire(process, there);
	return protocol->live <
	       (is_own || hfi1_peer_at(protocol, own) != NULL ? HFI1_PEER_SLOTS : HFI1_MAX_PEERS);
}

void
hfi1_protocol_receive(struct hfi1_process *process, uint32_t lid,
		      const struct hfi1_control_message *message, uint64_t now)
{
	const struct hfi1_wire_header *header = &message->header;
	const struct hfi1_endpoint from = {lid, header->control_context};
	struct hfi1_peer *peer;

	if (header->from == 0 || lid == 0 || lid >= HFI1_16B_MULTICAST_BASE)
		return;
	if (header->version != HFI1_WIRE_VERSION ||
	    header->segment != process->port->tables.self.segment ||
	    (header->flags & HFI1_WIRE_REFUSAL) != 0) {
		reject(process, from, header);
		return;
	}
	peer = hfi1_peer_of(process, header);
	if ((header->flags & HFI1_WIRE_LEAVING) != 0) {
		if (peer != NULL && peer->info.is_live)
			hfi1_peer_retire(process, peer);
		return;
	}
	if ((peer == NULL || !peer->info.is_live) && !make_room(process, from)) {
		reject(process, from, header);
		return;
	}
	if (peer == NULL)
		peer = hfi1_peer_admit(process, header->from);
	hfi1_peer_place(process, peer, from);
	update_peer(process, peer, message, now);
}

void
hfi1_protocol_reset_timeouts(struct hfi1_process *process, uint64_t now)
{
	process->service->protocol.listening_since = now;
}

void
hfi1_protocol_reannounce(struct hfi1_process *process)
{
	struct hfi1_peer_protocol *protocol = &process->service->protocol;

	for (uint32_t slot = 0; slot < protocol->used; slot++) {
		protocol->peers[slot].next_message = 0;
		/* Loopback mode may have changed. */
		hfi1_peer_publish(process, &protocol->peers[slot]);
	}
	protocol->next_run = 0;
}

static bool
is_current(const struct hfi1_process *process, const struct hfi1_peer *peer)
{
	return peer->acknowledged == own_generation(process) && peer->generation != 0;
}

static void
keep_in_touch(struct hfi1_process *process, struct hfi1_peer *peer, uint64_t now)
{
	/* The larger the segment, the longer its ports take to answer when all start at once. */
	uint64_t retry =
		HFI1_ANNOUNCE_RETRY_US + process->service->protocol.live * HFI1_BUSY_SLEEP_US;

	/* A greeting is answered at once. */
	if (peer->needs_greeting)
		peer->needs_greeting = !hfi1_protocol_greet(
			process,
			(struct hfi1_endpoint){peer->info.lid, peer->info.control_context});
	if (now < peer->next_message)
		return;
	if (!write_to(process, peer, 0))
		hfi1_service_poll_fast(process, now);
	else if (is_current(process, peer) || retry > HFI1_KEEP_ALIVE_US)
		peer->next_message = now + hfi1_ticks(HFI1_KEEP_ALIVE_US);
	else
		peer->next_message = now + hfi1_ticks(retry);
}

/* Frames are signs of life too. Bursts pay nothing for that: the sequences move anyway. */
static void
look_for_frames(struct hfi1_process *process, struct hfi1_peer *peer, uint32_t slot, uint64_t now)
{
	uint32_t frames = 0;

	HFI1_FOREACH_PAIR(process->port, pair) {
		for (unsigned int queue = 0; pair->rxq.peers != NULL && queue < HFI1_MAX_QUEUES;
		     queue++)
			frames += HFI1_LOAD(pair->rxq.peers[slot].expected[queue]);
	}
	/* The first look since its last message has nothing to compare with. */
	if (frames != peer->frames_seen && peer->frames_counted_at > peer->heard)
		peer->frames_seen_at = now;
	peer->frames_seen = frames;
	peer->frames_counted_at = now;
}

static uint64_t
last_sign_of_life(const struct hfi1_peer_protocol *protocol, const struct hfi1_peer *peer)
{
	const uint64_t sign = RTE_MAX(peer->heard, peer->frames_seen_at);

	return RTE_MAX(sign, protocol->listening_since);
}

void
hfi1_protocol_run(struct hfi1_process *process, uint64_t now)
{
	struct hfi1_peer_protocol *protocol = &process->service->protocol;
	struct hfi1_port *port = process->port;
	bool settled = true;

	if (protocol->announced != own_generation(process)) {
		protocol->announced = own_generation(process);
		hfi1_protocol_reannounce(process);
		hfi1_service_poll_fast(process, now);
	}
	if (now < protocol->next_run)
		return;
	protocol->next_run = now + hfi1_ticks(HFI1_TICK_US);
	for (uint32_t slot = 0; slot < protocol->used && port->link_active; slot++) {
		struct hfi1_peer *peer = &protocol->peers[slot];

		if (!peer->info.is_live)
			continue;
		if (now - peer->heard > hfi1_ticks(OVERDUE_US))
			look_for_frames(process, peer, slot, now);
		if (now - last_sign_of_life(protocol, peer) > hfi1_ticks(HFI1_PEER_EXPIRY_US)) {
			hfi1_count(&port->counters, HFI1_PEERS_EXPIRED, 1);
			hfi1_log_limited(process,
					 "peer %u:%u has fallen silent, and is dropped until it is "
					 "heard again",
					 peer->info.lid, peer->info.control_context);
			hfi1_peer_retire(process, peer);
			continue;
		}
		keep_in_touch(process, peer, now);
		protocol->next_run = RTE_MIN(protocol->next_run, peer->next_message);
		settled &= is_current(process, peer) || now - peer->heard > hfi1_ticks(OVERDUE_US);
	}
	protocol->settled = settled;
}

bool
hfi1_protocol_leave(struct hfi1_process *process)
{
	struct hfi1_peer_protocol *protocol = &process->service->protocol;

	for (; protocol->told_of_leaving < protocol->used && process->port->link_active;
	     protocol->told_of_leaving++) {
		const struct hfi1_peer *peer = &protocol->peers[protocol->told_of_leaving];

		if (peer->info.is_live && !write_to(process, peer, HFI1_WIRE_LEAVING))
			return false;
	}
	return true;
}
