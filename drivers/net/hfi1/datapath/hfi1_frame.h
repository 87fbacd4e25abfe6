/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* What is inside an Ethernet frame. */

#ifndef HFI1_FRAME_H
#define HFI1_FRAME_H

#include <rte_ether.h>
#include <rte_ip.h>
#include <rte_mbuf.h>
#include <rte_net.h>
#include <rte_tcp.h>
#include <rte_udp.h>

#include "hfi1_compat.h"

/* A frame is at most its MTU, the Ethernet header and this many VLAN tags. */
#define HFI1_MAX_VLAN_TAGS 2U
#define HFI1_FRAME_OVERHEAD (RTE_ETHER_HDR_LEN + HFI1_MAX_VLAN_TAGS * sizeof(struct rte_vlan_hdr))

/* The longer of the two plain stacks of headers, TCP and UDP on IPv4. */
#define HFI1_PLAIN_HEADERS                                                                         \
	(RTE_ETHER_HDR_LEN + sizeof(struct rte_ipv4_hdr) + sizeof(struct rte_tcp_hdr))

/* A frame may start at any address, and DPDK's unaligned_uint16_t is aligned on x86. */
static inline uint16_t
hfi1_load16(const void *at)
{
	uint16_t value;

	memcpy(&value, at, sizeof(value));
	return value;
}

static inline void
hfi1_store16(void *at, uint16_t value)
{
	memcpy(at, &value, sizeof(value));
}

static inline uint32_t
hfi1_load32(const void *at)
{
	uint32_t value;

	memcpy(&value, at, sizeof(value));
	return value;
}

static inline bool
hfi1_is_vlan_type(rte_be16_t type)
{
	return type == RTE_BE16(RTE_ETHER_TYPE_VLAN) || type == RTE_BE16(RTE_ETHER_TYPE_QINQ);
}

/* As rte_pktmbuf_read, which runs off the chain if pkt_len is more than the segments hold. */
static inline const void *
hfi1_frame_read(const struct rte_mbuf *frame, uint32_t offset, uint32_t size, void *copy)
{
	uint32_t held = frame->data_len;

	for (const struct rte_mbuf *segment = frame; unlikely(held < offset + size);
	     held += segment->data_len) {
		segment = segment->next;
		if (segment == NULL)
			return NULL;
	}
	return rte_pktmbuf_read(frame, offset, size, copy);
}

/* The length of the Ethernet header with its VLAN tags, and the type that follows them. */
static inline uint32_t
hfi1_frame_l2_length(const struct rte_mbuf *frame, rte_be16_t *type)
{
	for (uint32_t length = RTE_ETHER_HDR_LEN;; length += sizeof(struct rte_vlan_hdr)) {
		const void *found =
			hfi1_frame_read(frame, length - sizeof(*type), sizeof(*type), type);

		*type = found != NULL ? hfi1_load16(found) : 0;
		if (!hfi1_is_vlan_type(*type) || length == HFI1_FRAME_OVERHEAD)
			return length;
	}
}

static inline bool
hfi1_frame_is_mpls(const struct rte_mbuf *frame)
{
	rte_be16_t type;

	(void)hfi1_frame_l2_length(frame, &type);
	return type == RTE_BE16(RTE_ETHER_TYPE_MPLS) || type == RTE_BE16(RTE_ETHER_TYPE_MPLSM);
}

/* The Ethernet types that rte_net_get_ptype looks into. */
static inline bool
hfi1_type_has_more_headers(rte_be16_t type)
{
	return type == RTE_BE16(RTE_ETHER_TYPE_IPV4) || type == RTE_BE16(RTE_ETHER_TYPE_IPV6) ||
	       hfi1_is_vlan_type(type) || type == RTE_BE16(RTE_ETHER_TYPE_MPLS) ||
	       type == RTE_BE16(RTE_ETHER_TYPE_MPLSM);
}

