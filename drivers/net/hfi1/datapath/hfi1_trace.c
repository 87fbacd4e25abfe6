/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* This must come first: it turns the trace points below into their own registration. */
#include <rte_trace_point_register.h>

#include "hfi1_trace.h"

RTE_TRACE_POINT_REGISTER(hfi1_trace_rx_burst, pmd.net.hfi1.rx.burst)
RTE_TRACE_POINT_REGISTER(hfi1_trace_rx_header, pmd.net.hfi1.rx.header)
