/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* A fabric's files: their life, their size, and their limits. */

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hfi1_test.h"
#include "hfi1_test_rig.h"

static struct rig_context *sender, *receiver;
static struct hfi1_adapter *adapter;
static uint64_t bytes_in_use;

static int
add_file(const char *path __rte_unused, const struct stat *status, int type __rte_unused)
{
	bytes_in_use += status->st_blocks * 512;
	return 0;
}

static uint64_t
memory_in_use(void)
{
	bytes_in_use = 0;
	ftw(rig_path(""), add_file, 4);
	return bytes_in_use;
}

static bool
is_listed(void)
{
	char(*names)[HFI1_MODEL_NAME_SIZE];
	int count = hfi1_model_list(&names, &rig_error);
	bool listed = false;

	for (int i = 0; i < count; i++)
		listed |= strcmp(names[i], rig_name) == 0;
	free(names);
	return listed;
}

static int
test_made_on_first_use(void)
{
	const unsigned int descriptors = rig_count_entries("/proc/self/fd");
	struct stat status;

	RIG_ASSERT_IS(hfi1_model_open(rig_name, 0, &rig_fabric, &rig_error), -ENOENT);
	RIG_ASSERT_SAYS("there is no fabric");
	RIG_ASSERT_IS(hfi1_model_attach(rig_name, &adapter, &rig_error), 0);
	RIG_ASSERT(is_listed());
	RIG_ASSERT(stat(rig_path(""), &status) == 0 && (status.st_mode & 0777) == 0700);
	RIG_ASSERT_IS(access(hfi1_model_directory(adapter), W_OK), 0);
	sender = rig_open(adapter, 0);
	RIG_ASSERT(rig_passes(sender, sender));
	rig_close(sender);
	rig_unplug(adapter);
	RIG_ASSERT(access(rig_path(""), F_OK) < 0 && !is_listed());
	RIG_ASSERT_IS(rig_count_entries("/proc/self/fd"), descriptors);
	return TEST_SUCCESS;
}

static int
test_created_and_removed(void)
{
	RIG_ASSERT_IS(hfi1_model_create(rig_name, rig_settings("credits = 152"), &rig_error), 0);
	RIG_ASSERT_IS(hfi1_model_create(rig_name, rig_settings(""), &rig_error), -EEXIST);
	RIG_ASSERT_IS(hfi1_model_attach(rig_name, &adapter, &rig_error), 0);
	sender = rig_open(adapter, 0);
	RIG_ASSERT_IS(sender->sizes.credits, 152);
	RIG_ASSERT_IS(hfi1_model_remove(rig_name, &rig_error), -EBUSY);
	RIG_ASSERT_SAYS("is in use");
	rig_close(sender);
	rig_unplug(adapter);
	RIG_ASSERT(is_listed());
	RIG_ASSERT_IS(hfi1_model_remove(rig_name, &rig_error), 0);
	RIG_ASSERT_IS(hfi1_model_remove(rig_name, &rig_error), -ENOENT);
	return TEST_SUCCESS;
}

/* Many of its beginnings would pass for a whole file. */
static int
test_truncated_settings(void)
{
	struct stat status;

	RIG_ASSERT_IS(hfi1_model_create(rig_name, rig_settings(""), &rig_error), 0);
	RIG_ASSERT_IS(stat(rig_path("settings"), &status), 0);
	while (status.st_size-- > 0) {
		RIG_ASSERT_IS(truncate(rig_path("settings"), status.st_size), 0);
		RIG_ASSERT(hfi1_model_open(rig_name, 0, &rig_fabric, &rig_error) < 0);
		RIG_ASSERT_SAYS("truncated");
	}
	return TEST_SUCCESS;
}

