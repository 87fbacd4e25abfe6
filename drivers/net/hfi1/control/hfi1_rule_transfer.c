/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_rule_transfer.h"

#include <stdlib.h>

#include "hfi1_peer_message.h"

#define PART_SIZE ((uint32_t)RTE_SIZEOF_FIELD(struct hfi1_wire_rules_part, bytes))
/* The most unacknowledged bytes for one peer. Its control ring holds many times that. */
#define WINDOW (16 * PART_SIZE)
/* A suspended burst keeps retired tables from being freed. Past this many, new ones must wait. */
#define MOST_RETIRED 64U
/* Marks a stamp in the peer table until the peer acknowledges it. No packet can match that. */
#define UNACKNOWLEDGED 0x80U

static bool
is_same(struct hfi1_rules_version one, struct hfi1_rules_version other)
{
	return one.epoch == other.epoch && one.size == other.size;
}

static uint8_t *
trusted_stamp(const struct hfi1_rule_transfer *rules, uint32_t slot)
{
	return &rules->peers->port->tables.peers.slots[slot].rules_stamp;
}

static uint8_t
stamp_of(const struct hfi1_rule_transfer *rules, uint32_t slot)
{
	return *trusted_stamp(rules, slot) & ~UNACKNOWLEDGED;
}

static bool
is_current(const struct hfi1_rule_transfer *rules, uint32_t slot)
{
	return is_same(rules->out[slot].installed, rules->version) &&
	       rules->out[slot].stamp == stamp_of(rules, slot);
}

bool
hfi1_rule_transfer_is_owed(const struct hfi1_rule_transfer *rules, const struct hfi1_peer *peer)
{
	return peer->state > HFI1_PEER_JOINING && !is_current(rules, hfi1_peer_slot(peer));
}

/*
 * There are only seven stamps, so they are used in a circle. It leaves out 0, which a peer has
 * before its first part, and the one that the peer last acknowledged, which it may still be using.
 */
static uint8_t
next_stamp(uint8_t stamp, uint8_t acknowledged)
{
	do
		stamp = stamp % HFI1_GET(HFI1_WIRE_RULES_STAMP, UINT8_MAX) + 1;
	while (stamp == acknowledged);
	return stamp;
}

void
hfi1_rule_transfer_end(struct hfi1_rule_transfer *rules)
{
	/* Peers that are GONE count too: one that was only suspended goes on with its old table. */
	for (uint32_t slot = 0; slot < rules->peers->used; slot++) {
		const uint8_t stamp = stamp_of(rules, slot);

		if (is_same(rules->out[slot].installed, rules->version) ||
		    (rules->stamp_is_unsent[slot] && stamp != 0))
			continue;
		HFI1_STORE(*trusted_stamp(rules, slot),
			   next_stamp(stamp, rules->out[slot].stamp) | UNACKNOWLEDGED);
		rules->stamp_is_unsent[slot] = true;
	}
}

const struct hfi1_peer *
hfi1_rule_transfer_refuser(const struct hfi1_rule_transfer *rules)
{
	HFI1_FOREACH_PEER(rules->peers, peer) {
		const struct hfi1_rules_out *out = &rules->out[hfi1_peer_slot(peer)];

		if (out->lacks_memory && is_same(out->installed, rules->version))
			return peer;
	}
	return NULL;
}

void
hfi1_rule_transfer_begin(struct hfi1_rule_transfer *rules, const struct hfi1_rules *table,
			 bool extends)
{
	struct hfi1_peers *peers = rules->peers;

	hfi1_rules_retire(&rules->retired, HFI1_EXCHANGE(peers->port->tables.filter.rules, table));
	rules->version.epoch += !(extends && hfi1_rules_steer(table)) && rules->version.size != 0;
	rules->version.size = hfi1_rules_steer(table) ? table->size : 0;
	HFI1_FOREACH_PEER(peers, peer) {
		if (hfi1_rule_transfer_is_owed(rules, peer))
			hfi1_peer_watch(peers, peer, rte_get_tsc_cycles());
	}
}

bool
hfi1_rule_transfer_is_over(const struct hfi1_rule_transfer *rules)
{
	const uint64_t now = rte_get_tsc_cycles();

	if (!rules->peers->port->link_active)
		return true;
	HFI1_FOREACH_PEER(rules->peers, peer) {
		/*
		 * A joining peer may be sending frames already, but gets the rules only once it has
		 * joined. So it is waited for too.
		 */
		if (hfi1_rule_transfer_is_owed(rules, peer) ||
		    (peer->state == HFI1_PEER_JOINING && !hfi1_peer_is_overdue(peer, now)))
			return false;
	}
	return true;
}

