/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* A fabric's settings as text, and as an adapter shows them in sysfs. */

#include <errno.h>

#include "hfi1_test.h"
#include "hfi1_test_rig.h"

#define ASSERT_READS(path, text)                                                                   \
	do {                                                                                       \
		const char *got = rig_attribute(adapter, path) ?: "no such file";                  \
		TEST_ASSERT_SUCCESS(strcmp(got, text), "%s reads '%s'", path, got);                \
	} while (0)

static struct hfi1_model_settings settings;
static struct hfi1_adapter *adapter;

static int
parse(const char *text)
{
	return hfi1_model_settings_parse(text, strlen(text), &settings, &rig_error);
}

static int
test_refusals(void)
{
	static const char *const cases[][2] = {
		{"", "empty"},
		{"credits = 100", "start with \"version = 1\""},
		{"version = 2\nnovelty = 1", "of version 2"},
		{"version = 1\r\n\r\ncredit = 1", "line 3: \"credit\" is not a setting"},
		{"version = 1\ncredits", "a number from 16 to 1024"},
		{"version = 1\ncredits = 1025", "a number from 16 to 1024"},
		{"version = 1\ncredits = 4294967396", "a number from 16 to 1024"},
		{"version = 1\ncredits = 100k", "\"100k\""},
		{"version = 1\nlossy\nLOSSY = off", "lossy is given twice"},
		{"version = 1\nlike = opa200", "like cannot be \"opa200\""},
		{"version = 1\nlossy\nlike = opa100", "put it first"},
		{"version = 1\nlossy = maybe", "on|off"},
		{"version = 1\nheader_entries = 100", "a multiple of 32"},
		{"version = 1\nheader_entries = 416", "a multiple of 13"},
		{"version = 1\nchip = cn5000\nheader_entry_size = 64", "must be 128"},
		{"version = 1\npkeys = 1,,2", "at most 16 numbers"},
		{"version = 1\npkeys = 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17", "at most 16"},
		{"version = 1\ncc_table = 0x10000", "from 0 to 0xffff"},
	};

	for (unsigned int i = 0; i < RTE_DIM(cases); i++) {
		TEST_ASSERT(parse(cases[i][0]) < 0, "'%s' passed", cases[i][0]);
		RIG_ASSERT_SAYS(cases[i][1]);
	}
	RIG_ASSERT(hfi1_model_settings_parse("v\0e\0", 4, &settings, &rig_error) < 0);
	RIG_ASSERT_SAYS("UTF-8");
	return TEST_SUCCESS;
}

static int
test_longest_settings_are_stored(void)
{
	static struct hfi1_model_fabric_info info;

	hfi1_model_settings_default(&settings);
	memset(settings.adapter.pkeys, 0xab, sizeof(settings.adapter.pkeys));
	memset(settings.cc.table, 0xcd, sizeof(settings.cc.table));
	settings.cc.length = HFI1_CC_MAX_ENTRIES;
	settings.adapter.credit_delay = 1000000000;
	settings.adapter.integrity = false;
	RIG_ASSERT_IS(hfi1_model_create(rig_name, &settings, &rig_error), 0);
	RIG_ASSERT_IS(hfi1_model_open(rig_name, 0, &rig_fabric, &rig_error), 0);
	hfi1_model_fabric_info(rig_fabric, &info);
	TEST_ASSERT_BUFFERS_ARE_EQUAL(&info.settings, &settings, sizeof(settings), "they changed");
	return TEST_SUCCESS;
}

static int
test_opa100_attributes(void)
{
	rig_make("sc = 17\nvl = 2\nmtu = 4096\nlmc = 3\nrate = 12500\ncontexts = 9");
	adapter = rig_plug(NULL);
	rig_open(adapter, 0);
	ASSERT_READS("nctxts", "9\n");
	ASSERT_READS("nfreectxts", "8\n");
	ASSERT_READS("device/device", "0x24f0\n");
	ASSERT_READS("ports/1/lid", "0x8\n");
	ASSERT_READS("ports/1/lid_mask_count", "3\n");
	ASSERT_READS("ports/1/state", "4: ACTIVE\n");
	ASSERT_READS("ports/1/phys_state", "5: LinkUp\n");
	ASSERT_READS("ports/1/rate", "12.5 Gb/sec (4X EDR)\n");
	ASSERT_READS("ports/1/pkeys/0", "0x8001\n");
	ASSERT_READS("ports/1/pkeys/15", "0x0000\n");
	ASSERT_READS("ports/1/sl2sc/1", "18\n");
	ASSERT_READS("ports/1/sc2vl/18", "3\n");
	ASSERT_READS("ports/1/vl2mtu/3", "4096\n");
	ASSERT_READS("ports/1/vl2mtu/8", "0\n");
	ASSERT_READS("ports/1/pkeys/16", "no such file");
	ASSERT_READS("ports/1/pkeys/", "no such file");
	ASSERT_READS("ports/2/lid", "no such file");
	ASSERT_READS("ports/", "no such file");
	RIG_ASSERT_IS(hfi1_model_change(rig_fabric, 0, "MTU", "2048", &rig_error), 0);
	ASSERT_READS("ports/1/vl2mtu/3", "2048\n");
	return TEST_SUCCESS;
}

