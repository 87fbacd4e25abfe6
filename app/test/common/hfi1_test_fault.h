/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Faults, and a hold on the service, for the suites that use hfi1_test_port.h. */

#ifndef HFI1_TEST_FAULT_H
#define HFI1_TEST_FAULT_H

#include "hfi1_port.h"
#include "hfi1_test_port.h"

/* A bound against hangs. How soon traffic is back after a fault, the benchmark measures. */
#define TEST_RESUME_MS TEST_PATIENCE_MS

/* Strikes the port's adapter: TEST_INJECT(port, HFI1_MODEL_FREEZE, .milliseconds = 5) */
#define TEST_INJECT(port, ...)                                                                     \
	test_inject(port, (struct hfi1_model_fault){.share = HFI1_MODEL_EVERY_PACKET,              \
						    .kind = __VA_ARGS__})
void test_inject(uint16_t port, struct hfi1_model_fault fault);

/* Ends a fault that applies to packets. */
void test_end_fault(uint16_t port, enum hfi1_model_fault_kind kind);

/* The receive context of a queue, or of HFI1_CONTROL. */
unsigned int test_context(uint16_t port, unsigned int queue);

/* No pass runs for the port from the hold to the release. Only bursts may be called meanwhile. */
void test_hold_service(uint16_t port);
void test_release_services(void);

/* test_teardown() for a case that may end with a service held. */
void test_fault_teardown(void);
#define TEST_FAULT_CASE(function) TEST_CASE_ST(test_setup, test_fault_teardown, function)

/* Offers single frames until one arrives. False if none does in time. */
bool test_resumes(uint16_t from, uint16_t to, unsigned int milliseconds);

/* Sends each of the flow's next frames as a packet of its own. True if all were accepted. */
bool test_send_packets(uint16_t port, struct test_flow *flow, unsigned int count);

#endif /* HFI1_TEST_FAULT_H */
