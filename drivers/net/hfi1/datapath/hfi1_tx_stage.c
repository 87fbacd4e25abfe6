/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Frames that need work before they enter the ring. The mbuf may be shared, so it is left alone. */

#include "hfi1_frame.h"
#include "hfi1_tx.h"

static bool
gather(const struct rte_mbuf *segment, uint8_t *to)
{
	uint32_t left = segment->pkt_len;

	for (uint32_t segments = segment->nb_segs; segments != 0 && segment != NULL; segments--) {
		if (segment->data_len > left)
			return false;
		memcpy(to, rte_pktmbuf_mtod(segment, const void *), segment->data_len);
		to += segment->data_len;
		left -= segment->data_len;
		segment = segment->next;
	}
	return left == 0;
}

static bool
fill_l4(uint8_t *ip, uint32_t available, uint32_t ip_header_size, bool ipv4, bool tcp)
{
	const uint32_t field = tcp ? offsetof(struct rte_tcp_hdr, cksum)
				   : offsetof(struct rte_udp_hdr, dgram_cksum);
	uint32_t total = hfi1_ip_length(ip, ipv4);
	uint8_t *l4 = ip + ip_header_size;
	uint16_t length = total - ip_header_size;
	uint16_t checksum;

	if (total > available || total < ip_header_size + field + sizeof(checksum))
		return false;
	hfi1_store16(l4 + field, 0);
	checksum = ~hfi1_l4_sum(ip, ip_header_size, ipv4, tcp ? IPPROTO_TCP : IPPROTO_UDP, length,
				rte_raw_cksum(l4, length));
	/* In UDP, 0 means that there is none. */
	hfi1_store16(l4 + field, checksum == 0 && !tcp ? UINT16_MAX : checksum);
	return true;
}

static bool
fill_checksums(const struct rte_mbuf *frame, uint64_t asked, uint8_t *bytes)
{
	const uint64_t l4 = asked & RTE_MBUF_F_TX_L4_MASK;
	const bool ipv4 = (frame->ol_flags & RTE_MBUF_F_TX_IPV6) == 0;
	uint32_t offset = frame->l2_len;
	uint8_t *ip;

	if ((frame->ol_flags & (RTE_MBUF_F_TX_OUTER_IPV4 | RTE_MBUF_F_TX_OUTER_IPV6)) != 0)
		offset += frame->outer_l2_len + frame->outer_l3_len;
	if (frame->l3_len < (ipv4 ? sizeof(struct rte_ipv4_hdr) : sizeof(struct rte_ipv6_hdr)) ||
	    offset + frame->l3_len > frame->pkt_len)
		return false;
	ip = bytes + offset;
	if (ipv4 && (asked & RTE_MBUF_F_TX_IP_CKSUM) != 0) {
		uint8_t *field = ip + offsetof(struct rte_ipv4_hdr, hdr_checksum);

		hfi1_store16(field, 0);
		hfi1_store16(field, ~rte_raw_cksum(ip, frame->l3_len));
	}
	if (l4 != (frame->ol_flags & RTE_MBUF_F_TX_L4_MASK) ||
	    (l4 != RTE_MBUF_F_TX_TCP_CKSUM && l4 != RTE_MBUF_F_TX_UDP_CKSUM))
		return true;
	return fill_l4(ip, frame->pkt_len - offset, frame->l3_len, ipv4,
		       l4 == RTE_MBUF_F_TX_TCP_CKSUM);
}

bool
hfi1_tx_stage(const struct rte_mbuf *frame, uint64_t checksums, uint8_t *to)
{
	uint64_t asked = frame->ol_flags & checksums;

	return gather(frame, to) && (asked == 0 || fill_checksums(frame, asked, to));
}
