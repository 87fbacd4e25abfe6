/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The fields of an mbuf that bursts read and write 16 bytes at a time. */

#ifndef HFI1_MBUF_SSE_H
#define HFI1_MBUF_SSE_H

#include <rte_mbuf.h>
#include <rte_vect.h>

static inline void
hfi1_mbuf_init(struct rte_mbuf *mbuf, uint64_t rearm, uint64_t ol_flags, uint32_t length)
{

	RTE_BUILD_BUG_ON(offsetof(struct rte_mbuf, ol_flags) !=
			 offsetof(struct rte_mbuf, data_off) + 8);
	RTE_BUILD_BUG_ON(offsetof(struct rte_mbuf, pkt_len) !=
			 offsetof(struct rte_mbuf, packet_type) + 4);
	RTE_BUILD_BUG_ON(offsetof(struct rte_mbuf, data_len) !=
			 offsetof(struct rte_mbuf, packet_type) + 8);
	_mm_storeu_si128(RTE_PTR_ADD(mbuf, offsetof(struct rte_mbuf, data_off)),
			 _mm_set_epi64x(ol_flags, rearm));
	_mm_storeu_si128(RTE_PTR_ADD(mbuf, offsetof(struct rte_mbuf, packet_type)),
			 _mm_set_epi64x(length, (uint64_t)length << 32));
}

#endif /* HFI1_MBUF_SSE_H */
