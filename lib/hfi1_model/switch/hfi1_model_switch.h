/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The switch's slow paths: blocked heads of line, contention, slow links and faults. */

#ifndef HFI1_MODEL_SWITCH_H
#define HFI1_MODEL_SWITCH_H

#include "hfi1_model_file.h"
#include "hfi1_model_packet.h"

/* For a receiver whose lock is taken: spins a little, and returns whether it has the lock. */
bool hfi1_model_switch_contend(struct model_file *file, struct model_view *peer);
/* The verdict for a packet that its receiver cannot take now: to wait, or to be dropped. */
int hfi1_model_switch_block(struct model_file *file, struct model_wait *wait,
			    struct model_view *peer, enum model_stall cause);
/* A full receiver that is lossless holds the packet back. A lossy one loses it, or its payload. */
int hfi1_model_switch_overflow(struct model_file *file, struct model_wait *wait,
			       struct model_view *peer, int verdict);

void hfi1_model_switch_new_sender(const struct model_file *file, struct model_view *peer);
/* Sets FECN, with a chance that rises with the receiver's queue. */
void hfi1_model_switch_mark(struct model_file *file, struct model_view *peer,
			    struct model_packet *packet);

/* The sender's link and the receiver's, for an adapter with any of its flags set. */
int hfi1_model_switch_leave(const struct model_file *file);
void hfi1_model_switch_left(const struct model_file *file, uint32_t length);
int hfi1_model_switch_arrive(struct model_file *file, struct model_view *peer,
			     struct model_packet *packet);

#endif /* HFI1_MODEL_SWITCH_H */
