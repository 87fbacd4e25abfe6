/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_model_flush.h"
#include "hfi1_model_check.h"
#include "hfi1_model_deliver.h"
#include "hfi1_model_peers.h"
#include "hfi1_model_switch.h"
#include "hfi1_model_tap.h"

/* One flush. A receiver stays locked for as long as packets in a row go to it. */
struct pass {
	struct model_file *file;
	struct model_view *locked;
	bool delivered;
	bool urgent;
};

static inline void
unlock_receiver(struct pass *pass)
{
	struct model_view *peer = pass->locked;
	struct model_receive *receive;
	uint8_t armed;

	if (peer == NULL)
		return;
	receive = &peer->context->receive;
	if (pass->delivered && peer->shape.dma_tail)
		HFI1_RELEASE(peer->context->dma_tail[0], model_tail_dw(peer));
	armed = HFI1_ACQUIRE(receive->armed) & MODEL_ARMED_KIND;
	HFI1_RELEASE(receive->lock, 0);
	if (unlikely(armed != 0) && pass->delivered && (armed == MODEL_ARMED_ANY || pass->urgent))
		hfi1_model_interrupt(pass->file->fabric, peer);
	*pass = (struct pass){.file = pass->file};
}

static inline int
lock_receiver(struct pass *pass, struct model_view *peer)
{
	struct model_receive *receive = &peer->context->receive;
	struct model_file *file = pass->file;

	if (pass->locked != peer) {
		unlock_receiver(pass);
		if (unlikely(!MODEL_CAS(receive->lock, 0, file->fabric->user)) &&
		    !hfi1_model_switch_contend(file, peer))
			return hfi1_model_switch_block(file, peer, MODEL_STALLED_LOCKED);
		pass->locked = peer;
		if (unlikely(HFI1_ACQUIRE(receive->stall) == MODEL_STALLED_LOCKED))
			HFI1_RELEASE(receive->stall, MODEL_MOVING);
		if (unlikely(HFI1_ACQUIRE(receive->reception) == MODEL_RESTARTING))
			hfi1_model_receive_empty(peer);
		if (unlikely(receive->last_sender != file->view.unit + 1U))
			hfi1_model_switch_new_sender(file, peer);
	}
	return HFI1_ACQUIRE(receive->reception) == MODEL_RUNNING ? MODEL_DELIVER
								 : HFI1_MODEL_DROP_NO_CONTEXT;
}

