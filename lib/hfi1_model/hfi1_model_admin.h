/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Managing software fabrics: for dpdk-hfi1 and for tests. Calls return a negative errno and word
 * the failure. All may be made from any thread of any process of the fabric's user.
 */

#ifndef HFI1_MODEL_ADMIN_H
#define HFI1_MODEL_ADMIN_H

#include "hfi1_model_attach.h"
#include "hfi1_model_capture.h"
#include "hfi1_model_holders.h"
#include "hfi1_model_inject.h"
#include "hfi1_model_inspect.h"
#include "hfi1_model_remove.h"
#include "hfi1_model_settings_file.h"
#include "hfi1_model_sysfs.h"

#endif /* HFI1_MODEL_ADMIN_H */
