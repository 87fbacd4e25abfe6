/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The fabric has no receive hashing, so a sender hashes each frame with its receiver's key. */

#ifndef HFI1_HASH_H
#define HFI1_HASH_H

#include <rte_mbuf.h>

#include "hfi1_wire.h"

/* A key in the forms that DPDK's two Toeplitz routines take. */
struct hfi1_hash_key {
	uint32_t converted[HFI1_RSS_KEY_SIZE / sizeof(uint32_t)];
	uint64_t matrices[HFI1_RSS_KEY_SIZE + 8]; /* the routine loads eight at a time */
};

bool hfi1_hash_has_gfni(void);
void hfi1_hash_prepare(struct hfi1_hash_key *prepared, const uint8_t *key);

/* False if the frame is of none of the HFI1_HASH_* kinds. */
bool hfi1_hash_frame(const struct rte_mbuf *frame, uint32_t kinds, const struct hfi1_hash_key *key,
		     bool gfni, uint32_t *hash);

uint32_t hfi1_hash_gfni(const struct hfi1_hash_key *key, const uint8_t *tuple, uint32_t length);

#endif /* HFI1_HASH_H */
