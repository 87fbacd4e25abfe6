/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* IPv6 extension headers. */

#include "hfi1_frame.h"

#define LEAST_EXTENSION 8U

/* RFC 8200 section 4.4; the segment routing header of RFC 8754 lists the last hop first. */
#define ROUTING_TYPE 2
#define ROUTING_SEGMENTS_LEFT 3
#define ROUTING_ADDRESSES 8U
#define ROUTING_TYPE_SEGMENTS 4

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

const uint8_t *
hfi1_ipv6_final_destination(const uint8_t *ip, uint32_t length)
{
	int protocol = ip[offsetof(struct rte_ipv6_hdr, proto)];
	uint32_t at = sizeof(struct rte_ipv6_hdr);

	for (;;) {
		const uint8_t *header = ip + at;
		const bool is_routing = protocol == IPPROTO_ROUTING;

		if (!pass_extension(ip, length, &at, &protocol))
			return ip + offsetof(struct rte_ipv6_hdr, dst_addr);
		if (is_routing && header[ROUTING_SEGMENTS_LEFT] != 0 &&
		    header + ROUTING_ADDRESSES + sizeof(struct in6_addr) <= ip + at)
			return header[ROUTING_TYPE] == ROUTING_TYPE_SEGMENTS
				       ? header + ROUTING_ADDRESSES
				       : ip + at - sizeof(struct in6_addr);
	}
}
