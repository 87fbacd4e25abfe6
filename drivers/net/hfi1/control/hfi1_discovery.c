/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_discovery.h"

#include "hfi1_peer_message.h"

#define SAME_KEYS "job key 0x%04x (the same user and privilege) and P_Key 0x%04x"

static struct hfi1_pending_peer *
find(struct hfi1_discovery *discovery, struct hfi1_endpoint endpoint)
{
	for (uint32_t index = 0; index < discovery->count; index++) {
		if (hfi1_endpoint_pack(discovery->list[index].endpoint) ==
		    hfi1_endpoint_pack(endpoint))
			return &discovery->list[index];
	}
	return NULL;
}

void
hfi1_discovery_add(struct hfi1_discovery *discovery, struct hfi1_endpoint endpoint, uint64_t until)
{
	struct hfi1_pending_peer *pending = find(discovery, endpoint);

	discovery->may_sweep |= endpoint.context == HFI1_ANY_CONTEXT && until == HFI1_NEVER;
	if (pending != NULL)
		pending->until = RTE_MAX(pending->until, until);
	else if (discovery->count < RTE_DIM(discovery->list))
		discovery->list[discovery->count++] =
			(struct hfi1_pending_peer){.endpoint = endpoint, .until = until};
}

void
hfi1_discovery_add_untrusted(struct hfi1_discovery *discovery, struct hfi1_endpoint endpoint,
			     uint64_t until)
{
	const struct hfi1_port *port = discovery->peers->port;
	const uint32_t lid_end =
		port->tables.use_16b ? HFI1_16B_MULTICAST_BASE : HFI1_9B_MULTICAST_BASE;

	if (endpoint.lid != 0 && endpoint.lid < lid_end &&
	    endpoint.context >= port->user_contexts.kernel_end &&
	    hfi1_endpoint_pack(endpoint) != hfi1_endpoint_pack(hfi1_port_endpoint(port)) &&
	    hfi1_peer_at(discovery->peers, endpoint) == NULL)
		hfi1_discovery_add(discovery, endpoint, until);
}

void
hfi1_discovery_note_refusal(struct hfi1_discovery *discovery, struct hfi1_endpoint endpoint)
{
	struct hfi1_pending_peer *pending =
		find(discovery, endpoint)
			?: find(discovery, (struct hfi1_endpoint){endpoint.lid, HFI1_ANY_CONTEXT});

	if (pending != NULL)
		pending->has_refused = true;
}

/* A port that restarts while its seed is down cannot find the segment, so the segment finds it. */
void
hfi1_discovery_note_loss(struct hfi1_discovery *discovery, uint32_t lid, uint64_t now)
{
	if (discovery->may_sweep)
		hfi1_discovery_add(discovery, (struct hfi1_endpoint){lid, HFI1_ANY_CONTEXT},
				   now + hfi1_ticks(HFI1_MISSED_US));
}

void
hfi1_discovery_restart(struct hfi1_discovery *discovery)
{
	const struct hfi1_port *port = discovery->peers->port;

	/*
	 * In loopback mode a port is its own peer, and its packets go to the switch and back. PSM2
	 * connects to itself in the same way: ips_proto_connect
	 */
	if (port->loopback && port->path.lid != 0)
		hfi1_discovery_add(discovery, hfi1_port_endpoint(port), HFI1_NEVER);
	for (uint32_t index = 0; index < discovery->count; index++) {
		discovery->list[index].since = 0;
		discovery->list[index].next_greeting = 0;
	}
}

/* The chip drops a packet with another job key and tells nobody: Linux chip.c hfi1_set_ctxt_jkey */
static void
explain_silence(struct hfi1_port *port, struct hfi1_pending_peer *pending, uint64_t now)
{
	const uint16_t jkey = port->pairs[HFI1_CONTROL]->info.base.jkey;
	const bool is_seed = pending->until == HFI1_NEVER;
	/* A dead port's rendezvous record stays until its lease ends. That is no cause to warn. */
	const uint64_t patience =
		HFI1_GREET_WARNING_US + (is_seed ? 0 : HFI1_LEASE_SECONDS * US_PER_S);
	const bool is_first = pending->next_warning == 0;
	char text[HFI1_WARNING_SIZE];

	/* Warn only about LIDs given with peer=, not about the search for a lost peer. */
	if (pending->endpoint.context == HFI1_ANY_CONTEXT && !is_seed)
		return;
	if (pending->has_refused || now - pending->since < hfi1_ticks(patience) ||
	    !hfi1_is_due(&pending->next_warning, now, HFI1_GREET_MAX_US))
		return;
	if (pending->endpoint.context == HFI1_ANY_CONTEXT)
		(void)snprintf(text, sizeof(text),
			       "no port answers at contexts %u to %u of LID %u; check that one "
			       "runs and logs such an address, " SAME_KEYS,
			       port->user_contexts.pool.first, port->user_contexts.pool.end - 1,
			       pending->endpoint.lid, jkey, port->path.pkey);
	else
		(void)snprintf(text, sizeof(text),
			       "port %u:%u does not answer; check that it runs and logs that "
			       "address, " SAME_KEYS,
			       pending->endpoint.lid, pending->endpoint.context, jkey,
			       port->path.pkey);
	hfi1_warning_raise(port, HFI1_WARNING_NO_ANSWER, pending->endpoint.lid, text);
	if (is_first)
		hfi1_log_limited(port, "%s", text);
}

static bool
is_own(const struct hfi1_port *port, struct hfi1_endpoint endpoint)
{
	HFI1_FOREACH_OPEN_PAIR(port, pair) {
		if (endpoint.lid == port->path.lid && endpoint.context == pair->info.sizes.ctxt)
			return true;
	}
	return false;
}

