/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Heads and decoders against bytes that are spelt out here. The software adapter shares the
 * driver's layout headers, so it would not notice a field in the wrong place.
 */

#include <inttypes.h>

#include "hfi1_decode.h"
#include "hfi1_pio_header.h"
#include "hfi1_test.h"

#define ENTRY_SIZE 128U
#define EAGER_SIZE 0x40000U
#define EAGER_COUNT 32U

/* SC 0x13, SL 5, LID 0x1234 to 0x0abc, P_Key 0x8001, context 11, job key 0x4a17, 64 bytes */
static const uint8_t header_9b[] = {
	0x30, 0x52, 0x0a, 0xbc, 0x00, 0x1f, 0x12, 0x34,				/* LRH */
	0xe8, 0x00, 0x80, 0x01, 0x00, 0x80, 0x00, 0x0b, 0x00, 0x00, 0x00, 0x00, /* BTH */
	0x00, 0x00, 0x00, 0x40, 0x17, 0x4a, 0x00, 0x00,				/* KDETH */
};

/* The same from LID 0x561234 and send context 0x21 to LID 0x780abc, in 24 flits */
static const uint8_t header_16b[] = {
	0x34, 0x12, 0x86, 0x01, 0xbc, 0x0a, 0x38, 0x41,				/* LIDs */
	0x09, 0x75, 0x01, 0x80, 0x21, 0x0b, 0x00, 0x00,				/* L4, entropy */
	0xe8, 0x00, 0x80, 0x01, 0x00, 0x80, 0x00, 0x0b, 0x00, 0x00, 0x00, 0x00, /* BTH */
	0x00, 0x00, 0x00, 0x40, 0x17, 0x4a, 0x00, 0x00,				/* KDETH */
};

/* Eager, buffer 3, block 5, sequence 1; on 9B, 31 DW with the header 16 DW in, and SC bit 4 */
#define RHF_OPA100 UINT64_C(0x000100051803901f)
#define RHF_CN5000_9B UINT64_C(0x11e100050003901f)
/* 48 DW with the header 14 DW in */
#define RHF_CN5000_16B UINT64_C(0x1180e00500039030)

static alignas(8) uint8_t queue[2 * ENTRY_SIZE];
static uint64_t error_queue[2];
static const struct hfi1_context context = {.header_queue = queue, .error_queue = error_queue};
static const struct hfi1_hdrq_position second = {ENTRY_SIZE, 1};
static const struct hfi1_receive receive = {
	.entry_size = ENTRY_SIZE,
	.entry_shift = 7,
	.eager_size = EAGER_SIZE,
	.eager_count = EAGER_COUNT,
};

static void
make_head(struct hfi1_pio_header *head, enum hfi1_chip chip, bool is_16b)
{
	const struct hfi1_context_info from = {
		.sizes.send_ctxt = 0x21,
		.base = {.jkey = 0x4a17, .bthqp = 0x80},
		.chip = chip,
		.port = chip == HFI1_CHIP_CN5000 ? 2 : 1,
	};
	const struct hfi1_path path = {
		.lid = is_16b ? 0x561234 : 0x1234, .pkey = 0x8001, .sl = 5, .sc = 0x13, .vl = 6};

	hfi1_pio_header_init(head, &from, &path,
			     (struct hfi1_destination){is_16b ? 0x780abc : 0x0abc, is_16b}, 0xe8);
}

