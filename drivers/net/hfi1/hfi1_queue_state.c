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
	struct hfi1_process *process = hfi1_process_of(dev);
	struct hfi1_port *port = process->port;
	struct hfi1_queue_pair *pair = port->pairs[queue];
	struct hfi1_rxq *rxq = &pair->rxq;
	int result;

	/* A queue that was set up before the last configuration has that one's offloads too. */
	pair->rx_setup.offloads |= dev->data->dev_conf.rxmode.offloads;
	hfi1_filter_apply(port);
	hfi1_half_seize(process, &rxq->common);
	result = hfi1_pair_start_receiving(process, pair);
	if (result == 0) {
		rxq->scatter = (pair->rx_setup.offloads & RTE_ETH_RX_OFFLOAD_SCATTER) != 0;
		HFI1_STORE(rxq->handler, port->link_active && pair->needs == 0 ? rxq->fast_handler
									       : HFI1_SLOW_HANDLER);
		pair->receiving = true;
		pair->rx_setup.started = true;
		dev->data->scattered_rx |= rxq->scatter;
		dev->data->rx_queue_state[queue] = RTE_ETH_QUEUE_STATE_STARTED;
		hfi1_gate_close(&rxq->common.gate, HFI1_CLOSED_STOPPED, false);
	}
	hfi1_half_release(&rxq->common);
	return result == 0 ? 0
			   : HFI1_REFUSE(port->name, -result,
					 "cannot start Rx queue %u: %s; see the kernel's log",
					 queue, rte_strerror(-result));
}

/* The first half of a stop. It makes room, so that what is on its way can come and be counted. */
static void
withdraw_rx(struct rte_eth_dev *dev, uint16_t queue)
{
	struct hfi1_process *process = hfi1_process_of(dev);
	struct hfi1_queue_pair *pair = process->port->pairs[queue];
	struct hfi1_rxq *rxq = &pair->rxq;

	hfi1_gate_close(&rxq->common.gate, HFI1_CLOSED_STOPPED, true);
	hfi1_half_seize(process, &rxq->common);
	hfi1_rx_discard(process, rxq);
	hfi1_receive_publish(&rxq->receive, &process->contexts[queue]);
	pair->rx_setup.started = false;
	dev->data->rx_queue_state[queue] = RTE_ETH_QUEUE_STATE_STOPPED;
	hfi1_half_release(&rxq->common);
}

/* Tells the peers, and only then stops the contexts of the queues that were withdrawn. */
static void
finish_stopping_rx(struct hfi1_process *process)
{
	hfi1_announce_and_unlock(process);
	hfi1_port_lock(process->port);
	HFI1_FOREACH_PAIR(process->port, pair) {
		if (pair->rxq.common.index == HFI1_CONTROL || !pair->receiving ||
		    pair->rx_setup.started)
			continue;
		hfi1_half_seize(process, &pair->rxq.common);
		hfi1_pair_stop_receiving(process, pair);
		pair->receiving = false;
		hfi1_half_release(&pair->rxq.common);
	}
	hfi1_port_unlock(process->port);
}

static void
start_tx(struct rte_eth_dev *dev, uint16_t queue)
{
	struct hfi1_queue_pair *pair = hfi1_port_of(dev)->pairs[queue];
	const uint64_t offloads = pair->tx_setup.offloads | dev->data->dev_conf.txmode.offloads;

	pair->txq.checksums =
		((offloads & RTE_ETH_TX_OFFLOAD_IPV4_CKSUM) != 0 ? RTE_MBUF_F_TX_IP_CKSUM : 0) |
		((offloads & RTE_ETH_TX_OFFLOAD_TCP_CKSUM) != 0 ? RTE_MBUF_F_TX_TCP_CKSUM : 0) |
		((offloads & RTE_ETH_TX_OFFLOAD_UDP_CKSUM) != 0 ? RTE_MBUF_F_TX_UDP_CKSUM : 0);
	pair->tx_setup.started = true;
	dev->data->tx_queue_state[queue] = RTE_ETH_QUEUE_STATE_STARTED;
	hfi1_gate_close(&pair->txq.common.gate, HFI1_CLOSED_STOPPED, false);
}

static void
stop_tx(struct rte_eth_dev *dev, uint16_t queue)
{
	struct hfi1_process *process = hfi1_process_of(dev);
	struct hfi1_queue_pair *pair = process->port->pairs[queue];

	hfi1_gate_close(&pair->txq.common.gate, HFI1_CLOSED_STOPPED, true);
	hfi1_pair_drain(process, pair);
	hfi1_tx_sync_sequences(process, &pair->txq, true);
	pair->tx_setup.started = false;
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
		if (dev->data->rx_queues[queue] != NULL && !port->pairs[queue]->rx_setup.deferred)
			result = start_rx(dev, queue);
	}
	for (uint16_t queue = 0; queue < dev->data->nb_tx_queues && result == 0; queue++) {
		if (dev->data->tx_queues[queue] != NULL && !port->pairs[queue]->tx_setup.deferred)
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
	HFI1_FOREACH_PAIR(port, pair) {
		if (pair->rx_setup.started)
			withdraw_rx(dev, pair->rxq.common.index);
	}
	HFI1_FOREACH_PAIR(port, pair) {
		if (pair->tx_setup.started)
			stop_tx(dev, pair->txq.common.index);
	}
	finish_stopping_rx(hfi1_process_of(dev));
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
	hfi1_announce_and_unlock(hfi1_process_of(dev));
	return result;
}

int
hfi1_rx_queue_stop(struct rte_eth_dev *dev, uint16_t queue)
{
	if (!lock_as_primary(dev))
		return -EPERM;
	withdraw_rx(dev, queue);
	finish_stopping_rx(hfi1_process_of(dev));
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
