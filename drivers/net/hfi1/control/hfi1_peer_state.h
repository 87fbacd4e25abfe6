/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#ifndef HFI1_PEER_STATE_H
#define HFI1_PEER_STATE_H

/*
 * What the service knows of each peer, and how that reaches the tables which bursts read.
 *
 * Only hfi1_peer_state.c writes a peer. Other modules get const pointers, and keep their own data
 * about a peer in arrays that its slot indexes. Every function needs the port's lock.
 */

#include "hfi1_announcement.h"
#include "hfi1_deadline.h"
#include "hfi1_peer_log.h"

/*
 *          any control packet             its announcement
 *   GONE ----------------------> JOINING ------------------> JOINED
 *     ^                             |                         ^  |
 *     |     its announcement, which |           its rules are |  | it starts to receive again,
 *     |      says that it has rules |               installed |  | and its rules are not here
 *     |                             v                         |  |
 *     |                       AWAITING_RULES -----------------+  |
 *     |                             ^----------------------------+
 *     |
 *     +--- from any state: it says that it leaves, falls silent, or another port has its context
 */
enum hfi1_peer_state {
	HFI1_PEER_GONE,	   /* keeps its slot as long as possible, since its frames may be queued */
	HFI1_PEER_JOINING, /* heard, but its queues and addresses are unknown */
	HFI1_PEER_AWAITING_RULES, /* gets no frames yet, since they might reach the wrong queue */
	HFI1_PEER_JOINED,
};

struct hfi1_peer {
	enum hfi1_peer_state state;
	uint16_t handle;	/* what it puts in its packets, so that we find its slot */
	bool mac_was_taken;	/* by another peer, since this one was last heard */
	uint32_t macs_lost;	/* how often another peer has claimed one of its addresses */
	uint32_t generation;	/* of its announcement, as we have it */
	uint32_t acknowledged;	/* the generation of our announcement that it has */
	uint32_t adapter;	/* as it has announced it, or 0 */
	uint32_t notices;	/* of addresses, that this port has made since it met the peer */
	uint64_t heard;		/* when its last control packet came */
	uint64_t watched_since; /* 0 while it is not watched */
	struct hfi1_peer_info info;
	uint32_t address_count;
	uint64_t addresses[HFI1_MAX_UNICAST];
	char host_name[HFI1_HOST_NAME_SIZE]; /* printable ASCII; empty until it has announced one */
};

struct hfi1_peers {
	struct hfi1_port *port;
	struct hfi1_datapath *dp;	       /* for sending to them */
	struct hfi1_announcement announcement; /* what they are told of this port */
	uint32_t used;			       /* slots below this have had a peer */
	uint32_t live;			       /* peers that are not GONE */
	uint32_t digest;		       /* the sum of the hashes of their endpoints */
	uint32_t changes;		       /* how often a peer has come, moved or gone */
	uint32_t epoch;			       /* the last that a peer's info was given */
	uint64_t last_heard;		       /* from any peer */
	uint64_t watched[HFI1_SLOT_WORDS];
	struct hfi1_peer_log log;
	/* The two keys by which peers are found. Arrays of their own are quick to search. */
	uint32_t incarnations[HFI1_PEER_SLOTS];
	uint32_t endpoints[HFI1_PEER_SLOTS]; /* packed; 0 for a peer that is GONE */
	struct hfi1_peer by_slot[HFI1_PEER_SLOTS];
};

static inline const struct hfi1_peer *
hfi1_peer_in(const struct hfi1_peers *peers, uint32_t slot)
{
	return &peers->by_slot[slot];
}

/* Every peer that is not GONE. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares peer */
#define HFI1_FOREACH_PEER(peers, peer)                                                             \
	for (const struct hfi1_peer *peer = (peers)->by_slot;                                      \
	     (peer) < (peers)->by_slot + (peers)->used; (peer)++)                                  \
		if ((peer)->state != HFI1_PEER_GONE)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline uint32_t
hfi1_peer_slot(const struct hfi1_peer *peer)
{
	return HFI1_GET(HFI1_HANDLE_SLOT, peer->handle);
}

static inline struct hfi1_endpoint
hfi1_peer_endpoint(const struct hfi1_peer *peer)
{
	return (struct hfi1_endpoint){peer->info.lid, peer->info.control_context};
}

static inline bool
hfi1_has_announcement(const struct hfi1_control_message *message)
{
	return message->header.msg_type == HFI1_MSG_ANNOUNCEMENT &&
	       message->size >= sizeof(struct hfi1_wire_announcement);
}

