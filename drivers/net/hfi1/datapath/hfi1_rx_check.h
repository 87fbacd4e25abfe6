/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* What a header entry must pass, on a queue's context and on the control context alike. */

#ifndef HFI1_RX_CHECK_H
#define HFI1_RX_CHECK_H

#include "hfi1_datapath.h"
#include "hfi1_decode.h"

struct hfi1_error_kind {
	uint64_t flags;
	enum hfi1_counter counter;
	const char *meaning;
};

#define HFI1_ERROR_KINDS 9U
extern const struct hfi1_error_kind hfi1_error_kinds[HFI1_ERROR_KINDS];

/* Counts an entry that has error flags or, with none, could not be decoded. */
void hfi1_rx_count_bad_entry(struct hfi1_rxq *rxq, uint64_t errors);

/* Decodes the head entry, or counts why not. */
static inline bool
hfi1_rx_decode(struct hfi1_rxq *rxq, const struct hfi1_context *context, uint64_t rhf,
	       const enum hfi1_chip chip, struct hfi1_packet *packet)
{
	const struct hfi1_receive *receive = &rxq->receive;
	uint64_t errors = hfi1_decode_errors(receive, context, receive->head, rhf, chip);

	if (unlikely(errors != 0 ||
		     !hfi1_decode(receive, context, receive->head, rhf, chip, packet))) {
		hfi1_rx_count_bad_entry(rxq, errors);
		return false;
	}
	if (unlikely(packet->migrated))
		hfi1_count(&rxq->counters, HFI1_RX_MIGRATED, 1);
	return true;
}

/* The chip admits every partition of the port: Linux chip.c set_partition_keys */
static inline bool
hfi1_rx_is_partition(const struct hfi1_tables *tables, const struct hfi1_packet *packet)
{
	return ((packet->pkey ^ HFI1_LOAD(tables->pkey)) & HFI1_PKEY_PARTITION) == 0;
}

static inline bool
hfi1_rx_is_ours(const struct hfi1_tables *tables, const struct hfi1_packet *packet,
		enum hfi1_opcode opcode)
{
	const struct hfi1_wire_header *header = packet->software;

	return packet->opcode == opcode && header->magic == HFI1_WIRE_MAGIC &&
	       header->version == HFI1_WIRE_VERSION && header->segment == tables->self.segment &&
	       header->to == tables->self.from && hfi1_rx_is_partition(tables, packet);
}

/* Counts why hfi1_rx_is_ours said no. */
__rte_cold void hfi1_rx_reject(struct hfi1_rxq *rxq, const struct hfi1_packet *packet,
			       enum hfi1_opcode opcode);

#endif /* HFI1_RX_CHECK_H */
