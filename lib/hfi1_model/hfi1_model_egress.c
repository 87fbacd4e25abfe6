/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Flush: takes packets from a PIO ring, through the switch, into their receive contexts, all on the
 * caller's core. This is the burst path; whatever is not routine is a call into another file.
 */

#include "hfi1_model_check.h"
#include "hfi1_model_deliver.h"

/* One flush. A receiver stays locked for as long as packets in a row go to it. */
struct pass {
	struct model_file *file;
	struct model_view *locked;
	bool delivered;
	bool urgent;
};

MODEL_INLINE void
unlock_receiver(struct pass *pass)
{
	struct model_view *peer = pass->locked;
	struct model_receive *receive;
	uint8_t armed;

	if (peer == NULL)
		return;
	receive = &peer->context->receive;
	if (pass->delivered && peer->shape.dma_tail)
		MODEL_STORE(peer->context->dma_tail[0], model_tail_dw(peer));
	armed = MODEL_LOAD(receive->armed) & MODEL_ARMED_KIND;
	MODEL_STORE(receive->lock, 0);
	if (MODEL_UNLIKELY(armed != 0) && pass->delivered &&
	    (armed == MODEL_ARMED_ANY || pass->urgent))
		hfi1_model_interrupt(pass->file->fabric, peer);
	*pass = (struct pass){.file = pass->file};
}

MODEL_INLINE int
lock_receiver(struct pass *pass, struct model_view *peer)
{
	struct model_receive *receive = &peer->context->receive;
	struct model_file *file = pass->file;

	if (pass->locked != peer) {
		unlock_receiver(pass);
		if (MODEL_UNLIKELY(!MODEL_CAS(receive->lock, 0, file->fabric->user)) &&
		    !hfi1_model_switch_contend(file, peer))
			return hfi1_model_switch_block(file, peer, MODEL_STALLED_LOCKED);
		pass->locked = peer;
		if (MODEL_UNLIKELY(MODEL_LOAD(receive->stall) == MODEL_STALLED_LOCKED))
			MODEL_STORE(receive->stall, MODEL_MOVING);
		if (MODEL_UNLIKELY(MODEL_LOAD(receive->reception) == MODEL_RESTARTING))
			hfi1_model_receive_empty(peer);
		if (MODEL_UNLIKELY(receive->last_sender != file->view.unit + 1U))
			hfi1_model_switch_new_sender(file, peer);
	}
	return MODEL_LOAD(receive->reception) == MODEL_RUNNING ? MODEL_DELIVER
							       : HFI1_MODEL_DROP_NO_CONTEXT;
}

/* One of the two must be a full member: Linux hfi.h ingress_pkey_matches_entry */
MODEL_INLINE bool
admits_pkey(const struct model_adapter *adapter, uint16_t pkey)
{
	for (unsigned int i = 0; i < HFI1_MODEL_PKEYS; i++) {
		uint16_t entry = MODEL_LOAD(adapter->settings.pkeys[i]);

		if (((entry ^ pkey) & HFI1_PKEY_PARTITION) == 0 &&
		    ((entry | pkey) & HFI1_PKEY_FULL_MEMBER))
			return (pkey & HFI1_PKEY_PARTITION) != 0;
	}
	return false;
}

MODEL_INLINE struct model_view *
find_context(struct hfi1_model_fabric *fabric, const struct model_adapter *adapter,
	     unsigned int unit, unsigned int slot)
{
	struct model_view *peer;

	if (MODEL_UNLIKELY(slot >= HFI1_MODEL_MAX_CONTEXTS))
		return NULL;
	peer = MODEL_LOAD(fabric->peers[unit * HFI1_MODEL_MAX_CONTEXTS + slot]);
	if (MODEL_LIKELY(peer != NULL && peer->incarnation == MODEL_LOAD(adapter->contexts[slot])))
		return peer;
	return hfi1_model_peer_map(fabric, unit, slot);
}

