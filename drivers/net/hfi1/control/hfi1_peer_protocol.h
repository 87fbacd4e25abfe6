/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * The port's dealings with the other ports of its segment. All of it needs the port's lock.
 *
 *   A                                      B
 *   greeting                          ->
 *                                     <-   announcement, ticket for A
 *   announcement, ticket, B's gen.    ->
 *                                     <-   A's generation
 *
 * After that each sends a keep-alive, which carries the announcement until the other has it.
 */

#ifndef HFI1_PEER_PROTOCOL_H
#define HFI1_PEER_PROTOCOL_H

#include <sys/queue.h>

#include "hfi1_port.h"

/* One that is no longer live keeps its slot for as long as possible: its frames may be queued. */
struct hfi1_peer {
	LIST_ENTRY(hfi1_peer) by_endpoint; /* while it is live */
	uint64_t heard;
	uint64_t next_message;
	uint32_t generation;   /* of the peer's announcement in the view; 0 for none */
	uint32_t acknowledged; /* this port's generation that the peer has */
	uint16_t handle;       /* this port's, for the peer */
	struct hfi1_peer_info info;
	uint32_t address_count;
	uint64_t addresses[HFI1_MAX_UNICAST];
};

#define HFI1_ENDPOINT_BUCKETS 1024U

struct hfi1_peer_protocol {
	uint32_t used; /* slots */
	uint32_t live;
	uint32_t epoch;
	uint32_t announced; /* the port's generation that is being spread */
	uint64_t next_run;
	uint64_t listening_since;
	LIST_HEAD(, hfi1_peer) endpoints[HFI1_ENDPOINT_BUCKETS];
	struct hfi1_peer peers[HFI1_PEER_SLOTS];
};

/* Sessions: hfi1_peer_state.c */

struct hfi1_peer *hfi1_peer_at(struct hfi1_peer_protocol *protocol, struct hfi1_endpoint endpoint);
struct hfi1_peer *hfi1_peer_of(struct hfi1_process *process, const struct hfi1_wire_header *header);
/* Needs a slot that is not live. */
struct hfi1_peer *hfi1_peer_admit(struct hfi1_process *process, uint32_t incarnation);
/* Makes it the live session at that endpoint. */
void hfi1_peer_place(struct hfi1_process *process, struct hfi1_peer *peer,
		     struct hfi1_endpoint endpoint);
void hfi1_peer_accept(struct hfi1_process *process, struct hfi1_peer *peer,
		      const struct hfi1_wire_announcement *announcement);
/* For a peer that has just been heard: one that died is no rival to its successor. */
void hfi1_peer_report_duplicates(struct hfi1_process *process, const struct hfi1_peer *peer);
/* Shows the bursts its view. */
void hfi1_peer_publish(struct hfi1_process *process, struct hfi1_peer *peer);
void hfi1_peer_retire(struct hfi1_process *process, struct hfi1_peer *peer);

/* In loopback mode a port deals with itself alone, and otherwise with all but itself. */
static inline bool
hfi1_peer_is_in_scope(const struct hfi1_port *port, const struct hfi1_peer *peer)
{
	return (peer->info.incarnation == port->self.from) == port->loopback;
}

/* The exchange of letters: hfi1_peer_protocol.c */

bool hfi1_protocol_greet(struct hfi1_process *process, struct hfi1_endpoint to);
void hfi1_protocol_receive(struct hfi1_process *process, uint32_t lid,
			   const struct hfi1_control_message *message, uint64_t now);
/* Sends what is due and expires the silent. */
void hfi1_protocol_run(struct hfi1_process *process, uint64_t now);
/* The port could not hear until now, so nobody's silence counts. */
void hfi1_protocol_reset_timeouts(struct hfi1_process *process, uint64_t now);
/* Has every peer hear from the port at once, as after a change of its LID. */
void hfi1_protocol_reannounce(struct hfi1_process *process);
void hfi1_protocol_leave(struct hfi1_process *process);

#endif /* HFI1_PEER_PROTOCOL_H */