/* Whether it is watched, and has missed a keep-alive or an answer. */
static inline bool
hfi1_peer_is_overdue(const struct hfi1_peer *peer, uint64_t now)
{
	return peer->watched_since != 0 &&
	       now > RTE_MAX(peer->heard, peer->watched_since) + hfi1_ticks(HFI1_OVERDUE_US);
}

/* In loopback mode a port exchanges frames with itself alone, and otherwise with all but itself. */
static inline bool
hfi1_peer_is_in_scope(const struct hfi1_port *port, const struct hfi1_peer *peer)
{
	return (peer->info.incarnation == port->tables.self.from) == port->loopback;
}

/*
 * For a search that every port of the segment may be making. Whoever finds a port tells its peers,
 * so only a few, picked at random, need to look in each round.
 */
static inline bool
hfi1_peers_is_own_turn(const struct hfi1_peers *peers, uint64_t now)
{
	return hfi1_wire_hash(peers->port->tables.self.from ^ (uint32_t)now) % (peers->live + 1) <
	       HFI1_SWEEPING_PORTS;
}

/*
 * A live peer at that endpoint, or NULL. There can be two for a while: when LIDs change hands, one
 * peer may be heard at an endpoint before the other has told of its new LID.
 */
const struct hfi1_peer *hfi1_peer_at(const struct hfi1_peers *peers, struct hfi1_endpoint endpoint);
/* The sender of a control packet, even if it is GONE. NULL for a stranger. */
const struct hfi1_peer *hfi1_peer_of(const struct hfi1_peers *peers,
				     const struct hfi1_wire_header *header);
/* For messages: "peer 2:11 (node2)". */
struct hfi1_peer_name {
	char text[sizeof("peer 4294967295:255 ()") + HFI1_HOST_NAME_SIZE];
};
struct hfi1_peer_name hfi1_peer_name(const struct hfi1_peer *peer);
/* Whether it has announced that address as its own. */
bool hfi1_peer_has_address(const struct hfi1_peer *peer, uint64_t mac);
/* The same for the port itself. */
static inline bool
hfi1_port_has_address(const struct hfi1_port *port, uint64_t mac)
{
	const struct hfi1_filter *filter = &port->tables.filter;

	return hfi1_mac_is_among(filter->unicast, HFI1_LOAD(filter->unicast_end), mac);
}

/* Whether some peer at that LID is not overdue. */
bool hfi1_peer_answers_at(const struct hfi1_peers *peers, uint32_t lid, uint64_t now);

/*
 * The protocol sends messages only to watched peers, and only they can expire. The peer's silence
 * counts from `since`, unless it is being watched from an earlier time.
 */
void hfi1_peer_watch(struct hfi1_peers *peers, const struct hfi1_peer *peer, uint64_t since);
void hfi1_peer_unwatch(struct hfi1_peers *peers, const struct hfi1_peer *peer);

/* Gives a stranger a slot, in state GONE. The caller has checked that not all slots are live. */
const struct hfi1_peer *hfi1_peer_admit(struct hfi1_peers *peers, uint32_t incarnation);
/*
 * Takes in what a control packet says of its sender: that it lives, where, what it has
 * acknowledged, and its announcement if the packet has one.
 */
void hfi1_peer_update(struct hfi1_peers *peers, const struct hfi1_peer *sender, uint32_t lid,
		      const struct hfi1_control_message *message, bool rules_are_installed,
		      uint64_t now);
/* Has bursts steer by that table, or by none. Returns the old one, which they may still read. */
const struct hfi1_rules *hfi1_peer_set_rules(struct hfi1_peers *peers, const struct hfi1_peer *peer,
					     const struct hfi1_rules *table, uint8_t stamp);
/* Whether this port or a live peer has the address as its own. */
bool hfi1_peers_is_announced(const struct hfi1_peers *peers, uint64_t mac);
/* Counts a notice of addresses that this port has made for the peer; see hfi1_address_moves.h. */
void hfi1_peer_count_notice(struct hfi1_peers *peers, const struct hfi1_peer *peer);
/* A peer that must have ended, since this one has its context on the same adapter; or NULL. */
const struct hfi1_peer *hfi1_peer_predecessor(const struct hfi1_peers *peers,
					      const struct hfi1_peer *peer);
/* Copies its info to the table that bursts read, and decides whether they may send to it. */
void hfi1_peer_publish(struct hfi1_peers *peers, const struct hfi1_peer *peer);
/* Makes it GONE, and takes its addresses away. */
void hfi1_peer_retire(struct hfi1_peers *peers, const struct hfi1_peer *gone);
/* For a forked child: completes the update that its parent may have ended in the middle of. */
void hfi1_peers_repair(struct hfi1_peers *peers);

#endif /* HFI1_PEER_STATE_H */
