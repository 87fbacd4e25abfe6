/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The reader's side of the capture tap. */

#ifndef HFI1_MODEL_CAPTURE_H
#define HFI1_MODEL_CAPTURE_H

#include "hfi1_model_tap.h"

struct hfi1_model_tap;

/* One tap a fabric, else -EBUSY. It holds the fabric. Senders never wait for its reader. */
int hfi1_model_tap_open(struct hfi1_model_fabric *fabric, struct hfi1_model_tap **tap,
			struct hfi1_error *error);

/* Returns false at once if no packet waits, or if the oldest is still being written. */
bool hfi1_model_tap_read(struct hfi1_model_tap *tap, struct hfi1_model_packet *packet);

/* Takes no more packets. Those in the tap can be read, and any still being written are missed. */
void hfi1_model_tap_stop(struct hfi1_model_tap *tap);

/* Packets that found the tap's ring full, or that their sender never finished writing. */
uint64_t hfi1_model_tap_missed(const struct hfi1_model_tap *tap);

void hfi1_model_tap_close(struct hfi1_model_tap *tap);

#endif /* HFI1_MODEL_CAPTURE_H */
