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
hfi1_control_send(struct hfi1_local *local, const struct hfi1_message *message, uint32_t holder)
{
	const struct hfi1_port *port = local->port;
	struct hfi1_channel *channel = port->channels[HFI1_CONTROL];
	const struct hfi1_context *context = &local->contexts[HFI1_CONTROL];
	const struct hfi1_piece body = {message->announcement, sizeof(*message->announcement)};
	const unsigned int pieces = message->announcement != NULL;
	const uint32_t blocks = pieces * HFI1_BLOCKS(body.length);
	struct hfi1_tx *tx = &channel->tx;
	struct hfi1_destination to = {.lid = message->to.lid};
	struct hfi1_head head;
	bool needs_16b;
	bool sent;

	if (!hfi1_gate_enter(&tx->half.gate, holder))
		return false;
	needs_16b = to.lid >= HFI1_9B_MULTICAST_BASE || tx->path.lid >= HFI1_9B_MULTICAST_BASE;
	to.is_16b = port->use_16b && (message->takes_16b || needs_16b);
	hfi1_head_init(&head, &channel->info, &tx->path, to, message->opcode);
	*(struct hfi1_wire_header *)hfi1_head_software(&head) = message->header;
	if (message->opcode == HFI1_OPCODE_NOTIFICATION)
		hfi1_head_set_becn(&head);

	sent = (to.is_16b || !needs_16b) &&
	       hfi1_tx_reserve(tx, context, hfi1_head_blocks(&head, blocks));
	if (sent) {
		hfi1_send_packet(&tx->send, context, local->write, &head, message->to.context,
				 &body, pieces, blocks);
		hfi1_tx_flush(tx, context);
		hfi1_count(&tx->counters, HFI1_CONTROL_SENT,
			   message->opcode == HFI1_OPCODE_CONTROL);
	}
	hfi1_gate_leave(&tx->half.gate);
	return sent;
}

/* Copied out, so that a letter which nobody reads cannot hold up the notifications behind it. */
static void
post_letter(struct hfi1_rx *rx, const struct hfi1_context *context,
	    const struct hfi1_packet *packet)
{
	int place = hfi1_eq_next_place(&rx->eq);

	if (place >= 0) {
		struct hfi1_letter *letter = &rx->half.port->mailbox[place];

		letter->header = *(const struct hfi1_wire_header *)packet->software;
		letter->has_announcement = packet->payload_size >= sizeof(letter->announcement);
		if (letter->has_announcement)
			memcpy(&letter->announcement, context->eager + packet->payload,
			       sizeof(letter->announcement));
	}
	hfi1_count(&rx->counters, HFI1_CONTROL_RECEIVED, 1);
	hfi1_rx_post(rx, (struct hfi1_event){
				 .type = HFI1_EVENT_CONTROL, .lid = packet->slid, .detail = place});
}

static void
take_entry(struct hfi1_local *local, struct hfi1_rx *rx, uint64_t rhf)
{
	const struct hfi1_context *context = &local->contexts[HFI1_CONTROL];
	const struct hfi1_wire_header *header;
	struct hfi1_packet packet;

	if (!hfi1_rx_decode(rx, context, rhf, rx->receive.mode.chip, &packet))
		return;
	header = packet.software;
	/* The service also hears those of another segment or version, to tell them so. */
	if (packet.opcode == HFI1_OPCODE_CONTROL && header->magic == HFI1_WIRE_MAGIC &&
	    hfi1_rx_is_partition(local->port, &packet))
		post_letter(rx, context, &packet);
	else if (!hfi1_rx_is_ours(local->port, &packet, HFI1_OPCODE_NOTIFICATION)) {
		hfi1_rx_reject(rx, &packet, HFI1_OPCODE_NOTIFICATION);
		return;
	}
	hfi1_congestion_check(local, rx, &packet);
}

uint32_t
hfi1_control_receive(struct hfi1_local *local, uint32_t holder)
{
	const struct hfi1_context *context = &local->contexts[HFI1_CONTROL];
	struct hfi1_rx *rx = &local->port->channels[HFI1_CONTROL]->rx;
	struct hfi1_receive *receive = &rx->receive;
	uint32_t taken = 0;
	uint64_t rhf;

	if (!hfi1_gate_enter(&rx->half.gate, holder))
		return 0;
	for (; taken < RECEIVE_BUDGET &&
	       hfi1_receive_peek(receive, context, receive->head, &rhf, receive->mode);
	     taken++) {
		take_entry(local, rx, rhf);
		hfi1_receive_retire(receive, context, rhf, receive->mode);
	}
	hfi1_gate_leave(&rx->half.gate);
	return taken;
}
