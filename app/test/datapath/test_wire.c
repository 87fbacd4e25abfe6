/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Version 2 of the wire, byte for byte and in both directions. Once a version is released,
 * a change that fails here needs a new version, not a new test.
 */

#include "hfi1_service.h"
#include "hfi1_test_stranger.h"

/* Bytes are in hex. "|" fills the 64-byte block with zeros, and "XX*N" is N such bytes. */
#define V2 "e7d9 02 "
#define SEGMENT "0102 "
#define PORT "a4a3a2a1 "
#define STRANGER "b4b3b2b1 "
#define PORT_MAC "020000000001 "
#define STRANGER_MAC "020000000002 "
/* Each side's handle for the other. */
#define PORTS_HANDLE "0008 "
#define STRANGERS_HANDLE "3412 "

/* Up to the last eight bytes: flags, segment, handle, to, from, context, queue and reply handle. */
#define MESSAGE_TO_PORT(flags) V2 flags SEGMENT PORTS_HANDLE PORT STRANGER "0b 00" STRANGERS_HANDLE
#define MESSAGE_FROM_PORT(flags)                                                                   \
	V2 flags SEGMENT STRANGERS_HANDLE STRANGER PORT "0b 00" PORTS_HANDLE
/* In frame packets, the last two of those bytes are the top of the sequence, with its epoch. */
#define TO_PORT(flags) V2 flags SEGMENT PORTS_HANDLE PORT STRANGER "0b 01 0007"
#define FROM_PORT(flags) V2 flags SEGMENT STRANGERS_HANDLE STRANGER PORT "0b 01 0002"

/* The key, addresses and hash of the first IPv4 example in DPDK test_thash.c v4_tbl */
#define KEY "6d5a56da255b0ec24167253d43a38fb0d0ca2bcbae7b30b477cb2da38030f20c6a42b73bbeac01fa"
#define IPV4 "0800 45000014 00000000 40fd0000 420995bb a18e6450"
#define HASH "c28f3e32"

/* After the announcement: the hash of a GUID, the host name, an empty group filter, and the end. */
#define ADAPTER "04 04 a459aeae"
#define HOST "08 02 6e31"
#define STOPPED_ENTRIES ADAPTER HOST "02 00 00|"
/* The size of an Rx queue comes after the first: 26,784 blocks, and 2048 packets. */
#define ENTRIES ADAPTER "05 04 a0680000 06 04 00080000" HOST "02 00 00|"

struct bytes {
	alignas(HFI1_BLOCK_SIZE) uint8_t data[512];
	uint32_t size;
};

static struct test_stranger *stranger;
static uint16_t port;

static struct bytes
bytes_of(const char *hex)
{
	struct bytes bytes = {0};

	while (*hex != '\0') {
		const char digits[] = {hex[0], hex[1], '\0'};
		unsigned long count = 1;
		char *end;

		if (*hex == '|')
			bytes.size = RTE_ALIGN_CEIL(bytes.size, HFI1_BLOCK_SIZE);
		if (*hex == '|' || *hex == ' ') {
			hex++;
			continue;
		}
		hex += 2;
		if (*hex == '*') {
			count = strtoul(hex + 1, &end, 10);
			hex = end;
		}
		RTE_VERIFY(bytes.size + count <= sizeof(bytes.data));
		memset(bytes.data + bytes.size, strtoul(digits, NULL, 16), count);
		bytes.size += count;
	}
	return bytes;
}

static void
tell(uint8_t opcode, const char *header, const char *payload)
{
	const struct bytes software = bytes_of(header);
	const struct bytes body = bytes_of(payload);

	RTE_VERIFY(software.size == HFI1_SOFTWARE_SIZE);
	test_stranger_send(stranger, port, opcode == 0xe8 ? 0 : HFI1_CONTROL, opcode, software.data,
			   body.data, body.size);
}

/* Passes over other packets, since keep-alives and syncs come at times of their own. */
static bool
hears_marked(uint8_t opcode, const char *header, const char *payload, bool becn)
{
	const struct bytes software = bytes_of(header);
	const struct bytes body = bytes_of(payload);
	struct hfi1_packet packet;

	RTE_VERIFY(software.size == HFI1_SOFTWARE_SIZE);
	for (const uint64_t deadline = test_deadline(TEST_PATIENCE_MS); !test_is_past(deadline);) {
		if (!test_stranger_take(stranger, &packet))
			rte_delay_us_sleep(200);
		else if (packet.opcode == opcode && packet.payload_size == body.size &&
			 (packet.marks == HFI1_MARK_BECN) == becn &&
			 memcmp(packet.software, software.data, software.size) == 0 &&
			 memcmp(stranger->context.eager + packet.payload, body.data, body.size) ==
				 0)
			return true;
	}
	return false;
}

