/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Built for GFNI and AVX-512, and called only where hfi1_hash_has_gfni says so. */

#include <rte_thash.h>

#include "hfi1_hash.h"

uint32_t
hfi1_hash_gfni(const struct hfi1_hash_key *key, const uint8_t *tuple, uint32_t length)
{
	return rte_thash_gfni(key->matrices, tuple, (int)length);
}
