/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_recovery.h"

#include "hfi1_rx.h"
#include "hfi1_service.h"
#include "hfi1_tx.h"

void
hfi1_recovery_request(struct hfi1_process *process, struct hfi1_queue_pair *pair, uint32_t needs,
		      uint64_t now)
{
	if ((needs & ~pair->needs & HFI1_NEEDS_RECEIVE_RESTART) != 0)
		pair->drain_until = now + hfi1_ticks(HFI1_RX_DRAIN_US);
	HFI1_STORE(pair->needs, pair->needs | needs);
	hfi1_gate_close(&pair->txq.common.gate, HFI1_CLOSED_RECOVERY, true);
	HFI1_STORE(pair->rxq.handler, HFI1_SLOW_HANDLER);
	/* A changed LID, P_Key or VL halts a context, and would halt it again. */
	process->service->link.next_path = 0;
	hfi1_service_poll_fast(process, now);
}

/*
 * A freeze stops both halves (Linux chip.c handle_freeze), and on OPA100 comes with every link
 * down. CN5000 only stops sending then: OPX fi_opx_hfi1_progress.h opx_handle_events.
 */
void
hfi1_recovery_note_events(struct hfi1_process *process, struct hfi1_queue_pair *pair,
			  uint64_t events, uint64_t now)
{
	if ((events & HFI1_EVENT_FROZEN) != 0)
		hfi1_recovery_request(process, pair, HFI1_NEEDS_RESET | HFI1_NEEDS_RECEIVE_RESTART,
				      now);
	else if ((events & HFI1_EVENT_LINKDOWN) != 0 && pair->info.chip == HFI1_CHIP_CN5000)
		hfi1_recovery_request(process, pair, HFI1_NEEDS_RESET, now);
}

/* The kernel sets no event bit for a halt: Linux chip.c is_sendctxt_err_int */
void
hfi1_recovery_check_halt(struct hfi1_process *process, struct hfi1_queue_pair *pair, uint64_t now)
{
	const struct hfi1_context *context = hfi1_context_of(process, pair);

	if (((pair->needs | pair->under_way) & HFI1_NEEDS_RESET) != 0 ||
	    !hfi1_send_is_halted(context))
		return;
	hfi1_recovery_request(process, pair, HFI1_NEEDS_RESET, now);
	if (!process->service->link.is_active ||
	    (HFI1_LOAD(*context->events) & (HFI1_EVENT_FROZEN | HFI1_EVENT_LINKDOWN)) != 0)
		return;
	hfi1_count(&process->port->counters, HFI1_SEND_HALTS, 1);
	if (now < pair->halts_recur_until)
		hfi1_log_limited(
			process,
			"context %u keeps halting, and is reset each time; the kernel's log "
			"has the cause",
			pair->info.sizes.ctxt);
	else
		HFI1_LOG(WARNING, process->port->name,
			 "the send half of context %u halted; resetting it. The kernel's log has "
			 "the cause",
			 pair->info.sizes.ctxt);
	pair->halts_recur_until = now + hfi1_ticks(HFI1_TICK_US);
}

/*
 * Nothing shows whether reception is on, and a freeze may have stopped it after its restart
 * (Linux chip.c rxe_freeze). Until a first packet comes, another restart has nothing to wipe.
 */
static bool
may_be_deaf(struct hfi1_process *process, struct hfi1_queue_pair *pair, uint64_t now)
{
	if (now < pair->thawing_until && (hfi1_rx_has_frames(process, &pair->rxq) ||
					  HFI1_LOAD(pair->rxq.receive.head.offset) != 0))
		pair->thawing_until = 0;
	return now < pair->thawing_until;
}

void
hfi1_recovery_check_reception(struct hfi1_process *process, struct hfi1_queue_pair *pair,
			      uint64_t now)
{
	const struct hfi1_context *context = hfi1_context_of(process, pair);
	struct hfi1_rxq *rxq = &pair->rxq;

	if (!pair->receiving || (pair->needs | pair->under_way) != 0 ||
	    HFI1_LOAD(rxq->cursor.left) != 0 ||
	    !(may_be_deaf(process, pair, now) ||
	      hfi1_receive_is_falsely_full(&rxq->receive, context))) {
		hfi1_gate_close(&rxq->common.gate, HFI1_CLOSED_CHANGE, false);
		return;
	}
	hfi1_service_poll_fast(process, now);
	if (!hfi1_half_try_seize(&rxq->common))
		return;
	if (may_be_deaf(process, pair, now)) {
		hfi1_pair_stop_receiving(process, pair);
		(void)hfi1_pair_start_receiving(process, pair);
	} else if (rxq->cursor.left == 0 && hfi1_receive_clear_false_full(&rxq->receive, context)) {
		hfi1_count(&process->port->counters, HFI1_FALSE_EAGER_FULL, 1);
		hfi1_log_limited(
			process,
			"the eager buffers of context %u were full with no packet waiting; "
			"freed them",
			pair->info.sizes.ctxt);
	}
	hfi1_half_release(&rxq->common);
}

