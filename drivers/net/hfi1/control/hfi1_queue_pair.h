/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * A channel is one context with the state of its two halves: a queue pair, or the port's control
 * context. It lies in memory that all processes share, and so holds no pointer to a mapping or a
 * function. It lasts until the port closes.
 */

#ifndef HFI1_QUEUE_PAIR_H
#define HFI1_QUEUE_PAIR_H

#include <rte_mbuf.h>

#include "hfi1_cc.h"
#include "hfi1_counters.h"
#include "hfi1_eq.h"
#include "hfi1_gate.h"
#include "hfi1_peer_table.h"
#include "hfi1_receive.h"
#include "hfi1_send.h"

/* Queue pairs are channels 0 and up. */
#define HFI1_CONTROL HFI1_MAX_QUEUES
#define HFI1_PAIRS (HFI1_MAX_QUEUES + 1U)

/* Why a gate is closed. */
#define HFI1_CLOSED_STOPPED 0x1U
#define HFI1_CLOSED_RECOVERY 0x2U
#define HFI1_CLOSED_LINK 0x4U
#define HFI1_CLOSED_CHANGE 0x8U

enum hfi1_event_type {
	HFI1_EVENT_HALT,
	HFI1_EVENT_UNKNOWN_SENDER,
	HFI1_EVENT_ERROR_ENTRY, /* detail: the error flags */
	HFI1_EVENT_WRONG_PKEY,	/* detail: the packet's */
	HFI1_EVENT_CONTROL,	/* detail: the letter's place in the mailbox */
	HFI1_EVENT_CONGESTED,	/* detail: the peer's slot */
};

struct hfi1_process;
struct hfi1_port;
struct hfi1_tx_state;

/* What both halves have. The gate guards the whole half. */
struct hfi1_queue {
	alignas(RTE_CACHE_LINE_SIZE) struct hfi1_gate gate;
	struct hfi1_port *port;
	uint16_t port_id;
	uint16_t index;
};

/* Where an Rx queue stands inside a packet. Offsets are in the eager buffers. */
struct hfi1_cursor {
	uint32_t frame;
	uint32_t end;
	uint32_t lengths;
	uint32_t hashes; /* 0 if the packet has none */
	uint16_t left;	 /* frames */
	uint16_t length; /* of every frame, or 0 */
	uint16_t slot;
	bool marked;
};

/* The sequences that one Rx queue expects from the Tx queues of one peer. */
struct hfi1_rx_peer {
	uint64_t identity;
	uint32_t expected[HFI1_MAX_QUEUES];
};

/* Work that an Rx queue does beyond copying. */
#define HFI1_RX_PTYPE 0x01U
#define HFI1_RX_IP_CHECKSUM 0x02U
#define HFI1_RX_TCP_CHECKSUM 0x04U
#define HFI1_RX_UDP_CHECKSUM 0x08U
#define HFI1_RX_MAC_FILTER 0x10U
#define HFI1_RX_VLAN_FILTER 0x20U

/* What the frames that were last unpacked have in common, so that one look serves for all. */
#define HFI1_SAME_DESTINATION 0x1U
/* The Ethernet type and, were it IPv4, all that makes the packet type. */
#define HFI1_SAME_KIND 0x2U

struct hfi1_rxq {
	struct hfi1_queue common;
	uint8_t handler; /* an index, see hfi1_rx.c */
	uint8_t fast_handler;
	uint8_t work;
	uint8_t same;
	bool scatter;
	struct hfi1_cursor cursor;
	struct hfi1_receive receive;
	struct rte_mempool *pool;
	uint64_t rearm;	   /* an mbuf's rearm_data */
	uint64_t ol_flags; /* what the pool's mbufs always have */
	uint32_t room;	   /* in one mbuf */
	uint32_t scanned;  /* entries from the head on whose marks are dealt with */
	struct hfi1_hdrq_position scan;
	bool lossy;
	struct hfi1_notifier notifier;
	struct hfi1_rx_peer *peers; /* by slot; NULL until the queue is set up */
	alignas(RTE_CACHE_LINE_SIZE) struct hfi1_counters counters;
	uint64_t unposted_errors; /* flags that the event queue had no room for */
	struct hfi1_eq eq;
};