static bool
hears(uint8_t opcode, const char *header, const char *payload)
{
	return hears_marked(opcode, header, payload, opcode == 0xea);
}

static bool
port_sends(const char *first, const char *second)
{
	const char *const frames[] = {first, second};
	const unsigned int count = RTE_DIM(frames);
	struct rte_mbuf *mbufs[RTE_DIM(frames)];

	for (unsigned int index = 0; index < count; index++) {
		const struct bytes frame = bytes_of(frames[index]);

		mbufs[index] = test_mbuf(test_pool, frame.data, frame.size, frame.size);
	}
	return test_send(port, 1, mbufs, count) == count;
}

/* hash is NULL for none. */
static bool
port_receives(const char *hex, const char *hash)
{
	const struct bytes frame = bytes_of(hex);
	struct rte_mbuf *mbuf;
	bool right;

	if (test_receive(port, 0, &mbuf, 1) != 1)
		return false;
	right = test_mbuf_holds(mbuf, frame.data, frame.size) &&
		((mbuf->ol_flags & RTE_MBUF_F_RX_RSS_HASH) != 0) == (hash != NULL) &&
		(hash == NULL || memcmp(&mbuf->hash.rss, bytes_of(hash).data, 4) == 0);
	rte_pktmbuf_free(mbuf);
	return right;
}

static void
start_both(void)
{
	struct bytes key = bytes_of(KEY);
	const struct rte_eth_conf conf = {
		.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS,
		.rx_adv_conf.rss_conf = {key.data, key.size,
					 RTE_ETH_RSS_NONFRAG_IPV4_TCP |
						 RTE_ETH_RSS_NONFRAG_IPV6_UDP},
	};

	port = test_port_add("segment=0x0201,mac=02:00:00:00:00:01");
	/* The bytes below count on a first announcement from before the start. */
	RTE_VERIFY(
		TEST_EVENTUALLY(HFI1_ACQUIRE(hfi1_processes[port]->port->known_generation) != 0));
	hfi1_port_lock(hfi1_processes[port]);
	hfi1_processes[port]->port->tables.self.from = 0xa1a2a3a4;
	hfi1_processes[port]->port->identity.guid = 1;
	strcpy(hfi1_processes[port]->port->host_name, "n1");
	hfi1_control_of(hfi1_processes[port])->next_review = HFI1_NEVER;
	hfi1_port_unlock(hfi1_processes[port]);
	RTE_VERIFY(test_port_configure(port, 1, 2, &conf, NULL) == 0);
	RTE_VERIFY(rte_eth_dev_start(port) == 0);
	stranger = test_stranger_add();
}

/*
 * An announcement: queues, longest frame, kinds to hash, flags, default queue, the link's MTU,
 * 64 contexts, the key, 128 table entries, eight tunnel ports, the count of addresses, seven
 * reserved, 32 addresses.
 */
static int
meet(void)
{
	start_both();
	tell(0xe9, V2 "00" SEGMENT "ffff 00000000" STRANGER "0b 00 ffff 01000000 00000000", "");
	EXPECT(hears(0xe9,
		     V2 "00" SEGMENT "ffff" STRANGER PORT "0b 00" PORTS_HANDLE "02000000 00*4",
		     "01 00*7 ea05 0810 00 00 0028 0c 00*63 " KEY "00*128 00*16 01 00*7 " PORT_MAC
		     "00*186 " ENTRIES));
	tell(0xe9, MESSAGE_TO_PORT("00") "01000000 02000000",
	     "04 00*7 ea05 0000 00 02 0028 00000b 00*61 00*40 00*128 00*16 01 00*7 " STRANGER_MAC
	     "00*186");
	EXPECT(hears(0xe9, MESSAGE_FROM_PORT("00") "02000000 01000000", ""));
	EXPECT(test_wait_peers(port, 1));
	return TEST_SUCCESS;
}

static int
test_ports_meet_and_take_leave(void)
{
	EXPECT_OK(meet());
	tell(0xe9, MESSAGE_TO_PORT("01") "01000000 02000000", "");
	EXPECT(test_wait_peers(port, 0));
	EXPECT_EQ(test_xstat(port, "peers_expired"), 0);
	tell(0xe9, MESSAGE_TO_PORT("00") "01000000 02000000", "");
	EXPECT(hears(0xe9, MESSAGE_FROM_PORT("00") "02000000 00000000", ""));
	EXPECT_OK(rte_eth_dev_stop(port));
	EXPECT(hears(0xe9, MESSAGE_FROM_PORT("00") "03000000 00000000", "00*464 " STOPPED_ENTRIES));
	test_port_remove(port);
	EXPECT(hears(0xe9, MESSAGE_FROM_PORT("01") "03000000 00000000", ""));
	return TEST_SUCCESS;
}

