/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#ifndef HFI1_RULE_TRANSFER_H
#define HFI1_RULE_TRANSFER_H

/*
 * The sender of a frame chooses the receiver's queue, so it needs the receiver's flow rules. A port
 * sends its table to each peer in parts, and repeats them until the peer acknowledges that its
 * bursts use the table. A table in which no rule chooses a queue is not sent.
 *
 * A table's version is its epoch and size. Adding or removing a rule usually appends bytes, so the
 * epoch stays and only the new bytes are sent. Any other change starts a new epoch.
 *
 * A peer that cannot be told in time, as during an outage, gets a new stamp. Until it acknowledges
 * that and its packets bear it, Rx bursts check each of its frames against the rules, and drop
 * those that are misdirected.
 */

#include "hfi1_peer_state.h"
#include "hfi1_rule_memory.h"

/* How much of this port's table a peer has. */
struct hfi1_rules_out {
	struct hfi1_rules_version installed;
	uint8_t stamp; /* that it has acknowledged with that */
	bool lacks_memory;
	uint32_t epoch; /* that the next two offsets are about */
	uint32_t acknowledged;
	uint32_t sent;
	uint64_t retry_at;
};

/* How much of a peer's table this port has. */
struct hfi1_rules_in {
	struct hfi1_rules_version version;
	uint32_t received; /* bytes */
	uint8_t stamp;
	bool lacks_memory;
	bool has_version; /* the peer has sent a part */
	bool is_installed;
	bool needs_ack;
	bool has_gap;
	uint64_t next_reminder;
};

struct hfi1_rule_transfer {
	struct hfi1_peers *peers;
	struct hfi1_rules_version version; /* of the port's own table, as peers are to have it */
	bool has_work;			   /* for hfi1_rule_transfer_work */
	uint64_t last_part_at;		   /* when any peer last sent one */
	struct hfi1_retired_rules retired;
	struct hfi1_rules_out out[HFI1_PEER_SLOTS];
	struct hfi1_rules_in in[HFI1_PEER_SLOTS];
	bool stamp_is_unsent[HFI1_PEER_SLOTS]; /* so no packet can bear it yet */
	uint8_t *buffers[HFI1_PEER_SLOTS]; /* from malloc, for the parts of peers that have rules */
};

/*
 * Does what a pass cannot, since it may block: allocates buffers, installs the tables that have
 * arrived and frees old ones. For the control thread; takes the port's lock.
 */
void hfi1_rule_transfer_work(struct hfi1_rule_transfer *rules, struct hfi1_process *process);
/* For a port that has no burst and no service left. */
void hfi1_rule_transfer_free(struct hfi1_rule_transfer *rules);

/* The rest need the port's lock. */

/* Makes a table, or NULL, the port's own. `extends` says that it is the old one plus more bytes. */
void hfi1_rule_transfer_begin(struct hfi1_rule_transfer *rules, const struct hfi1_rules *table,
			      bool extends);
/* Whether every live peer has the port's table, or the link is down and none can get it. */
bool hfi1_rule_transfer_is_over(const struct hfi1_rule_transfer *rules);
/* For when a call returns: stops trusting the steering of each peer that lacks the table. */
void hfi1_rule_transfer_end(struct hfi1_rule_transfer *rules);
/* A peer that has had no memory for the port's table, or NULL. */
const struct hfi1_peer *hfi1_rule_transfer_refuser(const struct hfi1_rule_transfer *rules);
/* Whether the peer has yet to install the port's table. */
bool hfi1_rule_transfer_is_owed(const struct hfi1_rule_transfer *rules,
				const struct hfi1_peer *peer);
/* Sends the parts and the acknowledgement that are due. False if credits ran out. */
bool hfi1_rule_transfer_send(struct hfi1_rule_transfer *rules, const struct hfi1_peer *peer,
			     uint64_t now);
void hfi1_rule_transfer_take_part(struct hfi1_rule_transfer *rules, const struct hfi1_peer *peer,
				  const struct hfi1_wire_rules_part *part, uint64_t now);
void hfi1_rule_transfer_take_ack(struct hfi1_rule_transfer *rules, const struct hfi1_peer *peer,
				 const struct hfi1_wire_rules_ack *ack, uint64_t now);
/* For a peer that has gone. */
void hfi1_rule_transfer_forget(struct hfi1_rule_transfer *rules, const struct hfi1_peer *peer);
/* For a forked child. The buffers were in its parent's heap, so their parts must be sent again. */
void hfi1_rule_transfer_lose_buffers(struct hfi1_rule_transfer *rules);

#endif /* HFI1_RULE_TRANSFER_H */
