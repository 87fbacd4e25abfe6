/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The settings file in a fabric's directory. */

#ifndef HFI1_MODEL_SETTINGS_STORE_H
#define HFI1_MODEL_SETTINGS_STORE_H

#include "hfi1_model_fabric.h"

int hfi1_model_settings_store(int directory_fd, const struct hfi1_model_settings *settings);
/* Fills in the handle's settings. */
int hfi1_model_settings_load(struct hfi1_model_fabric *fabric, struct hfi1_error *error);

#endif /* HFI1_MODEL_SETTINGS_STORE_H */
