/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* IP packets, with the checksums and hashes that DPDK's own functions give them. */

#ifndef HFI1_TEST_IP_H
#define HFI1_TEST_IP_H

#include "hfi1_test_port.h"

struct test_ip {
	/* Chosen by the caller */
	bool ipv6;
	bool options; /* or an extension header */
	bool fragment;
	uint8_t protocol;
	uint8_t tags;
	uint16_t payload;
	uint16_t padding;

	uint32_t l2_length;
	uint32_t l3_length;
	uint32_t length;
	uint32_t l4_checksum_at; /* 0 unless it is whole TCP or UDP */
	uint8_t bytes[TEST_MAX_FRAME];
};

/* Fills in the rest, with addresses, ports and payload from rte_rand(). */
void test_ip_build(struct test_ip *packet, uint16_t from, uint16_t to);

/* Chooses the kind by rte_rand() too. */
void test_ip_random(struct test_ip *packet, uint16_t from, uint16_t to);

/* Over the addresses and, if asked, the ports. */
uint32_t test_ip_hash(const struct test_ip *packet, bool ports, const uint8_t *key);

#endif /* HFI1_TEST_IP_H */