MODEL_INLINE int
route(const struct model_file *file, const struct model_packet *packet, struct model_view **found)
{
	unsigned int unit = model_unit_of_lid(file->shared, packet->dlid);
	const struct model_adapter *adapter;
	struct model_view *peer;

	MODEL_REQUIRE(unit < HFI1_MODEL_MAX_ADAPTERS, HFI1_MODEL_DROP_NO_ROUTE);
	adapter = &file->shared->adapters[unit];
	MODEL_REQUIRE(!(MODEL_LOAD(adapter->unusual) & MODEL_LINK_DOWN), HFI1_MODEL_DROP_LINK_DOWN);
	peer = find_context(file->fabric, adapter, unit, packet->context - MODEL_FIRST_CONTEXT);
	MODEL_REQUIRE(peer != NULL, HFI1_MODEL_DROP_NO_CONTEXT);
	MODEL_REQUIRE(packet->readable && (!packet->is_16b || peer->shape.cn5000),
		      HFI1_MODEL_DROP_FORMAT);
	if (MODEL_UNLIKELY(!admits_pkey(adapter, packet->pkey))) {
		MODEL_ADD(MODEL_RX_COUNTER(&peer->context->receive, HFI1_MODEL_RX_PKEY_MISMATCH),
			  1);
		return HFI1_MODEL_DROP_PKEY;
	}
	if (MODEL_UNLIKELY(peer->shape.jkey != file->view.shape.jkey)) {
		MODEL_ADD(MODEL_RX_COUNTER(&peer->context->receive, HFI1_MODEL_RX_JKEY_MISMATCH),
			  1);
		return HFI1_MODEL_DROP_JKEY;
	}
	*found = peer;
	return MODEL_DELIVER;
}

/* A lossless receiver holds the packet back. A lossy one loses it, or its payload alone. */
static int
overflow(struct model_file *file, struct model_view *peer, int fate)
{
	struct model_receive *receive = &peer->context->receive;

	if (!peer->shape.lossy && !(fate == HFI1_MODEL_DROP_EAGER_FULL && receive->false_full))
		return hfi1_model_switch_block(file, peer, MODEL_STALLED_FULL);
	if (fate == HFI1_MODEL_DROP_HEADER_FULL)
		MODEL_COUNT(MODEL_RX_COUNTER(receive, HFI1_MODEL_RX_HEADER_FULL), 1);
	else
		MODEL_COUNT(MODEL_RX_COUNTER(receive, HFI1_MODEL_RX_EAGER_FULL), 1);
	return fate;
}

/* Decides the packet's fate. Unless it is dropped whole, its receiver is then locked. */
MODEL_INLINE int
admit(struct pass *pass, struct model_packet *packet, struct model_room *room)
{
	struct model_file *file = pass->file;
	struct model_view *peer = NULL;
	int fate = MODEL_DELIVER;

	if (MODEL_UNLIKELY(MODEL_LOAD(file->adapter->unusual) != 0))
		fate = hfi1_model_switch_leave(file);
	fate = fate ?: route(file, packet, &peer);
	fate = fate ?: lock_receiver(pass, peer);
	if (MODEL_UNLIKELY(fate != MODEL_DELIVER))
		return fate;
	fate = model_find_room(peer, packet, room);
	if (MODEL_UNLIKELY(fate != MODEL_DELIVER))
		fate = overflow(file, peer, fate);
	else if (MODEL_UNLIKELY(MODEL_LOAD(file->shared->adapters[peer->unit].unusual) != 0))
		fate = hfi1_model_switch_arrive(file, peer, packet);
	if (MODEL_UNLIKELY(fate != MODEL_DELIVER)) {
		if (fate != HFI1_MODEL_DROP_EAGER_FULL)
			return fate;
		room->eager = false;
		packet->errors = HFI1_ERROR_TID;
	}
	room->peer = peer;
	if (MODEL_UNLIKELY(peer->context->receive.contention != 0))
		hfi1_model_switch_mark(file, peer, packet);
	return fate;
}

