/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Starts and stops queues, one at a time or with their port. */

#include <rte_errno.h>

#include "hfi1_announcement.h"
#include "hfi1_filter.h"
#include "hfi1_mp.h"
#include "hfi1_queue.h"
#include "hfi1_rx.h"
#include "hfi1_tx.h"

static int
start_rx(struct rte_eth_dev *dev, uint16_t queue)
{
	struct hfi1_local *local = hfi1_local_of(dev);
	struct hfi1_port *port = local->port;
	struct hfi1_channel *channel = port->channels[queue];
	struct hfi1_rx *rx = &channel->rx;
	int result;

	/* A queue that was set up before the last configuration has that one's offloads too. */
	channel->rx_setup.offloads |= dev->data->dev_conf.rxmode.offloads;
	hfi1_filter_apply(port);
	hfi1_half_seize(local, &rx->half);
	result = hfi1_channel_start_receiving(local, channel);
	if (result == 0) {
		rx->scatter = (channel->rx_setup.offloads & RTE_ETH_RX_OFFLOAD_SCATTER) != 0;
		HFI1_STORE(rx->handler, port->link_active && channel->needs == 0
						? rx->fast_handler
						: HFI1_SLOW_HANDLER);
		channel->receiving = true;
		channel->rx_setup.started = true;
		dev->data->scattered_rx |= rx->scatter;
		dev->data->rx_queue_state[queue] = RTE_ETH_QUEUE_STATE_STARTED;
		hfi1_gate_close(&rx->half.gate, HFI1_CLOSED_STOPPED, false);
	}
	hfi1_half_release(&rx->half);
	return result == 0 ? 0
			   : HFI1_REFUSE(port->name, -result,
					 "cannot start Rx queue %u: %s; see the kernel's log",
					 queue, rte_strerror(-result));
}

/* The first half of a stop. It makes room, so that what is on its way can come and be counted. */
static void
withdraw_rx(struct rte_eth_dev *dev, uint16_t queue)
{
	struct hfi1_local *local = hfi1_local_of(dev);
	struct hfi1_channel *channel = local->port->channels[queue];
	struct hfi1_rx *rx = &channel->rx;

	hfi1_gate_close(&rx->half.gate, HFI1_CLOSED_STOPPED, true);
	hfi1_half_seize(local, &rx->half);
	hfi1_rx_discard(local, rx);
	hfi1_receive_publish(&rx->receive, &local->contexts[queue]);
	channel->rx_setup.started = false;
	dev->data->rx_queue_state[queue] = RTE_ETH_QUEUE_STATE_STOPPED;
	hfi1_half_release(&rx->half);
}

/* Tells the peers, and only then stops the contexts of the queues that were withdrawn. */
static void
finish_stopping_rx(struct hfi1_local *local)
{
	hfi1_announce_and_unlock(local);
	hfi1_port_lock(local->port);
	HFI1_FOREACH_CHANNEL(local->port, channel) {
		if (channel->rx.half.index == HFI1_CONTROL || !channel->receiving ||
		    channel->rx_setup.started)
			continue;
		hfi1_half_seize(local, &channel->rx.half);
		hfi1_channel_stop_receiving(local, channel);
		channel->receiving = false;
		hfi1_half_release(&channel->rx.half);
	}
	hfi1_port_unlock(local->port);
}

static void
start_tx(struct rte_eth_dev *dev, uint16_t queue)
{
	struct hfi1_channel *channel = hfi1_port_of(dev)->channels[queue];
	const uint64_t offloads = channel->tx_setup.offloads | dev->data->dev_conf.txmode.offloads;

	channel->tx.checksums =
		((offloads & RTE_ETH_TX_OFFLOAD_IPV4_CKSUM) != 0 ? RTE_MBUF_F_TX_IP_CKSUM : 0) |
		((offloads & RTE_ETH_TX_OFFLOAD_TCP_CKSUM) != 0 ? RTE_MBUF_F_TX_TCP_CKSUM : 0) |
		((offloads & RTE_ETH_TX_OFFLOAD_UDP_CKSUM) != 0 ? RTE_MBUF_F_TX_UDP_CKSUM : 0);
	channel->tx_setup.started = true;
	dev->data->tx_queue_state[queue] = RTE_ETH_QUEUE_STATE_STARTED;
	hfi1_gate_close(&channel->tx.half.gate, HFI1_CLOSED_STOPPED, false);
}

