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
init_half(struct hfi1_half *half, struct hfi1_local *local, unsigned int index)
{
	half->port = local->port;
	half->port_id = local->dev->data->port_id;
	half->index = index;
	half->gate.closed = index == HFI1_CONTROL ? 0 : HFI1_CLOSED_STOPPED;
}

static void
init_channel(struct hfi1_channel *channel, struct hfi1_local *local, unsigned int index)
{
	struct hfi1_rx *rx = &channel->rx;

	init_half(&rx->half, local, index);
	init_half(&channel->tx.half, local, index);
	/* Past 32 queue pairs, halves share a bit, and a pass looks at both. */
	rx->eq.cause_bit = HFI1_BIT(index * 2 % 64);
	channel->tx.eq.cause_bit = rx->eq.cause_bit << 1;
	hfi1_receive_init(&rx->receive, &local->contexts[index], &channel->info);
	hfi1_send_init(&channel->tx.send, channel->info.sizes.credits);
	rx->fast_handler = hfi1_rx_fast_handler(rx->receive.mode);
	rx->lossy = hfi1_context_is_lossy(&channel->info);
	channel->overflows_at_reset = hfi1_stats_overflows(local, channel);
	channel->receiving = index == HFI1_CONTROL;
	if (!channel->receiving)
		(void)hfi1_receive_restart(&rx->receive, &local->contexts[index], false);
}

int
hfi1_channel_open(struct hfi1_local *local, unsigned int index, struct hfi1_error *error)
{
	struct hfi1_port *port = local->port;
	struct hfi1_channel *channel;
	int result;

	if (port->channels[index] != NULL)
		return 0;
	channel = hfi1_zmalloc_near(sizeof(*channel), port->identity.numa_node);
	if (channel == NULL)
		return HFI1_FAIL(error, ENOMEM, "no memory for a context; give EAL more");
	result = hfi1_context_open(&local->contexts[index], &channel->info, local->adapter,
				   &port->identity, index == HFI1_CONTROL ? HFI1_OPEN_LOSSY : 0,
				   error);
	if (result != 0) {
		rte_free(channel);
		return result;
	}
	init_channel(channel, local, index);

	hfi1_port_lock(port);
	(void)hfi1_channel_follow_path(local, channel);
	hfi1_link_gate(port, channel);
	HFI1_RELEASE(port->channels[index], channel);
	if (index != HFI1_CONTROL && index >= port->queue_pairs)
		HFI1_RELEASE(port->queue_pairs, index + 1);
	hfi1_port_unlock(port);
	hfi1_mp_offer(local, index);
	return 0;
}

void
hfi1_channels_free(struct hfi1_port *port)
{
	for (unsigned int index = 0; index < HFI1_CHANNELS; index++) {
		struct hfi1_channel *channel = port->channels[index];

		if (channel == NULL)
			continue;
		rte_free(channel->rx.sources);
		rte_free(channel->tx.state);
		rte_free(channel);
		port->channels[index] = NULL;
	}
}

bool
hfi1_half_try_seize(struct hfi1_half *half)
{
	hfi1_gate_close(&half->gate, HFI1_CLOSED_CHANGE, true);
	return hfi1_gate_take(&half->gate, HFI1_GATE_SERVICE);
}

void
hfi1_half_seize(struct hfi1_local *local, struct hfi1_half *half)
{
	while (!hfi1_half_try_seize(half)) {
		hfi1_mp_bury_dead(local);
		rte_delay_us_sleep(HFI1_PASS_INTERVAL_US);
	}
}

void
hfi1_half_release(struct hfi1_half *half)
{
	hfi1_gate_leave(&half->gate);
	hfi1_gate_close(&half->gate, HFI1_CLOSED_CHANGE, false);
}

bool
hfi1_channel_follow_path(struct hfi1_local *local, struct hfi1_channel *channel)
{
	const struct hfi1_port *port = local->port;
	const uint32_t longest_table = HFI1_BLOCKS(hfi1_table_size(HFI1_BATCH, true));
	const uint32_t credits = channel->info.sizes.credits;
	struct hfi1_tx *tx = &channel->tx;
	uint16_t pkey = port->path.pkey;
	int result = 0;

	if (tx->path_generation == port->path_generation)
		return true;
	if (!hfi1_half_try_seize(&tx->half))
		return false;
	/* Until this succeeds, any packet halts the context: Linux chip.c hfi1_set_ctxt_pkey */
	if (pkey != tx->path.pkey)
		result = hfi1_context_ioctl(hfi1_context_of(local, channel), HFI1_IOCTL_SET_PKEY,
					    &pkey);
	/* EPERM means that the module checks no P_Keys: Linux file_ops.c set_ctxt_pkey */
	if (result != 0 && result != -EPERM) {
		hfi1_complain(local,
			      "cannot set P_Key 0x%04x: %s; give pkey= one from the port's table",
			      pkey, rte_strerror(-result));
		hfi1_gate_leave(&tx->half.gate);
		return true;
	}
	tx->path = port->path;
	tx->path_generation = port->path_generation;
	tx->max_frame = hfi1_max_frame(credits, tx->path.mtu);
	tx->pack_blocks =
		RTE_MIN(tx->send.third,
			HFI1_BLOCKS(hfi1_max_payload(credits, tx->path.mtu)) - longest_table);
	hfi1_half_release(&tx->half);
	return true;
}

void
hfi1_channel_drain(struct hfi1_local *local, struct hfi1_channel *channel)
{
	const struct hfi1_context *context = hfi1_context_of(local, channel);
	struct hfi1_tx *tx = &channel->tx;
	uint64_t deadline;
	uint32_t left;

	hfi1_half_seize(local, &tx->half);
	deadline = rte_get_tsc_cycles() + hfi1_ticks(HFI1_TX_DRAIN_US);
	left = tx->send.fill - tx->send.freed;
	while (local->port->link_active && channel->needs == 0 && !hfi1_send_is_halted(context)) {
		left = hfi1_send_outstanding(&tx->send, context);
		if (left == 0 || rte_get_tsc_cycles() > deadline) {
			hfi1_tx_flush(tx, context);
			break;
		}
		rte_delay_us_sleep(HFI1_PASS_INTERVAL_US);
	}
	hfi1_count(&tx->counters, HFI1_TX_BLOCKS_LEFT, left);
	hfi1_half_release(&tx->half);
}

int
hfi1_channel_start_receiving(struct hfi1_local *local, struct hfi1_channel *channel)
{
	struct hfi1_rx *rx = &channel->rx;

	hfi1_count(&rx->counters, HFI1_RX_MISSED, rx->cursor.left);
	rx->cursor.left = 0;
	rx->scanned = 0;
	return hfi1_receive_restart(&rx->receive, hfi1_context_of(local, channel), true);
}

void
hfi1_channel_stop_receiving(struct hfi1_local *local, struct hfi1_channel *channel)
{
	(void)hfi1_receive_restart(&channel->rx.receive, hfi1_context_of(local, channel), false);
	if (channel->rx.sources != NULL)
		hfi1_rx_discard(local, &channel->rx);
}
