/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_sequence_sync.h"

#include "hfi1_recovery.h"
#include "hfi1_rx.h"
#include "hfi1_rx_sequence.h"
#include "hfi1_tx_queue.h"

/*
 * In ticks: the longest time between syncs to an Rx queue, and between those to a control context.
 */
#define QUEUE_PERIOD 16U
#define CONTROL_PERIOD 4U

/*
 * Any packet with frames shows the receiver a gap, so an Rx queue gets syncs only while the sender
 * is idle. The control context gets them regardless, in case no packet reaches the Rx queue at all.
 */
static unsigned int
routes_due(struct hfi1_sync_timer *timer, uint32_t sent, uint32_t generation)
{
	const bool idle = sent == timer->sent && generation == timer->generation;
	unsigned int routes = 0;

	timer->idle_ticks = idle ? timer->idle_ticks + 1 : 0;
	timer->sent = sent;
	timer->generation = generation;
	if (idle && (rte_is_power_of_2(timer->idle_ticks) || timer->idle_ticks % QUEUE_PERIOD == 0))
		routes |= HFI1_SYNC_TO_QUEUE;
	if (++timer->unconfirmed_ticks % CONTROL_PERIOD == 0)
		routes |= HFI1_SYNC_TO_CONTROL;
	return routes;
}

static void
sync_peer(struct hfi1_peers *peers, struct hfi1_queue_pair *pair, uint32_t slot,
	  unsigned int routes)
{
	struct hfi1_sync_timer *timer = &pair->sync_timers[slot];
	const uint32_t sent = hfi1_tx_packets_to(&pair->txq, slot);
	int unconfirmed = -1;

	if ((!pair->is_open || hfi1_recovery_can_send(peers->port, pair)) &&
	    hfi1_gate_take(&pair->txq.common.gate, HFI1_GATE_SERVICE)) {
		unconfirmed = hfi1_tx_send_syncs(peers->dp, &pair->txq, slot, routes);
		hfi1_gate_leave(&pair->txq.common.gate);
	}
	if (unconfirmed < 0)
		timer->idle_ticks = 0;
	if (unconfirmed == 0) {
		timer->confirmed_sent = sent;
		timer->unconfirmed_ticks = 0;
	}
}

/*
 * Sends syncs by the given routes, or with 0 by those that are due. True once every peer that still
 * answers has acknowledged its sync.
 */
static bool
sync_peers(struct hfi1_peers *peers, struct hfi1_queue_pair *pair, unsigned int given)
{
	/* Changes whenever a peer may have come to need a sync. */
	const uint64_t events = HFI1_ACQUIRE(pair->txq.counters.value[HFI1_TX_PACKETS]) +
				peers->changes + peers->epoch;
	bool is_synced = true;
	bool is_awaited = false;

	if (events == pair->synced_at)
		return true;
	for (uint32_t slot = 0; slot < peers->used; slot++) {
		const struct hfi1_peer_info *info = &hfi1_peer_in(peers, slot)->info;
		const uint32_t generation = hfi1_peer_generation(&peers->port->tables.peers, slot);
		const uint32_t sent = hfi1_tx_packets_to(&pair->txq, slot);
		struct hfi1_sync_timer *timer = &pair->sync_timers[slot];
		unsigned int routes;

		if (sent == timer->confirmed_sent || !info->is_live ||
		    info->handle == HFI1_NO_HANDLE)
			continue;
		is_synced = false;
		routes = given ?: routes_due(timer, sent, generation);
		if (routes != 0)
			sync_peer(peers, pair, slot, routes);
		is_awaited |=
			sent != timer->confirmed_sent &&
			!hfi1_peer_is_overdue(hfi1_peer_in(peers, slot), rte_get_tsc_cycles());
		/* The peer gets frames and acknowledges none, so check that it lives. */
		if ((routes & HFI1_SYNC_TO_CONTROL) != 0 && timer->unconfirmed_ticks != 0)
			hfi1_peer_watch(peers, hfi1_peer_in(peers, slot), rte_get_tsc_cycles());
	}
	if (is_synced)
		pair->synced_at = events;
	return !is_awaited;
}

void
hfi1_sequence_sync_tick(struct hfi1_peers *peers, struct hfi1_queue_pair *pair)
{
	(void)sync_peers(peers, pair, 0);
}

void
hfi1_sequence_sync_now(struct hfi1_peers *peers, struct hfi1_queue_pair *pair)
{
	(void)sync_peers(peers, pair, HFI1_SYNC_TO_QUEUE);
}

