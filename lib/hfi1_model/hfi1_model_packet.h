/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* A packet on its way from a PIO ring to a receiver, and the steps that are out of line. */

#ifndef HFI1_MODEL_PACKET_H
#define HFI1_MODEL_PACKET_H

#include <endian.h>

#include "hfi1_model_private.h"

#define MODEL_BLOCK_WORDS (HFI1_BLOCK_SIZE / sizeof(uint64_t))
/* A block that was written in rising order has lost the sentinel here last. */
#define MODEL_LAST_WORD (MODEL_BLOCK_WORDS - 1)

struct model_packet {
	void *header; /* in the SOP window for 9B; marks are set in place */
	uint64_t errors;
	uint32_t body;	 /* the ring's block after the SOP block */
	uint32_t blocks; /* the SOP block too */
	uint32_t length; /* bytes on the wire */
	uint32_t payload;
	uint32_t dlid;
	uint16_t pkey;
	uint8_t context;
	uint8_t sc4;
	bool is_16b;
	bool urgent;
	bool fecn;
	bool becn;
	bool readable; /* an eager packet, of the right version and with its HCRC */
};

/* What becomes of a packet: one of these, or the counter of the reason that it is dropped. */
#define MODEL_DELIVER 0
#define MODEL_WAIT (-1)

static inline uint64_t *
model_block(uint64_t *window, uint32_t index)
{
	return window + (size_t)index * MODEL_BLOCK_WORDS;
}

static inline uint32_t
model_ring_add(uint32_t index, uint32_t step, uint32_t size)
{
	return index + step >= size ? index + step - size : index + step;
}

static inline uint32_t
model_ring_used(uint32_t tail, uint32_t head, uint32_t size)
{
	return model_ring_add(tail, size - model_min(head, size), size);
}

/* hfi1_model_send.c */
void hfi1_model_violation(struct model_file *file, enum hfi1_model_halt reason);
/* Says why a ring that should hold a whole packet does not. */
enum hfi1_model_halt hfi1_model_ring_diagnose(const struct model_view *view, uint32_t body,
					      uint32_t blocks);
void hfi1_model_payload_read(const struct model_view *view, const struct model_packet *packet,
			     uint8_t *to);
/* Marks the body as not written, and returns false if some of it already was. */
bool hfi1_model_body_discard(const struct model_view *view, const struct model_packet *packet);

/* hfi1_model_drain.c: moves the payload of a 9B packet, and returns false if it is not whole. */
bool hfi1_model_drain(const struct model_file *file, struct model_view *peer,
		      const struct model_packet *packet, uint8_t *to);

/* hfi1_model_watch.c */
bool hfi1_model_watch_ready(struct model_file *file, uint32_t position);
void hfi1_model_watch_refill(const struct model_view *view, uint32_t position, uint32_t blocks);

/* hfi1_model_switch.c */
bool hfi1_model_switch_contend(struct model_file *file, struct model_view *peer);
int hfi1_model_switch_block(struct model_file *file, struct model_view *peer,
			    enum model_stall cause);
void hfi1_model_switch_new_sender(const struct model_file *file, struct model_view *peer);
void hfi1_model_switch_mark(struct model_file *file, struct model_view *peer,
			    struct model_packet *packet);
int hfi1_model_switch_leave(const struct model_file *file);
void hfi1_model_switch_left(const struct model_file *file, uint32_t length);
int hfi1_model_switch_arrive(struct model_file *file, struct model_view *peer,
			     struct model_packet *packet);

/* hfi1_model_tap.c */
void hfi1_model_tap_record(struct model_file *file, const struct model_packet *packet, int fate);

#endif /* HFI1_MODEL_PACKET_H */
