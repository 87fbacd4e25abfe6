/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Injected faults, as a program on the software adapter sees them. */

#include <errno.h>

#include "hfi1_test.h"
#include "hfi1_test_rig.h"

#define ALWAYS .share = HFI1_MODEL_EVERY_PACKET
#define INJECT(context, ...)                                                                       \
	TEST_ASSERT_SUCCESS(rig_inject(context, (struct hfi1_model_fault){__VA_ARGS__}), "%s",     \
			    rig_error.text)
#define REFUSED(code, ...)                                                                         \
	RIG_ASSERT_IS(rig_inject(victim, (struct hfi1_model_fault){__VA_ARGS__}), -(code))

static struct rig_context *victim, *peer;
static struct rig_arrival arrival;

static bool
is_active(const struct rig_context *context)
{
	return (context->at[HFI1_MAP_STATUS][context->cn5000 ? 2 : 1] & 0xc0) == 0xc0;
}

static int
test_halt(void)
{
	struct rig_context *sibling;
	uint64_t start;

	rig_pair("", &victim, &peer);
	sibling = rig_open(victim->adapter, 0);
	start = rig_milliseconds();
	INJECT(victim, HFI1_MODEL_HALT, .context = victim->sizes.ctxt, .milliseconds = 50);
	RIG_ASSERT(*victim->at[HFI1_MAP_CREDITS] & HFI1_CREDIT_HALTED);
	RIG_ASSERT_IS(rig_ioctl(victim, HFI1_IOCTL_CREDIT_UPD, 0), 0);
	RIG_ASSERT(*victim->at[HFI1_MAP_CREDITS] & HFI1_CREDIT_HALTED);
	RIG_ASSERT(!rig_passes(victim, peer));
	RIG_ASSERT(rig_passes(peer, victim) && rig_passes(sibling, peer));
	RIG_ASSERT_IS(rig_reset(victim), 0);
	RIG_ASSERT(rig_milliseconds() - start >= 50);
	RIG_ASSERT(rig_passes(victim, peer) && rig_passes(peer, victim));

	start = rig_milliseconds();
	RIG_ASSERT_IS(rig_reset(victim), -ENOLCK);
	RIG_ASSERT(rig_milliseconds() - start >= 1000);
	return TEST_SUCCESS;
}

static int
test_freeze(void)
{
	struct hfi1_file *file;
	uint64_t start;

	rig_pair("", &victim, &peer);
	RIG_ASSERT(rig_passes(peer, victim));
	start = rig_milliseconds();
	INJECT(victim, HFI1_MODEL_FREEZE, .milliseconds = 50);
	RIG_ASSERT_IS(*victim->at[HFI1_MAP_EVENTS], HFI1_EVENT_FROZEN);
	RIG_ASSERT(is_active(victim) && !rig_passes(victim, peer) && !rig_passes(peer, victim));
	RIG_ASSERT_IS(rig_reset(victim), 0);
	RIG_ASSERT(rig_milliseconds() - start >= 50);
	RIG_ASSERT_IS(*victim->at[HFI1_MAP_EVENTS], 0);
	RIG_ASSERT(rig_passes(victim, peer) && rig_passes(peer, victim));

	INJECT(victim, HFI1_MODEL_FREEZE, .milliseconds = 60000);
	RIG_ASSERT_IS(rig_assign(victim->adapter, 0, &file), -EIO);
	return TEST_SUCCESS;
}

static int
test_halt_then_freeze(void)
{
	rig_pair("", &victim, &peer);
	INJECT(victim, HFI1_MODEL_HALT);
	INJECT(victim, HFI1_MODEL_FREEZE);
	RIG_ASSERT_IS(rig_reset(victim), 0);
	RIG_ASSERT(rig_passes(victim, peer) && !rig_passes(peer, victim));
	RIG_ASSERT_IS(rig_ioctl(victim, HFI1_IOCTL_RECV_CTRL, 1), 0);
	RIG_ASSERT(rig_passes(peer, victim));
	return TEST_SUCCESS;
}

