/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Sets queues up, and tells of them. */

#include "hfi1_queue.h"

#include "hfi1_mp.h"
#include "hfi1_rx.h"
#include "hfi1_tx.h"

static int
check_room(const struct hfi1_port *port, uint16_t queue, uint32_t room, uint64_t offloads,
	   uint16_t mtu)
{
	if ((offloads & RTE_ETH_RX_OFFLOAD_SCATTER) != 0 ||
	    mtu + (uint32_t)RTE_ETHER_HDR_LEN <= room)
		return 0;
	return HFI1_REFUSE(port->name, EINVAL,
			   "MTU %u is more than the %u that the mbufs of Rx queue %u hold; use "
			   "larger mbufs or the scatter offload",
			   mtu, room - RTE_ETHER_HDR_LEN, queue);
}

int
hfi1_queues_check_mtu(const struct rte_eth_dev *dev, uint16_t mtu)
{
	const struct hfi1_port *port = hfi1_port_of(dev);
	int result = 0;

	for (uint16_t queue = 0; queue < dev->data->nb_rx_queues && result == 0; queue++) {
		const struct hfi1_queue_pair *pair = port->pairs[queue];

		if (dev->data->rx_queues[queue] != NULL)
			result = check_room(
				port, queue, pair->rxq.room,
				pair->rx_setup.offloads | dev->data->dev_conf.rxmode.offloads, mtu);
	}
	return result;
}

/* Contexts open here, the only place where OVS answers a refusal by asking for fewer queues. */
static int
open_queue(struct rte_eth_dev *dev, uint16_t queue)
{
	struct hfi1_error error;
	int result = hfi1_require_primary(dev, "set queues up");

	if (result != 0)
		return result;
	result = hfi1_pair_open(hfi1_process_of(dev), queue, &error);
	return result == 0 ? 0
			   : HFI1_REFUSE(hfi1_port_of(dev)->name, -result,
					 "cannot open queue %u: %s", queue, error.text);
}

static int
refuse_memory(const struct hfi1_port *port, uint16_t queue)
{
	return HFI1_REFUSE(port->name, ENOMEM,
			   "no memory for queue %u; give EAL more, or use fewer queues", queue);
}

static uint64_t
rearm_word(uint16_t port_id)
{
	struct rte_mbuf model = {.data_off = RTE_PKTMBUF_HEADROOM, .nb_segs = 1, .port = port_id};
	uint64_t word;

	rte_mbuf_refcnt_set(&model, 1);
	memcpy(&word, &model.rearm_data, sizeof(word));
	return word;
}

int
hfi1_rx_queue_setup(struct rte_eth_dev *dev, uint16_t queue, uint16_t descriptors,
		    unsigned int socket __rte_unused, const struct rte_eth_rxconf *conf,
		    struct rte_mempool *pool)
{
	const uint64_t offloads = conf->offloads | dev->data->dev_conf.rxmode.offloads;
	const uint32_t room = rte_pktmbuf_data_room_size(pool) - RTE_PKTMBUF_HEADROOM;
	struct hfi1_port *port = hfi1_port_of(dev);
	int result = check_room(port, queue, room, offloads, dev->data->mtu);
	struct hfi1_queue_pair *pair;
	struct hfi1_rxq *rxq;

	if (result == 0)
		result = open_queue(dev, queue);
	if (result != 0)
		return result;
	pair = port->pairs[queue];
	rxq = &pair->rxq;

	hfi1_port_lock(port);
	/* Sequences outlast a queue's set-up, so that frames lost across one are counted. */
	if (rxq->peers == NULL)
		rxq->peers = hfi1_zmalloc_near(HFI1_PEER_SLOTS * sizeof(*rxq->peers),
					       port->identity.numa_node);
	pair->rx_setup = (struct hfi1_queue_setup){offloads, descriptors, conf->rx_deferred_start};
	rxq->pool = pool;
	rxq->room = room;
	rxq->rearm = rearm_word(dev->data->port_id);
	rxq->ol_flags = (rte_pktmbuf_priv_flags(pool) & RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF) != 0
				? RTE_MBUF_F_EXTERNAL
				: 0;
	hfi1_port_unlock(port);
	if (rxq->peers == NULL)
		return refuse_memory(port, queue);
	dev->data->rx_queues[queue] = rxq;
	return 0;
}

