/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Ordinary trace points, since packaged DPDKs compile the fast-path kind out. */

#ifndef HFI1_TRACE_H
#define HFI1_TRACE_H

#include <rte_trace_point.h>

#include "hfi1_atomic.h"

/* clang-format off */
RTE_TRACE_POINT(
	hfi1_trace_rx_burst,
	RTE_TRACE_POINT_ARGS(uint16_t port_id, uint16_t context, uint8_t slow_path,
			     uint8_t dma_tail, uint16_t frames),
	rte_trace_point_emit_u16(port_id);
	rte_trace_point_emit_u16(context);
	rte_trace_point_emit_u8(slow_path);
	rte_trace_point_emit_u8(dma_tail);
	rte_trace_point_emit_u16(frames);
)

RTE_TRACE_POINT(
	hfi1_trace_rx_header,
	RTE_TRACE_POINT_ARGS(uint64_t error_flags, uint16_t port_id, uint16_t context,
			     uint16_t header_length, uint16_t total_length,
			     uint16_t eager_index, uint8_t eager_update, uint8_t type),
	rte_trace_point_emit_u64(error_flags);
	rte_trace_point_emit_u16(port_id);
	rte_trace_point_emit_u16(context);
	rte_trace_point_emit_u16(header_length);
	rte_trace_point_emit_u16(total_length);
	rte_trace_point_emit_u16(eager_index);
	rte_trace_point_emit_u8(eager_update);
	rte_trace_point_emit_u8(type);
)
/* clang-format on */

/* Lets a burst skip gathering a trace point's arguments. */
#define HFI1_IS_TRACED(point) ((HFI1_LOAD(__##point) & __RTE_TRACE_FIELD_ENABLE_MASK) != 0)

#endif /* HFI1_TRACE_H */