/*
 * Chooses the contexts that one sweep greets. It chooses few: the host's kernel may log each
 * greeting that finds no port, and every host of the cluster may be looking for the same seed.
 */
static struct hfi1_context_range
plan_sweep(const struct hfi1_peers *peers, struct hfi1_pending_peer *pending, uint64_t now)
{
	const struct hfi1_user_contexts *contexts = &peers->port->user_contexts;
	const uint64_t elapsed = now - pending->since;
	const bool is_wide = now >= pending->next_wide_sweep;
	struct hfi1_context_range range = is_wide ? contexts->pool : contexts->likely;

	if (is_wide)
		pending->next_wide_sweep =
			now + RTE_MIN(elapsed, hfi1_ticks(HFI1_WIDE_SWEEP_MAX_US));
	if (!hfi1_peers_is_own_turn(peers, now))
		range.end = range.first;
	/* Ports without peers cannot share the work, so they try only where a seed usually is. */
	else if (peers->live == 0 && !is_wide && elapsed > hfi1_ticks(HFI1_WIDE_SWEEP_FIRST_US))
		range.end = RTE_MIN(range.end, range.first + HFI1_NARROW_SWEEP_CONTEXTS);
	return range;
}

/* False if credits ran out. The next call goes on with the same sweep. */
static bool
send_greetings(const struct hfi1_peers *peers, struct hfi1_pending_peer *pending, uint64_t now)
{
	struct hfi1_context_range *unswept = &pending->unswept;

	if (pending->endpoint.context != HFI1_ANY_CONTEXT)
		return hfi1_message_send_to(peers, pending->endpoint, 0, 0);
	if (unswept->first == unswept->end)
		*unswept = plan_sweep(peers, pending, now);
	for (; unswept->first < unswept->end; unswept->first++) {
		const struct hfi1_endpoint to = {pending->endpoint.lid, unswept->first};

		if (!is_own(peers->port, to) && !hfi1_message_send_to(peers, to, 0, 0))
			return false;
	}
	return true;
}

/* All ports may be given the same peer= argument, including the seed that it names. */
static bool
is_seed_itself(const struct hfi1_port *port, const struct hfi1_pending_peer *pending, uint64_t now)
{
	if (pending->endpoint.context != HFI1_ANY_CONTEXT)
		return is_own(port, pending->endpoint) && !port->loopback;
	/*
	 * If the LID is our own and the adapter had other users when we started, one of them may be
	 * the seed, so look for it briefly. Ports that start later find us by themselves.
	 */
	return pending->endpoint.lid == port->path.lid &&
	       (!port->user_contexts.has_other_users ||
		(pending->since != 0 && now - pending->since > hfi1_ticks(HFI1_GREET_WARNING_US)));
}

static uint64_t
greet(struct hfi1_discovery *discovery, struct hfi1_pending_peer *pending, uint64_t now)
{
	const struct hfi1_peers *peers = discovery->peers;
	/* The more ports are greeted at once, the longer they take to answer. */
	const uint64_t least_us = HFI1_GREET_MIN_US + discovery->count * HFI1_PER_PEER_US;

	if (is_seed_itself(peers->port, pending, now))
		return HFI1_NEVER;
	if (pending->since == 0) {
		pending->since = now;
		pending->next_wide_sweep = now + hfi1_ticks(HFI1_WIDE_SWEEP_FIRST_US);
	}
	discovery->is_awaited |= now < pending->since + hfi1_ticks(HFI1_ANSWER_US);
	explain_silence(peers->port, pending, now);
	if (now >= pending->next_greeting) {
		const uint64_t wait = RTE_MAX((now - pending->since) / 4, hfi1_ticks(least_us));

		if (!send_greetings(peers, pending, now))
			return hfi1_retry_time(now);
		pending->next_greeting = now + RTE_MIN(wait, hfi1_ticks(HFI1_GREET_MAX_US));
	}
	/* When a peer goes, every port of a large segment looks for it. They must not all poll. */
	if (pending->endpoint.context == HFI1_ANY_CONTEXT && peers->live > HFI1_FEW_PEERS)
		return HFI1_NEVER;
	return hfi1_back_off(pending->since, now, HFI1_RETRY_US);
}

static bool
has_answered(const struct hfi1_discovery *discovery, const struct hfi1_pending_peer *pending,
	     uint64_t now)
{
	/* The list may be long. Search only if a peer has come, or before greeting again. */
	if (discovery->changes == discovery->peers->changes && now < pending->next_greeting)
		return false;
	return pending->endpoint.context == HFI1_ANY_CONTEXT
		       ? hfi1_peer_answers_at(discovery->peers, pending->endpoint.lid, now)
		       : hfi1_peer_at(discovery->peers, pending->endpoint) != NULL;
}

uint64_t
hfi1_discovery_run(struct hfi1_discovery *discovery, uint64_t now)
{
	uint64_t next = HFI1_NEVER;

	for (uint32_t index = discovery->count; index-- > 0;) {
		struct hfi1_pending_peer *pending = &discovery->list[index];
		const bool answered = has_answered(discovery, pending, now);

		/* A seed stays in the list, to be greeted again if it goes. */
		if (pending->until != HFI1_NEVER && (answered || now > pending->until))
			*pending = discovery->list[--discovery->count];
		else if (answered)
			*pending =
				(struct hfi1_pending_peer){pending->endpoint, .until = HFI1_NEVER};
		else
			next = RTE_MIN(next, greet(discovery, pending, now));
	}
	discovery->changes = discovery->peers->changes;
	return next;
}