/*
 * The kernel refuses to reset a healthy context and one that is still frozen in the same words
 * (Linux file_ops.c ctxt_reset), and a freeze may not show in the credit word. A packet that does
 * nothing tells them apart: only a healthy context gives its credit back. Needs the Tx gate.
 */
static void
send_probe(struct hfi1_process *process, struct hfi1_queue_pair *pair)
{
	const struct hfi1_context *context = hfi1_context_of(process, pair);
	const struct hfi1_port *port = process->port;
	struct hfi1_txq *txq = &pair->txq;
	struct hfi1_wire_header *header;
	struct hfi1_pio_header head;

	hfi1_pio_header_init(&head, &pair->info, &txq->path,
			     (struct hfi1_destination){txq->path.lid, port->use_16b},
			     HFI1_OPCODE_NOTIFICATION);
	header = hfi1_pio_header_software(&head);
	*header = port->self;
	header->to = port->self.from;
	if (hfi1_tx_reserve(txq, context, hfi1_pio_header_blocks(&head, 0))) {
		/* It asks for the return itself, since a forced one lands at no known time. */
		txq->send.asked = txq->send.fill - txq->send.third;
		hfi1_send_packet(&txq->send, context, process->write, &head,
				 port->self.control_context, NULL, 0, 0);
	}
	hfi1_tx_flush(txq, context);
	/* A ring with no room for the probe holds a packet that asks. */
	pair->probe_fill = txq->send.asked;
}

void
hfi1_recovery_check_probe(struct hfi1_process *process, struct hfi1_queue_pair *pair, uint64_t now)
{
	struct hfi1_txq *txq = &pair->txq;
	bool returned;

	if (pair->doubted == 0 || pair->under_way != 0 || now < pair->probe_until)
		return;
	hfi1_service_poll_fast(process, now);
	if (!hfi1_half_try_seize(&txq->common))
		return;
	(void)hfi1_send_refresh(&txq->send, hfi1_context_of(process, pair));
	returned = (int32_t)(txq->send.freed - pair->probe_fill) >= 0;
	if (!returned)
		hfi1_recovery_request(process, pair, pair->doubted, now);
	pair->doubted = 0;
	hfi1_half_release(&txq->common);
}

/* Takes both gates, since a reset touches both halves and the kernel guards neither. */
static bool
try_to_begin(struct hfi1_process *process, struct hfi1_queue_pair *pair, uint64_t now)
{
	hfi1_service_poll_fast(process, now);
	if (now < pair->recover_after ||
	    pair->txq.path_generation != process->port->path_generation ||
	    (pair->receiving && now < pair->drain_until && hfi1_rx_has_frames(process, &pair->rxq)))
		return false;
	hfi1_gate_close(&pair->rxq.common.gate, HFI1_CLOSED_RECOVERY, true);
	if (!hfi1_gate_take(&pair->rxq.common.gate, HFI1_GATE_SERVICE))
		return false;
	if (!hfi1_gate_take(&pair->txq.common.gate, HFI1_GATE_SERVICE)) {
		hfi1_gate_leave(&pair->rxq.common.gate);
		return false;
	}
	pair->under_way = pair->needs;
	HFI1_STORE(pair->needs, 0);
	return true;
}

static struct hfi1_queue_pair *
choose_channel(struct hfi1_process *process)
{
	const struct hfi1_link *link = &process->service->link;
	const uint64_t now = rte_get_tsc_cycles();
	bool watched = false;

	HFI1_FOREACH_PAIR(process->port, pair) {
		if (pair->needs == 0)
			continue;
		/* Events first: a later acknowledgement would wipe out a second freeze. */
		if (!watched)
			hfi1_link_watch(process, now);
		watched = true;
		if (!process->port->link_active || link->next_path == 0)
			return NULL;
		if (try_to_begin(process, pair, now))
			return pair;
	}
	return NULL;
}

