/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Which frames the application gets: address and VLAN filters, and the flow rules' own part. */

#include "hfi1_rules.h"
#include "hfi1_rx_offload.h"
#include "hfi1_rx_unpack.h"
#include "hfi1_tx_steer.h"

bool
hfi1_rx_passes_mac_filter(const struct hfi1_filter *filter, const struct rte_mbuf *frame)
{
	uint64_t mac = hfi1_mac(rte_pktmbuf_mtod(frame, const void *));

	/* 0 marks an empty place in the list. */
	if (mac != 0 && hfi1_mac_is_among(filter->unicast, HFI1_LOAD(filter->unicast_end), mac))
		return true;
	return (mac & HFI1_MAC_GROUP) != 0 &&
	       (mac == HFI1_BROADCAST || HFI1_LOAD(filter->all_multicast) ||
		hfi1_mac_is_among(filter->multicast, HFI1_LOAD(filter->multicast_end), mac));
}

/* Untagged frames always pass, and so do those whose tag only gives a priority. */
static bool
passes_vlan_filter(const struct hfi1_filter *filter, const struct rte_mbuf *frame)
{
	const uint32_t vlan =
		hfi1_rx_vlan(rte_pktmbuf_mtod(frame, const uint8_t *), frame->data_len);

	return vlan == 0 || (HFI1_LOAD(filter->vlans[vlan / 64]) >> (vlan % 64) & 1) != 0;
}

static inline bool
passes_filters(const struct hfi1_filter *filter, uint32_t offloads, const struct rte_mbuf *frame)
{
	return ((offloads & HFI1_RX_MAC_FILTER) == 0 || hfi1_rx_passes_mac_filter(filter, frame)) &&
	       ((offloads & HFI1_RX_VLAN_FILTER) == 0 || passes_vlan_filter(filter, frame));
}

static inline void
mark_and_count(struct hfi1_rxq *rxq, const struct hfi1_wire_rule *rule, struct rte_mbuf *frame)
{
	if ((rule->actions & HFI1_ACTION_COUNT) != 0) {
		struct hfi1_rule_count *count = &rxq->rule_counts[rule->counter];

		HFI1_STORE(count->frames, count->frames + 1);
		HFI1_STORE(count->bytes, count->bytes + frame->pkt_len);
	}
	if ((rule->actions & HFI1_ACTION_FLAG) != 0)
		frame->ol_flags |= RTE_MBUF_F_RX_FDIR;
	if ((rule->actions & HFI1_ACTION_MARK) != 0) {
		frame->ol_flags |= RTE_MBUF_F_RX_FDIR | RTE_MBUF_F_RX_FDIR_ID;
		frame->hash.fdir.hi = rule->mark;
	}
}

uint16_t
hfi1_rx_filter(struct hfi1_rxq *rxq, uint32_t offloads, struct rte_mbuf **mbufs, uint16_t count)
{
	const struct hfi1_filter *filter = &rxq->common.tables->filter;
	const struct hfi1_rules *rules = HFI1_ACQUIRE(filter->rules);
	const struct hfi1_tunnel_ports *tunnels = &rxq->common.tables->tunnel_ports;
	const bool is_isolated = HFI1_LOAD(filter->isolated);
	/* Senders have done the steering, so rules that only steer matter to few frames here. */
	const bool matches_all = rules != NULL && (rules->actions & ~HFI1_STEERING_ACTIONS) != 0;
	uint16_t kept = 0;

	if (!matches_all && !is_isolated &&
	    (offloads & (HFI1_RX_MAC_FILTER | HFI1_RX_VLAN_FILTER)) == 0)
		return count;
	for (uint16_t index = 0; index < count; index++) {
		struct rte_mbuf *frame = mbufs[index];
		bool passes = !is_isolated && passes_filters(filter, offloads, frame);
		const struct hfi1_rule *rule = rules != NULL && (matches_all || !passes)
						       ? hfi1_rules_match(rules, frame, 0, tunnels)
						       : NULL;
		enum hfi1_counter reason = HFI1_RX_FILTERED;

		if (rule != NULL) {
			mark_and_count(rxq, rule->wire, frame);
			passes |= is_isolated || (rule->wire->actions & HFI1_STEERING_ACTIONS) != 0;
			if ((rule->wire->actions & HFI1_ACTION_DROP) != 0) {
				passes = false;
				reason = HFI1_RX_FLOW_DROPPED;
			}
		}
		if (likely(passes)) {
			mbufs[kept++] = frame;
			continue;
		}
		hfi1_count(&rxq->counters, reason, 1);
		rxq->bytes -= frame->pkt_len;
		rte_pktmbuf_free(frame);
	}
	return kept;
}

uint16_t
hfi1_rx_drop_misdirected(const struct hfi1_datapath *dp, struct hfi1_rxq *rxq,
			 struct rte_mbuf **mbufs, uint16_t count)
{
	const struct hfi1_wire_steering *steering = &dp->tables->steering;
	struct hfi1_steered steered;
	struct hfi1_hash_key key;
	uint16_t kept = 0;

	if (steering->hash_kinds != 0)
		hfi1_hash_prepare(&key, steering->key);
	hfi1_steer(dp,
		   (struct hfi1_steering){steering, &key, HFI1_ACQUIRE(dp->tables->filter.rules)},
		   0, mbufs, count, &steered);
	for (uint16_t index = 0; index < count; index++) {
		if (steered.queues[index] == rxq->common.index) {
			mbufs[kept++] = mbufs[index];
			continue;
		}
		rxq->bytes -= mbufs[index]->pkt_len;
		rte_pktmbuf_free(mbufs[index]);
	}
	hfi1_count(&rxq->counters, HFI1_RX_MISSED, count - kept);
	hfi1_count(&rxq->counters, HFI1_RX_MISDIRECTED, count - kept);
	return kept;
}