static int
test_heads_have_every_field_in_place(void)
{
	static const struct {
		enum hfi1_chip chip;
		bool is_16b;
		uint64_t pbc;
	} cases[] = {
		{HFI1_CHIP_OPA100, false, 0x0000000042006020},
		{HFI1_CHIP_CN5000, false, 0x21000abc42316020},
		{HFI1_CHIP_CN5000, true, 0x21780abc43216032},
	};

	for (unsigned int index = 0; index < RTE_DIM(cases); index++) {
		const bool is_16b = cases[index].is_16b;
		const size_t size = is_16b ? sizeof(header_16b) : sizeof(header_9b);
		uint8_t expected[sizeof(header_16b)];
		struct hfi1_pio_header head;
		uint8_t *bytes = (uint8_t *)&head + HFI1_PBC_SIZE;

		memcpy(expected, is_16b ? header_16b : header_9b, size);
		make_head(&head, cases[index].chip, is_16b);
		/* A head serves many packets, and none may leave a trace. */
		hfi1_pio_header_finish(&head, 0xff, 127, 0);
		hfi1_pio_header_finish(&head, 11, 1, HFI1_PBC_CREDIT_RETURN);
		TEST_ASSERT_EQUAL(head.pbc, cases[index].pbc, "PBC %" PRIx64, head.pbc);
		TEST_ASSERT_BUFFERS_ARE_EQUAL(bytes, expected, size, "header %u", index);
		TEST_ASSERT(hfi1_pio_header_software(&head) == bytes + size, "software words");

		hfi1_pio_header_set_becn(&head);
		hfi1_pio_header_finish(&head, 11, 1, 0);
		expected[is_16b ? 3 : 12] |= is_16b ? 0x80 : 0x40;
		TEST_ASSERT_BUFFERS_ARE_EQUAL(bytes, expected, size, "header %u with BECN", index);
	}
	return TEST_SUCCESS;
}

/* PSM2 ips_proto_pbc_update and OPX opx_hfi1_tx_send_egr_16B, for P bytes after the header. */
static int
test_lengths_and_credits(void)
{
	struct hfi1_pio_header head;

	for (uint32_t blocks = 0; blocks <= HFI1_MAX_PAYLOAD / 64; blocks++) {
		uint32_t p = blocks * 64;

		make_head(&head, HFI1_CHIP_OPA100, false);
		hfi1_pio_header_finish(&head, 0, blocks, 0);
		TEST_ASSERT_EQUAL((head.pbc & 0xfff), 16 + p / 4, "9B PBC, P %u", p);
		TEST_ASSERT_EQUAL(rte_be_to_cpu_16(head.as_9b.length_dw), 15 + p / 4, "P %u", p);
		TEST_ASSERT_EQUAL(hfi1_pio_header_blocks(&head, blocks), 1 + p / 64, "P %u", p);

		p += blocks != 0 ? HFI1_16B_LEAD_SIZE : 0;
		make_head(&head, HFI1_CHIP_CN5000, true);
		hfi1_pio_header_finish(&head, 0, blocks, 0);
		TEST_ASSERT_EQUAL((head.pbc & 0xfff), 20 + p / 4, "16B PBC, P %u", p);
		TEST_ASSERT_EQUAL(head.as_16b.source >> 20, 9 + p / 8, "P %u", p);
		TEST_ASSERT_EQUAL(hfi1_pio_header_blocks(&head, blocks), (80 + p + 63) / 64, "P %u",
				  p);
	}
	make_head(&head, HFI1_CHIP_OPA100, false);
	TEST_ASSERT(hfi1_pio_header_blocks(&head, HFI1_BLOCKS(60)) == 2 &&
			    hfi1_pio_header_blocks(&head, HFI1_BLOCKS(1514)) == 25 &&
			    hfi1_pio_header_blocks(&head, HFI1_BLOCKS(9018)) == 142,
		    "credits of common frames");
	return TEST_SUCCESS;
}

