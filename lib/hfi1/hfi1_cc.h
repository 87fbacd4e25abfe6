/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * The arithmetic of congestion control. Every function is told the time, in ticks of any clock,
 * and only hfi1_cc_configure divides.
 */

#ifndef HFI1_CC_H
#define HFI1_CC_H

#include <stdbool.h>
#include <stdint.h>

#include "hfi1_atomic.h"
#include "hfi1_cc_table.h"

/* A table as bursts read it. One that reads during an update gets a harmless mixture. */
struct hfi1_cc {
	uint64_t timer;		/* ticks */
	uint64_t timer_inverse; /* 2^64 / timer */
	uint64_t byte_time;	/* ticks on the link, times 2^16 */
	uint64_t notification_interval;
	uint16_t limit;
	uint16_t increase;
	uint16_t minimum;
	uint16_t log_threshold;
	uint16_t most_raises;
	uint16_t entries[HFI1_CC_MAX_ENTRIES];
};

void hfi1_cc_configure(struct hfi1_cc *cc, const struct hfi1_cc_table *table,
		       uint64_t ticks_per_second, uint32_t speed_mbps);

/* Ticks that a byte takes at a rate, times 2^16. */
uint64_t hfi1_byte_time(uint64_t ticks_per_second, uint32_t speed_mbps);

/*
 * A peer's index, its recent raises and the time they were set share one word, so any thread may
 * raise it and no timer has to lower it. A word of 0 means no congestion, whatever the time.
 */
uint32_t hfi1_cc_index(const struct hfi1_cc *cc, uint64_t *word, uint64_t now);

/* Answers a BECN (Linux rc.c process_becn). True if the index has reached the log threshold. */
bool hfi1_cc_raise(const struct hfi1_cc *cc, uint64_t *word, uint64_t now);

/* What a byte costs at an index: its own time and the idle time after it, times 2^16. */
uint64_t hfi1_cc_byte_time(const struct hfi1_cc *cc, uint32_t index);

/*
 * A token bucket that may go into debt by one batch, so that paced frames still share packets.
 * The debt is kept in bytes and priced when it is looked at, so a rate that recovers tells at once.
 */
struct hfi1_pacer {
	uint64_t since;
	uint32_t bytes;
};

/* Whether a batch may go now. Its bytes are then added to the pacer's. */
bool hfi1_pacer_admit(struct hfi1_pacer *pacer, uint64_t byte_time, uint64_t now);

/* The same, at the pace of a peer's index. */
bool hfi1_cc_admit(const struct hfi1_cc *cc, uint64_t *word, struct hfi1_pacer *pacer,
		   uint64_t now);

/* A receiver's part: when to notify a sender. */
struct hfi1_notifier {
	uint64_t next;
	uint32_t random;
};

/* Whether a packet that arrives at this depth, of HFI1_RECEIVE_FULL, counts as marked. */
bool hfi1_notifier_backlog(struct hfi1_notifier *notifier, uint32_t depth);

/* Limits notifications to a burst and a steady rate, however many marks there are. */
bool hfi1_notifier_admit(struct hfi1_notifier *notifier, const struct hfi1_cc *cc, uint64_t now);

/* No packet that arrives at this depth or less counts as marked. */
#define HFI1_BACKLOG_LOW 64U

#endif /* HFI1_CC_H */