#define OUT STRANGER_MAC PORT_MAC
#define IN PORT_MAC STRANGER_MAC

/* The last eight bytes of the header: sequence, frames, and their length if there is no table. */
static int
test_frames_that_the_port_sends(void)
{
	EXPECT_OK(meet());
	EXPECT(port_sends(OUT "88b5 11", OUT "88b5 22"));
	EXPECT(hears(0xe8, FROM_PORT("00") "00000000 0200 0f00", OUT "88b5 11|" OUT "88b5 22|"));
	EXPECT(port_sends(OUT "88b5 33*51 ", OUT "88b5"));
	EXPECT(hears(0xe8, FROM_PORT("00") "02000000 0200 0000",
		     "4100 0e00|" OUT "88b5 33*51|" OUT "88b5|"));
	EXPECT(hears(0xe8, FROM_PORT("00") "04000000 0000 0000", ""));

	tell(0xe9, MESSAGE_TO_PORT("00") "02000000 02000000",
	     "04 00*7 ea05 0100 00 02 0028 00000b 00*61 " KEY "02*128 00*16 01 00*7 " STRANGER_MAC
	     "00*186");
	EXPECT(hears(0xe9, MESSAGE_FROM_PORT("00") "02000000 02000000", ""));
	EXPECT(port_sends(OUT IPV4, OUT "88b5"));
	EXPECT(hears(0xe8, FROM_PORT("01") "04000000 0200 0000",
		     "2280 0e00" HASH "00000000|" OUT IPV4 "|" OUT "88b5|"));
	return TEST_SUCCESS;
}

static int
test_frames_that_the_port_receives(void)
{
	EXPECT_OK(meet());
	tell(0xe8, TO_PORT("00") "00000000 0200 0f00", IN "88b5 11|" IN "88b5 22|");
	EXPECT(port_receives(IN "88b5 11", NULL) && port_receives(IN "88b5 22", NULL));
	tell(0xe8, TO_PORT("00") "02000000 0200 0000", "4100 0e00|" IN "88b5 33*51|" IN "88b5|");
	EXPECT(port_receives(IN "88b5 33*51", NULL) && port_receives(IN "88b5", NULL));
	tell(0xe8, TO_PORT("01") "04000000 0200 0000",
	     "2280 0e00" HASH "00000000|" IN IPV4 "|" IN "88b5|");
	EXPECT(port_receives(IN IPV4, HASH) && port_receives(IN "88b5", NULL));
	EXPECT_EQ(test_stats(port).imissed, 0);
	tell(0xe8, TO_PORT("00") "09010000 0000 0000", "");
	EXPECT_EQ(test_drain(port, 0), 0);
	EXPECT_EQ(test_stats(port).imissed, 0x103);
	return TEST_SUCCESS;
}

/* A tail is a frame's last 64 bytes, so it repeats the end of the blocks before it. */
static int
test_frames_with_their_tails_first(void)
{
	EXPECT_OK(meet());
	tell(0xe8, TO_PORT("08") "00000000 0200 4e00",
	     "11*63 a1 22*63 a2 " IN "88b5 11*50 " IN "88b5 22*50");
	EXPECT(port_receives(IN "88b5 11*63 a1", NULL) && port_receives(IN "88b5 22*63 a2", NULL));
	tell(0xe8, TO_PORT("08") "02000000 0200 0000",
	     "8000 8100|33*63 a3 44*63 a4 " IN "88b5 33*50 " IN "88b5 44*114");
	EXPECT(port_receives(IN "88b5 33*113 a3", NULL) &&
	       port_receives(IN "88b5 44*114 a4", NULL));

	/* Too short to have a tail; no room for the tails; no room for the second frame */
	tell(0xe8, TO_PORT("08") "04000000 0100 4000", IN "88b5|" IN "88b5|");
	tell(0xe8, TO_PORT("08") "05000000 0300 4e00", IN "88b5|" IN "88b5|");
	tell(0xe8, TO_PORT("08") "08000000 0200 4e00", "11*64 22*64 " IN "88b5 11*50");
	EXPECT(port_receives(IN "88b5 11*64", NULL));
	EXPECT(TEST_EVENTUALLY(test_drain(port, 0) != 0 || test_stats(port).ierrors == 5));
	EXPECT_EQ(test_stats(port).ipackets, 5);
	return TEST_SUCCESS;
}

