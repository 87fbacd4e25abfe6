/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* User SDMA as the hfi1 kernel driver offers it: requests by writev, and the completion ring. */

#ifndef HFI1_SDMA_ABI_H
#define HFI1_SDMA_ABI_H

#include <assert.h>
#include <stdint.h>

#include "hfi1_chip.h"

/* Linux user_sdma.h MAX_VECTORS_PER_REQ */
#define HFI1_SDMA_MAX_DATA_VECTORS 8U

/*
 * Starts a request's first vector. The PBC and the packet's header follow it there, and the payload
 * is in the vectors after it: Linux hfi1_user.h sdma_req_info
 */
struct hfi1_sdma_request {
	uint16_t control;
	uint16_t packets;
	uint16_t fragment_size; /* the payload of a full packet: a multiple of 64 */
	uint16_t slot;		/* of the completion ring */
};
static_assert(sizeof(struct hfi1_sdma_request) == 8, "kernel layout");

/* Fields of control: Linux hfi1_user.h HFI1_SDMA_REQ_* */
#define HFI1_SDMA_VERSION 3, 0
#define HFI1_SDMA_OPCODE 7, 4
#define HFI1_SDMA_VECTORS 15, 8 /* with the first */
/* Linux hfi1_user.h sdma_req_opcode */
#define HFI1_SDMA_EAGER 1U

#define HFI1_SDMA_CONTROL(vectors)                                                                 \
	((uint16_t)(HFI1_PUT(HFI1_SDMA_VERSION, 1) | HFI1_PUT(HFI1_SDMA_OPCODE, HFI1_SDMA_EAGER) | \
		    HFI1_PUT(HFI1_SDMA_VECTORS, vectors)))

/* Linux hfi1_user.h hfi1_sdma_comp_state */
enum hfi1_sdma_status {
	HFI1_SDMA_FREE,
	HFI1_SDMA_QUEUED, /* the engine may still read the payload */
	HFI1_SDMA_COMPLETE,
	HFI1_SDMA_ERROR,
};

/* Linux hfi1_user.h hfi1_sdma_comp_entry */
struct hfi1_sdma_completion {
	uint32_t status;
	int32_t error; /* the errno of a refusal, or one of those below */
};
static_assert(sizeof(struct hfi1_sdma_completion) == 8, "kernel layout");

/* Linux sdma_txreq.h SDMA_TXREQ_S_*, which user_sdma.c set_comp_state negates */
#define HFI1_SDMA_SEND_ERROR (-1)
#define HFI1_SDMA_ABORTED (-2)

#endif /* HFI1_SDMA_ABI_H */