static bool
send_ack(struct hfi1_rule_transfer *rules, const struct hfi1_peer *peer, uint64_t now)
{
	struct hfi1_rules_in *in = &rules->in[hfi1_peer_slot(peer)];
	union hfi1_wire_payload payload;

	/*
	 * If this port once dropped the peer, it dropped the rules too, and the peer does not know.
	 * An acknowledgement of nothing makes it send them again.
	 */
	if (peer->state == HFI1_PEER_AWAITING_RULES &&
	    hfi1_is_due(&in->next_reminder, now, HFI1_KEEP_ALIVE_US))
		in->needs_ack = true;
	if (!in->needs_ack)
		return true;
	memset(&payload, 0, HFI1_BLOCK_SIZE);
	payload.rules_ack.received = (struct hfi1_rules_version){
		in->version.epoch, in->lacks_memory ? in->version.size : in->received};
	payload.rules_ack.is_installed = in->is_installed;
	payload.rules_ack.has_gap = in->has_gap;
	payload.rules_ack.stamp = in->stamp;
	payload.rules_ack.lacks_memory = in->lacks_memory;
	if (!hfi1_message_send(rules->peers, peer, HFI1_MSG_RULES_ACK, &payload, HFI1_BLOCK_SIZE))
		return false;
	in->needs_ack = false;
	in->has_gap = false;
	return true;
}

/* A part with no bytes tells of an empty table, or asks for an acknowledgement. */
static bool
send_part(struct hfi1_rule_transfer *rules, const struct hfi1_peer *peer)
{
	const struct hfi1_rules *table = rules->peers->port->tables.filter.rules;
	struct hfi1_rules_out *out = &rules->out[hfi1_peer_slot(peer)];
	const uint32_t length = RTE_MIN(rules->version.size - out->sent, PART_SIZE);
	union hfi1_wire_payload payload = {.rules = {rules->version, out->sent, length,
						     stamp_of(rules, hfi1_peer_slot(peer))}};

	if (length != 0)
		memcpy(payload.rules.bytes, table->bytes + out->sent, length);
	if (!hfi1_message_send(rules->peers, peer, HFI1_MSG_RULES, &payload,
			       offsetof(struct hfi1_wire_rules_part, bytes) + length))
		return false;
	out->sent += length;
	rules->stamp_is_unsent[hfi1_peer_slot(peer)] = false;
	return true;
}

bool
hfi1_rule_transfer_send(struct hfi1_rule_transfer *rules, const struct hfi1_peer *peer,
			uint64_t now)
{
	const struct hfi1_rules_version version = rules->version;
	struct hfi1_rules_out *out = &rules->out[hfi1_peer_slot(peer)];

	if (!send_ack(rules, peer, now))
		return false;
	if (!hfi1_rule_transfer_is_owed(rules, peer))
		return true;
	if (out->epoch != version.epoch)
		*out = (struct hfi1_rules_out){
			.epoch = version.epoch, .installed = out->installed, .stamp = out->stamp};
	if (now >= out->retry_at)
		out->sent = out->acknowledged;
	while (now >= out->retry_at ||
	       (out->sent < version.size && out->sent - out->acknowledged < WINDOW)) {
		if (!send_part(rules, peer))
			return false;
		out->retry_at = now + hfi1_ticks(HFI1_ANNOUNCE_RETRY_US);
	}
	return true;
}

void
hfi1_rule_transfer_take_ack(struct hfi1_rule_transfer *rules, const struct hfi1_peer *peer,
			    const struct hfi1_wire_rules_ack *ack, uint64_t now)
{
	const struct hfi1_rules_version version = rules->version;
	struct hfi1_rules_out *out = &rules->out[hfi1_peer_slot(peer)];

	out->installed =
		ack->is_installed ? ack->received : (struct hfi1_rules_version){.size = UINT32_MAX};
	out->stamp = ack->stamp;
	out->lacks_memory = ack->lacks_memory;
	out->acknowledged = ack->received.epoch == version.epoch
				    ? RTE_MIN(ack->received.size, version.size)
				    : 0;
	if (ack->has_gap || out->sent < out->acknowledged)
		out->sent = out->acknowledged;
	if (is_current(rules, hfi1_peer_slot(peer)))
		HFI1_STORE(*trusted_stamp(rules, hfi1_peer_slot(peer)), ack->stamp);
	if (hfi1_rule_transfer_is_owed(rules, peer))
		hfi1_peer_watch(rules->peers, peer, now);
}