/* One of the two must be a full member: Linux hfi.h ingress_pkey_matches_entry */
static inline bool
admits_pkey(const struct model_adapter *adapter, uint16_t pkey)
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
route(const struct model_file *file, const struct model_packet *packet, struct model_view **found)
{
	unsigned int unit = model_unit_of_lid(file->shared, packet->dlid);
	const struct model_adapter *adapter;
	struct model_view *peer;

	MODEL_REQUIRE(unit < HFI1_MODEL_MAX_ADAPTERS, HFI1_MODEL_DROP_NO_ROUTE);
	adapter = &file->shared->adapters[unit];
	MODEL_REQUIRE(!(HFI1_ACQUIRE(adapter->flags) & MODEL_LINK_DOWN), HFI1_MODEL_DROP_LINK_DOWN);
	peer = model_peer_find(file->fabric, adapter, unit, packet->context - MODEL_FIRST_CONTEXT);
	MODEL_REQUIRE(peer != NULL, HFI1_MODEL_DROP_NO_CONTEXT);
	MODEL_REQUIRE(packet->readable && (!packet->is_16b || peer->shape.cn5000),
		      HFI1_MODEL_DROP_FORMAT);
	if (unlikely(!admits_pkey(adapter, packet->pkey))) {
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

/* A lossless receiver holds the packet back. A lossy one loses it, or its payload alone. */
static int
overflow(struct model_file *file, struct model_view *peer, int verdict)
{
	struct model_receive *receive = &peer->context->receive;

	if (!peer->shape.lossy && !(verdict == HFI1_MODEL_DROP_EAGER_FULL && receive->false_full))
		return hfi1_model_switch_block(file, peer, MODEL_STALLED_FULL);
	if (verdict == HFI1_MODEL_DROP_HEADER_FULL)
		MODEL_COUNT(MODEL_RX_COUNTER(receive, HFI1_MODEL_RX_HEADER_FULL), 1);
	else
		MODEL_COUNT(MODEL_RX_COUNTER(receive, HFI1_MODEL_RX_EAGER_FULL), 1);
	return verdict;
}

/* Decides the packet's verdict. Unless it is dropped whole, its receiver is then locked. */
static inline int
admit(struct pass *pass, struct model_packet *packet, struct model_room *room)
{
	struct model_file *file = pass->file;
	struct model_view *peer = NULL;
	int verdict = MODEL_DELIVER;

	if (unlikely(HFI1_ACQUIRE(file->adapter->flags) != 0))
		verdict = hfi1_model_switch_leave(file);
	verdict = verdict ?: route(file, packet, &peer);
	verdict = verdict ?: lock_receiver(pass, peer);
	if (unlikely(verdict != MODEL_DELIVER))
		return verdict;
	verdict = model_find_room(peer, packet, room);
	if (unlikely(verdict != MODEL_DELIVER))
		verdict = overflow(file, peer, verdict);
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

/* Returns false if the program left a block unwritten. */
static inline bool
write_packet(struct pass *pass, const struct model_packet *packet, const struct model_room *room)
{
	struct model_view *peer = room->peer;

	if (likely(peer != NULL && room->eager)) {
		if (!model_write_payload(pass->file, peer, packet, room))
			return false;
	} else if (packet->blocks > 1 && !hfi1_model_body_discard(&pass->file->view, packet)) {
		return false;
	}
	if (unlikely(peer == NULL))
		return true;
	model_write_entry(peer, packet, room);
	model_count_arrival(&peer->context->receive, packet);
	pass->delivered = true;
	pass->urgent |= packet->urgent;
	/* Not for every packet: the receiver writes the heads, which share the tails' line. */
	if (unlikely(packet->errors != 0 || (room->eager && room->block == 0) ||
		     peer->shape.watched))
		hfi1_model_tails_write(peer);
	return true;
}

/* Linux pio.c sc_percent_to_threshold; PSM2 psm_hal_gen1_spio.c spio_credit_return_update */
static inline void
return_credits(const struct model_view *view, uint64_t pbc)
{
	uint64_t *word = &view->context->credits[MODEL_CREDIT_WORD];
	uint32_t consumed = view->context->send.consumed;
	uint64_t hidden = HFI1_GET(HFI1_CREDIT_COUNTER, consumed - HFI1_ACQUIRE(*word));
	uint64_t cause = pbc & HFI1_PBC_CREDIT_RETURN ? HFI1_CREDIT_BY_PBC : 0;

	if (view->shape.threshold != 0 && hidden >= view->shape.threshold)
		cause |= HFI1_CREDIT_BY_THRESHOLD;
	if (cause != 0)
		HFI1_RELEASE(*word, HFI1_PUT(HFI1_CREDIT_COUNTER, consumed) | cause);
}

static inline void
consume(struct model_file *file, uint32_t position, const struct model_packet *packet, int verdict)
{
	const struct model_view *view = &file->view;
	struct model_send *send = &view->context->send;
	uint64_t *sop = model_block(view->sop, position), pbc = sop[0];

	sop[0] = sop[MODEL_LAST_WORD] = send->sentinel;
	if (unlikely(view->shape.watched))
		hfi1_model_ring_refill(view, position, packet->blocks);
	send->position = model_ring_add(position, packet->blocks, view->shape.credits);
	MODEL_COUNT(send->consumed, packet->blocks);
	MODEL_COUNT(send->counters[HFI1_MODEL_TX_PACKETS], 1);
	MODEL_COUNT(send->counters[HFI1_MODEL_TX_BYTES], packet->length);
	if (unlikely(verdict != MODEL_DELIVER))
		MODEL_COUNT(send->counters[verdict], 1);
	if (unlikely(HFI1_ACQUIRE(file->adapter->flags) & MODEL_SLOW))
		hfi1_model_switch_left(file, packet->length);
	send->waiting_since = 0;
	return_credits(view, pbc);
}

enum step {
	STEP_SENT,
	STEP_WAITS,
	STEP_HALTED
};

static inline enum step
send_packet(struct pass *pass, uint32_t position, uint64_t known_credits)
{
	struct model_file *file = pass->file;
	struct model_room room = {0};
	struct hfi1_header_16b spare;
	struct model_packet packet;
	enum hfi1_model_halt halt = model_check(file, position, known_credits, &spare, &packet);
	int verdict;

	if (unlikely(halt != HFI1_MODEL_HALT_NONE)) {
		hfi1_model_violation(file, halt);
		return STEP_HALTED;
	}
	verdict = admit(pass, &packet, &room);
	if (unlikely(verdict == MODEL_WAIT))
		return STEP_WAITS;
	if (unlikely(HFI1_ACQUIRE(file->shared->tap) != 0))
		hfi1_model_tap_record(file, &packet, verdict);
	if (unlikely(!write_packet(pass, &packet, &room))) {
		hfi1_model_violation(file, hfi1_model_ring_diagnose(&file->view, packet.body,
								    packet.blocks - 1));
		return STEP_HALTED;
	}
	consume(file, position, &packet, verdict);
	return STEP_SENT;
}

static inline uint32_t
next_position(const struct model_view *view)
{
	return RTE_MIN(view->context->send.position, view->shape.credits - 1);
}

static inline bool
holds_packet(struct model_file *file, uint32_t position)
{
	const struct model_view *view = &file->view;
	const struct model_send *send = &view->context->send;

	if (unlikely(HFI1_ACQUIRE(send->condition) != 0)) {
		/* A credit return may have overwritten the bit that an injected halt set. */
		if (HFI1_ACQUIRE(send->condition) & MODEL_HALT_SHOWN)
			HFI1_SET_BITS(view->context->credits[MODEL_CREDIT_WORD],
				      HFI1_CREDIT_HALTED);
		return false;
	}
	if (unlikely(view->shape.watched))
		return hfi1_model_ring_is_ready(file, position);
	return *model_block(view->sop, position) != send->sentinel;
}

/* Sends at most a ring's worth, even if the program keeps writing. */
static __rte_noinline bool
send_packets(struct model_file *file)
{
	const struct model_view *view = &file->view;
	const uint64_t *credit_word = &view->context->credits[MODEL_CREDIT_WORD];
	uint64_t known_credits = HFI1_ACQUIRE(*credit_word), passes = file->passes;
	uint32_t left = view->shape.credits;
	struct pass pass = {.file = file};
	enum step step;

	HFI1_EXCHANGE(file->passes, passes + 1);
	do {
		if (unlikely(view->shape.watched))
			known_credits = HFI1_ACQUIRE(*credit_word);
		step = send_packet(&pass, next_position(view), known_credits);
	} while (step == STEP_SENT && holds_packet(file, next_position(view)) && --left > 0);
	unlock_receiver(&pass);
	HFI1_RELEASE(file->passes, passes + 2);
	return step == STEP_WAITS;
}

/* An empty ring must have no written block. Each flush checks one, and so in time all. */
static inline void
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

	if (unlikely(view->base == NULL || view->shape.watched))
		return false;
	position = next_position(view);
	if (holds_packet(file, position))
		return send_packets(file);
	if (HFI1_ACQUIRE(view->context->send.condition) == 0)
		sweep(file, position);
	return false;
}

void
hfi1_model_flush_watched(struct model_file *file)
{
	if (holds_packet(file, next_position(&file->view)))
		send_packets(file);
}
