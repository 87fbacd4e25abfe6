/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* A checked packet's way through the switch into its receive context, for PIO and for SDMA. */

#ifndef HFI1_MODEL_FORWARD_H
#define HFI1_MODEL_FORWARD_H

#include "hfi1_model_deliver.h"
#include "hfi1_model_peers.h"
#include "hfi1_model_port.h"
#include "hfi1_model_stall.h"
#include "hfi1_model_switch.h"

enum model_send_result {
	MODEL_SENT,
	MODEL_BLOCKED,
	MODEL_REJECTED,
};

/* One flush or writev. A receiver stays locked for as long as packets in a row go to it. */
struct model_pass {
	struct model_file *file;
	struct model_view *locked;
	bool delivered;
	bool urgent;
};

static inline void
model_unlock_receiver(struct model_pass *pass)
{
	const struct model_guard *guard = &pass->file->guard;
	struct model_view *peer = pass->locked;
	struct model_receive *receive;
	uint8_t armed;

	if (peer == NULL)
		return;
	receive = &peer->context->receive;
	if (pass->delivered && peer->shape.dma_tail)
		(void)MODEL_GUARDED_STORE(guard, receive->lock, peer->context->dma_tail[0],
					  model_tail_dw(peer));
	armed = HFI1_ACQUIRE(receive->armed) & MODEL_ARMED_KIND;
	if (unlikely(!MODEL_GUARDED_STORE(guard, receive->lock, receive->lock, 0)))
		hfi1_model_evicted_leave(guard, peer);
	if (unlikely(armed != 0) && pass->delivered && (armed == MODEL_ARMED_ANY || pass->urgent))
		hfi1_model_interrupt(pass->file->fabric, peer);
	*pass = (struct model_pass){.file = pass->file};
}

static inline int
model_lock_receiver(struct model_pass *pass, struct model_wait *wait, struct model_view *peer)
{
	struct model_receive *receive = &peer->context->receive;
	struct model_file *file = pass->file;

	if (pass->locked != peer) {
		model_unlock_receiver(pass);
		if (unlikely(!MODEL_CAS(receive->lock, 0, file->guard.holder))) {
			const int verdict = hfi1_model_stall_on_lock(file, wait, peer);

			if (verdict != MODEL_DELIVER)
				return verdict;
		}
		pass->locked = peer;
		if (unlikely(HFI1_ACQUIRE(receive->stall) == MODEL_STALLED_LOCKED))
			HFI1_RELEASE(receive->stall, MODEL_MOVING);
		if (unlikely(HFI1_ACQUIRE(receive->reception) == MODEL_RESTARTING) &&
		    HFI1_ACQUIRE(receive->lock) == file->guard.holder)
			hfi1_model_receive_empty(peer);
		if (unlikely(receive->last_sender != file->view.unit + 1U))
			hfi1_model_switch_new_sender(file, peer);
	}
	return HFI1_ACQUIRE(receive->reception) == MODEL_RUNNING ? MODEL_DELIVER
								 : HFI1_MODEL_DROP_NO_CONTEXT;
}

/* One of the two must be a full member: Linux hfi.h ingress_pkey_matches_entry */
static inline bool
model_admits_pkey(const struct model_adapter *adapter, uint16_t pkey)
{
	for (unsigned int i = 0; i < HFI1_MODEL_PKEYS; i++) {
		uint16_t entry = HFI1_ACQUIRE(adapter->settings.pkeys[i]);

		if (((entry ^ pkey) & HFI1_PKEY_PARTITION) == 0 &&
		    ((entry | pkey) & HFI1_PKEY_FULL_MEMBER))
			return (pkey & HFI1_PKEY_PARTITION) != 0;
	}
	return false;
}

static inline int
model_route(const struct model_file *file, const struct model_packet *packet,
	    struct model_view **found)
{
	unsigned int unit = model_unit_of_lid(file->shared, packet->dlid);
	unsigned int slot = packet->context - MODEL_FIRST_CONTEXT;
	const struct model_adapter *adapter;
	struct model_view *peer;

	MODEL_REQUIRE(unit < HFI1_MODEL_MAX_ADAPTERS, HFI1_MODEL_DROP_NO_ROUTE);
	adapter = &file->shared->adapters[unit];
	MODEL_REQUIRE(!(HFI1_ACQUIRE(adapter->flags) & MODEL_LINK_DOWN), HFI1_MODEL_DROP_LINK_DOWN);
	MODEL_REQUIRE(model_link_carries(adapter, packet->length), HFI1_MODEL_DROP_TOO_LONG);
	MODEL_REQUIRE(slot < HFI1_MODEL_MAX_CONTEXTS, HFI1_MODEL_DROP_NO_CONTEXT);
	peer = model_peer_find(file->fabric, adapter, unit, slot);
	if (unlikely(peer == NULL))
		return hfi1_model_switch_no_receiver(file);
	MODEL_REQUIRE(packet->readable && (!packet->is_16b || peer->shape.cn5000),
		      HFI1_MODEL_DROP_FORMAT);
	if (unlikely(!model_admits_pkey(adapter, packet->pkey))) {
		HFI1_ADD(MODEL_RX_COUNTER(&peer->context->receive, HFI1_MODEL_RX_PKEY_MISMATCH), 1);
		return HFI1_MODEL_DROP_PKEY;
	}
	if (unlikely(peer->shape.jkey != file->view.shape.jkey)) {
		HFI1_ADD(MODEL_RX_COUNTER(&peer->context->receive, HFI1_MODEL_RX_JKEY_MISMATCH), 1);
		return HFI1_MODEL_DROP_JKEY;
	}
	*found = peer;
	return MODEL_DELIVER;
}

