/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* EAL, and the ethdev port. */

#ifndef TAP_PORT_H
#define TAP_PORT_H

#include <rte_mempool.h>

#include "settings.h"

/* One mbuf holds any ordinary frame, and five the largest. Only the pages in use are resident. */
#define TAP_MBUF_ROOM 16384U
#define TAP_FRAME_MBUFS 5U

struct tap_port {
	uint16_t id;
	/* Rx has pools of its own, so that frames that cannot leave never stop it. */
	struct rte_mempool *tx_pools[TAP_MAX_QUEUES];
};

/* Starts EAL, with a worker lcore for each queue, and the port. Returns 0 or an exit status. */
int tap_port_open(struct tap_port *port, const struct tap_settings *settings);
void tap_port_close(const struct tap_port *port);

#endif /* TAP_PORT_H */
