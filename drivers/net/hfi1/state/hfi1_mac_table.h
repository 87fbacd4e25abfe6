/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Which peer each MAC address is behind. An entry is one atomic word, so bursts on any lcore, in
 * any process, look up and learn with no lock. An address that finds no room is flooded.
 */

#ifndef HFI1_MAC_TABLE_H
#define HFI1_MAC_TABLE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include <rte_common.h>

#include <rte_byteorder.h>

#include "hfi1_atomic.h"
#include "hfi1_chip.h"

#define HFI1_MAC_BUCKET_BITS 12
#define HFI1_MAC_WAYS 16U

#define HFI1_MAC_ADDRESS 47, 0
#define HFI1_MAC_SLOT 58, 48
#define HFI1_MAC_EPOCH 62, 59
/* Announced by the peer as its own: it is not aged, but moves like any other. */
#define HFI1_MAC_OWN RTE_BIT64(63)

#define HFI1_MAC_GROUP RTE_BIT64(0)
#define HFI1_NO_SLOT 0x7ffU
/* Announced by two peers, and so behind neither. */
#define HFI1_MAC_CONTESTED (HFI1_MAC_OWN | HFI1_PUT(HFI1_MAC_SLOT, HFI1_NO_SLOT))

struct hfi1_mac_table {
	uint64_t buckets[1U << HFI1_MAC_BUCKET_BITS][HFI1_MAC_WAYS];
	uint64_t epoch; /* in its place in an entry */
};

static inline uint64_t
hfi1_mac(const void *bytes)
{
	uint32_t low;
	uint16_t high;

	memcpy(&low, bytes, sizeof(low));
	memcpy(&high, (const uint8_t *)bytes + sizeof(low), sizeof(high));
	return (uint64_t)high << 32 | low;
}

static inline uint64_t *
hfi1_mac_table_bucket(struct hfi1_mac_table *table, uint64_t mac)
{
	/* Addresses count up in their last bytes, which the swap brings to the low end. */
	uint64_t hash = (rte_bswap64(mac) >> 16) * UINT64_C(0x9E3779B97F4A7C15);

	return table->buckets[hash >> (64 - HFI1_MAC_BUCKET_BITS)];
}

/* The entry of an address other than zero, or 0. */
static inline uint64_t
hfi1_mac_table_find(struct hfi1_mac_table *table, uint64_t mac)
{
	const uint64_t *bucket = hfi1_mac_table_bucket(table, mac);

	for (unsigned int way = 0; way < HFI1_MAC_WAYS; way++) {
		uint64_t entry = HFI1_LOAD(bucket[way]);

		if (HFI1_GET(HFI1_MAC_ADDRESS, entry) == mac)
			return entry;
	}
	return 0;
}

static inline uint32_t
hfi1_mac_table_lookup(struct hfi1_mac_table *table, uint64_t mac)
{
	uint64_t entry = (mac & HFI1_MAC_GROUP) != 0 ? 0 : hfi1_mac_table_find(table, mac);

	return entry == 0 ? HFI1_NO_SLOT : HFI1_GET(HFI1_MAC_SLOT, entry);
}

/* False if there is no room. An own address makes room by dropping a learnt one. */
bool hfi1_mac_table_enter(struct hfi1_mac_table *table, uint64_t entry);
/* The same for a burst, which found known there. An address announced since then stays. */
bool hfi1_mac_table_enter_learnt(struct hfi1_mac_table *table, uint64_t entry, uint64_t known);

/*
 * Notes a frame's source address. Writes nothing unless that tells something new. While
 * *may_be_gone is set, the frame does not move an address that another peer has announced.
 */
static inline bool
hfi1_mac_table_learn(struct hfi1_mac_table *table, uint64_t mac, uint32_t slot,
		     const bool *may_be_gone)
{
	const uint64_t here = mac | HFI1_PUT(HFI1_MAC_SLOT, slot);
	const uint64_t known = hfi1_mac_table_find(table, mac);
	const uint64_t entry = here | HFI1_LOAD(table->epoch);

	if (known == (here | HFI1_MAC_OWN) || known == entry || (mac & HFI1_MAC_GROUP) != 0 ||
	    mac == 0 || ((known & HFI1_MAC_OWN) != 0 && HFI1_LOAD(*may_be_gone)))
		return true;
	return hfi1_mac_table_enter_learnt(table, entry, known);
}

/* Removes an address if it lies behind that peer. */
void hfi1_mac_table_disown(struct hfi1_mac_table *table, uint64_t mac, uint32_t slot);

/* Removes all that lies behind a peer. */
void hfi1_mac_table_purge(struct hfi1_mac_table *table, uint32_t slot);

/* Starts the next epoch, and removes learnt addresses that were last seen a full turn ago. */
void hfi1_mac_table_age(struct hfi1_mac_table *table);

#endif /* HFI1_MAC_TABLE_H */