static bool
can_install(const struct hfi1_rules_in *in)
{
	return in->has_version && !in->is_installed && in->received == in->version.size;
}

void
hfi1_rule_transfer_take_part(struct hfi1_rule_transfer *rules, const struct hfi1_peer *peer,
			     const struct hfi1_wire_rules_part *part, uint64_t now)
{
	struct hfi1_rules_in *in = &rules->in[hfi1_peer_slot(peer)];
	uint8_t *buffer = rules->buffers[hfi1_peer_slot(peer)];
	const bool lacks_buffer = buffer == NULL && part->version.size != 0;

	if (part->version.size > HFI1_MAX_RULES_SIZE || part->offset > part->version.size ||
	    part->length > RTE_MIN(part->version.size - part->offset, PART_SIZE))
		return;
	if (part->version.epoch != in->version.epoch || part->version.size < in->received)
		in->received = 0;
	in->is_installed &= is_same(part->version, in->version) && part->stamp == in->stamp;
	in->lacks_memory &= in->is_installed;
	in->stamp = part->stamp;
	in->version = part->version;
	in->has_version = true;
	if (lacks_buffer || part->offset > in->received) {
		in->has_gap = true;
	} else if (part->length != 0) {
		memcpy(buffer + part->offset, part->bytes, part->length);
		in->received = RTE_MAX(in->received, part->offset + part->length);
	}
	rules->last_part_at = now;
	if (lacks_buffer || can_install(in)) {
		HFI1_STORE(rules->has_work, true);
	} else {
		in->needs_ack = true;
		hfi1_peer_watch(rules->peers, peer, now);
	}
}

void
hfi1_rule_transfer_forget(struct hfi1_rule_transfer *rules, const struct hfi1_peer *peer)
{
	const uint32_t slot = hfi1_peer_slot(peer);

	hfi1_rules_retire(&rules->retired,
			  hfi1_peer_set_rules(rules->peers, peer, NULL, peer->info.rules_stamp));
	rules->in[slot] = (struct hfi1_rules_in){0};
	/* A peer that was only suspended comes back with the stamp that it had. */
	rules->out[slot] = (struct hfi1_rules_out){.stamp = rules->out[slot].stamp};
	if (rules->buffers[slot] != NULL)
		HFI1_STORE(rules->has_work, true);
}

void
hfi1_rule_transfer_lose_buffers(struct hfi1_rule_transfer *rules)
{
	for (uint32_t slot = 0; slot < rules->peers->used; slot++) {
		rules->buffers[slot] = NULL;
		rules->in[slot].received = 0;
	}
}

/* If there are no credits now, the peer is watched, so that a pass sends it later. */
static void
acknowledge_now(struct hfi1_rule_transfer *rules, const struct hfi1_peer *peer)
{
	rules->in[hfi1_peer_slot(peer)].needs_ack = true;
	if (!send_ack(rules, peer, rte_get_tsc_cycles()))
		hfi1_peer_watch(rules->peers, peer, rte_get_tsc_cycles());
}

static bool
begins_with(const struct hfi1_rule_transfer *rules, uint32_t slot, const struct hfi1_rules *table)
{
	return table != NULL && rules->buffers[slot] != NULL &&
	       table->size <= rules->in[slot].received &&
	       memcmp(rules->buffers[slot], table->bytes, table->size) == 0;
}

static bool
only_adds_to(const struct hfi1_rule_transfer *rules, uint32_t slot, const struct hfi1_rules *table)
{
	return begins_with(rules, slot, table) &&
	       !hfi1_rules_have_removal(rules->buffers[slot] + table->size,
					rules->in[slot].received - table->size);
}

/* Has bursts use that table or none, and tells the peer. */
static void
finish(struct hfi1_rule_transfer *rules, uint32_t slot, const struct hfi1_rules *table)
{
	const struct hfi1_peer *peer = hfi1_peer_in(rules->peers, slot);
	const struct hfi1_rules *old =
		hfi1_peer_set_rules(rules->peers, peer, table, rules->in[slot].stamp);

	if (old != table)
		hfi1_rules_retire(&rules->retired, old);
	rules->in[slot].is_installed = true;
	acknowledge_now(rules, peer);
}

