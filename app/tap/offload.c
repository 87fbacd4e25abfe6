/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The first mbuf of a frame is long enough for any headers that make sense. */

#include "offload.h"

#include <rte_ether.h>
#include <rte_ip.h>
#include <rte_tcp.h>

#define LEAST_IPV6_EXTENSION 8U

struct tcp_frame {
	uint32_t l2_len, l3_len, l4_len;
	bool is_ipv4;
	const struct rte_tcp_hdr *tcp;
};

static uint16_t
load_be16(const uint8_t *bytes)
{
	return bytes[0] << 8 | bytes[1];
}

/* Returns the protocol that follows the IP header and its extensions, and their length. */
static int
pass_ip(const uint8_t *ip, uint32_t available, bool is_ipv4, uint32_t *length)
{
	size_t size;
	int protocol, next;

	if (is_ipv4) {
		*length = rte_ipv4_hdr_len((const struct rte_ipv4_hdr *)ip);
		return *length >= sizeof(struct rte_ipv4_hdr)
			       ? ip[offsetof(struct rte_ipv4_hdr, next_proto_id)]
			       : -1;
	}
	protocol = ip[offsetof(struct rte_ipv6_hdr, proto)];
	*length = sizeof(struct rte_ipv6_hdr);
	while (*length + LEAST_IPV6_EXTENSION <= available &&
	       (next = rte_ipv6_get_next_ext(ip + *length, protocol, &size)) >= 0) {
		protocol = next;
		*length += size;
	}
	return protocol;
}

/* rte_net_get_ptype passes only some stacks of VLAN tags, and Linux makes any. */
static bool
parse_tcp(const struct rte_mbuf *frame, struct tcp_frame *parsed)
{
	const uint8_t *bytes = rte_pktmbuf_mtod(frame, const uint8_t *);
	uint32_t at = RTE_ETHER_HDR_LEN;
	uint16_t type;

	for (;; at += sizeof(struct rte_vlan_hdr)) {
		if (at + sizeof(struct rte_ipv6_hdr) > frame->data_len)
			return false;
		type = load_be16(bytes + at - sizeof(type));
		if (type != RTE_ETHER_TYPE_VLAN && type != RTE_ETHER_TYPE_QINQ)
			break;
	}
	parsed->l2_len = at;
	parsed->is_ipv4 = type == RTE_ETHER_TYPE_IPV4;
	if ((!parsed->is_ipv4 && type != RTE_ETHER_TYPE_IPV6) ||
	    pass_ip(bytes + at, frame->data_len - at, parsed->is_ipv4, &parsed->l3_len) !=
		    IPPROTO_TCP)
		return false;
	at += parsed->l3_len;
	if (at + sizeof(*parsed->tcp) > frame->data_len)
		return false;
	parsed->tcp = (const struct rte_tcp_hdr *)(bytes + at);
	parsed->l4_len = (parsed->tcp->data_off >> 4) * 4;
	return true;
}

static bool
ask_for_tso(struct rte_mbuf *frame, const struct virtio_net_hdr *header)
{
	struct tcp_frame parsed;

	if (!parse_tcp(frame, &parsed) || parsed.l2_len >> RTE_MBUF_L2_LEN_BITS != 0 ||
	    parsed.l3_len >> RTE_MBUF_L3_LEN_BITS != 0)
		return false;
	frame->tx_offload = rte_mbuf_tx_offload(parsed.l2_len, parsed.l3_len, parsed.l4_len,
						header->gso_size, 0, 0, 0);
	frame->ol_flags =
		RTE_MBUF_F_TX_TCP_SEG |
		(parsed.is_ipv4 ? RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM : RTE_MBUF_F_TX_IPV6);
	return true;
}

/*
 * The field holds the pseudo-header's sum, of whatever protocol and in whatever tunnel. ethdev has
 * no flag for that, and the port's offload is software too.
 */
static bool
finish_checksum(struct rte_mbuf *frame, const struct virtio_net_hdr *header)
{
	const uint32_t field = header->csum_start + header->csum_offset;
	uint16_t sum;

	if (field + sizeof(sum) > frame->data_len ||
	    rte_raw_cksum_mbuf(frame, header->csum_start, frame->pkt_len - header->csum_start,
			       &sum) != 0)
		return false;
	/* In UDP, 0 means that there is none: Linux core/dev.c skb_checksum_help */
	sum = sum == UINT16_MAX ? sum : ~sum;
	memcpy(rte_pktmbuf_mtod_offset(frame, void *, field), &sum, sizeof(sum));
	return true;
}

bool
tap_offload_from_header(struct rte_mbuf *frame, const struct virtio_net_hdr *header)
{
	if (header->gso_type != VIRTIO_NET_HDR_GSO_NONE)
		return ask_for_tso(frame, header);
	return (header->flags & VIRTIO_NET_HDR_F_NEEDS_CSUM) == 0 || finish_checksum(frame, header);
}

/*
 * Linux checks the sums of ordinary frames. A large one has its pseudo-header's sum, so Linux
 * takes it as one of its own, which it cuts up and sums only if it goes on to a device that cannot.
 */
bool
tap_offload_to_header(const struct rte_mbuf *frame, struct virtio_net_hdr *header)
{
	struct tcp_frame parsed;

	*header = (struct virtio_net_hdr){0};
	if ((frame->ol_flags & RTE_MBUF_F_RX_LRO) == 0)
		return true;
	if (!parse_tcp(frame, &parsed))
		return false;
	header->flags = VIRTIO_NET_HDR_F_NEEDS_CSUM;
	header->csum_start = parsed.l2_len + parsed.l3_len;
	header->csum_offset = offsetof(struct rte_tcp_hdr, cksum);
	header->hdr_len = header->csum_start + parsed.l4_len;
	header->gso_size = frame->tso_segsz;
	header->gso_type = parsed.is_ipv4 ? VIRTIO_NET_HDR_GSO_TCPV4 : VIRTIO_NET_HDR_GSO_TCPV6;
	if ((parsed.tcp->tcp_flags & RTE_TCP_CWR_FLAG) != 0)
		header->gso_type |= VIRTIO_NET_HDR_GSO_ECN;
	return true;
}
