/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_control_message.h"

#include "hfi1_congestion.h"
#include "hfi1_rx_check.h"
#include "hfi1_tx.h"

/* Entries in one call, which bounds what a storm can cost a Tx burst. */
#define RECEIVE_BUDGET 64U

bool
hfi1_control_send(struct hfi1_process *process, const struct hfi1_control_packet *message,
		  uint32_t holder)
{
	const struct hfi1_port *port = process->port;
	struct hfi1_queue_pair *pair = port->pairs[HFI1_CONTROL];
	const struct hfi1_context *context = &process->contexts[HFI1_CONTROL];
	const struct hfi1_sge body = {message->announcement, sizeof(*message->announcement)};
	const unsigned int sges = message->announcement != NULL;
	const uint32_t blocks = sges * HFI1_BLOCKS(body.length);
	struct hfi1_txq *txq = &pair->txq;
	struct hfi1_destination to = {.lid = message->to.lid};
	struct hfi1_pio_header pio_header;
	bool needs_16b;
	bool sent;

	if (!hfi1_gate_enter(&txq->common.gate, holder))
		return false;
	needs_16b = to.lid >= HFI1_9B_MULTICAST_BASE || txq->path.lid >= HFI1_9B_MULTICAST_BASE;
	to.is_16b = port->use_16b && (message->takes_16b || needs_16b);
	hfi1_pio_header_init(&pio_header, &pair->info, &txq->path, to, message->opcode);
	*(struct hfi1_wire_header *)hfi1_pio_header_software(&pio_header) = message->header;
	if (message->opcode == HFI1_OPCODE_NOTIFICATION)
		hfi1_pio_header_set_becn(&pio_header);

	sent = (to.is_16b || !needs_16b) &&
	       hfi1_tx_reserve(txq, context, hfi1_pio_header_blocks(&pio_header, blocks));
	if (sent) {
		hfi1_send_packet(&txq->send, context, process->write, &pio_header,
				 message->to.context, &body, sges, blocks);
		hfi1_tx_flush(txq, context);
		hfi1_count(&txq->counters, HFI1_CONTROL_SENT,
			   message->opcode == HFI1_OPCODE_CONTROL);
	}
	hfi1_gate_leave(&txq->common.gate);
	return sent;
}

/* Copied out, so that a letter which nobody reads cannot hold up the notifications behind it. */
static void
post_message(struct hfi1_rxq *rxq, const struct hfi1_context *context,
	     const struct hfi1_packet *packet)
{
	int place = hfi1_eq_next_place(&rxq->eq);

	if (place >= 0) {
		struct hfi1_control_message *message = &rxq->common.port->control_ring[place];

		message->header = *(const struct hfi1_wire_header *)packet->software;
		message->has_announcement = packet->payload_size >= sizeof(message->announcement);
		if (message->has_announcement)
			memcpy(&message->announcement, context->eager + packet->payload,
			       sizeof(message->announcement));
	}
	hfi1_count(&rxq->counters, HFI1_CONTROL_RECEIVED, 1);
	hfi1_rx_post(rxq, (struct hfi1_event){.type = HFI1_EVENT_CONTROL,
					      .lid = packet->slid,
					      .detail = place});
}

static void
take_entry(struct hfi1_process *process, struct hfi1_rxq *rxq, uint64_t rhf)
{
	const struct hfi1_context *context = &process->contexts[HFI1_CONTROL];
	const struct hfi1_wire_header *header;
	struct hfi1_packet packet;

	if (!hfi1_rx_decode(rxq, context, rhf, rxq->receive.mode.chip, &packet))
		return;
	header = packet.software;
	/* The service also hears those of another segment or version, to tell them so. */
	if (packet.opcode == HFI1_OPCODE_CONTROL && header->magic == HFI1_WIRE_MAGIC &&
	    hfi1_rx_is_partition(process->port, &packet))
		post_message(rxq, context, &packet);
	else if (!hfi1_rx_is_ours(process->port, &packet, HFI1_OPCODE_NOTIFICATION)) {
		hfi1_rx_reject(rxq, &packet, HFI1_OPCODE_NOTIFICATION);
		return;
	}
	hfi1_congestion_check(process, rxq, &packet);
}

uint32_t
hfi1_control_receive(struct hfi1_process *process, uint32_t holder)
{
	const struct hfi1_context *context = &process->contexts[HFI1_CONTROL];
	struct hfi1_rxq *rxq = &process->port->pairs[HFI1_CONTROL]->rxq;
	struct hfi1_receive *receive = &rxq->receive;
	uint32_t taken = 0;
	uint64_t rhf;

	if (!hfi1_gate_enter(&rxq->common.gate, holder))
		return 0;
	for (; taken < RECEIVE_BUDGET &&
	       hfi1_receive_peek(receive, context, receive->head, &rhf, receive->mode);
	     taken++) {
		take_entry(process, rxq, rhf);
		hfi1_receive_retire(receive, context, rhf, receive->mode);
	}
	hfi1_gate_leave(&rxq->common.gate);
	return taken;
}
