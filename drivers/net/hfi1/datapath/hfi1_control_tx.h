/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Sends on the control context: announcements, keep-alives and notifications. */

#ifndef HFI1_CONTROL_TX_H
#define HFI1_CONTROL_TX_H

#include "hfi1_datapath.h"

struct hfi1_control_packet {
	struct hfi1_endpoint to;
	enum hfi1_opcode opcode;
	bool takes_16b;
	struct hfi1_wire_header header;
	bool becn;
	struct hfi1_sge payload; /* of whole blocks, or none */
};

/* Never waits: false if the context is busy, out of credits or cannot reach that LID. */
bool hfi1_control_send(struct hfi1_datapath *dp, const struct hfi1_control_packet *outgoing,
		       uint32_t holder);

#endif /* HFI1_CONTROL_TX_H */