static int
test_link_bounce(void)
{
	for (unsigned int cn5000 = 0; cn5000 < 2; cn5000++) {
		const char *state = cn5000 ? "ports/2/state" : "ports/1/state";

		rig_pair(cn5000 ? "chip = cn5000" : "", &victim, &peer);
		RIG_ASSERT(is_active(victim) && rig_passes(peer, victim));
		INJECT(victim, HFI1_MODEL_LINK_DOWN);
		RIG_ASSERT_IS(*victim->at[HFI1_MAP_EVENTS],
			      HFI1_EVENT_LINKDOWN | (cn5000 ? 0 : HFI1_EVENT_FROZEN));
		RIG_ASSERT(!is_active(victim) && is_active(peer) && !rig_passes(peer, victim));
		RIG_ASSERT(!is_active(rig_open(victim->adapter, 0)));
		RIG_ASSERT_IS(strcmp(rig_attribute(victim->adapter, state), "1: DOWN\n"), 0);
		RIG_ASSERT_IS(rig_count(peer, HFI1_MODEL_DROP_LINK_DOWN), 1);
		INJECT(victim, HFI1_MODEL_LINK_UP);
		RIG_ASSERT(is_active(victim) && !rig_passes(victim, peer));
		RIG_ASSERT_IS(rig_passes(peer, victim), cn5000);
		RIG_ASSERT_IS(rig_reset(victim), 0);
		RIG_ASSERT(rig_passes(victim, peer) && rig_passes(peer, victim));

		INJECT(victim, HFI1_MODEL_LINK_DOWN);
		RIG_ASSERT_IS(rig_reset(victim), 0);
		RIG_ASSERT(!rig_passes(victim, peer));
		RIG_ASSERT_IS(rig_count(victim, HFI1_MODEL_DROP_LINK_DOWN), 1);
	}
	return TEST_SUCCESS;
}

static int
test_lid_change(void)
{
	rig_pair("", &victim, &peer);
	REFUSED(EADDRINUSE, HFI1_MODEL_LID_CHANGE, .lid = peer->lid);
	REFUSED(EADDRINUSE, HFI1_MODEL_LID_CHANGE, .lid = 0xc000);
	INJECT(victim, HFI1_MODEL_LID_CHANGE, .lid = 0x1234);
	RIG_ASSERT_IS(*victim->at[HFI1_MAP_EVENTS], HFI1_EVENT_LID_CHANGE);
	RIG_ASSERT_IS(strcmp(rig_attribute(victim->adapter, "ports/1/lid"), "0x1234\n"), 0);
	RIG_ASSERT(!rig_passes(victim, peer) && !rig_passes(peer, victim));
	RIG_ASSERT_IS(rig_info(victim)->last_halt, HFI1_MODEL_HALT_SLID);
	victim->lid = 0x1234;
	RIG_ASSERT_IS(rig_reset(victim), 0);
	RIG_ASSERT(rig_passes(victim, peer) && rig_passes(peer, victim));
	return TEST_SUCCESS;
}

static int
test_fatal_error(void)
{
	struct hfi1_file *file;

	rig_pair("", &victim, &peer);
	INJECT(victim, HFI1_MODEL_FATAL);
	INJECT(victim, HFI1_MODEL_LINK_UP);
	RIG_ASSERT((victim->at[HFI1_MAP_STATUS][0] & 0x200) && !is_active(victim));
	RIG_ASSERT_IS(rig_reset(victim), -ENODEV);
	RIG_ASSERT_IS(rig_assign(victim->adapter, 0, &file), -EIO);
	return TEST_SUCCESS;
}

