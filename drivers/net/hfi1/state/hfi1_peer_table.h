/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The table of peers, which the service writes and bursts read with no lock. */

#ifndef HFI1_PEER_TABLE_H
#define HFI1_PEER_TABLE_H

#include <stdalign.h>

#include <rte_seqcount.h>

#include "hfi1_group_filter.h"

struct hfi1_rules;

/* What a sender must know of a peer. Bursts take a copy, under the slot's generation. */
struct hfi1_peer_info {
	uint32_t incarnation;
	uint32_t lid;
	uint32_t epoch;	 /* changes when sequences towards the peer start again from 0 */
	uint16_t handle; /* the peer's, for this port */
	uint8_t control_context;
	bool is_live;
	bool filters_groups;
	bool is_displaced;   /* another port has its endpoint, and its new one is not yet known */
	uint8_t rules_stamp; /* that came with its rules */
	uint8_t lro_kinds;   /* HFI1_LRO_* */
	/* The size of each Rx queue, or 0 if a full one drops packets and so holds nobody up */
	uint32_t rx_blocks;
	uint32_t entry_blocks;		/* a header entry's share of that */
	uint32_t max_lro;		/* 0 if it takes no frame in fragments */
	const struct hfi1_rules *rules; /* NULL unless some steer */
	struct hfi1_wire_steering steering;
};
#define HFI1_PEER_INFO_WORDS (sizeof(struct hfi1_peer_info) / sizeof(uint64_t))

struct hfi1_peer_entry {
	alignas(RTE_CACHE_LINE_SIZE) rte_seqcount_t generation; /* guards info */
	uint32_t lid;
	uint32_t earlier_lid; /* packets from before a LID change may still be queued */
	uint16_t handle;      /* as in info, for notifications */
	bool may_be_gone;     /* its queued frames must not take back an address */
	uint8_t rules_stamp;  /* packets with another may be steered by outdated flow rules */
	uint64_t identity;    /* see hfi1_peer_identity */
	uint64_t congestion;  /* see hfi1_cc_index */
	uint64_t missed;      /* frames from this peer */
	uint64_t info[HFI1_PEER_INFO_WORDS];
	struct hfi1_group_filter groups; /* all ones unless it filters them */
};

#define HFI1_SLOT_WORDS ((HFI1_PEER_SLOTS + 63) / 64)

struct hfi1_peer_table {
	uint32_t only; /* the slot of the one reachable peer, else HFI1_NO_SLOT */
	uint32_t reachable_count;
	uint64_t reachable[HFI1_SLOT_WORDS];
	struct hfi1_peer_entry slots[HFI1_PEER_SLOTS];
};

/* Who holds a slot: the peer's incarnation and the handle that this port gave it. */
static inline uint64_t
hfi1_peer_identity(uint32_t incarnation, uint16_t handle)
{
	return (uint64_t)incarnation << 16 | handle;
}

/* The slot of a packet's sender, or HFI1_NO_SLOT. */
static inline uint32_t
hfi1_peer_table_identify(const struct hfi1_peer_table *peers, const struct hfi1_wire_header *header)
{
	uint32_t slot = HFI1_GET(HFI1_HANDLE_SLOT, header->handle);

	if (slot >= HFI1_PEER_SLOTS || header->from == 0 ||
	    HFI1_ACQUIRE(peers->slots[slot].identity) !=
		    hfi1_peer_identity(header->from, header->handle))
		return HFI1_NO_SLOT;
	return slot;
}

static inline bool
hfi1_peer_table_is_reachable(const struct hfi1_peer_table *peers, uint32_t slot)
{
	return slot < HFI1_PEER_SLOTS &&
	       (HFI1_ACQUIRE(peers->reachable[slot / 64]) >> (slot % 64) & 1) != 0;
}

/* The first slot at or after this one whose bit is set, or HFI1_NO_SLOT. */
static inline uint32_t
hfi1_slots_next(const uint64_t bits[HFI1_SLOT_WORDS], uint32_t slot)
{
	for (; slot < HFI1_PEER_SLOTS; slot = (slot | 63) + 1) {
		uint64_t rest = HFI1_ACQUIRE(bits[slot / 64]) >> (slot % 64);

		if (rest != 0)
			return slot + rte_ctz64(rest);
	}
	return HFI1_NO_SLOT;
}

/* The same for a round robin: after the last slot it goes on at the first. */
static inline uint32_t
hfi1_slots_next_around(const uint64_t bits[HFI1_SLOT_WORDS], uint32_t slot)
{
	const uint32_t next = hfi1_slots_next(bits, slot);

	return next != HFI1_NO_SLOT ? next : hfi1_slots_next(bits, 0);
}

/* Changes whenever the peer's info does, and is 0 until it has any. */
static inline uint32_t
hfi1_peer_generation(const struct hfi1_peer_table *peers, uint32_t slot)
{
	return rte_seqcount_read_begin(&peers->slots[slot].generation);
}

/* For one writer at a time. */
void hfi1_peer_table_set_reachable(struct hfi1_peer_table *peers, uint32_t slot, bool reachable);
void hfi1_peer_entry_publish(struct hfi1_peer_entry *peer, const struct hfi1_peer_info *info);

/* Never waits: false if the writer was at work, and then the copy is not to be used. */
bool hfi1_peer_entry_read(const struct hfi1_peer_entry *peer, struct hfi1_peer_info *info,
			  uint32_t *generation);

#endif /* HFI1_PEER_TABLE_H */
