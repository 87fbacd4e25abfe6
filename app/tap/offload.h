/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Between virtio-net headers and mbufs' offload fields. False means a frame that is malformed. */

#ifndef TAP_OFFLOAD_H
#define TAP_OFFLOAD_H

#include <stdbool.h>

#include <linux/virtio_net.h>

#include <rte_mbuf.h>

bool tap_offload_from_header(struct rte_mbuf *frame, const struct virtio_net_hdr *header);
bool tap_offload_to_header(const struct rte_mbuf *frame, struct virtio_net_hdr *header);

#endif /* TAP_OFFLOAD_H */