/* Returns false if the program left a block unwritten. */
MODEL_INLINE bool
carry_out(struct pass *pass, const struct model_packet *packet, const struct model_room *room)
{
	struct model_view *peer = room->peer;

	if (MODEL_LIKELY(peer != NULL && room->eager)) {
		if (!model_write_payload(pass->file, peer, packet, room))
			return false;
	} else if (packet->blocks > 1 && !hfi1_model_body_discard(&pass->file->view, packet)) {
		return false;
	}
	if (MODEL_UNLIKELY(peer == NULL))
		return true;
	model_write_entry(peer, packet, room);
	model_count_arrival(&peer->context->receive, packet);
	pass->delivered = true;
	pass->urgent |= packet->urgent;
	/* The tails share a line with the heads, which the receiver would lose on every packet. */
	if (MODEL_UNLIKELY(packet->errors != 0 || (room->eager && room->block == 0) ||
			   peer->shape.watched))
		hfi1_model_tails_show(peer);
	return true;
}

/* Linux pio.c sc_percent_to_threshold; PSM2 psm_hal_gen1_spio.c spio_credit_return_update */
MODEL_INLINE void
return_credits(const struct model_view *view, uint64_t pbc)
{
	uint64_t *word = &view->context->credits[MODEL_CREDIT_WORD];
	uint32_t consumed = view->context->send.consumed;
	uint64_t hidden = HFI1_GET(HFI1_CREDIT_COUNTER, consumed - MODEL_LOAD(*word));
	uint64_t cause = pbc & HFI1_PBC_CREDIT_RETURN ? HFI1_CREDIT_BY_PBC : 0;

	if (view->shape.threshold != 0 && hidden >= view->shape.threshold)
		cause |= HFI1_CREDIT_BY_THRESHOLD;
	if (cause != 0)
		MODEL_STORE(*word, HFI1_PUT(HFI1_CREDIT_COUNTER, consumed) | cause);
}

MODEL_INLINE void
consume(struct model_file *file, uint32_t position, const struct model_packet *packet, int fate)
{
	const struct model_view *view = &file->view;
	struct model_send *send = &view->context->send;
	uint64_t *sop = model_block(view->sop, position), pbc = sop[0];

	sop[0] = sop[MODEL_LAST_WORD] = send->sentinel;
	if (MODEL_UNLIKELY(view->shape.watched))
		hfi1_model_watch_refill(view, position, packet->blocks);
	send->position = model_ring_add(position, packet->blocks, view->shape.credits);
	MODEL_COUNT(send->consumed, packet->blocks);
	MODEL_COUNT(send->counters[HFI1_MODEL_TX_PACKETS], 1);
	MODEL_COUNT(send->counters[HFI1_MODEL_TX_BYTES], packet->length);
	if (MODEL_UNLIKELY(fate != MODEL_DELIVER))
		MODEL_COUNT(send->counters[fate], 1);
	if (MODEL_UNLIKELY(MODEL_LOAD(file->adapter->unusual) & MODEL_SLOW))
		hfi1_model_switch_left(file, packet->length);
	send->waiting_since = 0;
	return_credits(view, pbc);
}

enum step {
	STEP_SENT,
	STEP_WAITS,
	STEP_HALTED
};

MODEL_INLINE enum step
send_packet(struct pass *pass, uint32_t position, uint64_t known_credits)
{
	struct model_file *file = pass->file;
	struct model_room room = {0};
	struct hfi1_header_16b spare;
	struct model_packet packet;
	enum hfi1_model_halt halt = model_check(file, position, known_credits, &spare, &packet);
	int fate;

	if (MODEL_UNLIKELY(halt != HFI1_MODEL_HALT_NONE)) {
		hfi1_model_violation(file, halt);
		return STEP_HALTED;
	}
	fate = admit(pass, &packet, &room);
	if (MODEL_UNLIKELY(fate == MODEL_WAIT))
		return STEP_WAITS;
	if (MODEL_UNLIKELY(MODEL_LOAD(file->shared->tap) != 0))
		hfi1_model_tap_record(file, &packet, fate);
	if (MODEL_UNLIKELY(!carry_out(pass, &packet, &room))) {
		hfi1_model_violation(file, hfi1_model_ring_diagnose(&file->view, packet.body,
								    packet.blocks - 1));
		return STEP_HALTED;
	}
	consume(file, position, &packet, fate);
	return STEP_SENT;
}