int
hfi1_tx_queue_setup(struct rte_eth_dev *dev, uint16_t queue, uint16_t descriptors,
		    unsigned int socket __rte_unused, const struct rte_eth_txconf *conf)
{
	struct hfi1_port *port = hfi1_port_of(dev);
	int result = open_queue(dev, queue);
	struct hfi1_queue_pair *pair = port->pairs[queue];

	if (result != 0)
		return result;
	hfi1_port_lock(port);
	if (pair->txq.state == NULL)
		pair->txq.state =
			hfi1_zmalloc_near(sizeof(*pair->txq.state), port->identity.numa_node);
	pair->tx_setup =
		(struct hfi1_queue_setup){conf->offloads | dev->data->dev_conf.txmode.offloads,
					  descriptors, conf->tx_deferred_start};
	hfi1_port_unlock(port);
	if (pair->txq.state == NULL)
		return refuse_memory(port, queue);
	dev->data->tx_queues[queue] = &pair->txq;
	return 0;
}

void
hfi1_rx_queue_info(struct rte_eth_dev *dev, uint16_t queue, struct rte_eth_rxq_info *info)
{
	const struct hfi1_queue_pair *pair = hfi1_port_of(dev)->pairs[queue];

	info->mp = pair->rxq.pool;
	info->rx_buf_size = pair->rxq.room;
	info->nb_desc = pair->rx_setup.descriptors;
	info->scattered_rx = (pair->rx_setup.offloads & RTE_ETH_RX_OFFLOAD_SCATTER) != 0;
	info->conf.offloads = pair->rx_setup.offloads;
	info->conf.rx_deferred_start = pair->rx_setup.deferred;
	info->conf.rx_drop_en = pair->rxq.lossy;
}

void
hfi1_tx_queue_info(struct rte_eth_dev *dev, uint16_t queue, struct rte_eth_txq_info *info)
{
	const struct hfi1_queue_setup *setup = &hfi1_port_of(dev)->pairs[queue]->tx_setup;

	info->nb_desc = setup->descriptors;
	info->conf.offloads = setup->offloads;
	info->conf.tx_deferred_start = setup->deferred;
}

int
hfi1_rx_burst_mode(struct rte_eth_dev *dev, uint16_t queue, struct rte_eth_burst_mode *mode)
{
	const struct hfi1_rxq *rxq = dev->data->rx_queues[queue];

	if (rxq == NULL)
		return -EINVAL;
	mode->flags = RTE_ETH_BURST_FLAG_PER_QUEUE;
	(void)snprintf(mode->info, sizeof(mode->info), "%s, %s, %s, %s handler",
		       hfi1_simd_name(hfi1_process_of(dev)->simd),
		       hfi1_chip_name(rxq->receive.mode.chip),
		       rxq->receive.mode.by_tail ? "DMA tail" : "sequence",
		       HFI1_LOAD(rxq->handler) == HFI1_SLOW_HANDLER ? "slow" : "fast");
	return 0;
}

int
hfi1_tx_burst_mode(struct rte_eth_dev *dev, uint16_t queue __rte_unused,
		   struct rte_eth_burst_mode *mode)
{
	const struct hfi1_process *process = hfi1_process_of(dev);

	(void)snprintf(mode->info, sizeof(mode->info), "%s, PIO, %s headers%s",
		       hfi1_simd_name(process->simd), process->port->use_16b ? "16B" : "9B",
		       process->gfni ? ", GFNI hash" : "");
	return 0;
}

int
hfi1_tx_rate_limit(struct rte_eth_dev *dev, uint16_t queue, uint32_t mbps)
{
	struct hfi1_process *process = hfi1_process_of(dev);
	struct hfi1_txq *txq = queue < dev->data->nb_tx_queues ? dev->data->tx_queues[queue] : NULL;

	if (txq == NULL)
		return HFI1_REFUSE(process->port->name, EINVAL,
				   "Tx queue %u is not set up; do that before limiting its rate",
				   queue);
	hfi1_port_lock(process->port);
	hfi1_half_seize(process, &txq->common);
	txq->limit_byte_time = mbps == 0 ? 0 : hfi1_byte_time(rte_get_tsc_hz(), mbps);
	txq->limiter = (struct hfi1_pacer){.since = rte_get_tsc_cycles()};
	hfi1_half_release(&txq->common);
	hfi1_port_unlock(process->port);
	return 0;
}

hfi1_queue_count_t
hfi1_rx_queue_count(void *queue)
{
	struct hfi1_rxq *rxq = queue;
	struct hfi1_process *process = hfi1_processes[rxq->common.port_id];
	uint32_t frames;

	if (HFI1_ACQUIRE(process->contexts[rxq->common.index].file) == NULL ||
	    !hfi1_gate_enter(&rxq->common.gate, process->holder))
		return 0;
	frames = hfi1_rx_waiting_frames(process, rxq);
	hfi1_gate_leave(&rxq->common.gate);
	return frames;
}
