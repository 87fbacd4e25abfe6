/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_datapath.h"

struct hfi1_datapath *hfi1_datapaths[RTE_MAX_ETHPORTS];
