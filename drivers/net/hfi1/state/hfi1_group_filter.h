/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * The multicast addresses that a port wants, as it announces them: a Bloom filter. Of other
 * addresses it admits 1 in 100,000 when it holds 32, and 1 in 40 when it holds 256.
 */

#ifndef HFI1_GROUP_FILTER_H
#define HFI1_GROUP_FILTER_H

#include "hfi1_mac_table.h"
#include "hfi1_wire.h"

#define HFI1_BROADCAST HFI1_MASK(HFI1_MAC_ADDRESS)
#define HFI1_GROUP_HASHES 4U

struct hfi1_group_filter {
	uint8_t bytes[UINT8_MAX]; /* the most that an entry of an announcement holds */
};

static inline uint32_t
hfi1_group_bit(uint64_t mac, unsigned int which)
{
	return (uint16_t)(hfi1_wire_hash(mac) >> 16 * which) *
		       (sizeof(struct hfi1_group_filter) * CHAR_BIT) >>
	       16;
}

static inline void
hfi1_group_filter_add(struct hfi1_group_filter *filter, uint64_t mac)
{
	for (unsigned int which = 0; which < HFI1_GROUP_HASHES; which++) {
		const uint32_t bit = hfi1_group_bit(mac, which);

		filter->bytes[bit / CHAR_BIT] |= 1U << bit % CHAR_BIT;
	}
}

/* Unicast and broadcast always pass. */
static inline bool
hfi1_group_filter_passes(const struct hfi1_group_filter *filter, uint64_t mac)
{
	if ((mac & HFI1_MAC_GROUP) == 0 || mac == HFI1_BROADCAST)
		return true;
	for (unsigned int which = 0; which < HFI1_GROUP_HASHES; which++) {
		const uint32_t bit = hfi1_group_bit(mac, which);

		if ((HFI1_LOAD(filter->bytes[bit / CHAR_BIT]) >> bit % CHAR_BIT & 1) == 0)
			return false;
	}
	return true;
}

#endif /* HFI1_GROUP_FILTER_H */
