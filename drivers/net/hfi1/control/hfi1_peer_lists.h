/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Ports tell each other of their peers, so that one seed joins a port to the whole segment. A port
 * asks a new peer for its list, and later any peer whose digest is not its own. It takes no list
 * that it has not asked for. All of it needs the port's lock.
 */

#ifndef HFI1_PEER_LISTS_H
#define HFI1_PEER_LISTS_H

#include "hfi1_peer_state.h"

struct hfi1_peer_lists {
	struct hfi1_peer *to_ask;
	uint32_t asked;	    /* the incarnation whose list is coming; 0 for none */
	uint32_t allowance; /* endpoints that it may yet name */
	uint32_t changes;   /* the protocol's, at the last request */
	uint32_t back_off_us;
	uint64_t asked_at;
	uint64_t awaited_until; /* a start waits for the list until then */
};

void hfi1_lists_note_join(struct hfi1_process *process, struct hfi1_peer *peer, uint64_t now);
void hfi1_lists_note_digest(struct hfi1_process *process, struct hfi1_peer *peer, uint32_t digest,
			    uint64_t now);
/* Sends the request that those two have made due. */
void hfi1_lists_run(struct hfi1_process *process, uint64_t now);
void hfi1_lists_take(struct hfi1_process *process, const struct hfi1_peer *peer,
		     const struct hfi1_wire_list *list, uint64_t now);

void hfi1_lists_take_request(struct hfi1_process *process, struct hfi1_peer *peer, uint64_t now);
/* Sends as much as there are credits for of the list that the peer needs. */
void hfi1_lists_send(struct hfi1_process *process, struct hfi1_peer *peer, uint64_t now);

#endif /* HFI1_PEER_LISTS_H */