static int
test_the_largest_payload_fits_ring_and_link(void)
{
	struct hfi1_pio_header head;

	make_head(&head, HFI1_CHIP_CN5000, true);
	for (uint32_t credits = 32; credits <= HFI1_MAX_CREDITS; credits++) {
		for (uint32_t mtu = 1024; mtu <= HFI1_MAX_PAYLOAD; mtu += 1024) {
			uint32_t bytes = hfi1_max_payload(credits, mtu);
			uint32_t blocks = hfi1_pio_header_blocks(&head, bytes / 64);

			TEST_ASSERT(bytes % 64 == 0 && blocks <= credits &&
					    bytes + HFI1_16B_LEAD_SIZE <= mtu,
				    "%u bytes with %u credits and MTU %u", bytes, credits, mtu);
			TEST_ASSERT(blocks == credits || bytes + 64 + HFI1_16B_LEAD_SIZE > mtu,
				    "%u bytes is not the most", bytes);
		}
	}
	return TEST_SUCCESS;
}

/* Returns the header, which ends at the RHF of the second entry. */
static uint8_t *
fill_entry(bool is_16b)
{
	uint8_t *header = queue + sizeof(queue) - 8 - (is_16b ? 64 : 56);

	memset(queue, 0, sizeof(queue));
	memcpy(header, is_16b ? header_16b : header_9b,
	       is_16b ? sizeof(header_16b) : sizeof(header_9b));
	return header;
}

static struct hfi1_packet
decode(uint64_t rhf)
{
	struct hfi1_packet packet = {0};

	(void)hfi1_decode(&receive, &context, second, rhf,
			  rhf >> 60 == 0 ? HFI1_CHIP_OPA100 : HFI1_CHIP_CN5000, &packet);
	return packet;
}

static int
test_both_formats_fill_one_descriptor(void)
{
	static const uint64_t flags[] = {RHF_OPA100, RHF_CN5000_9B, RHF_CN5000_16B};

	for (unsigned int index = 0; index < RTE_DIM(flags); index++) {
		const uint64_t rhf = flags[index];
		const bool is_16b = rhf == RHF_CN5000_16B;
		uint8_t *header = fill_entry(is_16b);
		struct hfi1_packet packet = decode(rhf);

		TEST_ASSERT(packet.slid == (is_16b ? 0x561234 : 0x1234) &&
				    packet.dlid == (is_16b ? 0x780abc : 0x0abc),
			    "LIDs %x and %x", packet.slid, packet.dlid);
		TEST_ASSERT(packet.pkey == 0x8001 && packet.sc == 0x13 && packet.opcode == 0xe8 &&
				    packet.is_16b == is_16b,
			    "fields of entry %u", index);
		TEST_ASSERT(packet.marks == 0 && !packet.migrated && !packet.multicast, "flags");
		TEST_ASSERT(packet.software == queue + sizeof(queue) - 8 - 28, "software words");
		TEST_ASSERT(packet.payload == 3 * EAGER_SIZE + 5 * 64 + (is_16b ? 56 : 0) &&
				    packet.payload_size == 64,
			    "%u bytes at %u", packet.payload_size, packet.payload);

		header[is_16b ? 7 : 12] ^= is_16b ? 0x10 : 0x80;
		TEST_ASSERT(decode(rhf).marks == HFI1_MARK_FECN && !decode(rhf).migrated, "FECN");
		header[is_16b ? 3 : 12] ^= is_16b ? 0x80 : 0x40;
		TEST_ASSERT_EQUAL(decode(rhf).marks, (HFI1_MARK_FECN | HFI1_MARK_BECN), "both");

		header = fill_entry(is_16b);
		header[is_16b ? 20 : 9] ^= is_16b ? 0x80 : 0x40;
		TEST_ASSERT(decode(rhf).migrated && decode(rhf).marks == 0, "migration");
		header[is_16b ? 9 : 2] |= is_16b ? 0xf0 : 0xc0;
		TEST_ASSERT(decode(rhf).multicast, "multicast");
	}
	return TEST_SUCCESS;
}

