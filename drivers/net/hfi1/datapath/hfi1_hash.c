/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_hash.h"

#include <rte_thash.h>
#include <rte_vect.h>

#include "hfi1_frame.h"

#define PORTS_SIZE 4U

void
hfi1_hash_prepare(struct hfi1_hash_key *prepared, const uint8_t *key)
{
	memcpy(prepared->converted, key, HFI1_RSS_KEY_SIZE);
	rte_convert_rss_key(prepared->converted, prepared->converted, HFI1_RSS_KEY_SIZE);
	for (unsigned int word = 0; word < HFI1_TUPLE_WORDS; word++)
		prepared->windows[word] =
			(uint64_t)prepared->converted[word] << 32 | prepared->converted[word + 1];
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

uint32_t
hfi1_hash_tuple(const struct rte_mbuf *frame, uint32_t kinds, uint32_t tuple[HFI1_TUPLE_WORDS])
{
	struct rte_net_hdr_lens lengths;
	uint32_t ptype = hfi1_frame_parse(frame, &lengths);
	const bool ipv4 = RTE_ETH_IS_IPV4_HDR(ptype) != 0;
	uint32_t kind = kind_of(ptype);

	uint32_t words = hfi1_ip_addresses_size(ipv4) / sizeof(uint32_t);

	if (!ipv4)
		kinds = RTE_ETH_IS_IPV6_HDR(ptype) ? kinds >> HFI1_HASH_IPV6_SHIFT : 0;
	if ((kinds & (kind | HFI1_HASH_IP)) == 0)
		return 0;
	/* Two calls, so that each copies a constant size. */
	if (ipv4 ? !fetch(frame, lengths.l2_len + hfi1_ip_addresses_offset(true),
			  hfi1_ip_addresses_size(true), tuple)
		 : !fetch(frame, lengths.l2_len + hfi1_ip_addresses_offset(false),
			  hfi1_ip_addresses_size(false), tuple))
		return 0;
	if ((kinds & kind & (HFI1_HASH_TCP | HFI1_HASH_UDP)) != 0 &&
	    fetch(frame, lengths.l2_len + lengths.l3_len, PORTS_SIZE, &tuple[words]))
		words++;

	return words;
}

uint64_t
hfi1_hash_scalar(struct rte_mbuf *const *frames, uint32_t count, uint32_t kinds,
		 const struct hfi1_hash_key *key, uint32_t *hashes)
{
	uint64_t hashed = 0;

	for (uint32_t index = 0; index < count; index++) {
		uint32_t tuple[HFI1_TUPLE_WORDS];
		const uint32_t words = hfi1_hash_tuple(frames[index], kinds, tuple);

		for (uint32_t word = 0; word < words; word++)
			tuple[word] = rte_be_to_cpu_32(tuple[word]);
		hashes[index] = rte_softrss_be(tuple, words, (const uint8_t *)key->converted);
		hashed |= (uint64_t)(words != 0) << index;
	}
	return hashed;
}