static int
count_readable(const char *path, void *count)
{
	++*(unsigned int *)count;
	return rig_attribute(adapter, path) == NULL;
}

static int
test_cn5000_attributes(void)
{
	unsigned int count = 0;

	rig_make("chip = cn5000");
	adapter = rig_plug(NULL);
	ASSERT_READS("device/vendor", "0x434e\n");
	ASSERT_READS("ports/1/state", "1: DOWN\n");
	ASSERT_READS("ports/1/lid", "0x0\n");
	ASSERT_READS("ports/2/state", "4: ACTIVE\n");
	ASSERT_READS("ports/2/rate", "400 Gb/sec (4X NDR)\n");
	RIG_ASSERT_IS(hfi1_model_attributes(adapter, count_readable, &count), 0);
	RIG_ASSERT(count > 2 * (16 + 32 + 32 + 16));
	return TEST_SUCCESS;
}

static int
test_contexts_of_each_port(void)
{
	struct hfi1_user_info on_port_1 = {.userversion = HFI1_ABI_VERSION};
	struct hfi1_file *file;

	rig_make("chip = cn5000\ncontexts = 1");
	adapter = rig_plug(NULL);
	rig_open(adapter, 0);
	RIG_ASSERT_IS(rig_assign(adapter, 0, &file), -EBUSY);
	ASSERT_READS("nctxts", "2\n");
	ASSERT_READS("nfreectxts", "1\n");
	ASSERT_READS("ports/2/num_ctxts", "1\n");
	ASSERT_READS("ports/2/num_freectxts", "0\n");
	ASSERT_READS("ports/1/num_freectxts", "1\n");
	ASSERT_READS("ports/2/CCMgtA/cc_table_bin", "no such file");
	RIG_ASSERT_IS(adapter->ops->open(adapter, 0, &file), 0);
	RIG_ASSERT_IS(file->ops->ioctl(file, HFI1_IOCTL_ASSIGN_CTXT, &on_port_1), 0);
	rig_map(adapter, file);
	ASSERT_READS("ports/1/num_freectxts", "0\n");
	adapter = rig_plug("");
	ASSERT_READS("ports/1/num_ctxts", "no such file");
	return TEST_SUCCESS;
}

static ssize_t
read_congestion(const char *name, uint8_t bytes[256])
{
	char path[64];

	snprintf(path, sizeof(path), "ports/1/CCMgtA/%s", name);
	return adapter->ops->read_attribute(adapter, path, bytes, 256);
}

static int
test_congestion_attributes(void)
{
	uint8_t bytes[256];

	rig_make("");
	adapter = rig_plug(NULL);
	RIG_ASSERT(read_congestion("cc_table_bin", bytes) == 2 && memcmp(bytes, "\0\0", 2) == 0);
	RIG_ASSERT_IS(read_congestion("cc_settings_bin", bytes), 198);
	rig_clear();

	rig_make("cc_table = 0, 0x8003\ncc_file = cc_setting_bin\ncc_increase = 5\n"
		 "cc_timer = 0x1234\ncc_threshold = 6\ncc_minimum = 1");
	adapter = rig_plug(NULL);
	RIG_ASSERT_IS(read_congestion("cc_table_bin", bytes), 6);
	TEST_ASSERT_BUFFERS_ARE_EQUAL(bytes, "\x01\0\0\0\x03\x80", 6, "table");
	RIG_ASSERT_IS(read_congestion("cc_settings_bin", bytes), -ENOENT);
	RIG_ASSERT_IS(read_congestion("cc_setting_bin", bytes), 198);
	TEST_ASSERT_BUFFERS_ARE_EQUAL(bytes + 192, "\x05\0\x34\x12\x06\x01", 6, "last SL");
	return TEST_SUCCESS;
}

static struct unit_test_suite suite = {
	.suite_name = "hfi1 fabric settings",
	.unit_test_cases =
		{
			TEST_CASE(test_refusals),
			RIG_CASE(test_longest_settings_are_stored),
			RIG_CASE(test_opa100_attributes),
			RIG_CASE(test_cn5000_attributes),
			RIG_CASE(test_congestion_attributes),
			RIG_CASE(test_contexts_of_each_port),
			TEST_CASES_END(),
		},
};

HFI1_REGISTER_SUITE(hfi1_model_settings_autotest, suite);
