/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Sends packets by SDMA: the adapter reads the payload where it lies. Each packet is a request of
 * its own, since the kernel overwrites the header's last word when it splits one (Linux user_sdma.c
 * set_txreq_header).
 */

#ifndef HFI1_SDMA_H
#define HFI1_SDMA_H

#include <sys/uio.h>

#include "hfi1_pio.h"

/* The most that one request takes of a call's vectors. */
#define HFI1_SDMA_VECTORS_PER_REQUEST (1 + HFI1_SDMA_MAX_DATA_VECTORS)

/* A request's first vector. The kernel copies it during the call. */
struct hfi1_sdma_header {
	struct hfi1_sdma_request request;
	uint8_t pbc_and_header[HFI1_PBC_SIZE + sizeof(struct hfi1_header_16b)];
};

/* How many parts a payload may have. */
static inline uint32_t
hfi1_sdma_max_sges(const struct hfi1_pio_header *pio_header)
{
	return HFI1_SDMA_MAX_DATA_VECTORS - pio_header->is_16b;
}

/*
 * Describes a packet whose header is finished and whose parts are whole blocks. They must stay as
 * they are until the slot is done. Returns how many vectors it took.
 */
uint32_t hfi1_sdma_describe(struct hfi1_sdma_header *header, uint16_t slot,
			    const struct hfi1_pio_header *pio_header, const struct hfi1_sge *sges,
			    uint32_t count, struct iovec *vectors);

/*
 * One system call for requests in successive slots, which wrap by the mask. Returns how many were
 * accepted. If that is not all, *cause is the errno of the first that was not.
 */
uint32_t hfi1_sdma_submit(const struct hfi1_context *context, const struct iovec *vectors,
			  uint32_t vector_count, uint32_t first_slot, uint32_t slot_mask,
			  uint32_t requests, int *cause);

static inline enum hfi1_sdma_status
hfi1_sdma_status(const struct hfi1_context *context, uint32_t slot)
{
	return HFI1_ACQUIRE(context->completions[slot].status);
}

#endif /* HFI1_SDMA_H */
