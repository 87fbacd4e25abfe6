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

/* Returns false at once if no packet waits. */
bool hfi1_model_tap_read(struct hfi1_model_tap *tap, struct hfi1_model_packet *packet);

/* Packets that found the tap's ring full. */
uint64_t hfi1_model_tap_missed(const struct hfi1_model_tap *tap);

void hfi1_model_tap_close(struct hfi1_model_tap *tap);

#endif /* HFI1_MODEL_CAPTURE_H */
