/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* A packet on its way from a PIO ring or an SDMA request to a receiver. */

#ifndef HFI1_MODEL_PACKET_H
#define HFI1_MODEL_PACKET_H

#include <endian.h>

#include "hfi1_model_shm.h"

#define MODEL_BLOCK_WORDS (HFI1_BLOCK_SIZE / sizeof(uint64_t))
/* A block is written in rising order, so it is whole once this word is not the sentinel. */
#define MODEL_LAST_WORD (MODEL_BLOCK_WORDS - 1)

struct model_packet {
	void *header; /* in the SOP window for 9B; marks are set in place */
	uint64_t errors;
	uint32_t body;	 /* the ring's block after the SOP block */
	uint32_t blocks; /* the SOP block too */
	uint32_t length; /* bytes on the wire */
	uint32_t payload;
	uint32_t dlid;
	uint16_t pkey;
	uint8_t context;
	uint8_t sc4;
	bool is_16b;
	bool urgent;
	bool fecn;
	bool becn;
	bool readable; /* an eager packet, of the right version and with its HCRC */
};

/* A packet's verdict is one of these, or the HFI1_MODEL_DROP_* counter of why it is dropped. */
#define MODEL_DELIVER 0
#define MODEL_WAIT (-1)

static inline uint64_t *
model_block(uint64_t *window, uint32_t index)
{
	return window + (size_t)index * MODEL_BLOCK_WORDS;
}

static inline uint32_t
model_ring_add(uint32_t index, uint32_t step, uint32_t size)
{
	return index + step >= size ? index + step - size : index + step;
}

static inline uint32_t
model_ring_used(uint32_t tail, uint32_t head, uint32_t size)
{
	return model_ring_add(tail, size - RTE_MIN(head, size), size);
}

#define MODEL_REQUIRE(condition, reason)                                                           \
	do {                                                                                       \
		if (unlikely(!(condition)))                                                        \
			return reason;                                                             \
	} while (0)

#endif /* HFI1_MODEL_PACKET_H */
