/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_pseudo_header.h"

#define LEAST_EXTENSION 8U

#define ADDRESS_SIZE sizeof(struct in6_addr)
/* RFC 8200 section 4.4 */
#define ROUTING_TYPE 2
#define ROUTING_SEGMENTS_LEFT 3
#define ROUTING_ADDRESSES 8U

enum routing_type {
	ROUTING_SOURCE = 0,
	ROUTING_MOBILE = 2,
	ROUTING_RPL = 3,
	ROUTING_SEGMENTS = 4,
};

/* RFC 6554 section 3: the bytes left out of the last address, and those of padding after it */
#define RPL_ELIDED(header) ((header)[4] & 0xfU)
#define RPL_PADDING(header) ((header)[5] >> 4U)

#define OPTION_PAD1 0
#define OPTION_HOME_ADDRESS 201

/* Passes the header at *at, of the type in *protocol. False if none is there, within the length. */
static bool
pass_extension(const uint8_t *ip, uint32_t length, uint32_t *at, int *protocol)
{
	size_t size;
	int next;

	if (*at + LEAST_EXTENSION > length)
		return false;
	next = rte_ipv6_get_next_ext(ip + *at, *protocol, &size);
	if (next < 0 || *at + size > length)
		return false;
	*protocol = next;
	*at += size;
	return true;
}

int
hfi1_ipv6_protocol(const uint8_t *ip, uint32_t length)
{
	int protocol = ip[offsetof(struct rte_ipv6_hdr, proto)];
	uint32_t at = sizeof(struct rte_ipv6_hdr);

	while (pass_extension(ip, length, &at, &protocol))
		continue;
	return at == length ? protocol : -1;
}

/* Replaces the destination by the route's last (RFC 8200 section 8.1). False if that is unknown. */
static bool
follow_route(const uint8_t *header, uint32_t size, uint8_t *destination)
{
	const uint8_t type = header[ROUTING_TYPE];
	const uint32_t elided = type == ROUTING_RPL ? RPL_ELIDED(header) : 0;
	const uint32_t tail =
		ADDRESS_SIZE - elided + (type == ROUTING_RPL ? RPL_PADDING(header) : 0);

	if (header[ROUTING_SEGMENTS_LEFT] == 0)
		return true;
	if (ROUTING_ADDRESSES + tail > size || (type != ROUTING_SOURCE && type != ROUTING_MOBILE &&
						type != ROUTING_RPL && type != ROUTING_SEGMENTS))
		return false;
	/* A segment list has the last hop first: RFC 8754 section 2 */
	memcpy(destination + elided,
	       header + (type == ROUTING_SEGMENTS ? ROUTING_ADDRESSES : size - tail),
	       ADDRESS_SIZE - elided);
	return true;
}

/* A mobile node sums its home address: RFC 6275 section 11.3.1 */
static void
find_home_address(const uint8_t *header, uint32_t size, uint8_t *source)
{
	for (uint32_t at = 2; at + 2 + ADDRESS_SIZE <= size;
	     at += header[at] == OPTION_PAD1 ? 1 : 2 + header[at + 1]) {
		if (header[at] == OPTION_HOME_ADDRESS && header[at + 1] == ADDRESS_SIZE)
			memcpy(source, header + at + 2, ADDRESS_SIZE);
	}
}

static bool
find_ipv6_addresses(const uint8_t *ip, uint32_t length, uint8_t *addresses)
{
	int protocol = ip[offsetof(struct rte_ipv6_hdr, proto)];

	for (uint32_t at = sizeof(struct rte_ipv6_hdr);;) {
		const uint32_t start = at;
		const int type = protocol;

		if (!pass_extension(ip, length, &at, &protocol))
			return true;
		if (type == IPPROTO_DSTOPTS)
			find_home_address(ip + start, at - start, addresses);
		if (type == IPPROTO_ROUTING &&
		    !follow_route(ip + start, at - start, addresses + ADDRESS_SIZE))
			return false;
	}
}

/* A source route ends in the destination, until its pointer has passed that: RFC 791 section 3.1 */
static void
follow_source_route(const uint8_t *ip, uint32_t length, uint8_t *destination)
{
	for (uint32_t at = sizeof(struct rte_ipv4_hdr), size;
	     at + IPOPT_OFFSET < length && ip[at] != IPOPT_EOL; at += size) {
		size = ip[at] == IPOPT_NOP ? 1 : ip[at + IPOPT_OLEN];
		if (size == 0 || at + size > length)
			return;
		if ((ip[at] == IPOPT_LSRR || ip[at] == IPOPT_SSRR) &&
		    size >= IPOPT_MINOFF - 1 + sizeof(struct in_addr) &&
		    ip[at + IPOPT_OFFSET] <= size)
			memcpy(destination, ip + at + size - sizeof(struct in_addr),
			       sizeof(struct in_addr));
	}
}

int32_t
hfi1_routed_address_sum(const uint8_t *ip, uint32_t length, bool ipv4)
{
	uint8_t addresses[2 * ADDRESS_SIZE];

	memcpy(addresses, ip + hfi1_ip_addresses_offset(ipv4), hfi1_ip_addresses_size(ipv4));
	if (ipv4)
		follow_source_route(ip, length, addresses + sizeof(struct in_addr));
	else if (!find_ipv6_addresses(ip, length, addresses))
		return -1;
	return rte_raw_cksum(addresses, hfi1_ip_addresses_size(ipv4));
}
