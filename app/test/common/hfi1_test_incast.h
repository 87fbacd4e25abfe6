/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Senders and one lossy receiver on a simulated clock. Every decision is made by the driver's own
 * functions in hfi1_cc.h; only the packets, the queue and the time are simulated.
 */

#ifndef HFI1_TEST_INCAST_H
#define HFI1_TEST_INCAST_H

#include <stdbool.h>
#include <stdint.h>

#define HFI1_INCAST_MAX_SENDERS 16U

struct hfi1_incast {
	unsigned int senders;
	unsigned int mbps; /* of frames: what the bottleneck takes, and what each sender offers */
	unsigned int length;
	unsigned int queue_bytes;
	bool control;
	/* The queue is a switch's, which marks FECN; otherwise the receiver's own. */
	bool slow_link;
	/* The last sender starts this many milliseconds late. */
	unsigned int latecomer_ms;
	/* Ten times a second, the receiver does not run for this many milliseconds. */
	unsigned int pause_ms;
};

/* The first three are of the second that follows the first. */
struct hfi1_incast_result {
	double loss;
	double goodput; /* as a share of what the bottleneck takes while it runs */
	double fairness;
	double onset_ms; /* the first second's loss, as the time that the bottleneck would need */
	double recovery_ms; /* from the last mark until no sender is paced */
};

struct hfi1_incast_result hfi1_incast_simulate(const struct hfi1_incast *incast);

#endif /* HFI1_TEST_INCAST_H */
