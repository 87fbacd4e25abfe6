/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_control_tx.h"

#include "hfi1_tx.h"

bool
hfi1_control_send(struct hfi1_datapath *dp, const struct hfi1_control_packet *outgoing,
		  uint32_t holder)
{
	const struct hfi1_tables *tables = dp->tables;

	const struct hfi1_context *context = &dp->contexts[HFI1_CONTROL];
	const uint32_t blocks = HFI1_BLOCKS(outgoing->payload.length);
	struct hfi1_txq *txq = dp->control_txq;
	struct hfi1_destination to = {.lid = outgoing->to.lid};
	struct hfi1_pio_header pio_header;
	bool needs_16b;
	bool sent;

	if (!hfi1_gate_enter(&txq->common.gate, holder))
		return false;
	needs_16b = to.lid >= HFI1_9B_MULTICAST_BASE || txq->path.lid >= HFI1_9B_MULTICAST_BASE;
	to.is_16b = tables->use_16b && (outgoing->takes_16b || needs_16b);
	hfi1_pio_header_init(&pio_header, txq->info, &txq->path, to, outgoing->opcode);
	*(struct hfi1_wire_header *)hfi1_pio_header_software(&pio_header) = outgoing->header;
	if (outgoing->becn)
		hfi1_pio_header_set_becn(&pio_header);

	sent = (to.is_16b || !needs_16b) &&
	       hfi1_tx_reserve(txq, context, hfi1_pio_header_blocks(&pio_header, blocks));
	if (sent) {
		hfi1_send_packet(&txq->send, context, dp->write, &pio_header, outgoing->to.context,
				 &outgoing->payload, blocks != 0, blocks);
		hfi1_tx_flush(txq, context);
		hfi1_count(&txq->counters, HFI1_CONTROL_SENT,
			   outgoing->opcode == HFI1_OPCODE_CONTROL);
	}
	hfi1_gate_leave(&txq->common.gate);
	return sent;
}
