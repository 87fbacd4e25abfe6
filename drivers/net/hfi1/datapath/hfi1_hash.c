/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_hash.h"

#include <rte_cpuflags.h>
#include <rte_thash.h>
#include <rte_vect.h>

#include "hfi1_frame.h"

#define PORTS_SIZE 4U
#define MAX_TUPLE_WORDS 9U

bool
hfi1_hash_has_gfni(void)
{
	return rte_vect_get_max_simd_bitwidth() >= RTE_VECT_SIMD_512 &&
	       rte_cpu_get_flag_enabled(RTE_CPUFLAG_GFNI) == 1 &&
	       rte_cpu_get_flag_enabled(RTE_CPUFLAG_AVX512VBMI) == 1 &&
	       rte_cpu_get_flag_enabled(RTE_CPUFLAG_AVX512BW) == 1 &&
	       rte_cpu_get_flag_enabled(RTE_CPUFLAG_AVX512DQ) == 1 &&
	       rte_cpu_get_flag_enabled(RTE_CPUFLAG_AVX512VL) == 1;
}

void
hfi1_hash_prepare(struct hfi1_hash_key *prepared, const uint8_t *key)
{
	memcpy(prepared->converted, key, HFI1_RSS_KEY_SIZE);
	rte_convert_rss_key(prepared->converted, prepared->converted, HFI1_RSS_KEY_SIZE);
	rte_thash_complete_matrix(prepared->matrices, key, HFI1_RSS_KEY_SIZE);
}

static uint32_t
kind_of(uint32_t ptype)
{
	switch (ptype & RTE_PTYPE_L4_MASK) {
	case RTE_PTYPE_L4_TCP:
		return HFI1_HASH_TCP;
	case RTE_PTYPE_L4_UDP:
		return HFI1_HASH_UDP;
	case RTE_PTYPE_L4_FRAG:
		return HFI1_HASH_FRAGMENT;
	default:
		return HFI1_HASH_OTHER;
	}
}

static inline bool
fetch(const struct rte_mbuf *frame, uint32_t offset, uint32_t size, void *to)
{
	const void *from = rte_pktmbuf_read(frame, offset, size, to);

	if (from != NULL && from != to)
		memcpy(to, from, size);
	return from != NULL;
}

bool
hfi1_hash_frame(const struct rte_mbuf *frame, uint32_t kinds, const struct hfi1_hash_key *key,
		bool gfni, uint32_t *hash)
{
	struct rte_net_hdr_lens lengths;
	uint32_t ptype = hfi1_frame_parse(frame, &lengths);
	const bool ipv4 = RTE_ETH_IS_IPV4_HDR(ptype) != 0;
	uint32_t kind = kind_of(ptype);
	uint32_t tuple[MAX_TUPLE_WORDS];
	uint32_t words = hfi1_ip_addresses_size(ipv4) / sizeof(uint32_t);

	if (!ipv4)
		kinds = RTE_ETH_IS_IPV6_HDR(ptype) ? kinds >> HFI1_HASH_IPV6_SHIFT : 0;
	if ((kinds & (kind | HFI1_HASH_IP)) == 0)
		return false;
	/* Two calls, so that each copies a constant size. */
	if (ipv4 ? !fetch(frame, lengths.l2_len + hfi1_ip_addresses_offset(true),
			  hfi1_ip_addresses_size(true), tuple)
		 : !fetch(frame, lengths.l2_len + hfi1_ip_addresses_offset(false),
			  hfi1_ip_addresses_size(false), tuple))
		return false;
	if ((kinds & kind & (HFI1_HASH_TCP | HFI1_HASH_UDP)) != 0 &&
	    fetch(frame, lengths.l2_len + lengths.l3_len, PORTS_SIZE, &tuple[words]))
		words++;

	if (gfni) {
		*hash = hfi1_hash_gfni(key, (const uint8_t *)tuple, words * sizeof(uint32_t));
		return true;
	}
	for (unsigned int word = 0; word < words; word++)
		tuple[word] = rte_be_to_cpu_32(tuple[word]);
	*hash = rte_softrss_be(tuple, words, (const uint8_t *)key->converted);
	return true;
}
