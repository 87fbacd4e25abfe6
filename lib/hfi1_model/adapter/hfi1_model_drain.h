/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * The copy from the PIO ring to an eager buffer. Ordinary stores are fastest when the receiver
 * shares our last cache. When it does not, each line must first be fetched from it, and stores that
 * pass the caches are twice as fast. Threads move, so both ways are timed now and then.
 */

#ifndef HFI1_MODEL_DRAIN_H
#define HFI1_MODEL_DRAIN_H

#include "hfi1_model_file.h"
#include "hfi1_model_packet.h"

const struct model_copy *hfi1_model_copy_choose(void);

/* Moves the payload of a 9B packet, and returns false if a block of it was not written. */
bool hfi1_model_drain(const struct model_file *file, struct model_view *peer,
		      const struct model_packet *packet, uint8_t *to);

#endif /* HFI1_MODEL_DRAIN_H */
