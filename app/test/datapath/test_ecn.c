/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* FECN becomes CE in the ECN-capable frames of a marked packet, and changes nothing else. */

#include <rte_ip.h>

#include "hfi1_congestion.h"
#include "hfi1_test_fault.h"

#define FRAME_SIZE 100U
#define CE 3U

struct shape {
	unsigned int tags;
	uint16_t type;
	uint8_t first_byte; /* version, and on IPv4 the header's length */
	uint8_t traffic_class;
	uint16_t id;
};

static uint16_t sender;
static uint16_t receiver;

/* Returns where the IP header starts. */
static uint32_t
write_frame(uint8_t *frame, struct shape shape)
{
	static const rte_be16_t tag_types[] = {RTE_BE16(RTE_ETHER_TYPE_VLAN),
					       RTE_BE16(RTE_ETHER_TYPE_QINQ)};
	uint32_t at = 2 * RTE_ETHER_ADDR_LEN;
	struct rte_ipv4_hdr ip;

	for (unsigned int byte = 0; byte < FRAME_SIZE; byte++)
		frame[byte] = 2 + 7 * byte;
	for (unsigned int left = shape.tags; left != 0; left--, at += sizeof(struct rte_vlan_hdr))
		memcpy(frame + at, &tag_types[left - 1], sizeof(tag_types[0]));
	frame[at++] = shape.type >> 8;
	frame[at++] = shape.type;
	if (shape.first_byte >> 4 == 6) {
		frame[at] = 0x60 | shape.traffic_class >> 4;
		frame[at + 1] = shape.traffic_class << 4 | 0x9;
		return at;
	}
	ip = (struct rte_ipv4_hdr){.version_ihl = shape.first_byte,
				   .type_of_service = shape.traffic_class,
				   .packet_id = shape.id};
	memcpy(frame + at, &ip, sizeof(ip));
	ip.hdr_checksum = ~rte_raw_cksum(frame + at, rte_ipv4_hdr_len(&ip));
	memcpy(frame + at, &ip, sizeof(ip));
	return at;
}

static int
check_frame(struct shape shape, uint32_t length, bool gets_ce)
{
	uint8_t frame[FRAME_SIZE];
	struct rte_mbuf *mbuf;
	bool as_expected;

	write_frame(frame, shape);
	mbuf = test_mbuf(test_pool, frame, length, FRAME_SIZE);
	EXPECT(test_send(sender, 0, &mbuf, 1) == 1 && test_receive(receiver, 0, &mbuf, 1) == 1);
	shape.traffic_class |= gets_ce ? CE : 0;
	write_frame(frame, shape);
	as_expected = test_mbuf_holds(mbuf, frame, length);
	rte_pktmbuf_free(mbuf);
	TEST_ASSERT(as_expected, "type 0x%04x behind %u tags, class 0x%02x, %u bytes", shape.type,
		    shape.tags, shape.traffic_class, length);
	return TEST_SUCCESS;
}

static void
make_marking_pair(const char *devargs, uint32_t packets)
{
	sender = test_port_up("cc=off", 1, NULL);
	receiver = test_port_up(devargs, 1, NULL);
	RTE_VERIFY(test_wait_peers(sender, 1) && rte_eth_promiscuous_enable(receiver) == 0);
	TEST_INJECT(receiver, HFI1_MODEL_FECN, .context = test_context(receiver, 0),
		    .count = packets);
}

static const struct shape capable[] = {
	{0, RTE_ETHER_TYPE_IPV4, 0x45, 2},
	{0, RTE_ETHER_TYPE_IPV4, 0x47, 1},
	{0, RTE_ETHER_TYPE_IPV6, 0x60, 2},
};

static int
test_every_traffic_class_behind_every_tag(void)
{
	unsigned int marked = 0;

	make_marking_pair("", 0);
	for (unsigned int index = 0; index < RTE_DIM(capable); index++) {
		for (unsigned int variant = 0; variant < 3 * 256; variant++) {
			const bool gets_ce = variant % 4 == 1 || variant % 4 == 2;
			struct shape shape = capable[index];

			shape.tags = variant / 256;
			shape.traffic_class = variant % 256;
			EXPECT_OK(check_frame(shape, FRAME_SIZE, gets_ce));
			marked += gets_ce;
		}
	}
	EXPECT_EQ(test_xstat(receiver, "cc_ce_marked"), marked);
	return TEST_SUCCESS;
}

