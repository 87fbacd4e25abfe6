/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_test_ip.h"

#include <rte_random.h>
#include <rte_thash.h>

#define OPTIONS_SIZE 8U

static void
put_16(struct test_ip *packet, uint32_t at, uint16_t value)
{
	packet->bytes[at] = value >> 8;
	packet->bytes[at + 1] = value;
}

static void
build_l2(struct test_ip *packet, uint16_t from, uint16_t to)
{
	const struct rte_ether_addr macs[] = {test_mac(to), test_mac(from)};
	uint32_t at = sizeof(macs);

	memcpy(packet->bytes, macs, sizeof(macs));
	for (unsigned int tags = packet->tags; tags > 0; tags--, at += RTE_VLAN_HLEN)
		put_16(packet, at, tags == 2 ? RTE_ETHER_TYPE_QINQ : RTE_ETHER_TYPE_VLAN);
	put_16(packet, at, packet->ipv6 ? RTE_ETHER_TYPE_IPV6 : RTE_ETHER_TYPE_IPV4);
}

static void
build_ipv4(struct test_ip *packet, uint32_t l4_length)
{
	struct rte_ipv4_hdr *ip = (void *)(packet->bytes + packet->l2_length);

	ip->version_ihl = 0x40 | packet->l3_length / RTE_IPV4_IHL_MULTIPLIER;
	ip->type_of_service = 0;
	ip->total_length = rte_cpu_to_be_16(packet->l3_length + l4_length);
	ip->fragment_offset =
		rte_cpu_to_be_16(packet->fragment ? RTE_IPV4_HDR_MF_FLAG : RTE_IPV4_HDR_DF_FLAG);
	ip->next_proto_id = packet->protocol;
	ip->hdr_checksum = 0;
	ip->hdr_checksum = rte_ipv4_cksum(ip);
}

static void
build_ipv6(struct test_ip *packet, uint32_t l4_length)
{
	struct rte_ipv6_hdr *ip = (void *)(packet->bytes + packet->l2_length);
	uint8_t *extension = (uint8_t *)(ip + 1);

	ip->vtc_flow = RTE_BE32(6U << 28);
	ip->payload_len = rte_cpu_to_be_16(packet->l3_length - sizeof(*ip) + l4_length);
	ip->proto = packet->protocol;
	if (packet->l3_length == sizeof(*ip))
		return;
	ip->proto = packet->fragment ? IPPROTO_FRAGMENT : IPPROTO_DSTOPTS;
	memset(extension, 0, OPTIONS_SIZE);
	extension[0] = packet->protocol;
}

static void
build_l4(struct test_ip *packet, uint32_t l4_length)
{
	const uint32_t at = packet->l2_length + packet->l3_length;
	const void *ip = packet->bytes + packet->l2_length;
	const bool tcp = packet->protocol == IPPROTO_TCP;
	struct rte_ipv6_hdr plain;
	uint16_t checksum;

	if (tcp)
		packet->bytes[at + offsetof(struct rte_tcp_hdr, data_off)] = 5 << 4;
	else
		put_16(packet, at + offsetof(struct rte_udp_hdr, dgram_len), l4_length);
	packet->l4_checksum_at = at + (tcp ? offsetof(struct rte_tcp_hdr, cksum)
					   : offsetof(struct rte_udp_hdr, dgram_cksum));
	put_16(packet, packet->l4_checksum_at, 0);
	/* DPDK's function knows no extension headers. */
	memcpy(&plain, ip, sizeof(plain));
	plain.proto = packet->protocol;
	plain.payload_len = rte_cpu_to_be_16(l4_length);
	checksum = packet->ipv6 ? rte_ipv6_udptcp_cksum(&plain, packet->bytes + at)
				: rte_ipv4_udptcp_cksum(ip, packet->bytes + at);
	memcpy(packet->bytes + packet->l4_checksum_at, &checksum, sizeof(checksum));
}

void
test_ip_build(struct test_ip *packet, uint16_t from, uint16_t to)
{
	const bool tcp = packet->protocol == IPPROTO_TCP;
	const uint32_t l4_length =
		packet->payload + (tcp ? sizeof(struct rte_tcp_hdr) : sizeof(struct rte_udp_hdr));

	packet->l2_length = RTE_ETHER_HDR_LEN + packet->tags * RTE_VLAN_HLEN;
	packet->l3_length =
		packet->ipv6 ? sizeof(struct rte_ipv6_hdr) : sizeof(struct rte_ipv4_hdr);
	if (packet->options || (packet->ipv6 && packet->fragment))
		packet->l3_length += OPTIONS_SIZE;
	packet->length = packet->l2_length + packet->l3_length + l4_length + packet->padding;
	for (uint32_t at = 0; at < packet->length; at += sizeof(uint64_t))
		memcpy(packet->bytes + at, &(uint64_t){rte_rand()}, sizeof(uint64_t));
	build_l2(packet, from, to);
	if (packet->ipv6)
		build_ipv6(packet, l4_length);
	else
		build_ipv4(packet, l4_length);
	packet->l4_checksum_at = 0;
	if (!packet->fragment && (tcp || packet->protocol == IPPROTO_UDP))
		build_l4(packet, l4_length);
}

void
test_ip_random(struct test_ip *packet, uint16_t from, uint16_t to)
{
	static const uint8_t protocols[] = {IPPROTO_TCP, IPPROTO_TCP,  IPPROTO_UDP,
					    IPPROTO_UDP, IPPROTO_SCTP, IPPROTO_ICMP};

	packet->ipv6 = rte_rand_max(2) == 0;
	packet->options = rte_rand_max(4) == 0;
	packet->fragment = rte_rand_max(8) == 0;
	packet->protocol = protocols[rte_rand_max(RTE_DIM(protocols))];
	packet->tags = rte_rand_max(2) * rte_rand_max(3);
	packet->payload = rte_rand_max(rte_rand_max(2) == 0 ? 20 : 1400);
	packet->padding = rte_rand_max(2) * rte_rand_max(9);
	test_ip_build(packet, from, to);
}

uint32_t
test_ip_hash(const struct test_ip *packet, bool ports, const uint8_t *key)
{
	const uint8_t *ip = packet->bytes + packet->l2_length;
	uint32_t words = packet->ipv6 ? RTE_THASH_V6_L3_LEN : RTE_THASH_V4_L3_LEN;
	uint32_t tuple[RTE_THASH_V6_L4_LEN];

	memcpy(tuple,
	       ip + (packet->ipv6 ? offsetof(struct rte_ipv6_hdr, src_addr)
				  : offsetof(struct rte_ipv4_hdr, src_addr)),
	       words * sizeof(*tuple));
	if (ports)
		memcpy(&tuple[words++], ip + packet->l3_length, sizeof(*tuple));
	for (uint32_t word = 0; word < words; word++)
		tuple[word] = rte_be_to_cpu_32(tuple[word]);
	return rte_softrss(tuple, words, key);
}