static int
test_thermal_shutdown(void)
{
	struct rig_context *halted;
	struct hfi1_file *file;

	rig_pair("", &victim, &peer);
	halted = rig_open(victim->adapter, 0);
	INJECT(victim, HFI1_MODEL_HALT, .context = halted->sizes.ctxt);
	INJECT(victim, HFI1_MODEL_OVERHEAT);
	INJECT(victim, HFI1_MODEL_FREEZE);
	RIG_ASSERT_IS(*victim->at[HFI1_MAP_EVENTS], HFI1_EVENT_FROZEN);
	RIG_ASSERT(victim->at[HFI1_MAP_STATUS][0] == 0x21 && is_active(victim));
	RIG_ASSERT_IS(rig_reset(victim), -ENOLCK);
	RIG_ASSERT_IS(rig_assign(victim->adapter, 0, &file), -EIO);
	RIG_ASSERT(strstr(rig_attribute(victim->adapter, "tempsense"), " 1\n") != NULL);
	RIG_ASSERT_IS(rig_reset(halted), 0);
	RIG_ASSERT_IS(rig_ioctl(halted, HFI1_IOCTL_RECV_CTRL, 1), 0);
	RIG_ASSERT(!rig_passes(halted, peer) && !rig_passes(peer, halted));
	return TEST_SUCCESS;
}

static int
test_cable_out_from_the_start(void)
{
	struct hfi1_adapter *adapter;
	struct hfi1_file *file;

	rig_pair("", &victim, &peer);
	adapter = rig_plug("chip = cn5000\ncable = off");
	RIG_ASSERT_IS(rig_assign(adapter, 0, &file), 0);
	victim = rig_map(adapter, file);
	RIG_ASSERT(!is_active(victim) && victim->lid == 0);
	RIG_ASSERT_IS(rig_ioctl(victim, HFI1_IOCTL_SET_PKEY, RIG_PKEY), -ENOENT);
	INJECT(victim, HFI1_MODEL_LINK_UP);
	RIG_ASSERT(is_active(victim));
	RIG_ASSERT(rig_passes(rig_open(adapter, 0), peer));
	INJECT(victim, HFI1_MODEL_LINK_DOWN);
	RIG_ASSERT_IS(strcmp(rig_attribute(adapter, "ports/2/lid"), "0x3\n"), 0);
	return TEST_SUCCESS;
}

static int
test_false_eager_full(void)
{
	uint64_t *registers;

	rig_pair("", &victim, &peer);
	registers = victim->at[HFI1_MAP_REGISTERS];
	INJECT(victim, HFI1_MODEL_FALSE_EAGER_FULL);
	for (unsigned int i = 0; i < 3; i++) {
		RIG_ASSERT(rig_send(peer, victim, 64, i) && rig_receive(victim, &arrival));
		RIG_ASSERT_IS(arrival.errors, HFI1_ERROR_TID);
	}
	RIG_ASSERT_IS((registers[HFI1_REG_EAGER_TAIL] + 1) % victim->sizes.egrtids,
		      registers[HFI1_REG_EAGER_HEAD]);
	RIG_ASSERT_IS(registers[HFI1_REG_HEADER_TAIL], registers[HFI1_REG_HEADER_HEAD]);
	registers[HFI1_REG_EAGER_HEAD] = registers[HFI1_REG_EAGER_TAIL];
	RIG_ASSERT(rig_passes(peer, victim));
	return TEST_SUCCESS;
}

static int
test_each_error_flag(void)
{
	for (unsigned int cn5000 = 0; cn5000 < 2; cn5000++) {
		rig_pair(cn5000 ? "chip = cn5000" : "", &victim, &peer);
		if (!cn5000)
			REFUSED(EINVAL, HFI1_MODEL_DAMAGE, ALWAYS, .errors = HFI1_ERROR_FLOW);
		for (unsigned int bit = cn5000 ? 51 : 53; bit < 64; bit++) {
			INJECT(victim, HFI1_MODEL_DAMAGE, ALWAYS, .count = 1,
			       .errors = RTE_BIT64(bit));
			RIG_ASSERT(rig_send(peer, victim, 64, 0) && rig_receive(victim, &arrival));
			RIG_ASSERT(arrival.errors == RTE_BIT64(bit) && !arrival.intact);
			RIG_ASSERT(rig_passes(peer, victim));
		}
	}
	return TEST_SUCCESS;
}