/* Runs without the lock, and ends by leaving the gates, for which the lock's holder may wait. */
static int
reset(struct hfi1_process *process, struct hfi1_queue_pair *pair, uint32_t needs, bool receiving,
      struct hfi1_error *error)
{
	const struct hfi1_context *context = hfi1_context_of(process, pair);
	bool restart = (needs & HFI1_NEEDS_RECEIVE_RESTART) != 0;
	int result = 0;

	if (restart && receiving)
		hfi1_pair_stop_receiving(process, pair);
	if ((needs & HFI1_NEEDS_RESET) != 0) {
		rte_wmb();
		result = hfi1_context_reset(context, process->adapter, error);
		if (result == 0)
			hfi1_send_init(&pair->txq.send, pair->info.sizes.credits);
		else if (result == -ENOLCK && !hfi1_send_is_halted(context))
			send_probe(process, pair);
	}
	/*
	 * The reset has wiped the header queue if the halt was a freeze, whose event may have come
	 * only now, and has left reception off if the halt came first: Linux file_ops.c ctxt_reset.
	 */
	if (restart || (HFI1_LOAD(*context->events) & HFI1_EVENT_FROZEN) != 0 ||
	    (HFI1_LOAD(pair->needs) & HFI1_NEEDS_RECEIVE_RESTART) != 0) {
		if (receiving)
			(void)hfi1_pair_start_receiving(process, pair);
		else
			(void)hfi1_context_disable_receive(context);
	}
	hfi1_gate_leave(&pair->txq.common.gate);
	hfi1_gate_leave(&pair->rxq.common.gate);
	return result;
}

static void
conclude(struct hfi1_process *process, struct hfi1_queue_pair *pair, bool was_halted, int result,
	 const struct hfi1_error *error)
{
	const uint32_t needs = pair->under_way;
	const uint64_t now = rte_get_tsc_cycles();
	struct hfi1_port *port = process->port;

	pair->under_way = 0;
	pair->doubted = 0;
	/* The kernel waits out a freeze only for a context that it marked frozen. */
	if ((needs & HFI1_NEEDS_RECEIVE_RESTART) != 0)
		pair->thawing_until =
			was_halted || result != 0 ? now + hfi1_ticks(HFI1_THAW_US) : 0;
	hfi1_count(&port->counters, result == 0 ? HFI1_CONTEXT_RESETS : HFI1_RESET_FAILURES, 1);
	if (result == 0) {
		HFI1_LOG(INFO, port->name, "context %u is reset", pair->info.sizes.ctxt);
	} else if (result == -ENODEV) {
		hfi1_link_fail(process, "has shut down");
	} else if (result == -ENOLCK && !hfi1_send_is_halted(hfi1_context_of(process, pair))) {
		pair->doubted = needs;
		pair->probe_until = now + hfi1_ticks(HFI1_PROBE_US);
	} else {

		hfi1_log_limited(process, "context %u waits for its reset: %s",
				 pair->info.sizes.ctxt, error->text);
		hfi1_recovery_request(process, pair, needs, now);
		pair->recover_after = now + hfi1_ticks(HFI1_TICK_US);
	}
	hfi1_gate_close(&pair->rxq.common.gate, HFI1_CLOSED_RECOVERY, false);
	hfi1_gate_close(&pair->txq.common.gate, HFI1_CLOSED_RECOVERY, pair->needs != 0);
	if (pair->txq.common.index == HFI1_CONTROL)
		hfi1_protocol_reannounce(process);
	hfi1_service_poll_fast(process, now);
}

void
hfi1_recovery_run(struct hfi1_process *process)
{
	struct hfi1_queue_pair *pair;
	struct hfi1_error error;
	bool was_halted;
	bool receiving;
	int result;

	hfi1_port_lock(process->port);
	pair = choose_channel(process);
	receiving = pair != NULL && pair->receiving;
	hfi1_port_unlock(process->port);
	if (pair == NULL)
		return;
	was_halted = hfi1_send_is_halted(hfi1_context_of(process, pair));
	result = reset(process, pair, pair->under_way, receiving, &error);
	hfi1_port_lock(process->port);
	conclude(process, pair, was_halted, result, &error);
	hfi1_port_unlock(process->port);
}