/* Decides the packet's verdict. Unless it is dropped whole, its receiver is then locked. */
static inline int
model_admit(struct model_pass *pass, struct model_wait *wait, struct model_packet *packet,
	    struct model_room *room)
{
	struct model_file *file = pass->file;
	struct model_view *peer = NULL;
	int verdict = MODEL_DELIVER;

	if (unlikely(HFI1_ACQUIRE(file->adapter->flags) != 0))
		verdict = hfi1_model_switch_leave(file);
	verdict = verdict ?: model_route(file, packet, &peer);
	verdict = verdict ?: model_lock_receiver(pass, wait, peer);
	if (unlikely(verdict != MODEL_DELIVER))
		return verdict;
	verdict = model_find_room(file, peer, packet, room);
	/* Only room that was found with the lock is kept free for a sender that loses it later. */
	if (unlikely(HFI1_ACQUIRE(peer->context->receive.lock) != file->guard.holder))
		return MODEL_WAIT;
	if (unlikely(verdict != MODEL_DELIVER))
		verdict = hfi1_model_stall_on_room(file, wait, peer, verdict);
	else if (unlikely(HFI1_ACQUIRE(file->shared->adapters[peer->unit].flags) != 0))
		verdict = hfi1_model_switch_arrive(file, peer, packet);
	if (unlikely(verdict != MODEL_DELIVER)) {
		if (verdict != HFI1_MODEL_DROP_EAGER_FULL)
			return verdict;
		room->eager = false;
		packet->errors = HFI1_ERROR_TID;
	}
	room->peer = peer;
	if (unlikely(peer->context->receive.contention != 0))
		hfi1_model_switch_mark(file, peer, packet);
	return verdict;
}

/* `passes` is odd meanwhile, which keeps the views of peers mapped. */
static inline struct model_pass
model_pass_begin(struct model_file *file)
{
	HFI1_EXCHANGE(file->passes, file->passes | 1);
	model_guard_begin(&file->guard,
			  file->fabric->locker | HFI1_PUT(MODEL_HOLDER_SLOT, file->view.slot) |
				  HFI1_PUT(MODEL_HOLDER_UNIT, file->view.unit + 1) |
				  (file->fabric->is_guarded ? MODEL_HOLDER_GUARDED : 0));
	return (struct model_pass){.file = file};
}

static inline void
model_pass_end(struct model_pass *pass)
{
	model_unlock_receiver(pass);
	model_guard_end(&pass->file->guard);
	HFI1_RELEASE(pass->file->passes, pass->file->passes + 1);
}

/* Spoils the payload of a packet that has error flags. A second call restores it. */
static inline void
model_toggle_damage(const struct model_packet *packet, const struct model_room *room)
{
	if (unlikely(packet->errors != 0) && room->eager)
		model_eager_address(room->peer, room)[packet->payload >> 1] ^= UINT8_MAX;
}

/* Shows the receiver a packet whose payload is in place. False if its lock has been lost. */
static inline bool
model_announce(struct model_pass *pass, const struct model_packet *packet,
	       const struct model_room *room)
{
	const struct model_guard *guard = &pass->file->guard;
	struct model_view *peer = room->peer;
	struct model_receive *receive = &peer->context->receive;

	model_toggle_damage(packet, room);
	if (room->eager)
		(void)MODEL_GUARDED_STORE(guard, receive->lock, receive->eager_tail,
					  HFI1_PUT(MODEL_TAIL_BUFFER, room->buffer) |
						  (room->block + HFI1_BLOCKS(packet->payload)));
	if (unlikely(!model_write_entry(guard, peer, packet, room))) {
		model_toggle_damage(packet, room);
		return false;
	}
	model_count_arrival(receive, packet);
	pass->delivered = true;
	pass->urgent |= packet->urgent;
	/* Not for every packet: the receiver writes the heads, which share the tails' line. */
	if (unlikely(packet->errors != 0 || (room->eager && room->block == 0) ||
		     peer->shape.watched))
		hfi1_model_tails_write(guard, peer);
	return true;
}

static inline void
model_count_departure(struct model_file *file, const struct model_packet *packet, int verdict)
{
	struct model_send *send = &file->view.context->send;

	MODEL_COUNT(send->counters[HFI1_MODEL_TX_PACKETS], 1);
	MODEL_COUNT(send->counters[HFI1_MODEL_TX_BYTES], packet->length);
	if (unlikely(verdict != MODEL_DELIVER))
		MODEL_COUNT(send->counters[verdict], 1);
	if (unlikely(HFI1_ACQUIRE(file->adapter->flags) & MODEL_SLOW))
		hfi1_model_switch_left(file, packet->length);
}

#endif /* HFI1_MODEL_FORWARD_H */