static int
test_other_frames_are_untouched(void)
{
	static const struct shape others[] = {
		{0, RTE_ETHER_TYPE_ARP, 0x45, 2},
		{1, RTE_ETHER_TYPE_MPLS, 0x45, 2},
		{0, RTE_ETHER_TYPE_IPV4, 0x60, 2},
		{0, RTE_ETHER_TYPE_IPV6, 0x45, 0x22},
		{0, FRAME_SIZE - RTE_ETHER_HDR_LEN, 0x45, 2},
	};

	make_marking_pair("", 0);
	for (unsigned int index = 0; index < RTE_DIM(others); index++)
		EXPECT_OK(check_frame(others[index], FRAME_SIZE, false));
	for (uint32_t length = RTE_ETHER_HDR_LEN; length < FRAME_SIZE; length++) {
		EXPECT_OK(check_frame((struct shape){2, RTE_ETHER_TYPE_IPV4, 0x45, 2}, length,
				      length >= 22 + 20));
		EXPECT_OK(check_frame((struct shape){1, RTE_ETHER_TYPE_IPV6, 0x60, 1}, length,
				      length >= 18 + 40));
	}
	return TEST_SUCCESS;
}

static int
test_only_a_marked_packet_gets_ce(void)
{
	struct rte_mbuf *mbufs[10];
	uint8_t frame[FRAME_SIZE];

	make_marking_pair("", 1);
	write_frame(frame, capable[0]);
	for (unsigned int index = 0; index < RTE_DIM(mbufs); index++)
		mbufs[index] = test_mbuf(test_pool, frame, sizeof(frame), sizeof(frame));
	EXPECT_EQ(test_send(sender, 0, mbufs, RTE_DIM(mbufs)), RTE_DIM(mbufs));
	/* The mark must last from one burst to the next. */
	for (unsigned int index = 0; index < RTE_DIM(mbufs); index++) {
		EXPECT_EQ(test_receive(receiver, 0, mbufs, 1), 1);
		rte_pktmbuf_free(mbufs[0]);
	}
	EXPECT_EQ(test_xstat(receiver, "cc_ce_marked"), RTE_DIM(mbufs));
	return check_frame(capable[0], FRAME_SIZE, false);
}

static int
test_off_sets_no_ce(void)
{
	make_marking_pair("cc=off", 0);
	EXPECT_OK(check_frame(capable[0], FRAME_SIZE, false));
	EXPECT_EQ(test_xstat(receiver, "cc_fecn_seen"), 1);
	return TEST_SUCCESS;
}

/* The id takes the checksum through all of its values. */
static int
test_every_checksum_stays_right_or_stays_wrong(void)
{
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(test_pool);
	uint8_t *frame = (uint8_t *)rte_pktmbuf_append(mbuf, FRAME_SIZE);
	unsigned int mistakes = 0;

	for (uint32_t variant = 0; variant < 4 << 16; variant++) {
		const bool spoilt = variant >> 17;
		struct shape shape = {0, RTE_ETHER_TYPE_IPV4, 0x45, 1 + (variant >> 16 & 1),
				      variant};
		uint8_t *ip = frame + write_frame(frame, shape);

		ip[8] += spoilt;
		mistakes +=
			hfi1_mark_ce(&mbuf, 1) != 1 ||
			(rte_raw_cksum(ip, sizeof(struct rte_ipv4_hdr)) != UINT16_MAX) != spoilt;
	}
	rte_pktmbuf_free(mbuf);
	EXPECT_EQ(mistakes, 0);
	return TEST_SUCCESS;
}

static struct unit_test_suite suite = {
	.suite_name = "hfi1 FECN to CE",
	.unit_test_cases =
		{
			TEST_PORT_CASE(test_every_traffic_class_behind_every_tag),
			TEST_PORT_CASE(test_other_frames_are_untouched),
			TEST_PORT_CASE(test_only_a_marked_packet_gets_ce),
			TEST_PORT_CASE(test_off_sets_no_ce),
			TEST_PORT_CASE(test_every_checksum_stays_right_or_stays_wrong),
			TEST_CASES_END(),
		},
};

HFI1_REGISTER_SUITE(hfi1_ecn_autotest, suite);
