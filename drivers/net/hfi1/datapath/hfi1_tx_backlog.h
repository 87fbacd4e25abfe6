/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * A Tx queue's descriptors: the frames that wait for credits or for a paced peer, as mbufs.
 *
 *   application            holder of the queue's gate                       application
 *   submit ---> submitted ---> a list for each peer, and floods ---> done ---> free
 *
 * Each ring has one writer and one reader, so the two ends never wait for each other.
 */

#ifndef HFI1_TX_BACKLOG_H
#define HFI1_TX_BACKLOG_H

#include "hfi1_datapath.h"
#include "hfi1_tx_tso.h"

#define HFI1_NO_DESCRIPTOR UINT16_MAX

struct hfi1_mbuf_ring {
	uint32_t head; /* free-running, as is tail */
	uint32_t tail;
	struct rte_mbuf **frames;
};

struct hfi1_tx_descriptor {
	struct rte_mbuf *frame; /* NULL while it is free */
	uint32_t floods_before; /* that a unicast frame must follow */
	uint16_t next;		/* in its peer's list, or among the free ones */
	uint16_t copies_left;	/* 1 for a unicast frame */
	uint16_t copies_failed;
	uint8_t failure; /* the counter for the last copy that failed */
	bool is_flood;
	bool is_sent; /* to some peer */
};

/* What waits for one peer. Valid while its bit in waiting is set. */
struct hfi1_peer_backlog {
	uint32_t next_flood;
	uint16_t first;
	uint16_t last;
	struct hfi1_tso_progress progress; /* of the first frame, if it is large */
};

struct hfi1_tx_backlog {
	uint32_t mask; /* of the rings */
	uint16_t size;
	uint16_t free_thresh;

	/* The application's end, behind the submit gate */
	uint32_t submitter; /* the process that last added frames */
	uint16_t burst;	    /* the most frames that a call has added */
	struct hfi1_mbuf_ring submitted;
	struct hfi1_mbuf_ring done;

	/* The other end, behind the queue's gate */
	uint32_t lost; /* mbufs that a dying process took with it */
	uint64_t moved_at;
	uint32_t flood_count; /* free-running */
	uint16_t *floods;     /* descriptors, by that count */
	uint16_t first_free;
	uint16_t next_slot; /* whose turn it is */
	uint64_t waiting[HFI1_SLOT_WORDS];
	struct hfi1_peer_backlog peers[HFI1_PEER_SLOTS];
	struct hfi1_tx_descriptor descriptors[];
};

size_t hfi1_backlog_memory(uint16_t size);
/* For zeroed memory of that size. */
void hfi1_backlog_init(struct hfi1_tx_backlog *backlog, uint16_t size, uint16_t free_thresh);

/* Frames that have not left. Anyone may ask. */
static inline uint32_t
hfi1_backlog_waiting(const struct hfi1_tx_backlog *backlog)
{
	const uint32_t gone = HFI1_ACQUIRE(backlog->done.tail) + HFI1_LOAD(backlog->lost);

	return HFI1_ACQUIRE(backlog->submitted.tail) - gone;
}

/* These need the submit gate, and are for the application's own calls, or hfi1_dry_pool.h. */

/* Takes a prefix of the frames, as far as descriptors last. */
uint16_t hfi1_backlog_submit(struct hfi1_txq *txq, uint32_t holder, struct rte_mbuf *const *frames,
			     uint16_t count);
/* Frees up to that many mbufs of frames that have left, and returns how many. */
uint32_t hfi1_backlog_free(struct hfi1_txq *txq, uint32_t most);
/* The same for all, if enough have gathered, none waits, or count more would not fit. */
void hfi1_backlog_free_if_due(struct hfi1_txq *txq, uint32_t count);

/* These need the queue's gate. */

/* Sorts the submitted frames by peer. */
void hfi1_backlog_classify(struct hfi1_txq *txq);

static inline bool
hfi1_backlog_has_peer(const struct hfi1_tx_backlog *backlog, uint32_t slot)
{
	return (backlog->waiting[slot / 64] >> (slot % 64) & 1) != 0;
}

/* Gives the descriptors of the next frames for a peer, in order, and returns how many. */
uint32_t hfi1_backlog_peek(const struct hfi1_tx_backlog *backlog, uint32_t slot,
			   uint16_t *descriptors, uint32_t most);
/* Takes the first of them off the peer's list. Each must then be finished once. */
void hfi1_backlog_pop(struct hfi1_tx_backlog *backlog, uint32_t slot, const uint16_t *descriptors,
		      uint32_t count);
/* Counts one copy: sent if outcome is HFI1_TX_FRAMES, else left out under that counter. */
void hfi1_backlog_finish(struct hfi1_txq *txq, uint16_t index, enum hfi1_counter outcome);
/* Drops and counts every frame. It trusts no list, since their writer may have died. */
void hfi1_backlog_drop_all(struct hfi1_txq *txq);
/* Before that, if the adapter may still read some of the mbufs: none is then ever freed. */
void hfi1_backlog_abandon(struct hfi1_txq *txq);

#endif /* HFI1_TX_BACKLOG_H */
