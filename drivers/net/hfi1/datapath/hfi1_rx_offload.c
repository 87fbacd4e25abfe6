/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Filters and receive offloads. All are software, in a pass of their own that is skipped if off. */

#include "hfi1_chain.h"
#include "hfi1_frame.h"
#include "hfi1_rx.h"

#define CHECKSUMS (HFI1_RX_IP_CHECKSUM | HFI1_RX_TCP_CHECKSUM | HFI1_RX_UDP_CHECKSUM)

static bool
is_listed(const uint64_t *list, uint32_t count, uint64_t mac)
{
	for (uint32_t index = 0; index < count; index++) {
		if (HFI1_LOAD(list[index]) == mac)
			return mac != 0;
	}
	return false;
}

static bool
passes_mac_filter(const struct hfi1_filter *filter, const struct rte_mbuf *frame)
{
	uint64_t mac = hfi1_mac(rte_pktmbuf_mtod(frame, const void *));

	if (is_listed(filter->unicast, HFI1_LOAD(filter->unicast_end), mac))
		return true;
	return (mac & HFI1_MAC_GROUP) != 0 &&
	       (mac == HFI1_BROADCAST || HFI1_LOAD(filter->all_multicast) ||
		is_listed(filter->multicast, HFI1_LOAD(filter->multicast_end), mac));
}

/* Untagged frames always pass, and so do those whose tag only gives a priority. */
static bool
passes_vlan_filter(const struct hfi1_filter *filter, const struct rte_mbuf *frame)
{
	const struct rte_ether_hdr *ether = rte_pktmbuf_mtod(frame, const struct rte_ether_hdr *);
	const struct rte_vlan_hdr *tag = (const void *)(ether + 1);
	uint32_t vlan;

	if (!hfi1_is_vlan_type(ether->ether_type) ||
	    frame->data_len < sizeof(*ether) + sizeof(*tag))
		return true;
	vlan = rte_be_to_cpu_16(tag->vlan_tci) & RTE_ETHER_MAX_VLAN_ID;
	return vlan == 0 || (HFI1_LOAD(filter->vlans[vlan / 64]) >> (vlan % 64) & 1) != 0;
}

static uint64_t
check_l4(const struct rte_mbuf *frame, const struct rte_net_hdr_lens *lengths, bool ipv4, bool tcp)
{
	const void *ip = rte_pktmbuf_mtod_offset(frame, const void *, lengths->l2_len);
	const uint32_t offset = lengths->l2_len + lengths->l3_len;
	const uint32_t header = tcp ? sizeof(struct rte_tcp_hdr) : sizeof(struct rte_udp_hdr);
	const uint32_t total = hfi1_ip_length(ip, ipv4);
	uint16_t length = total - lengths->l3_len;
	struct rte_udp_hdr copy;
	const struct rte_udp_hdr *udp;
	uint16_t sum;

	if (total < lengths->l3_len + header || lengths->l2_len + total > frame->pkt_len)
		return RTE_MBUF_F_RX_L4_CKSUM_BAD;
	sum = hfi1_chain_sum(hfi1_chain_at(frame, offset), length);
	udp = rte_pktmbuf_read(frame, offset, sizeof(copy), &copy);
	/* Only on IPv4 may UDP go without. */
	if (!tcp && udp != NULL && udp->dgram_cksum == 0)
		return ipv4 ? RTE_MBUF_F_RX_L4_CKSUM_GOOD : RTE_MBUF_F_RX_L4_CKSUM_BAD;
	if (hfi1_l4_sum(ip, sizeof(struct rte_ipv6_hdr), ipv4, tcp ? IPPROTO_TCP : IPPROTO_UDP,
			length, sum) == UINT16_MAX)
		return RTE_MBUF_F_RX_L4_CKSUM_GOOD;
	/* A routing header changes the address that is summed. */
	return ipv4 || lengths->l3_len == sizeof(struct rte_ipv6_hdr)
		       ? RTE_MBUF_F_RX_L4_CKSUM_BAD
		       : RTE_MBUF_F_RX_L4_CKSUM_UNKNOWN;
}