static int
test_notifications(void)
{
	struct hfi1_model_fault mark = {.kind = HFI1_MODEL_FECN, .share = HFI1_MODEL_EVERY_PACKET};
	struct hfi1_error error;

	EXPECT_OK(meet());
	mark.unit = test_unit(port);
	EXPECT_OK(hfi1_model_inject(test_fabric, &mark, &error));
	tell(0xe8, TO_PORT("00") "00000000 0100 0e00", IN "88b5|");
	EXPECT(port_receives(IN "88b5", NULL));
	EXPECT(hears(0xea, V2 "00" SEGMENT STRANGERS_HANDLE STRANGER PORT "0b 00 ffff 00*8", ""));
	tell(0xea, V2 "00" SEGMENT PORTS_HANDLE PORT STRANGER "0b 00 ffff 00*8", "");
	EXPECT(TEST_EVENTUALLY(test_xstat(port, "cc_notifications_received") == 1));
	return TEST_SUCCESS;
}

static int
test_window_probes(void)
{
	EXPECT_OK(meet());
	/* Probe number 7, from the stranger's Tx queue 1 */
	tell(0xe8, TO_PORT("04") "00000000 0000 0700", "");
	EXPECT_EQ(test_drain(port, 0), 0);
	EXPECT(hears_marked(0xea,
			    V2 "02" SEGMENT STRANGERS_HANDLE STRANGER PORT
			       "0b 01 ffff 00000000 0700 0000",
			    "", false));
	return TEST_SUCCESS;
}

/* The count of notices and of addresses; then each address with its VLAN. */
static int
test_a_report_of_an_address_brings_a_notice(void)
{
	EXPECT_OK(meet());
	tell(0xe9,
	     V2 "00" SEGMENT PORTS_HANDLE PORT STRANGER "0b 08" STRANGERS_HANDLE
		"01000000 02000000",
	     "00000000 01000000 025400000007 0a00|");
	EXPECT(hears(0xe9,
		     V2 "00" SEGMENT STRANGERS_HANDLE STRANGER PORT "0b 09" PORTS_HANDLE
			"02000000 01000000",
		     "01000000 01000000 025400000007 0a00|"));
	return TEST_SUCCESS;
}

/* The payload is a number and a size. */
static int
test_an_echo_is_answered(void)
{
	EXPECT_OK(meet());
	tell(0xe9,
	     V2 "00" SEGMENT PORTS_HANDLE PORT STRANGER "0b 0a" STRANGERS_HANDLE
		"01000000 02000000",
	     "07000000 80000000|");
	EXPECT(hears(0xe9,
		     V2 "00" SEGMENT STRANGERS_HANDLE STRANGER PORT "0b 0b" PORTS_HANDLE
			"02000000 01000000",
		     "07000000 80000000| 00|"));
	return TEST_SUCCESS;
}

static int
test_another_version_is_refused_in_words(void)
{
	start_both();
	tell(0xe9, "e7d9 01 00" SEGMENT "ffff 00000000" STRANGER "0b 00 ffff 01000000 00*4", "");
	EXPECT(hears(0xe9, V2 "02" SEGMENT "ffff" STRANGER PORT "0b 00 ffff 02000000 00*4", ""));
	EXPECT(test_logged("port 2:11 speaks wire version 1 and this one 2; upgrade"));
	tell(0xe9, "e7d9 03 02" SEGMENT "ffff" PORT STRANGER "0b 00 ffff 01000000 00*4", "");
	EXPECT(TEST_EVENTUALLY(test_logged("port 2:11 speaks wire version 3 and this one 2")));
	/* A refusal is not refused in turn. */
	EXPECT_EQ(test_xstat(port, "tx_management_packets"), 1);
	EXPECT_EQ(test_xstat(port, "peers_joined"), 0);
	return TEST_SUCCESS;
}

static struct unit_test_suite suite = {
	.suite_name = "hfi1 wire",
	.unit_test_cases =
		{
			TEST_STRANGER_CASE(test_ports_meet_and_take_leave),
			TEST_STRANGER_CASE(test_frames_that_the_port_sends),
			TEST_STRANGER_CASE(test_frames_that_the_port_receives),
			TEST_STRANGER_CASE(test_frames_with_their_tails_first),
			TEST_STRANGER_CASE(test_notifications),
			TEST_STRANGER_CASE(test_window_probes),
			TEST_STRANGER_CASE(test_a_report_of_an_address_brings_a_notice),
			TEST_STRANGER_CASE(test_an_echo_is_answered),
			TEST_STRANGER_CASE(test_another_version_is_refused_in_words),
			TEST_CASES_END(),
		},
};

HFI1_REGISTER_SUITE(hfi1_wire_autotest, suite);
