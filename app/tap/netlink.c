/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "netlink.h"

#include <errno.h>
#include <net/if.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/if_tun.h>
#include <linux/rtnetlink.h>

#include <rte_string_fns.h>

/* Messages that one call discards. More make the socket readable again. */
#define MOST_DRAINED 256

static struct rtattr *
find(struct rtattr *attribute, int length, unsigned short type)
{
	for (; RTA_OK(attribute, length); attribute = RTA_NEXT(attribute, length)) {
		if ((attribute->rta_type & NLA_TYPE_MASK) == type)
			return attribute;
	}
	return NULL;
}

static struct rtattr *
find_inside(struct rtattr *nest, unsigned short type)
{
	return nest != NULL ? find(RTA_DATA(nest), RTA_PAYLOAD(nest), type) : NULL;
}

/* Of 8 or 32 bits; 0 for an attribute that is missing. */
static uint32_t
number_of(struct rtattr *attribute)
{
	uint32_t number = 0;

	if (attribute != NULL)
		memcpy(&number, RTA_DATA(attribute),
		       RTE_MIN((size_t)RTA_PAYLOAD(attribute), sizeof(number)));
	return number;
}

static void
parse_link(struct nlmsghdr *header, struct tap_link *link)
{
	struct ifinfomsg *message = NLMSG_DATA(header);
	struct rtattr *info = find(IFLA_RTA(message), IFLA_PAYLOAD(header), IFLA_LINKINFO);
	struct rtattr *address = find(IFLA_RTA(message), IFLA_PAYLOAD(header), IFLA_ADDRESS);
	struct rtattr *kind = find_inside(info, IFLA_INFO_KIND);
	struct rtattr *tun = kind != NULL && strcmp(RTA_DATA(kind), "tun") == 0
				     ? find_inside(info, IFLA_INFO_DATA)
				     : NULL;

	*link = (struct tap_link){
		.mtu = number_of(find(IFLA_RTA(message), IFLA_PAYLOAD(header), IFLA_MTU)),
		.is_tap = number_of(find_inside(tun, IFLA_TUN_TYPE)) == IFF_TAP,
		.is_multi_queue = number_of(find_inside(tun, IFLA_TUN_MULTI_QUEUE)) != 0,
		.queues_in_use = number_of(find_inside(tun, IFLA_TUN_NUM_QUEUES)) +
				 number_of(find_inside(tun, IFLA_TUN_NUM_DISABLED_QUEUES)),
	};
	if (address != NULL && RTA_PAYLOAD(address) == sizeof(link->address))
		memcpy(&link->address, RTA_DATA(address), sizeof(link->address));
}

int
tap_netlink_get(const char *name, struct tap_link *link)
{
	struct {
		struct nlmsghdr header;
		struct ifinfomsg message;
		struct rtattr attribute;
		char name[IFNAMSIZ];
	} request = {
		.header = {sizeof(request), RTM_GETLINK, NLM_F_REQUEST},
		.attribute = {RTA_LENGTH(IFNAMSIZ), IFLA_IFNAME},
	};
	union {
		struct nlmsghdr header;
		char bytes[32768];
	} reply;
	const int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	ssize_t length = -1;
	int error;

	if (fd < 0)
		return -errno;
	(void)rte_strscpy(request.name, name, sizeof(request.name));
	/* Linux has answered when send returns. */
	if (send(fd, &request, request.header.nlmsg_len, 0) >= 0)
		length = recv(fd, &reply, sizeof(reply), MSG_DONTWAIT);
	error = errno;
	close(fd);
	if (length < 0)
		return -error;
	if (!NLMSG_OK(&reply.header, length))
		return -EMSGSIZE;
	if (reply.header.nlmsg_type == NLMSG_ERROR)
		return ((struct nlmsgerr *)NLMSG_DATA(&reply.header))->error;
	parse_link(&reply.header, link);
	return 0;
}

int
tap_netlink_watch(void)
{
	const struct sockaddr_nl links = {.nl_family = AF_NETLINK, .nl_groups = RTMGRP_LINK};
	const int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_ROUTE);

	if (fd < 0 || bind(fd, (const struct sockaddr *)&links, sizeof(links)) == 0)
		return fd;
	close(fd);
	return -1;
}

/* The caller asks for the present state, so neither the messages nor their loss matter. */
void
tap_netlink_drain(int watch)
{
	for (int count = 0; count < MOST_DRAINED && recv(watch, NULL, 0, 0) >= 0; count++)
		continue;
}
