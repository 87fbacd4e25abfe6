/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* What Linux says of its interfaces. Unlike sysfs, netlink is of the caller's namespace. */

#ifndef TAP_NETLINK_H
#define TAP_NETLINK_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_ether.h>

struct tap_link {
	struct rte_ether_addr address;
	uint32_t mtu;
	bool is_tap;
	bool is_multi_queue;
	/* Only a multi-queue interface tells. */
	uint32_t queues_in_use;
};

/* Returns 0 or a negative errno. */
int tap_netlink_get(const char *name, struct tap_link *link);

/* A socket that is readable after any interface has changed, or -1. */
int tap_netlink_watch(void);
void tap_netlink_drain(int watch);

#endif /* TAP_NETLINK_H */