static void
stop_tx(struct rte_eth_dev *dev, uint16_t queue)
{
	struct hfi1_local *local = hfi1_local_of(dev);
	struct hfi1_channel *channel = local->port->channels[queue];

	hfi1_gate_close(&channel->tx.half.gate, HFI1_CLOSED_STOPPED, true);
	hfi1_channel_drain(local, channel);
	hfi1_tx_tally(local, &channel->tx, true);
	channel->tx_setup.started = false;
	dev->data->tx_queue_state[queue] = RTE_ETH_QUEUE_STATE_STOPPED;
}

int
hfi1_queues_start(struct rte_eth_dev *dev)
{
	struct hfi1_port *port = hfi1_port_of(dev);
	int result = 0;

	hfi1_port_lock(port);
	dev->data->scattered_rx = 0;
	for (uint16_t queue = 0; queue < dev->data->nb_rx_queues && result == 0; queue++) {
		if (dev->data->rx_queues[queue] != NULL &&
		    !port->channels[queue]->rx_setup.deferred)
			result = start_rx(dev, queue);
	}
	for (uint16_t queue = 0; queue < dev->data->nb_tx_queues && result == 0; queue++) {
		if (dev->data->tx_queues[queue] != NULL &&
		    !port->channels[queue]->tx_setup.deferred)
			start_tx(dev, queue);
	}
	hfi1_port_unlock(port);
	return result;
}

void
hfi1_queues_stop(struct rte_eth_dev *dev)
{
	struct hfi1_port *port = hfi1_port_of(dev);

	hfi1_port_lock(port);
	HFI1_FOREACH_CHANNEL(port, channel) {
		if (channel->rx_setup.started)
			withdraw_rx(dev, channel->rx.half.index);
	}
	HFI1_FOREACH_CHANNEL(port, channel) {
		if (channel->tx_setup.started)
			stop_tx(dev, channel->tx.half.index);
	}
	finish_stopping_rx(hfi1_local_of(dev));
}

/* Takes the port's lock if this process may start and stop queues. */
static bool
lock_as_primary(struct rte_eth_dev *dev)
{
	if (hfi1_require_primary(dev, "start and stop queues") != 0)
		return false;
	hfi1_port_lock(hfi1_port_of(dev));
	return true;
}

int
hfi1_rx_queue_start(struct rte_eth_dev *dev, uint16_t queue)
{
	int result;

	if (!lock_as_primary(dev))
		return -EPERM;
	result = start_rx(dev, queue);
	hfi1_announce_and_unlock(hfi1_local_of(dev));
	return result;
}

int
hfi1_rx_queue_stop(struct rte_eth_dev *dev, uint16_t queue)
{
	if (!lock_as_primary(dev))
		return -EPERM;
	withdraw_rx(dev, queue);
	finish_stopping_rx(hfi1_local_of(dev));
	return 0;
}

int
hfi1_tx_queue_start(struct rte_eth_dev *dev, uint16_t queue)
{
	if (!lock_as_primary(dev))
		return -EPERM;
	start_tx(dev, queue);
	hfi1_port_unlock(hfi1_port_of(dev));
	return 0;
}

int
hfi1_tx_queue_stop(struct rte_eth_dev *dev, uint16_t queue)
{
	if (!lock_as_primary(dev))
		return -EPERM;
	stop_tx(dev, queue);
	hfi1_port_unlock(hfi1_port_of(dev));
	return 0;
}
