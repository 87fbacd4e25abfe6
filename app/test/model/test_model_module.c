/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* What the kernel's module does to a context: its send checks, its tail DMA and its job key. */

#include <errno.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hfi1_test.h"
#include "hfi1_test_rig.h"

static struct rig_context *sender, *receiver;

static int
test_without_send_checks(void)
{
	struct rig_packet *packet;
	struct hfi1_file *file;

	rig_pair("", &sender, &receiver);
	for (unsigned int integrity = 0; integrity < 2; integrity++) {
		struct hfi1_adapter *adapter = rig_plug(
			integrity ? "check_pkey = off" : "check_pkey = off\nintegrity = off");

		RIG_ASSERT_IS(rig_assign(adapter, 0, &file), 0);
		sender = rig_map(adapter, file);
		RIG_ASSERT_IS(rig_ioctl(sender, HFI1_IOCTL_SET_PKEY, RIG_PKEY), -EPERM);
		RIG_ASSERT_IS(sender->sizes.runtime_flags >> 13 & 1, !integrity);
		RIG_ASSERT_IS(rig_passes(sender, receiver), !integrity);
		packet = rig_build(sender, receiver, 128, 0);
		packet->h9.length_dw = 0;
		rig_write(sender, packet);
		RIG_ASSERT_IS(rig_passes(sender, receiver), !integrity);
		RIG_ASSERT_IS(rig_count(sender, HFI1_MODEL_DROP_FORMAT), !integrity);
		RIG_ASSERT_IS(rig_info(sender)->halted, integrity);
	}
	return TEST_SUCCESS;
}

static int
test_tail_dma(void)
{
	rig_pair("", &sender, &receiver);
	RIG_ASSERT_IS(rig_ioctl(receiver, HFI1_IOCTL_RECV_CTRL, 1), 0);
	RIG_ASSERT(rig_send(sender, receiver, 0, 0));
	RIG_ASSERT_IS(rig_info(receiver)->tail_writes, 0);
	RIG_ASSERT_IS(rig_ioctl(receiver, HFI1_IOCTL_RECV_CTRL, 0), 0);
	RIG_ASSERT_IS(rig_ioctl(receiver, HFI1_IOCTL_RECV_CTRL, 1), 0);
	RIG_ASSERT(rig_passes(sender, receiver) && rig_passes(sender, receiver));
	RIG_ASSERT_IS(rig_info(receiver)->tail_writes, 2);

	rig_pair("dma_tail", &sender, &receiver);
	RIG_ASSERT(rig_passes(sender, receiver) && *receiver->at[HFI1_MAP_DMA_TAIL] != 0);
	RIG_ASSERT_IS(rig_ioctl(receiver, HFI1_IOCTL_RECV_CTRL, 1), 0);
	RIG_ASSERT_IS(*receiver->at[HFI1_MAP_DMA_TAIL], 0);
	return TEST_SUCCESS;
}

static int
test_job_key_follows_privilege(void)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[2];
	struct rig_context *later;

	RIG_ASSERT_IS(syscall(SYS_capget, &header, sets), 0);
	if (!(sets[0].effective & CAP_TO_MASK(CAP_SYS_ADMIN))) {
		puts("skipped: needs CAP_SYS_ADMIN, to drop it");
		return TEST_SKIPPED;
	}
	rig_pair("", &sender, &receiver);
	sets[0].effective ^= CAP_TO_MASK(CAP_SYS_ADMIN);
	RIG_ASSERT_IS(syscall(SYS_capset, &header, sets), 0);
	later = rig_open(sender->adapter, 0);
	receiver = rig_open(rig_plug(NULL), 0);
	sets[0].effective ^= CAP_TO_MASK(CAP_SYS_ADMIN);
	RIG_ASSERT_IS(syscall(SYS_capset, &header, sets), 0);
	RIG_ASSERT(later->base.jkey != sender->base.jkey && !rig_passes(later, sender));
	RIG_ASSERT(rig_passes(sender, receiver));
	return TEST_SUCCESS;
}

static struct unit_test_suite suite = {
	.suite_name = "hfi1 software adapter as the module",
	.unit_test_cases =
		{
			RIG_CASE(test_without_send_checks),
			RIG_CASE(test_tail_dma),
			RIG_CASE(test_job_key_follows_privilege),
			TEST_CASES_END(),
		},
};

HFI1_REGISTER_SUITE(hfi1_model_module_autotest, suite);
