/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The switch's slow paths: contention, slow links and faults. */

#ifndef HFI1_MODEL_SWITCH_H
#define HFI1_MODEL_SWITCH_H

#include "hfi1_model_file.h"
#include "hfi1_model_packet.h"

/* The verdict after hfi1_model_peer_map() has failed, whose errno it takes. */
int hfi1_model_switch_no_receiver(const struct model_file *file);

void hfi1_model_switch_new_sender(const struct model_file *file, struct model_view *peer);
/* Sets FECN, with a chance that rises with the receiver's queue. */
void hfi1_model_switch_mark(struct model_file *file, struct model_view *peer,
			    struct model_packet *packet);

/* The sender's link and the receiver's, for an adapter with any of its flags set. */
int hfi1_model_switch_leave(const struct model_file *file);
void hfi1_model_switch_left(const struct model_file *file, uint32_t length);
int hfi1_model_switch_arrive(struct model_file *file, struct model_view *peer,
			     struct model_packet *packet);

/* The negative errno that an injected fault gives this SDMA request, or 0. */
int hfi1_model_switch_sdma_fault(struct model_file *file);

#endif /* HFI1_MODEL_SWITCH_H */