static int
test_marks(void)
{
	rig_pair("chip = cn5000", &victim, &peer);
	for (unsigned int i = 0; i < 4; i++) {
		bool forward = i & 1;

		peer->use_16b = i & 2;
		INJECT(victim, forward ? HFI1_MODEL_FECN : HFI1_MODEL_BECN, ALWAYS, .count = 1);
		RIG_ASSERT(rig_send(peer, victim, 64, 0) && rig_receive(victim, &arrival));
		RIG_ASSERT(arrival.intact && arrival.fecn == forward && arrival.becn != forward);
	}
	RIG_ASSERT_IS(rig_count(victim, HFI1_MODEL_RX_FECN), 2);
	RIG_ASSERT_IS(rig_count(victim, HFI1_MODEL_RX_BECN), 2);
	return TEST_SUCCESS;
}

static int
test_loss(void)
{
	struct rig_context *sibling;
	unsigned int lost = 0;

	rig_pair("", &victim, &peer);
	sibling = rig_open(victim->adapter, 0);
	INJECT(victim, HFI1_MODEL_LOSS, .share = 250000, .context = victim->sizes.ctxt);
	for (unsigned int i = 0; i < 4000; i++) {
		lost += !rig_passes(peer, victim);
		RIG_ASSERT(rig_passes(peer, sibling));
	}
	RIG_ASSERT(lost > 850 && lost < 1150);
	RIG_ASSERT_IS(rig_count(peer, HFI1_MODEL_DROP_INJECTED), lost);
	INJECT(victim, HFI1_MODEL_LOSS);
	for (unsigned int i = 0; i < 100; i++)
		RIG_ASSERT(rig_passes(peer, victim));
	return TEST_SUCCESS;
}

static int
test_refused_faults(void)
{
	const struct hfi1_model_fault elsewhere = {HFI1_MODEL_FREEZE, .unit = 2};

	rig_pair("", &victim, &peer);
	REFUSED(EINVAL, HFI1_MODEL_DAMAGE + 1);
	REFUSED(EINVAL, HFI1_MODEL_LOSS, .share = HFI1_MODEL_EVERY_PACKET + 1);
	REFUSED(EINVAL, HFI1_MODEL_DAMAGE, ALWAYS, .errors = 1);
	REFUSED(ENODEV, HFI1_MODEL_HALT, .context = 200);
	RIG_ASSERT_SAYS("no such context");
	RIG_ASSERT_IS(hfi1_model_inject(rig_fabric, &elsewhere, &rig_error), -ENODEV);
	RIG_ASSERT_SAYS("no such adapter");
	RIG_ASSERT_IS(hfi1_model_change(rig_fabric, 0, "credits", "200", &rig_error), -EINVAL);
	RIG_ASSERT_SAYS("cannot change");
	RIG_ASSERT_IS(hfi1_model_change(rig_fabric, 0, "sc", "15", &rig_error), -EINVAL);
	RIG_ASSERT(rig_passes(victim, peer) && rig_passes(peer, victim));
	return TEST_SUCCESS;
}

static struct unit_test_suite suite = {
	.suite_name = "hfi1 injected faults",
	.unit_test_cases =
		{
			RIG_CASE(test_halt),
			RIG_CASE(test_freeze),
			RIG_CASE(test_halt_then_freeze),
			RIG_CASE(test_link_bounce),
			RIG_CASE(test_lid_change),
			RIG_CASE(test_fatal_error),
			RIG_CASE(test_false_eager_full),
			RIG_CASE(test_each_error_flag),
			RIG_CASE(test_marks),
			RIG_CASE(test_loss),
			RIG_CASE(test_refused_faults),
			RIG_CASE(test_thermal_shutdown),
			RIG_CASE(test_cable_out_from_the_start),
			TEST_CASES_END(),
		},
};

HFI1_REGISTER_SUITE(hfi1_model_inject_autotest, suite);
