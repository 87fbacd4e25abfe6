/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Troubles that only a person can mend, worded in the status page for the program to log: Linux
 * hfi1_user.h hfi1_status.freezemsg
 */

#ifndef HFI1_MODEL_MESSAGE_H
#define HFI1_MODEL_MESSAGE_H

#include "hfi1_model_fabric.h"

/* Looks for troubles, and tells each context of this process. */
void hfi1_model_messages_update(struct hfi1_model_fabric *fabric);

#endif /* HFI1_MODEL_MESSAGE_H */