/* If the peer was only adding a rule, it will take that back, so its other rules stay in use. */
static void
refuse(struct hfi1_rule_transfer *rules, uint32_t slot)
{
	const struct hfi1_peer *peer = hfi1_peer_in(rules->peers, slot);

	hfi1_warn(rules->peers->port, HFI1_WARNING_RULES, 0,
		  "there is no memory for the flow rules of peer %u:%u, so it can add none, and "
		  "frames for it may follow only its RSS table; give EAL more",
		  peer->info.lid, peer->info.control_context);
	rules->in[slot].lacks_memory = true;
	finish(rules, slot, only_adds_to(rules, slot, peer->info.rules) ? peer->info.rules : NULL);
}

/* The next two are called with the port's lock, and release it while they allocate or compile. */

/* Gives a peer that has rules a buffer for their parts, and frees that of one that has none. */
static void
fit_buffer(struct hfi1_rule_transfer *rules, struct hfi1_process *process, uint32_t slot)
{
	const bool is_needed = rules->in[slot].version.size != 0;
	uint8_t *buffer = rules->buffers[slot];

	if (is_needed == (buffer != NULL))
		return;
	rules->buffers[slot] = NULL;
	hfi1_port_unlock(process);
	free(buffer);
	buffer = is_needed ? malloc(HFI1_MAX_RULES_SIZE) : NULL;
	hfi1_port_lock(process);
	rules->buffers[slot] = buffer;
	if (buffer != NULL && rules->in[slot].has_version)
		acknowledge_now(rules, hfi1_peer_in(rules->peers, slot));
	else if (is_needed && rules->in[slot].has_version)
		refuse(rules, slot);
}

static void
install(struct hfi1_rule_transfer *rules, struct hfi1_process *process, uint32_t slot)
{
	const struct hfi1_peer *peer = hfi1_peer_in(rules->peers, slot);
	struct hfi1_rules_in *in = &rules->in[slot];
	const struct hfi1_rules_version version = in->version;
	const uint32_t incarnation = peer->info.incarnation;
	struct hfi1_rules *table = NULL;
	bool is_sound = false;

	if (begins_with(rules, slot, peer->info.rules) && peer->info.rules->size == version.size) {
		finish(rules, slot, peer->info.rules);
		return;
	}
	if (version.size != 0) {
		hfi1_port_unlock(process);
		table = hfi1_rules_allocate(process->port, version.size);
		hfi1_port_lock(process);
	}
	if (table != NULL && can_install(in)) {
		memcpy(table->bytes, rules->buffers[slot], version.size);
		hfi1_port_unlock(process);
		is_sound = hfi1_rules_compile(table);
		hfi1_port_lock(process);
	}
	/* While the lock was released, the peer may have gone or begun to send another table. */
	if (peer->info.incarnation != incarnation || !can_install(in) ||
	    !is_same(in->version, version)) {
		hfi1_rules_retire(&rules->retired, table);
		return;
	}
	if (version.size != 0 && table == NULL) {
		refuse(rules, slot);
		return;
	}
	if (table != NULL && !is_sound) {
		hfi1_log_limited(process->port,
				 "frames for peer %u:%u follow its RSS table and not its flow "
				 "rules, since they are malformed; give both the same release",
				 peer->info.lid, peer->info.control_context);
		hfi1_rules_retire(&rules->retired, table);
		table = NULL;
	}
	finish(rules, slot, table);
}

void
hfi1_rule_transfer_work(struct hfi1_rule_transfer *rules, struct hfi1_process *process)
{
	if (hfi1_rules_collect(&rules->retired, process) >= MOST_RETIRED ||
	    !HFI1_EXCHANGE(rules->has_work, false))
		return;
	hfi1_port_lock(process);
	for (uint32_t slot = 0; slot < rules->peers->used; slot++) {
		fit_buffer(rules, process, slot);
		if (can_install(&rules->in[slot]))
			install(rules, process, slot);
	}
	hfi1_port_unlock(process);
}

void
hfi1_rule_transfer_free(struct hfi1_rule_transfer *rules)
{
	hfi1_rules_retire(&rules->retired, rules->peers->port->tables.filter.rules);
	for (uint32_t slot = 0; slot < rules->peers->used; slot++) {
		hfi1_rules_retire(&rules->retired, hfi1_peer_in(rules->peers, slot)->info.rules);
		free(rules->buffers[slot]);
	}
	hfi1_rules_free(&rules->retired);
}
