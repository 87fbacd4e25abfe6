/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Senders do the steering, so a port gives its flow rules to each peer, part by part, until the
 * peer says that its bursts use them. Rules stay at home unless some of them steer.
 */

#ifndef HFI1_RULE_TRANSFER_H
#define HFI1_RULE_TRANSFER_H

#include "hfi1_peer_state.h"

struct hfi1_rule_exchange {
	struct hfi1_rules_version shared; /* of the port's own */
	bool has_work;			  /* for hfi1_rule_transfer_work */
	uint32_t retired_count;
	SLIST_HEAD(, hfi1_rules) retired;
	uint8_t *buffers[HFI1_PEER_SLOTS]; /* of HFI1_MAX_RULES_SIZE, for peers that have rules */
};

/* Installs what has come, and frees what is out of use. For the control thread; takes the lock. */
void hfi1_rule_transfer_work(struct hfi1_process *process);

/* The rest need the port's lock. */

/* Makes a table, or NULL, the port's own. It extends the old one if it only has more at its end. */
void hfi1_rule_transfer_begin(struct hfi1_process *process, const struct hfi1_rules *table,
			      bool extends);
/* Whether every live peer that knows rules has the port's. */
bool hfi1_rule_transfer_is_over(const struct hfi1_process *process);

/* Whether anything is yet to be sent, either way. */
bool hfi1_rule_transfer_is_due(const struct hfi1_process *process, const struct hfi1_peer *peer);
/* False if something is left for want of credits. */
bool hfi1_rule_transfer_send(struct hfi1_process *process, struct hfi1_peer *peer, uint64_t now);
void hfi1_rule_transfer_take_part(struct hfi1_process *process, struct hfi1_peer *peer,
				  const struct hfi1_wire_rules_part *part, uint64_t now);
void hfi1_rule_transfer_take_ack(struct hfi1_process *process, struct hfi1_peer *peer,
				 const struct hfi1_wire_rules_ack *ack, uint64_t now);

#endif /* HFI1_RULE_TRANSFER_H */