static int
test_error_flags_of_both_chips(void)
{
	const uint64_t flagged = RHF_CN5000_9B | UINT64_C(1) << 63;

	for (unsigned int bit = 51; bit < 64; bit++) {
		const uint64_t flag = UINT64_C(1) << bit;

		TEST_ASSERT_EQUAL(hfi1_decode_errors(&receive, &context, second, RHF_OPA100 | flag,
						     HFI1_CHIP_OPA100),
				  (bit >= 53 ? flag : 0), "OPA100, bit %u", bit);
		/* The low bits hold the tail. An entry that the RHF does not flag is an old one. */
		error_queue[1] = flag | 0x7ffff;
		TEST_ASSERT_EQUAL(
			hfi1_decode_errors(&receive, &context, second, flagged, HFI1_CHIP_CN5000),
			flag, "CN5000, bit %u", bit);
		TEST_ASSERT_EQUAL(hfi1_decode_errors(&receive, &context, second, RHF_CN5000_9B,
						     HFI1_CHIP_CN5000),
				  0, "an old error");
	}
	error_queue[1] = 0;
	TEST_ASSERT(hfi1_decode_errors(&receive, &context, second, flagged, HFI1_CHIP_CN5000) != 0,
		    "an error with no cause was let through");
	TEST_ASSERT_EQUAL(hfi1_decode_errors(&receive, &context, second,
					     RHF_CN5000_9B | UINT64_C(1) << 31, HFI1_CHIP_CN5000),
			  UINT64_C(1) << 53, "KDETH length");
	return TEST_SUCCESS;
}

static uint64_t
with_field(uint64_t rhf, unsigned int high, unsigned int low, uint64_t value)
{
	return (rhf & ~HFI1_MASK_BITS(high, low)) | value << low;
}

static int
test_what_the_chip_says_is_bounded(void)
{
	const uint64_t no_payload[] = {
		with_field(RHF_OPA100, 15, 15, 0),
		with_field(RHF_OPA100, 11, 0, 14),
		with_field(RHF_OPA100, 26, 16, EAGER_COUNT),
		with_field(RHF_CN5000_9B, 29, 16, 0x2003),
		with_field(with_field(RHF_OPA100, 43, 32, 0xfff), 11, 0, 32),
		with_field(RHF_CN5000_16B, 43, 32, 0xfff),
	};

	fill_entry(false);
	for (unsigned int type = 0; type < 8; type++)
		TEST_ASSERT_EQUAL((decode(with_field(RHF_OPA100, 14, 12, type)).software != NULL),
				  (type == 1), "type %u", type);
	for (unsigned int offset = 0; offset < 512; offset++) {
		TEST_ASSERT_EQUAL((decode(with_field(RHF_OPA100, 52, 44, offset)).software != NULL),
				  (offset <= 16), "9B header at %u DW", offset);
		TEST_ASSERT_EQUAL(
			(decode(with_field(RHF_CN5000_16B, 52, 44, offset)).software != NULL),
			(offset <= 14), "16B header at %u DW", offset);
	}
	for (unsigned int index = 0; index < RTE_DIM(no_payload); index++) {
		struct hfi1_packet packet = decode(no_payload[index]);

		TEST_ASSERT(packet.software != NULL && packet.payload_size == 0, "entry %u", index);
	}
	TEST_ASSERT_EQUAL(decode(with_field(RHF_OPA100, 43, 32, 0xfff)).payload_size, 64,
			  "the last block of a buffer");
	return TEST_SUCCESS;
}

static struct unit_test_suite suite = {
	.suite_name = "hfi1 heads and decoders",
	.unit_test_cases =
		{
			TEST_CASE(test_heads_have_every_field_in_place),
			TEST_CASE(test_lengths_and_credits),
			TEST_CASE(test_the_largest_payload_fits_ring_and_link),
			TEST_CASE(test_both_formats_fill_one_descriptor),
			TEST_CASE(test_error_flags_of_both_chips),
			TEST_CASE(test_what_the_chip_says_is_bounded),
			TEST_CASES_END(),
		},
};

HFI1_REGISTER_SUITE(hfi1_headers_autotest, suite);