struct hfi1_txq {
	struct hfi1_queue common;
	struct hfi1_send send;
	uint32_t path_generation;
	uint32_t max_frame;
	uint32_t pack_blocks; /* frames stop joining a packet here */
	uint16_t flood_start;
	bool waiting;		  /* the last flush left packets behind */
	uint64_t checksums;	  /* the mbuf flags that ask for an enabled offload */
	uint64_t limit_byte_time; /* 0 without a rate limit */
	struct hfi1_pacer limiter;
	struct hfi1_tx_state *state; /* NULL until the queue is set up */
	uint32_t bursts;	     /* tells the service whether anyone is flushing */
	struct hfi1_path path;
	alignas(RTE_CACHE_LINE_SIZE) struct hfi1_counters counters;
	struct hfi1_eq eq;
};

/* What a channel's context needs done. */
#define HFI1_NEEDS_RESET 0x1U
#define HFI1_NEEDS_RECEIVE_RESTART 0x2U

/* What the application asked for at queue setup. */
struct hfi1_queue_setup {
	uint64_t offloads;
	uint16_t descriptors;
	bool deferred;
	bool started; /* and so announced, if it is an Rx queue */
};

struct hfi1_queue_pair {
	struct hfi1_rxq rxq;
	struct hfi1_txq txq;
	/* The rest is under the port's lock. */
	alignas(RTE_CACHE_LINE_SIZE) struct hfi1_context_info info;
	struct hfi1_queue_setup rx_setup;
	struct hfi1_queue_setup tx_setup;
	uint64_t overflows_at_reset; /* the chip's counter of header queue overflows */
	uint32_t bursts_seen;
	uint32_t needs;
	uint32_t under_way; /* needs that the control thread is meeting now */
	uint32_t doubted;   /* needs that a refused reset may have left unmet */
	uint32_t probe_fill;
	uint64_t probe_until;
	uint64_t recover_after;
	uint64_t drain_until;
	uint64_t thawing_until; /* a freeze may stop reception again until then */
	uint64_t halts_recur_until;
	bool receiving;
};

static inline struct hfi1_queue_pair *
hfi1_tx_channel(struct hfi1_txq *txq)
{
	return container_of(txq, struct hfi1_queue_pair, txq);
}

/* Opens a queue pair's context, or the control context, unless it is open. Takes the lock. */
int hfi1_pair_open(struct hfi1_process *process, unsigned int index, struct hfi1_error *error);

/* Frees what processes share of every channel. */
void hfi1_pairs_free(struct hfi1_port *port);

/* The rest need the port's lock. */

/* Keeps new bursts out until the release, and takes the gate if no burst is inside. */
bool hfi1_half_try_seize(struct hfi1_queue *half);
void hfi1_half_seize(struct hfi1_process *process, struct hfi1_queue *half);
void hfi1_half_release(struct hfi1_queue *half);

/* Brings the send context up to the port's path. False if a burst is in the way. */
bool hfi1_pair_follow_path(struct hfi1_process *process, struct hfi1_queue_pair *pair);

/* Lets what is in the ring leave, for a bounded time, and counts what stays. */
void hfi1_pair_drain(struct hfi1_process *process, struct hfi1_queue_pair *pair);

/* These two need the Rx gate instead. Frames that wait at a stop are counted as missed. */
int hfi1_pair_start_receiving(struct hfi1_process *process, struct hfi1_queue_pair *pair);
void hfi1_pair_stop_receiving(struct hfi1_process *process, struct hfi1_queue_pair *pair);

#endif /* HFI1_QUEUE_PAIR_H */