static uint64_t
check_checksums(const struct rte_mbuf *frame, uint32_t offloads, uint32_t ptype,
		const struct rte_net_hdr_lens *lengths)
{
	const bool ipv4 = RTE_ETH_IS_IPV4_HDR(ptype) != 0;
	const uint32_t l4 = ptype & RTE_PTYPE_L4_MASK;
	const uint32_t least = ipv4 ? sizeof(struct rte_ipv4_hdr) : sizeof(struct rte_ipv6_hdr);
	uint64_t flags = 0;

	if ((!ipv4 && !RTE_ETH_IS_IPV6_HDR(ptype)) || lengths->l3_len < least ||
	    lengths->l2_len + (ipv4 ? lengths->l3_len : least) > frame->data_len)
		return 0;
	if (ipv4 && (offloads & HFI1_RX_IP_CHECKSUM) != 0)
		flags = rte_raw_cksum(rte_pktmbuf_mtod_offset(frame, const void *, lengths->l2_len),
				      lengths->l3_len) == UINT16_MAX
				? RTE_MBUF_F_RX_IP_CKSUM_GOOD
				: RTE_MBUF_F_RX_IP_CKSUM_BAD;
	/* A large frame has no checksum to check, and says so already. */
	if ((frame->ol_flags & RTE_MBUF_F_RX_LRO) != 0)
		return flags;
	if ((l4 == RTE_PTYPE_L4_TCP && (offloads & HFI1_RX_TCP_CHECKSUM) != 0) ||
	    (l4 == RTE_PTYPE_L4_UDP && (offloads & HFI1_RX_UDP_CHECKSUM) != 0))
		flags |= check_l4(frame, lengths, ipv4, l4 == RTE_PTYPE_L4_TCP);
	return flags;
}

static void
inspect(struct hfi1_rxq *rxq, uint32_t offloads, struct rte_mbuf *frame)
{
	struct rte_net_hdr_lens lengths;
	uint32_t ptype = hfi1_frame_parse(frame, &lengths);
	uint64_t flags;

	if ((offloads & HFI1_RX_PTYPE) != 0)
		frame->packet_type = ptype;
	if ((offloads & CHECKSUMS) == 0)
		return;
	flags = check_checksums(frame, offloads, ptype, &lengths);
	frame->ol_flags |= flags;
	if ((flags & (RTE_MBUF_F_RX_IP_CKSUM_BAD | RTE_MBUF_F_RX_L4_CKSUM_BAD)) != 0)
		hfi1_count(&rxq->counters, HFI1_RX_BAD_CHECKSUM, 1);
}

/* Does for all frames what one look at the first can settle, and returns the work that is left. */
static uint32_t
offload_in_common(const struct hfi1_rxq *rxq, uint32_t offloads, struct rte_mbuf **mbufs,
		  uint16_t count)
{
	const struct rte_ether_hdr *ether =
		rte_pktmbuf_mtod(mbufs[0], const struct rte_ether_hdr *);
	struct rte_net_hdr_lens lengths;
	uint32_t ptype;

	if ((offloads & HFI1_RX_MAC_FILTER) != 0 && (rxq->same & HFI1_SAME_DESTINATION) != 0 &&
	    passes_mac_filter(&rxq->common.tables->filter, mbufs[0]))
		offloads &= ~HFI1_RX_MAC_FILTER;
	if ((rxq->same & HFI1_SAME_KIND) == 0 || hfi1_is_vlan_type(ether->ether_type))
		return offloads;
	offloads &= ~HFI1_RX_VLAN_FILTER;
	if ((offloads & (HFI1_RX_PTYPE | CHECKSUMS)) != HFI1_RX_PTYPE)
		return offloads;
	ptype = hfi1_frame_parse(mbufs[0], &lengths);
	/* Other types depend on bytes that were not compared. */
	if ((ptype & RTE_PTYPE_L3_MASK) != RTE_PTYPE_L3_IPV4 && ptype != RTE_PTYPE_L2_ETHER)
		return offloads;
	for (uint16_t index = 0; index < count; index++)
		mbufs[index]->packet_type = ptype;
	return offloads & ~HFI1_RX_PTYPE;
}

uint16_t
hfi1_rx_offload(struct hfi1_rxq *rxq, uint32_t offloads, struct rte_mbuf **mbufs, uint16_t count)
{
	const struct hfi1_filter *filter = &rxq->common.tables->filter;
	uint16_t kept = 0;

	if (count != 0)
		offloads = offload_in_common(rxq, offloads, mbufs, count);
	if (offloads == 0)
		return count;

	for (uint16_t index = 0; index < count; index++) {
		struct rte_mbuf *frame = mbufs[index];

		if (((offloads & HFI1_RX_MAC_FILTER) != 0 && !passes_mac_filter(filter, frame)) ||
		    ((offloads & HFI1_RX_VLAN_FILTER) != 0 && !passes_vlan_filter(filter, frame))) {
			hfi1_count(&rxq->counters, HFI1_RX_FILTERED, 1);
			rxq->bytes -= frame->pkt_len;
			rte_pktmbuf_free(frame);
			continue;
		}
		if ((offloads & (HFI1_RX_PTYPE | CHECKSUMS)) != 0)
			inspect(rxq, offloads, frame);
		mbufs[kept++] = frame;
	}
	return kept;
}
