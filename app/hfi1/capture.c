/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* dpdk-hfi1 capture: the fabric's packets as a pcap file of ERF records. */

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "command.h"
#include "hfi1_model_admin.h"

#define IDLE_SECONDS 0.001
/* Wireshark erf_record.h ERF_TYPE_OPA_SNC, ERF_TYPE_OPA_9B */
#define ERF_TYPE_OPA_SNOOP 28
#define ERF_TYPE_OPA_9B 29
#define ERF_VARYING_LENGTH 0x04
/* libpcap's pcap-savefile(5), and its link type DLT_ERF */
#define PCAP_MAGIC 0xa1b2c3d4
#define PCAP_LINK_TYPE_ERF 197

struct pcap_file_header {
	uint32_t magic; /* shows the byte order of the rest */
	uint16_t major_version;
	uint16_t minor_version;
	uint32_t reserved[2];
	uint32_t longest_packet;
	uint32_t link_type;
};

struct pcap_packet_header {
	uint32_t seconds;
	uint32_t microseconds;
	uint32_t captured_length;
	uint32_t length;
};

struct erf_header {
	uint64_t time; /* little-endian seconds, with 32 bits of fraction */
	uint8_t type;
	uint8_t flags;
	uint16_t record_length; /* big-endian, as are the rest */
	uint16_t lost;
	uint16_t wire_length;
};

/* Wireshark has no record type for 16B, but knows it for a bypass packet behind this. */
struct snoop_header {
	uint8_t port;
	uint8_t direction; /* 0 for outbound */
	uint8_t reserved[6];
	uint64_t pbc;
};

struct record {
	struct erf_header header;
	uint8_t bytes[sizeof(struct snoop_header) + HFI1_MODEL_MAX_PACKET];
};

struct limits {
	uint64_t packets;
	double seconds;
};

static void
write_packet(FILE *file, const struct hfi1_model_packet *packet, uint64_t lost)
{
	const struct snoop_header snoop = {.port = 1, .pbc = htole64(HFI1_PBC_BYPASS)};
	size_t lead = packet->is_16b ? sizeof(snoop) : 0, length = lead + packet->length;
	uint64_t seconds = packet->time_ns / NS_PER_SECOND, ns = packet->time_ns % NS_PER_SECOND;
	const struct pcap_packet_header header = {
		.seconds = seconds,
		.microseconds = ns / 1000,
		.captured_length = sizeof(struct erf_header) + length,
		.length = sizeof(struct erf_header) + length,
	};
	struct record record;

	record.header = (struct erf_header){
		.time = htole64(seconds << 32 | (ns << 32) / NS_PER_SECOND),
		.type = packet->is_16b ? ERF_TYPE_OPA_SNOOP : ERF_TYPE_OPA_9B,
		.flags = ERF_VARYING_LENGTH,
		.record_length = htobe16(header.length),
		.lost = htobe16(lost < UINT16_MAX ? lost : UINT16_MAX),
		.wire_length = htobe16(length),
	};
	memcpy(record.bytes, &snoop, lead);
	memcpy(record.bytes + lead, packet->bytes, packet->length);
	(void)fwrite(&header, sizeof(header), 1, file);
	(void)fwrite(&record, header.length, 1, file);
}

/* Returns 0, or the errno of a failed write. */
static int
copy_packets(struct hfi1_model_tap *tap, FILE *file, const struct limits *limits)
{
	uint64_t written = 0, missed = 0;
	double deadline = monotonic_seconds() + limits->seconds;
	struct hfi1_model_packet packet;
	int code;

	while (written < limits->packets && !ferror(file)) {
		const bool is_ending = interrupted || monotonic_seconds() >= deadline;

		/* What the tap holds at the end belongs in the file; what follows does not. */
		if (is_ending)
			hfi1_model_tap_stop(tap);
		if (hfi1_model_tap_read(tap, &packet)) {
			uint64_t lost = hfi1_model_tap_missed(tap) - missed;

			write_packet(file, &packet, lost);
			missed += lost;
			written++;
		} else if (is_ending) {
			break;
		} else if (fflush(file) == 0) {
			pause_seconds(IDLE_SECONDS);
		}
	}
	code = ferror(file) || fflush(file) != 0 ? errno : 0;
	if (code == 0)
		warnx("%" PRIu64 " packets captured, %" PRIu64 " missed", written,
		      hfi1_model_tap_missed(tap));
	return code;
}

static int
capture_to(struct hfi1_model_tap *tap, const char *name, const char *path,
	   const struct limits *limits)
{
	const struct pcap_file_header header = {
		.magic = PCAP_MAGIC,
		.major_version = 2,
		.minor_version = 4,
		.longest_packet = sizeof(struct record),
		.link_type = PCAP_LINK_TYPE_ERF,
	};
	FILE *file = strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
	int code;

	if (file == NULL) {
		warn("cannot write %s", path);
		return EXIT_FAILURE;
	}
	(void)fwrite(&header, sizeof(header), 1, file);
	warnx("capturing on fabric %s; Ctrl-C ends", name);
	code = copy_packets(tap, file, limits);
	if (code != 0)
		warnx("cannot write %s: %s", path, strerror(code));
	/* The standard output is main()'s to close. */
	if (file != stdout)
		(void)fclose(file);
	return code != 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int
capture_main(int argc, char **argv)
{
	static const struct option options[] = {
		{"count", required_argument, NULL, 'c'},
		{"duration", required_argument, NULL, 'd'},
		OPTIONS_END,
	};
	struct limits limits = {.packets = UINT64_MAX, .seconds = INFINITY};
	struct hfi1_model_fabric *fabric;
	struct hfi1_model_tap *tap;
	struct hfi1_error error;
	const char *name, *path;
	int option, result;

	while ((option = next_option(argc, argv, options)) >= 0) {
		if (option == 'c')
			limits.packets = parse_number("--count", optarg, 1, UINT32_MAX);
		else
			limits.seconds = parse_real("--duration", optarg, "s", 0.001, 1e6);
	}
	name = required_operand(argc, argv, "the fabric's name");
	path = required_operand(argc, argv, "the file to write");
	no_more_operands(argc, argv);

	catch_interrupts();
	if (hfi1_model_open(name, 0, &fabric, &error) < 0)
		return failure(&error);
	result = hfi1_model_tap_open(fabric, &tap, &error);
	hfi1_model_close(fabric);
	if (result < 0)
		return failure(&error);
	result = capture_to(tap, name, path, &limits);
	hfi1_model_tap_close(tap);
	return result;
}

static void
capture_help(void)
{
	puts("Wireshark and tshark decode it as Omni-Path. FILE - is the standard output.\n"
	     "Senders never wait for a capture: packets that it misses are counted.\n");
	help_entry("--count N", "end after so many packets");
	help_entry("--duration SECONDS", "end after this time");
}

const struct command capture_command = {
	.name = "capture",
	.synopsis = "NAME FILE [OPTION...]",
	.summary = "Write the packets of a software fabric to a pcap file",
	.help = capture_help,
	.main = capture_main,
};
