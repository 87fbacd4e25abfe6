/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The software adapter as a backend: all that the driver knows of it. */

#ifndef HFI1_MODEL_H
#define HFI1_MODEL_H

#include "hfi1_backend.h"
#include "hfi1_error.h"

/* Plugs a new adapter into the named fabric, which is made with default settings if need be. */
int hfi1_model_attach(const char *name, struct hfi1_adapter **adapter, struct hfi1_error *error);

/* Reaches an adapter that another process plugged in. */
int hfi1_model_join(const char *name, unsigned int unit, struct hfi1_adapter **adapter,
		    struct hfi1_error *error);

/* A directory that lasts as long as the fabric, where its users may keep files of their own. */
const char *hfi1_model_directory(const struct hfi1_adapter *adapter);

#endif /* HFI1_MODEL_H */