/* As rte_net_get_ptype, which is not called for plain TCP or UDP on IPv4, ARP and the like. */
static inline uint32_t
hfi1_frame_parse(const struct rte_mbuf *frame, struct rte_net_hdr_lens *lengths)
{
	const uint8_t *ether = rte_pktmbuf_mtod(frame, const uint8_t *);
	const uint8_t *ip = ether + RTE_ETHER_HDR_LEN;
	const uint8_t *protocol = ip + offsetof(struct rte_ipv4_hdr, next_proto_id);
	uint32_t type;

	if (frame->data_len >= HFI1_PLAIN_HEADERS &&
	    hfi1_load16(ether + offsetof(struct rte_ether_hdr, ether_type)) ==
		    RTE_BE16(RTE_ETHER_TYPE_IPV4) &&
	    ip[0] == RTE_IPV4_VHL_DEF &&
	    (hfi1_load16(ip + offsetof(struct rte_ipv4_hdr, fragment_offset)) &
	     RTE_BE16(RTE_IPV4_HDR_OFFSET_MASK | RTE_IPV4_HDR_MF_FLAG)) == 0 &&
	    (*protocol == IPPROTO_TCP || *protocol == IPPROTO_UDP)) {
		lengths->l2_len = RTE_ETHER_HDR_LEN;
		lengths->l3_len = sizeof(struct rte_ipv4_hdr);
		return RTE_PTYPE_L2_ETHER | RTE_PTYPE_L3_IPV4 |
		       (*protocol == IPPROTO_TCP ? RTE_PTYPE_L4_TCP : RTE_PTYPE_L4_UDP);
	}
	*lengths = (struct rte_net_hdr_lens){.l2_len = RTE_ETHER_HDR_LEN};
	if (frame->data_len >= RTE_ETHER_HDR_LEN &&
	    !hfi1_type_has_more_headers(
		    hfi1_load16(ether + offsetof(struct rte_ether_hdr, ether_type))))
		return RTE_PTYPE_L2_ETHER;
	type = rte_net_get_ptype(frame, lengths,
				 RTE_PTYPE_L2_MASK | RTE_PTYPE_L3_MASK | RTE_PTYPE_L4_MASK);
	/* rte_net_get_ptype never finds the end of a label stack, and so never says MPLS. */
	if (type == RTE_PTYPE_L2_ETHER && hfi1_frame_is_mpls(frame))
		return RTE_PTYPE_L2_ETHER_MPLS;
	if (HFI1_PTYPE_CONFUSES_VLAN && lengths->l2_len == RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN)
		return (type & ~RTE_PTYPE_L2_MASK) | RTE_PTYPE_L2_ETHER_VLAN;
	return type;
}

/* Both addresses of an IP header, which lie side by side. */
static inline uint32_t
hfi1_ip_addresses_offset(bool ipv4)
{
	return ipv4 ? offsetof(struct rte_ipv4_hdr, src_addr)
		    : offsetof(struct rte_ipv6_hdr, src_addr);
}

static inline uint32_t
hfi1_ip_addresses_size(bool ipv4)
{
	return ipv4 ? 2 * sizeof(struct in_addr) : 2 * sizeof(struct in6_addr);
}

/* The length of an IP packet as its header states it. */
static inline uint32_t
hfi1_ip_length(const uint8_t *header, bool ipv4)
{
	if (ipv4)
		return rte_be_to_cpu_16(
			hfi1_load16(header + offsetof(struct rte_ipv4_hdr, total_length)));
	return sizeof(struct rte_ipv6_hdr) +
	       rte_be_to_cpu_16(hfi1_load16(header + offsetof(struct rte_ipv6_hdr, payload_len)));
}

/* The protocol after IPv6 headers of exactly that length, or -1 if they have another. */
int hfi1_ipv6_protocol(const uint8_t *ip, uint32_t length);
/* The destination for the pseudo-header: a routing header's last (RFC 8200, section 8.1). */
const uint8_t *hfi1_ipv6_final_destination(const uint8_t *ip, uint32_t length);

/* Adds the pseudo-header to the sum of a TCP or UDP segment. All of the IP header must be readable.
 */
static inline uint16_t
hfi1_l4_sum(const uint8_t *ip, uint32_t ip_header_length, bool ipv4, uint8_t protocol,
	    uint16_t length, uint16_t segment_sum)
{
	const uint32_t size = hfi1_ip_addresses_size(ipv4) / 2;
	const uint8_t *source = ip + hfi1_ip_addresses_offset(ipv4);
	const bool is_direct = ipv4 || ip_header_length == sizeof(struct rte_ipv6_hdr);
	const uint16_t parts[] = {
		rte_raw_cksum(source, size),
		rte_raw_cksum(is_direct ? source + size
					: hfi1_ipv6_final_destination(ip, ip_header_length),
			      size),
		rte_cpu_to_be_16(protocol),
		rte_cpu_to_be_16(length),
		segment_sum,
	};

	return rte_raw_cksum(parts, sizeof(parts));
}

#endif /* HFI1_FRAME_H */
