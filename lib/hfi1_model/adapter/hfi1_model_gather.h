/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* SDMA's one copy: from the program's vectors to an eager buffer. */

#ifndef HFI1_MODEL_GATHER_H
#define HFI1_MODEL_GATHER_H

#include <sys/uio.h>

#include "hfi1_model_file.h"
#include "hfi1_sdma_abi.h"

/* The payload of one packet. */
struct model_payload {
	struct iovec pieces[HFI1_SDMA_MAX_DATA_VECTORS];
	unsigned int count;
	uint32_t length;
};

/* Needs the receiver's lock. */
void hfi1_model_gather(const struct model_file *file, struct model_view *peer,
		       const struct model_payload *payload, uint8_t *to);

#endif /* HFI1_MODEL_GATHER_H */
