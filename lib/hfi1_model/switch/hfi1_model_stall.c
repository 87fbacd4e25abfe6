/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_model_stall.h"
#include "hfi1_model_evict.h"
#include "hfi1_model_lock.h"
#include "hfi1_model_peers.h"
#include "hfi1_model_receive.h"

/* About as long as another sender takes over a ringful */
#define LOCK_SPINS 128
#define PROBE_PERIOD MODEL_MS
/* A sender that runs shows progress every few microseconds. */
#define EVICT_AFTER MODEL_MS
/* Waits of less than 1/256 of the timeout are routine, and leave the receiver's lines alone. */
#define ROUTINE_SHIFT 8
/* The adapter's other contexts are looked at every 1/128 of it. */
#define SURVEY_SHIFT 7
/*
 * Programs report their progress once in this many entries, so a shorter queue may really be empty:
 * Linux driver.c process_rcv_update
 */
#define HEAD_BATCH 16U
/* The most that a queue may wait its turn while its program works through others that are full */
#define TURN_TIMEOUTS 16U
/* Set in the head register, whose next write clears it, even if that repeats the value. */
#define HEAD_NOT_WRITTEN RTE_BIT64(63)

static bool
contend(struct model_file *file, struct model_view *peer)
{
	struct model_receive *receive = &peer->context->receive;
	uint64_t now;

	if (HFI1_ACQUIRE(receive->stall) != MODEL_STALLED_LOCKED &&
	    hfi1_model_lock_try(&receive->lock, file->guard.holder, LOCK_SPINS))
		return true;
	now = model_now();
	if (now < file->probe_at)
		return false;
	file->probe_at = now + PROBE_PERIOD;
	if (!hfi1_model_lock_recover(file->fabric, &receive->lock, file->guard.holder))
		return false;
	hfi1_model_receive_repair(&file->guard, peer);
	return true;
}

/* Returns how long the packet has waited since `progress` last changed. */
static uint64_t
time_waited(struct model_wait *wait, uint64_t progress, uint64_t now)
{
	if (wait->since == 0 || wait->progress != progress)
		*wait = (struct model_wait){now, progress};
	return now - wait->since;
}

int
hfi1_model_stall_on_lock(struct model_file *file, struct model_wait *wait, struct model_view *peer)
{
	struct model_receive *receive = &peer->context->receive;
	uint64_t progress, waited;

	if (contend(file, peer))
		return MODEL_DELIVER;
	if (HFI1_ACQUIRE(receive->stall) == MODEL_STALLED_LOCKED)
		return HFI1_MODEL_DROP_STALLED;
	progress = HFI1_ACQUIRE(receive->lock) + HFI1_ACQUIRE(receive->moves) +
		   HFI1_ACQUIRE(MODEL_RX_COUNTER(receive, HFI1_MODEL_RX_PACKETS));
	waited = time_waited(wait, progress, model_now());
	if (waited >= EVICT_AFTER && hfi1_model_evict(file, peer)) {
		hfi1_model_receive_repair(&file->guard, peer);
		return MODEL_DELIVER;
	}
	if (waited < peer->shape.timeout_ms * MODEL_MS)
		return MODEL_WAIT;
	HFI1_RELEASE(receive->stall, MODEL_STALLED_LOCKED);
	return HFI1_MODEL_DROP_STALLED;
}

static uint64_t
timeout_of(const struct model_view *peer)
{
	return peer->shape.timeout_ms * MODEL_MS;
}

/* Another sender may have stored a later time than the caller's. */
static uint64_t
time_since(const uint64_t *time, uint64_t now)
{
	const uint64_t then = HFI1_LOAD(*time);

	return then != 0 && then < now ? now - then : 0;
}

/* Whether it has moved since a sender last asked. Packets that arrive are no movement. */
static bool
has_moved(struct model_view *peer)
{
	struct model_context *context = peer->context;
	uint64_t *head = &context->registers[HFI1_REG_HEADER_HEAD];
	uint64_t position = HFI1_ACQUIRE(context->registers[HFI1_REG_EAGER_HEAD]) << 48;
	bool wrote = false;

	if (peer->shape.watched) {
		/* PSM2 reads the register back, so only its value can tell. */
		position +=
			HFI1_ACQUIRE(MODEL_RX_COUNTER(&context->receive, HFI1_MODEL_RX_PACKETS)) -
			hfi1_model_receive_queued(peer);
	} else if (!(HFI1_ACQUIRE(*head) & HEAD_NOT_WRITTEN)) {
		HFI1_SET_BITS(*head, HEAD_NOT_WRITTEN);
		wrote = true;
	}
	return HFI1_EXCHANGE(context->progress.position, position) != position || wrote;
}

static bool
is_overdue(const struct model_view *peer, uint64_t now)
{
	return time_since(&peer->context->progress.busy_since, now) >= timeout_of(peer);
}

static bool
is_given_up(const struct model_view *peer, uint64_t now)
{
	return HFI1_ACQUIRE(peer->context->receive.stall) == MODEL_STALLED_FULL &&
	       is_overdue(peer, now);
}