static int
test_memory_of_a_port(void)
{
	uint64_t empty;

	rig_make("");
	empty = memory_in_use();
	adapter = rig_plug(NULL);
	sender = rig_open(adapter, HFI1_OPEN_LOSSY);
	receiver = rig_open(adapter, 0);
	RIG_ASSERT(rig_passes(sender, receiver) && rig_passes(receiver, sender));
	RIG_ASSERT(memory_in_use() > empty && memory_in_use() <= 16 << 20);
	rig_close(sender);
	rig_close(receiver);
	RIG_ASSERT_IS(memory_in_use(), empty);
	return TEST_SUCCESS;
}

static int
test_limits(void)
{
	struct hfi1_adapter *last = NULL;
	struct hfi1_file *file;

	rig_make("header_entries = 64\neager_buffers = 4\neager_buffer_size = 16384");
	sender = rig_open(rig_plug(NULL), 0);
	for (unsigned int i = 1; i < HFI1_MODEL_MAX_ADAPTERS; i++) {
		last = rig_plug(NULL);
		if (i % 16 == 0)
			RIG_ASSERT(rig_passes(sender, rig_open(last, 0)));
	}
	RIG_ASSERT_IS(hfi1_model_plug(rig_fabric, NULL, &adapter, &rig_error), -EUSERS);
	RIG_ASSERT_SAYS("limit of 2048 adapters");
	for (unsigned int i = 0; i < 72; i++)
		RIG_ASSERT(rig_passes(sender, rig_open(last, 0)));
	RIG_ASSERT_IS(rig_assign(last, 0, &file), -EBUSY);
	return TEST_SUCCESS;
}

static int
fill_memory(void)
{
	static const char page[HFI1_PAGE_SIZE];
	struct hfi1_model_tap *tap;
	struct hfi1_file *file;
	int filler;

	if (unshare(CLONE_NEWNS) < 0) {
		puts("skipped: needs root, to make a mount namespace");
		return TEST_SKIPPED;
	}
	RIG_ASSERT_IS(mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL), 0);
	RIG_ASSERT_IS(mount("tmpfs", "/dev/shm", "tmpfs", 0, "size=8m"), 0);
	rig_pair("", &sender, &receiver);
	filler = open("/dev/shm/filler", O_WRONLY | O_CREAT, 0600);
	while (write(filler, page, sizeof(page)) > 0)
		continue;
	RIG_ASSERT_IS(errno, ENOSPC);
	for (unsigned int i = 0; i < 12000; i++)
		RIG_ASSERT(rig_passes(sender, receiver));
	RIG_ASSERT_IS(rig_assign(rig_plug(NULL), 0, &file), -ENOSPC);
	RIG_ASSERT_IS(hfi1_model_tap_open(rig_fabric, &tap, &rig_error), -ENOSPC);
	RIG_ASSERT_IS(hfi1_model_attach("second", &adapter, &rig_error), -ENOSPC);
	RIG_ASSERT_SAYS("is full");
	RIG_ASSERT_IS(rig_count_entries("/dev/shm"), 2);

	/* The sender still maps the receiver, whose memory is free for others all the same. */
	rig_close(receiver);
	RIG_ASSERT_IS(rig_assign(sender->adapter, 0, &file), 0);
	RIG_ASSERT(rig_send(sender, receiver, 64, 0));
	return TEST_SUCCESS;
}

static int
test_full_file_system(void)
{
	pid_t child = rig_fork();
	int status;

	if (child == 0) {
		status = fill_memory();
		fflush(NULL);
		_exit(status);
	}
	RIG_ASSERT(waitpid(child, &status, 0) == child && WIFEXITED(status));
	return (int8_t)WEXITSTATUS(status);
}

static struct unit_test_suite suite = {
	.suite_name = "hfi1 fabric files",
	.unit_test_cases =
		{
			RIG_CASE(test_made_on_first_use),
			RIG_CASE(test_created_and_removed),
			RIG_CASE(test_truncated_settings),
			RIG_CASE(test_memory_of_a_port),
			RIG_CASE(test_limits),
			RIG_CASE(test_full_file_system),
			TEST_CASES_END(),
		},
};

HFI1_REGISTER_SUITE(hfi1_model_files_autotest, suite);