bool
hfi1_sequence_sync_finish(struct hfi1_peers *peers, uint64_t *next_try)
{
	const bool is_due = hfi1_is_due(next_try, rte_get_tsc_cycles(), HFI1_POLL_US);
	bool is_done = true;

	HFI1_FOREACH_PAIR(peers->port, pair)
		is_done &= sync_peers(peers, pair,
				      is_due ? HFI1_SYNC_TO_CONTROL : HFI1_SYNC_ONLY_COUNT);
	return is_done || !peers->port->link_active;
}

static bool
has_frames(struct hfi1_peers *peers, const struct hfi1_queue_pair *pair)
{
	return pair->receiving && hfi1_rx_has_frames(peers->dp, &pair->rxq);
}

static uint64_t
packets_read(const struct hfi1_queue_pair *pair)
{
	return HFI1_LOAD(pair->rxq.counters.value[HFI1_RX_PACKETS]);
}

/*
 * Counts what the Rx queue has not seen as lost. False while that may still wait in it: until the
 * queue is empty, or has read as many packets as it holds.
 */
static bool
try_sync(struct hfi1_peers *peers, const struct hfi1_deferred_sync *sync)
{
	const uint32_t slot = hfi1_peer_table_identify(&peers->port->tables.peers, &sync->header);
	struct hfi1_queue_pair *pair = peers->port->pairs[sync->header.length];
	bool is_passed = packets_read(pair) - sync->packets_then > pair->info.sizes.rcvhdrq_cnt;

	if (slot == HFI1_NO_SLOT)
		return true;
	if ((!is_passed && pair->rx.state == HFI1_QUEUE_STARTED && has_frames(peers, pair)) ||
	    !hfi1_gate_take_soon(&pair->rxq.common.gate))
		return false;
	if (pair->rx.state != HFI1_QUEUE_STARTED && pair->receiving)
		hfi1_rx_discard(peers->dp, &pair->rxq);
	is_passed |= !has_frames(peers, pair);
	if (is_passed)
		hfi1_rx_follow_sync(&pair->rxq, slot, &sync->header);
	hfi1_gate_leave(&pair->rxq.common.gate);
	return is_passed;
}

/* False if there is no room. A later sync of the same sequence takes the place of an earlier. */
static bool
defer(struct hfi1_deferred_syncs *deferred, const struct hfi1_deferred_sync *sync)
{
	for (uint32_t index = 0; index < deferred->count; index++) {
		const struct hfi1_wire_header *header = &deferred->list[index].header;

		if (header->from == sync->header.from && header->queue == sync->header.queue &&
		    header->length == sync->header.length) {
			if (hfi1_wire_sequence(header) != hfi1_wire_sequence(&sync->header))
				deferred->list[index] = *sync;
			return true;
		}
	}
	if (deferred->count == RTE_DIM(deferred->list))
		return false;
	deferred->list[deferred->count++] = *sync;
	return true;
}

void
hfi1_sequence_sync_receive(struct hfi1_peers *peers, struct hfi1_deferred_syncs *deferred,
			   uint32_t lid, const struct hfi1_wire_header *header)
{
	const uint32_t slot = hfi1_peer_table_identify(&peers->port->tables.peers, header);
	struct hfi1_queue_pair *pair =
		header->length < HFI1_MAX_QUEUES ? peers->port->pairs[header->length] : NULL;
	struct hfi1_deferred_sync sync = {*header};

	if (slot == HFI1_NO_SLOT || pair == NULL || pair->rxq.peers == NULL)
		return;
	sync.packets_then = packets_read(pair);
	if (try_sync(peers, &sync) || defer(deferred, &sync))
		hfi1_rx_acknowledge(peers->dp, &pair->rxq, slot, lid, header, HFI1_GATE_SERVICE);
}

void
hfi1_sequence_sync_catch_up(struct hfi1_peers *peers, struct hfi1_deferred_syncs *deferred)
{
	for (uint32_t index = deferred->count; index-- > 0;) {
		if (try_sync(peers, &deferred->list[index]))
			deferred->list[index] = deferred->list[--deferred->count];
	}
}

void
hfi1_sequence_sync_confirm(struct hfi1_peers *peers, const struct hfi1_wire_header *ack)
{
	const uint32_t slot = hfi1_peer_table_identify(&peers->port->tables.peers, ack);
	struct hfi1_queue_pair *pair = peers->port->pairs[ack->queue % HFI1_MAX_QUEUES];

	if (slot != HFI1_NO_SLOT && pair != NULL)
		hfi1_tx_confirm_sync(&pair->txq, slot, ack);
}
