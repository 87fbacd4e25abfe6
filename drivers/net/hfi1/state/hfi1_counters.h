/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Everything that the driver counts. hfi1_stats.c gives each its name among the statistics. */

#ifndef HFI1_COUNTERS_H
#define HFI1_COUNTERS_H

#include <stdint.h>

#include "hfi1_atomic.h"

enum hfi1_counter {
	/* The basic statistics. Those of every burst come first, to share a cache line. */
	HFI1_RX_FRAMES,
	HFI1_RX_BYTES,
	HFI1_TX_FRAMES,
	HFI1_TX_BYTES,
	HFI1_RX_PACKETS,
	HFI1_TX_PACKETS,
	HFI1_TX_BLOCKS,
	HFI1_TX_FLOODED,
	HFI1_RX_MISSED,
	HFI1_RX_ERRORS,
	HFI1_RX_NO_MBUF,
	HFI1_TX_ERRORS,

	HFI1_TX_CREDIT_STALLS,
	HFI1_TX_FLOOD_DROPPED,
	HFI1_TX_TOO_LONG,
	HFI1_TX_MALFORMED,
	HFI1_TX_BLOCKS_LEFT,
	HFI1_TX_QUEUED,
	HFI1_TX_STOPPED,
	HFI1_TX_PEER_GONE,
	HFI1_RX_FILTERED,
	HFI1_RX_TOO_LONG,
	HFI1_RX_MALFORMED,
	HFI1_RX_FOREIGN,
	HFI1_RX_STALE,
	HFI1_RX_WRONG_PKEY,
	HFI1_RX_WRONG_LID,
	HFI1_RX_UNKNOWN_SENDER,
	HFI1_RX_MIGRATED,
	HFI1_RX_BAD_CHECKSUM,
	HFI1_RX_UNLEARNT,

	/* One for each error flag of a header entry. */
	HFI1_RX_EAGER_FULL,
	HFI1_RX_ICRC_ERRORS,
	HFI1_RX_ECC_ERRORS,
	HFI1_RX_LENGTH_ERRORS,
	HFI1_RX_KDETH_LENGTH_ERRORS,
	HFI1_RX_LINK_ERRORS,
	HFI1_RX_LINK_UNCORRECTABLE_ERRORS,
	HFI1_RX_TYPE_ERRORS,
	HFI1_RX_OTHER_ERRORS,

	HFI1_FECN_SEEN,
	HFI1_BACKLOG_MARKS,
	HFI1_CE_MARKED,
	HFI1_NOTIFICATIONS_SENT,
	HFI1_NOTIFICATIONS_DROPPED,
	HFI1_NOTIFICATIONS_RECEIVED,
	HFI1_TX_PACED,

	HFI1_CONTROL_SENT,
	HFI1_CONTROL_RECEIVED,
	HFI1_PEERS_JOINED,
	HFI1_PEERS_EXPIRED,
	HFI1_PEERS_REFUSED,
	HFI1_EQ_OVERFLOWS,
	HFI1_SEND_HALTS,
	HFI1_FREEZES,
	HFI1_LINK_DOWNS,
	HFI1_LID_CHANGES,
	HFI1_CONTEXT_RESETS,
	HFI1_RESET_FAILURES,
	HFI1_FALSE_EAGER_FULL,
	HFI1_FATAL_ERRORS,
	HFI1_COUNTERS
};

/* Only the holder of a gate, or of the port's lock, writes these. A value never falls. */
struct hfi1_counters {
	uint64_t value[HFI1_COUNTERS];
	uint64_t at_reset[HFI1_COUNTERS];
};

static inline void
hfi1_count(struct hfi1_counters *counters, enum hfi1_counter which, uint64_t amount)
{
	HFI1_STORE(counters->value[which], counters->value[which] + amount);
}

#endif /* HFI1_COUNTERS_H */
