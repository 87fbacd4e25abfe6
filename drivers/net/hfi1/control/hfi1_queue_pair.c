/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <rte_errno.h>
#include <rte_malloc.h>

#include "hfi1_rx.h"
#include "hfi1_service.h"
#include "hfi1_stats.h"
#include "hfi1_tx.h"

static void
init_half(struct hfi1_queue *half, struct hfi1_process *process, unsigned int index)
{
	half->port = process->port;
	half->port_id = process->dev->data->port_id;
	half->index = index;
	half->gate.closed = index == HFI1_CONTROL ? 0 : HFI1_CLOSED_STOPPED;
}

static void
init_pair(struct hfi1_queue_pair *pair, struct hfi1_process *process, unsigned int index)
{
	struct hfi1_rxq *rxq = &pair->rxq;

	init_half(&rxq->common, process, index);
	init_half(&pair->txq.common, process, index);
	/* Past 32 queue pairs, halves share a bit, and a pass looks at both. */
	rxq->eq.cause_bit = RTE_BIT64(index * 2 % 64);
	pair->txq.eq.cause_bit = rxq->eq.cause_bit << 1;
	hfi1_receive_init(&rxq->receive, &process->contexts[index], &pair->info);
	hfi1_send_init(&pair->txq.send, pair->info.sizes.credits);
	rxq->fast_handler = hfi1_rx_fast_handler(rxq->receive.mode);
	rxq->lossy = hfi1_context_is_lossy(&pair->info);
	pair->overflows_at_reset = hfi1_stats_overflows(process, pair);
	pair->receiving = index == HFI1_CONTROL;
	if (!pair->receiving)
		(void)hfi1_context_disable_receive(&process->contexts[index]);
}

int
hfi1_pair_open(struct hfi1_process *process, unsigned int index, struct hfi1_error *error)
{
	struct hfi1_port *port = process->port;
	struct hfi1_queue_pair *pair;
	int result;

	if (port->pairs[index] != NULL)
		return 0;
	pair = hfi1_zmalloc_near(sizeof(*pair), port->identity.numa_node);
	if (pair == NULL)
		return HFI1_FAIL(error, ENOMEM, "no memory for a context; give EAL more");
	result = hfi1_context_open(&process->contexts[index], &pair->info, process->adapter,
				   &port->identity, index == HFI1_CONTROL ? HFI1_OPEN_LOSSY : 0,
				   error);
	if (result != 0) {
		rte_free(pair);
		return result;
	}
	init_pair(pair, process, index);

	hfi1_port_lock(port);
	(void)hfi1_pair_follow_path(process, pair);
	hfi1_link_gate(port, pair);
	HFI1_RELEASE(port->pairs[index], pair);
	if (index != HFI1_CONTROL && index >= port->pair_count)
		HFI1_RELEASE(port->pair_count, index + 1);
	hfi1_port_unlock(port);
	hfi1_mp_offer(process, index);
	return 0;
}

void
hfi1_pairs_free(struct hfi1_port *port)
{
	for (unsigned int index = 0; index < HFI1_PAIRS; index++) {
		struct hfi1_queue_pair *pair = port->pairs[index];

		if (pair == NULL)
			continue;
		rte_free(pair->rxq.peers);
		rte_free(pair->txq.state);
		rte_free(pair);
		port->pairs[index] = NULL;
	}
}

bool
hfi1_half_try_seize(struct hfi1_queue *half)
{
	hfi1_gate_close(&half->gate, HFI1_CLOSED_CHANGE, true);
	return hfi1_gate_take(&half->gate, HFI1_GATE_SERVICE);
}

void
hfi1_half_seize(struct hfi1_process *process, struct hfi1_queue *half)
{
	while (!hfi1_half_try_seize(half)) {
		hfi1_mp_reap_secondaries(process);
		rte_delay_us_sleep(HFI1_PASS_INTERVAL_US);
	}
}

void
hfi1_half_release(struct hfi1_queue *half)
{
	hfi1_gate_leave(&half->gate);
	hfi1_gate_close(&half->gate, HFI1_CLOSED_CHANGE, false);
}

bool
hfi1_pair_follow_path(struct hfi1_process *process, struct hfi1_queue_pair *pair)
{
	const struct hfi1_port *port = process->port;
	const uint32_t longest_table = HFI1_BLOCKS(hfi1_table_size(HFI1_BATCH, true));
	const uint32_t credits = pair->info.sizes.credits;
	struct hfi1_txq *txq = &pair->txq;
	uint16_t pkey = port->path.pkey;
	struct hfi1_error error;
	int result = 0;

	if (txq->path_generation == port->path_generation)
		return true;
	if (!hfi1_half_try_seize(&txq->common))
		return false;
	if (pkey != txq->path.pkey)
		result = hfi1_context_set_pkey(hfi1_context_of(process, pair), process->adapter,
					       pkey, &error);
	if (result != 0) {
		hfi1_log_limited(process, "P_Key 0x%04x: %s", pkey, error.text);
		hfi1_gate_leave(&txq->common.gate);
		return true;
	}
	txq->path = port->path;
	txq->path_generation = port->path_generation;
	txq->max_frame = hfi1_max_frame(credits, txq->path.mtu);
	txq->pack_blocks =
		RTE_MIN(txq->send.third,
			HFI1_BLOCKS(hfi1_max_payload(credits, txq->path.mtu)) - longest_table);
	hfi1_half_release(&txq->common);
	return true;
}

void
hfi1_pair_drain(struct hfi1_process *process, struct hfi1_queue_pair *pair)
{
	const struct hfi1_context *context = hfi1_context_of(process, pair);
	struct hfi1_txq *txq = &pair->txq;
	uint64_t deadline;
	uint32_t left;

	hfi1_half_seize(process, &txq->common);
	deadline = rte_get_tsc_cycles() + hfi1_ticks(HFI1_TX_DRAIN_US);
	left = txq->send.fill - txq->send.freed;
	while (process->port->link_active && pair->needs == 0 && !hfi1_send_is_halted(context)) {
		left = hfi1_send_outstanding(&txq->send, context);
		if (left == 0 || rte_get_tsc_cycles() > deadline) {
			hfi1_tx_flush(txq, context);
			break;
		}
		rte_delay_us_sleep(HFI1_PASS_INTERVAL_US);
	}
	hfi1_count(&txq->counters, HFI1_TX_BLOCKS_LEFT, left);
	hfi1_half_release(&txq->common);
}

int
hfi1_pair_start_receiving(struct hfi1_process *process, struct hfi1_queue_pair *pair)
{
	struct hfi1_rxq *rxq = &pair->rxq;

	hfi1_count(&rxq->counters, HFI1_RX_MISSED, rxq->cursor.left);
	rxq->cursor.left = 0;
	rxq->scanned = 0;
	return hfi1_receive_restart(&rxq->receive, hfi1_context_of(process, pair));
}

void
hfi1_pair_stop_receiving(struct hfi1_process *process, struct hfi1_queue_pair *pair)
{
	(void)hfi1_context_disable_receive(hfi1_context_of(process, pair));
	if (pair->rxq.peers != NULL)
		hfi1_rx_discard(process, &pair->rxq);
}
