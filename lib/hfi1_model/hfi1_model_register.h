/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* A process's list of the files that have a context. */

#ifndef HFI1_MODEL_REGISTER_H
#define HFI1_MODEL_REGISTER_H

#include "hfi1_model_file.h"

int hfi1_model_file_register(struct model_file *file);
void hfi1_model_file_unregister(struct model_file *file);

#endif /* HFI1_MODEL_REGISTER_H */
