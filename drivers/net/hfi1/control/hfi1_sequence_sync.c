/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_sequence_sync.h"

#include "hfi1_recovery.h"
#include "hfi1_tx.h"

/* A sync may be lost too, so it is repeated, at doubling intervals. */
static bool
is_due(struct hfi1_tx_peer *peer, uint32_t generation)
{
	uint32_t sent = HFI1_LOAD(peer->sent);
	bool idle = sent == peer->synced_sent && generation == peer->synced_stamp;

	peer->idle_ticks = idle ? peer->idle_ticks + 1 : 0;
	peer->synced_sent = sent;
	peer->synced_stamp = generation;
	return sent != 0 && rte_is_power_of_2(peer->idle_ticks);
}

static void
send_sync(struct hfi1_process *process, struct hfi1_queue_pair *pair, uint32_t slot)
{
	struct hfi1_txq *txq = &pair->txq;
	bool sent = false;

	if (hfi1_recovery_can_send(process->port, pair) &&
	    hfi1_gate_take(&txq->common.gate, HFI1_GATE_SERVICE)) {
		sent = hfi1_tx_sync(&process->dp, txq, slot);
		hfi1_tx_flush(txq, hfi1_context_of(process, pair));
		hfi1_gate_leave(&txq->common.gate);
	}
	if (!sent)
		txq->state->peers[slot].idle_ticks = 0;
}

void
hfi1_sequence_sync_idle(struct hfi1_process *process, struct hfi1_queue_pair *pair)
{
	const struct hfi1_peer_table *peers = &process->port->tables.peers;

	if (pair->txq.state == NULL)
		return;
	HFI1_FOREACH_REACHABLE(peers, slot) {
		if (is_due(&pair->txq.state->peers[slot], peers->slots[slot].generation))
			send_sync(process, pair, slot);
	}
}

void
hfi1_sequence_sync_now(struct hfi1_process *process, struct hfi1_queue_pair *pair)
{
	if (pair->txq.state == NULL)
		return;
	HFI1_FOREACH_REACHABLE(&process->port->tables.peers, slot) {
		if (HFI1_LOAD(pair->txq.state->peers[slot].sent) != 0)
			send_sync(process, pair, slot);
	}
}