MODEL_INLINE uint32_t
next_position(const struct model_view *view)
{
	return model_min(view->context->send.position, view->shape.credits - 1);
}

MODEL_INLINE bool
holds_packet(struct model_file *file, uint32_t position)
{
	const struct model_view *view = &file->view;
	const struct model_send *send = &view->context->send;

	if (MODEL_UNLIKELY(MODEL_LOAD(send->condition) != 0)) {
		/* A credit return may have overwritten the bit that an injected halt set. */
		if (MODEL_LOAD(send->condition) & MODEL_HALT_SHOWN)
			MODEL_OR(view->context->credits[MODEL_CREDIT_WORD], HFI1_CREDIT_HALTED);
		return false;
	}
	if (MODEL_UNLIKELY(view->shape.watched))
		return hfi1_model_watch_ready(file, position);
	return *model_block(view->sop, position) != send->sentinel;
}

/* Takes at most a ringful, even from a program that writes on meanwhile. */
__attribute__((noinline)) static bool
send_packets(struct model_file *file)
{
	const struct model_view *view = &file->view;
	const uint64_t *credit_word = &view->context->credits[MODEL_CREDIT_WORD];
	uint64_t known_credits = MODEL_LOAD(*credit_word), passes = file->passes;
	uint32_t left = view->shape.credits;
	struct pass pass = {.file = file};
	enum step step;

	MODEL_SWAP(file->passes, passes + 1);
	do {
		if (MODEL_UNLIKELY(view->shape.watched))
			known_credits = MODEL_LOAD(*credit_word);
		step = send_packet(&pass, next_position(view), known_credits);
	} while (step == STEP_SENT && holds_packet(file, next_position(view)) && --left > 0);
	unlock_receiver(&pass);
	MODEL_STORE(file->passes, passes + 2);
	return step == STEP_WAITS;
}

/* No block of an empty ring may be written. Looking at one a flush finds every stray in time. */
MODEL_INLINE void
sweep(struct model_file *file, uint32_t position)
{
	const struct model_view *view = &file->view;
	struct model_send *send = &view->context->send;
	uint32_t mapped = (uint32_t)(view->body - view->sop) / MODEL_BLOCK_WORDS;
	uint32_t block = send->sweep < mapped ? send->sweep : 0;

	send->sweep = block + 1;
	if (model_block(view->body, position)[MODEL_LAST_WORD] != send->sentinel)
		hfi1_model_violation(file, HFI1_MODEL_HALT_SOP);
	else if (*model_block(view->sop, block) != send->sentinel ||
		 model_block(view->body, block)[MODEL_LAST_WORD] != send->sentinel)
		hfi1_model_violation(file, block < view->shape.credits
						   ? HFI1_MODEL_HALT_SOP
						   : HFI1_MODEL_HALT_OUT_OF_BOUNDS);
}

bool
hfi1_model_flush(struct hfi1_file *handle)
{
	struct model_file *file = (struct model_file *)handle;
	const struct model_view *view = &file->view;
	uint32_t position;

	if (MODEL_UNLIKELY(view->base == NULL || view->shape.watched))
		return false;
	position = next_position(view);
	if (holds_packet(file, position))
		return send_packets(file);
	if (MODEL_LOAD(view->context->send.condition) == 0)
		sweep(file, position);
	return false;
}

void
hfi1_model_flush_watched(struct model_file *file)
{
	if (holds_packet(file, next_position(&file->view)))
		send_packets(file);
}
