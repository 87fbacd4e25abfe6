/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Two of these exchange verified messages through an unmodified PSM2. Each prints its address and
 * reads the other's. They go through all sizes, round after round, until one reads another line.
 */

#include <err.h>
#include <inttypes.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <psm2.h>
#include <psm2_mq.h>

#define MAX_SIZE 65536U
#define TIMEOUT_NS 30000000000LL
#define TAG_LAST_ROUND (UINT64_C(1) << 63)

/* On both sides of each change of method: in the header, one packet, several, and rendezvous. */
static const uint32_t sizes[] = {0,	1,     3,     8,     9,	    63,	     64,
				 65,	1000,  4095,  4096,  8191,  8192,    8193,
				 10240, 16001, 64000, 64001, 65535, MAX_SIZE};

static psm2_ep_t endpoint;
static psm2_mq_t queue;
static psm2_epaddr_t peer;

static void
must(psm2_error_t result, const char *call)
{
	if (result != PSM2_OK)
		errx(EXIT_FAILURE, "%s: %s", call, psm2_error_get_string(result));
}

static uint8_t
pattern(uint64_t sender, uint64_t message, uint32_t offset)
{
	return (uint8_t)(((sender ^ message << 20) + offset) * UINT64_C(0x9e3779b97f4a7c15) >> 56);
}

/* psm2_mq_wait() would spin, and take the CPU from the thread that plays the adapter. */
static psm2_mq_status_t
finish(psm2_mq_req_t request)
{
	psm2_mq_status_t status;

	while (psm2_mq_test(&request, &status) != PSM2_OK)
		if (psm2_poll(endpoint) != PSM2_OK)
			usleep(50);
	must(status.error_code, "a message");
	return status;
}

/* Sends one message and receives one. Returns whether either says that this round is the last. */
static bool
exchange(psm2_epid_t self, psm2_epid_t other, uint64_t message, uint32_t size, bool last)
{
	static uint8_t out[MAX_SIZE], in[MAX_SIZE];
	psm2_mq_req_t sending, receiving;
	psm2_mq_status_t status;

	for (uint32_t i = 0; i < size; i++) {
		out[i] = pattern(self, message, i);
		in[i] = ~pattern(other, message, i);
	}
	must(psm2_mq_irecv(queue, 0, 0, 0, in, MAX_SIZE, NULL, &receiving), "irecv");
	must(psm2_mq_isend(queue, peer, 0, message | (last ? TAG_LAST_ROUND : 0), out, size, NULL,
			   &sending),
	     "isend");
	status = finish(receiving);
	finish(sending);
	if ((status.msg_tag & ~TAG_LAST_ROUND) != message || status.nbytes != size)
		errx(EXIT_FAILURE, "message %" PRIu64 " has the wrong tag or length", message);
	for (uint32_t i = 0; i < size; i++)
		if (in[i] != pattern(other, message, i))
			errx(EXIT_FAILURE, "message %" PRIu64 " is wrong at byte %u", message, i);
	return last || (status.msg_tag & TAG_LAST_ROUND) != 0;
}

static psm2_epid_t
open_endpoint(void)
{
	int major = PSM2_VERNO_MAJOR, minor = PSM2_VERNO_MINOR;
	const psm2_uuid_t job = "dpdk-hfi1 tests";
	struct psm2_ep_open_opts options;
	psm2_epid_t self;

	must(psm2_init(&major, &minor), "init");
	must(psm2_ep_open_opts_get_defaults(&options), "defaults");
	must(psm2_ep_open(job, &options, &endpoint, &self), "open");
	must(psm2_mq_init(endpoint, PSM2_MQ_ORDERMASK_ALL, NULL, 0, &queue), "queue");
	return self;
}

int
main(void)
{
	struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
	psm2_epid_t self = open_endpoint(), other;
	psm2_error_t outcome;
	uint64_t message = 0;
	bool last = false;
	char line[32];

	setlinebuf(stdout);
	printf("address %" PRIx64 "\n", self);
	if (fgets(line, sizeof(line), stdin) == NULL)
		errx(EXIT_FAILURE, "the peer's address is missing");
	other = strtoull(line, NULL, 16);
	must(psm2_ep_connect(endpoint, 1, &other, NULL, &outcome, &peer, TIMEOUT_NS), "connect");
	for (unsigned int round = 1; !last; round++) {
		last = poll(&input, 1, 0) > 0;
		for (size_t i = 0; i < sizeof(sizes) / sizeof(sizes[0]); i++)
			last = exchange(self, other, message++, sizes[i], last);
		printf("round %u verified\n", round);
	}
	must(psm2_mq_finalize(queue), "finalize");
	must(psm2_ep_close(endpoint, PSM2_EP_CLOSE_GRACEFUL, TIMEOUT_NS), "close");
	must(psm2_finalize(), "finalize");
	return EXIT_SUCCESS;
}
