/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * The capture tap: a ring in a file of its own. A sender claims room with one atomic operation and
 * takes no lock, so one that loses its CPU or dies there costs no other sender a packet.
 */

#ifndef HFI1_MODEL_TAP_H
#define HFI1_MODEL_TAP_H

#include "hfi1_model_file.h"
#include "hfi1_model_packet.h"
#include "hfi1_model_payload.h"

/* A packet as it leaves the switch, marks included, or as it was when it was dropped. */
struct hfi1_model_packet {
	uint64_t time_ns; /* CLOCK_REALTIME */
	uint32_t length;
	uint16_t unit; /* of the sender */
	uint8_t is_16b;
	uint8_t drop; /* an HFI1_MODEL_DROP_* counter, or 0 */
	/* From the link header through the ICRC, which is zero; 16B has its tail byte too. */
	uint8_t bytes[HFI1_MODEL_MAX_PACKET];
};

#define MODEL_TAP_LINES ((8U << 20) / MODEL_LINE)
#define MODEL_RECORD_HEAD offsetof(struct hfi1_model_packet, bytes)

/* The fields of a claim. That of a free line has only the lap in which it can be claimed. */
#define MODEL_CLAIM_SENDER 31, 0 /* its number for lock words, so that its death can be seen */
#define MODEL_CLAIM_LINES 39, 32
#define MODEL_CLAIM_WRITTEN RTE_BIT64(40)
#define MODEL_CLAIM_LAP 63, 41
static_assert(sizeof(struct hfi1_model_packet) <= (size_t)UINT8_MAX * MODEL_LINE,
	      "a claim must be able to hold the longest record");

/* Positions in it count cache lines, and never wrap. */
struct model_tap_ring {
	struct model_stamp stamp;
	alignas(MODEL_LINE) uint64_t claimed;
	uint64_t missed;
	alignas(MODEL_LINE) uint64_t freed;
	/* One for each line. A record is described by that of its first line. */
	alignas(MODEL_LINE) uint64_t claims[MODEL_TAP_LINES];
	/* A record that starts near the end runs on past it. */
	uint8_t records[(size_t)MODEL_TAP_LINES * MODEL_LINE + sizeof(struct hfi1_model_packet)];
};

static inline struct hfi1_model_packet *
model_record_at(struct model_tap_ring *ring, uint64_t position)
{
	return (struct hfi1_model_packet *)&ring->records[position % MODEL_TAP_LINES * MODEL_LINE];
}

static inline uint64_t *
model_claim_at(struct model_tap_ring *ring, uint64_t position)
{
	return &ring->claims[position % MODEL_TAP_LINES];
}

static inline uint64_t
model_free_claim(uint64_t position)
{
	return HFI1_PUT(MODEL_CLAIM_LAP, position / MODEL_TAP_LINES);
}

/* Anyone who sees a claim does this, since its sender may have stopped before it could. */
static inline void
model_pass_claim(struct model_tap_ring *ring, uint64_t position, uint64_t claim)
{
	MODEL_CAS(ring->claimed, position, position + HFI1_GET(MODEL_CLAIM_LINES, claim));
}

/* With no payload given, it is in the PIO ring. */
void hfi1_model_tap_record(struct model_file *file, const struct model_packet *packet,
			   const struct model_payload *payload, int verdict);

#endif /* HFI1_MODEL_TAP_H */
