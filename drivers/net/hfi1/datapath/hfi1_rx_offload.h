/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Filters and receive offloads. All are software, in passes of their own that are skipped if off.
 */

#ifndef HFI1_RX_OFFLOAD_H
#define HFI1_RX_OFFLOAD_H

#include "hfi1_datapath.h"

#define HFI1_RX_FILTERS (HFI1_RX_MAC_FILTER | HFI1_RX_VLAN_FILTER | HFI1_RX_RULES)
#define HFI1_RX_OUTER_CHECKSUMS (HFI1_RX_OUTER_IP_CHECKSUM | HFI1_RX_OUTER_UDP_CHECKSUM)
#define HFI1_RX_L4_CHECKSUMS                                                                       \
	(HFI1_RX_TCP_CHECKSUM | HFI1_RX_UDP_CHECKSUM | HFI1_RX_OUTER_UDP_CHECKSUM)
#define HFI1_RX_CHECKSUMS                                                                          \
	(HFI1_RX_IP_CHECKSUM | HFI1_RX_TCP_CHECKSUM | HFI1_RX_UDP_CHECKSUM |                       \
	 HFI1_RX_OUTER_CHECKSUMS)

/* Filters frames and fills in what the queue's offloads promise. Returns how many remain. */
uint16_t hfi1_rx_offload(struct hfi1_rxq *rxq, uint32_t offloads, struct rte_mbuf **mbufs,
			 uint16_t count);

/* hfi1_rx_filter.c */
bool hfi1_rx_passes_mac_filter(const struct hfi1_filter *filter, const struct rte_mbuf *frame);
/* Applies the filters and the flow rules. Returns how many frames remain. */
uint16_t hfi1_rx_filter(struct hfi1_rxq *rxq, uint32_t offloads, struct rte_mbuf **mbufs,
			uint16_t count);

struct hfi1_datapath;

/*
 * For at most a batch of frames whose sender had outdated flow rules. Drops those that the port's
 * present rules would send to another queue, and returns how many remain.
 */
uint16_t hfi1_rx_drop_misdirected(const struct hfi1_datapath *dp, struct hfi1_rxq *rxq,
				  struct rte_mbuf **mbufs, uint16_t count);

/* hfi1_rx_checksum.c */
struct hfi1_headers;
/*
 * Returns the mbuf's checksum flags. If an outer checksum offload is on, the IP and L4 flags of a
 * tunnel's frame describe the packet inside the tunnel.
 */
uint64_t hfi1_rx_check_checksums(const struct rte_mbuf *frame, const struct hfi1_headers *headers,
				 uint32_t offloads);

#endif /* HFI1_RX_OFFLOAD_H */
