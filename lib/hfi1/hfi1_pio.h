/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Writes a packet into the PIO ring. Every block is written whole and once, by aligned stores in
 * rising order; the first goes through the SOP window (Linux pio_copy.c pio_copy).
 */

#ifndef HFI1_PIO_H
#define HFI1_PIO_H

#include "hfi1_pio_header.h"
#include "hfi1_simd.h"

/*
 * A part of a payload. It starts a block and is padded with zeros to end one. The memory behind
 * it must be readable that far.
 */
struct hfi1_sge {
	const void *data;
	size_t length;
};

/* position is the packet's first block in a ring of that many credits. */
typedef void hfi1_pio_write_t(const struct hfi1_context *context, uint32_t credits,
			      uint32_t position, const struct hfi1_pio_header *pio_header,
			      const struct hfi1_sge *sges, unsigned int count);

hfi1_pio_write_t hfi1_pio_write_baseline, hfi1_pio_write_avx2, hfi1_pio_write_avx512;

hfi1_pio_write_t *hfi1_pio_writer(enum hfi1_simd simd);

#endif /* HFI1_PIO_H */
