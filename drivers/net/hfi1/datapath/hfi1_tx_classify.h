/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Which peer a frame is for. */

#ifndef HFI1_TX_CLASSIFY_H
#define HFI1_TX_CLASSIFY_H

#include "hfi1_frame.h"
#include "hfi1_tables.h"

/* The slot that a frame's destination is behind, or HFI1_NO_SLOT if it must be flooded. */
static inline uint32_t
hfi1_tx_classify(struct hfi1_tables *tables, const struct rte_mbuf *frame)
{
	struct rte_ether_addr copy;
	const void *mac = hfi1_frame_read(frame, 0, sizeof(copy), &copy);
	uint32_t slot =
		mac == NULL ? HFI1_NO_SLOT : hfi1_mac_table_lookup(&tables->macs, hfi1_mac(mac));

	return hfi1_peer_table_is_reachable(&tables->peers, slot) ? slot : HFI1_NO_SLOT;
}

/* The same. With one peer there is nothing to look up, and a flood is one copy. */
static inline uint32_t
hfi1_tx_destination(struct hfi1_tables *tables, const struct rte_mbuf *frame)
{
	const uint32_t only = HFI1_ACQUIRE(tables->peers.only);

	return only != HFI1_NO_SLOT ? only : hfi1_tx_classify(tables, frame);
}

#endif /* HFI1_TX_CLASSIFY_H */
