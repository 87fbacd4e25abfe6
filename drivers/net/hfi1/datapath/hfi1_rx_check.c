/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_rx_check.h"

/* Linux common.h RHF_*_ERR; PSM2 ips_proto_recv.c ips_proto_process_packet_error */
const struct hfi1_error_kind hfi1_error_kinds[HFI1_ERROR_KINDS] = {
	{HFI1_ERROR_TID, HFI1_RX_EAGER_FULL,
	 "found the eager buffers full; poll more often or raise eager_buffer_size"},
	{HFI1_ERROR_ICRC, HFI1_RX_ICRC_ERRORS, "had a bad ICRC; check the cables on its path"},
	{HFI1_ERROR_ECC, HFI1_RX_ECC_ERRORS,
	 "met an ECC error in the adapter; see the kernel's log"},
	{HFI1_ERROR_LENGTH, HFI1_RX_LENGTH_ERRORS,
	 "was not as long as its header said; check the cables on its path"},
	{HFI1_ERROR_KDETH_LENGTH, HFI1_RX_KDETH_LENGTH_ERRORS,
	 "had a short KDETH header; another program sends to this context"},
	{HFI1_ERROR_LINK, HFI1_RX_LINK_ERRORS, "had a link error; check the cable"},
	{HFI1_ERROR_LINK_UNCORRECTABLE, HFI1_RX_LINK_UNCORRECTABLE_ERRORS,
	 "had an uncorrectable link error; check the cable"},
	{HFI1_MASK(HFI1_ERROR_TYPE), HFI1_RX_TYPE_ERRORS,
	 "had a bad KDETH header; another program may send to this context"},
	{HFI1_ERROR_RESERVED | HFI1_ERROR_FLOW, HFI1_RX_OTHER_ERRORS,
	 "had an error flag that eager packets should not have; see the kernel's log"},
};

/* A storm of bad packets must leave room for keep-alives, or the port would lose its peers. */
static void
report(struct hfi1_rxq *rxq, struct hfi1_event event)
{
	if (hfi1_eq_used(&rxq->eq) < HFI1_EQ_SIZE / 2) {
		hfi1_rx_post(rxq, event);
		return;
	}
	hfi1_count(&rxq->counters, HFI1_EQ_OVERFLOWS, 1);
	/* A rare error must not hide behind a common one. The other reports recur. */
	if (event.type == HFI1_EVENT_ERROR_ENTRY &&
	    (event.detail & ~HFI1_LOAD(rxq->unposted_errors)) != 0) {
		HFI1_SET_BITS(rxq->unposted_errors, event.detail);
		HFI1_SET_BITS(rxq->common.tables->cause, rxq->eq.cause_bit);
	}
}

void
hfi1_rx_count_bad_entry(struct hfi1_rxq *rxq, uint64_t errors)
{
	if (errors == 0) {
		hfi1_count(&rxq->counters, HFI1_RX_FOREIGN, 1);
		return;
	}
	for (unsigned int kind = 0; kind < HFI1_ERROR_KINDS; kind++) {
		if ((errors & hfi1_error_kinds[kind].flags) != 0)
			hfi1_count(&rxq->counters, hfi1_error_kinds[kind].counter, 1);
	}
	/* A full ring is no damage. Either way, the sequence tells how many frames are missing. */
	if (errors != HFI1_ERROR_TID)
		hfi1_count(&rxq->counters, HFI1_RX_ERRORS, 1);
	report(rxq, (struct hfi1_event){.type = HFI1_EVENT_ERROR_ENTRY, .detail = errors});
}

void
hfi1_rx_reject(struct hfi1_rxq *rxq, const struct hfi1_packet *packet, enum hfi1_opcode opcode)
{
	const struct hfi1_wire_header *header = packet->software;
	const struct hfi1_tables *tables = rxq->common.tables;
	struct hfi1_event event = {.lid = packet->slid, .context = header->control_context};

	if (packet->opcode < HFI1_OPCODE_FRAMES || packet->opcode > HFI1_OPCODE_NOTIFICATION ||
	    header->magic != HFI1_WIRE_MAGIC) {
		hfi1_count(&rxq->counters, HFI1_RX_FOREIGN, 1);
		return;
	}
	if (!hfi1_rx_is_partition(tables, packet)) {
		hfi1_count(&rxq->counters, HFI1_RX_WRONG_PKEY, 1);
		event.type = HFI1_EVENT_WRONG_PKEY;
		event.detail = packet->pkey;
		report(rxq, event);
		return;
	}
	/* A port that is given peer=LID:any greets the queues' contexts too. */
	if (packet->opcode == HFI1_OPCODE_CONTROL && header->to == 0)
		return;
	/* Meant for an earlier owner of this context number. Its sender may not know of us yet. */
	hfi1_count(&rxq->counters, HFI1_RX_STALE, 1);
	if (header->version == HFI1_WIRE_VERSION && header->segment == tables->self.segment &&
	    packet->opcode == opcode) {
		event.type = HFI1_EVENT_UNKNOWN_SENDER;
		report(rxq, event);
	}
}