/* Brings its record up to date. */
static void
observe(struct model_view *peer, bool is_busy, uint64_t now)
{
	struct model_progress *progress = &peer->context->progress;

	if (has_moved(peer) || HFI1_LOAD(progress->still_since) == 0) {
		HFI1_STORE(progress->busy_since, 0);
		HFI1_STORE(progress->still_since, now);
	}
	if (is_busy && HFI1_LOAD(progress->busy_since) == 0)
		HFI1_STORE(progress->busy_since, now);
}

/*
 * A program that does not poll leaves all its queues unread, and must cost one timeout and not one
 * for each. So the time of the others starts now. Returns whether that of one has run out.
 */
static bool
survey_siblings(struct model_file *file, const struct model_view *peer, uint64_t now)
{
	const struct model_adapter *adapter = &file->shared->adapters[peer->unit];
	struct model_progress *progress = &peer->context->progress;
	uint64_t last_move = HFI1_LOAD(progress->sibling_moved_at);
	bool is_one_given_up = is_given_up(peer, now);
	bool is_one_stalled = false;

	for (unsigned int slot = 0; slot < HFI1_MODEL_MAX_CONTEXTS; slot++) {
		struct model_view *sibling;
		bool is_busy;

		if (slot == peer->slot || HFI1_ACQUIRE(adapter->contexts[slot]) == 0)
			continue;
		sibling = model_peer_find(file->fabric, adapter, peer->unit, slot);
		if (sibling == NULL || sibling->shape.lossy ||
		    HFI1_ACQUIRE(sibling->context->receive.reception) != MODEL_RUNNING)
			continue;
		is_busy = hfi1_model_receive_queued(sibling) >= HEAD_BATCH;
		observe(sibling, is_busy, now);
		is_one_stalled |= is_overdue(sibling, now);
		is_one_given_up |= is_given_up(sibling, now);
		if (is_busy)
			last_move = RTE_MAX(last_move,
					    HFI1_LOAD(sibling->context->progress.still_since));
	}
	/* A program that has left one queue out does not take them in turn. */
	HFI1_STORE(progress->sibling_moved_at, is_one_given_up ? 0 : last_move);
	return is_one_stalled;
}

/* A slow program that is at work on another full queue will come to this one. */
static bool
awaits_its_turn(const struct model_view *peer, uint64_t now)
{
	const struct model_progress *progress = &peer->context->progress;

	return HFI1_LOAD(progress->sibling_moved_at) != 0 &&
	       time_since(&progress->sibling_moved_at, now) < timeout_of(peer) &&
	       time_since(&progress->busy_since, now) < TURN_TIMEOUTS * timeout_of(peer);
}

static bool
is_stalled(struct model_file *file, struct model_view *peer, uint64_t now)
{
	struct model_progress *progress = &peer->context->progress;
	const uint64_t period = timeout_of(peer) >> SURVEY_SHIFT;

	observe(peer, true, now);
	if (now - HFI1_LOAD(progress->surveyed_at) >= period) {
		HFI1_STORE(progress->surveyed_at, now);
		/* It was empty while a sibling stalled, and has filled up since, unread. */
		if (survey_siblings(file, peer, now) &&
		    time_since(&progress->busy_since, now) >= period)
			HFI1_STORE(progress->busy_since, HFI1_LOAD(progress->still_since));
	}
	return is_overdue(peer, now) && !awaits_its_turn(peer, now);
}

static int
wait_for_room(struct model_file *file, struct model_wait *wait, struct model_view *peer)
{
	struct model_receive *receive = &peer->context->receive;
	const uint64_t now = model_now();
	bool stalled;

	if (HFI1_ACQUIRE(receive->stall) == MODEL_MOVING && !file->is_lossy &&
	    time_waited(wait, receive->moves, now) < timeout_of(peer) >> ROUTINE_SHIFT)
		return MODEL_WAIT;
	stalled = is_stalled(file, peer, now);
	HFI1_RELEASE(receive->stall, stalled ? MODEL_STALLED_FULL : MODEL_MOVING);
	return stalled || file->is_lossy ? HFI1_MODEL_DROP_STALLED : MODEL_WAIT;
}

int
hfi1_model_stall_on_room(struct model_file *file, struct model_wait *wait, struct model_view *peer,
			 int verdict)
{
	struct model_receive *receive = &peer->context->receive;

	if (!peer->shape.lossy && !(verdict == HFI1_MODEL_DROP_EAGER_FULL && receive->false_full))
		return wait_for_room(file, wait, peer);
	if (verdict == HFI1_MODEL_DROP_HEADER_FULL)
		MODEL_COUNT(MODEL_RX_COUNTER(receive, HFI1_MODEL_RX_HEADER_FULL), 1);
	else
		MODEL_COUNT(MODEL_RX_COUNTER(receive, HFI1_MODEL_RX_EAGER_FULL), 1);
	return verdict;
}
