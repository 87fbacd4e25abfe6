/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "hfi1_model_adapter.h"
#include "hfi1_model_context_file.h"
#include "hfi1_model_holders.h"
#include "hfi1_model_port.h"

/* A lock as /proc/PID/fdinfo shows it, and the process that is likely to have it. */
struct model_held_lock {
	char text[64];
	int pid;
	bool is_local; /* the pid is of the caller's namespace */
};

static void
add_locks_of_descriptor(struct hfi1_model_holders *holders, const char *fdinfo_path)
{
	struct model_held_lock lock = {
		.pid = (int)strtol(fdinfo_path + strlen("/proc/"), NULL, 10)};
	FILE *fdinfo = fopen(fdinfo_path, "re");
	char line[256];

	if (fdinfo == NULL)
		return;
	while (fgets(line, sizeof(line), fdinfo) != NULL) {
		struct model_held_lock *locks;

		/*
		 * The fields that are skipped are a number, the lock's class, kind and mode, and a
		 * pid: proc_locks(5)
		 */
		if (sscanf(line, "lock: %*s %*s %*s %*s %*s %63[^\n]", lock.text) != 1)
			continue;
		locks = reallocarray(holders->locks, holders->count + 1, sizeof(lock));
		if (locks == NULL)
			break;
		locks[holders->count++] = lock;
		holders->locks = locks;
	}
	(void)fclose(fdinfo);
}

/* Unlike /proc/PID/fd, this touches no file system, so it cannot hang on a dead server. */
static void
add_locks(struct hfi1_model_holders *holders, const char *fdinfo_pattern)
{
	glob_t paths = {0};

	(void)glob(fdinfo_pattern, GLOB_NOSORT, NULL, &paths);
	for (size_t i = 0; i < paths.gl_pathc; i++)
		add_locks_of_descriptor(holders, paths.gl_pathv[i]);
	globfree(&paths);
}

static int
look_up(const struct hfi1_model_holders *holders, const struct model_held_lock *lock)
{
	int pid = 0;

	for (size_t i = 0; i < holders->count; i++)
		if (strcmp(holders->locks[i].text, lock->text) == 0 &&
		    (pid == 0 || holders->locks[i].pid == lock->pid))
			pid = holders->locks[i].pid;
	return pid;
}

/* Returns 0 if the caller can see no process that has the lock. */
static int
find_holder(struct hfi1_model_holders *holders, const struct model_held_lock *lock)
{
	char pattern[sizeof("/proc/-2147483648/fdinfo/*")];

	(void)snprintf(pattern, sizeof(pattern), "/proc/%d/fdinfo/*", lock->pid);
	if (!holders->is_complete && look_up(holders, lock) == 0)
		add_locks(holders, pattern);
	if (!holders->is_complete && look_up(holders, lock) == 0) {
		add_locks(holders, "/proc/[1-9]*/fdinfo/*");
		holders->is_complete = true;
	}
	/* A process with more privilege than the caller hides its descriptors. */
	return look_up(holders, lock) ?: lock->is_local && kill(lock->pid, 0) == 0 ? lock->pid : 0;
}

static struct model_held_lock
describe_lock(const struct model_adapter *adapter, int pid, const struct stat *file,
	      const char *range)
{
	struct model_held_lock lock = {
		.pid = pid,
		.is_local = pid > 0 && pid == adapter->pid &&
			    adapter->pid_namespace == hfi1_model_pid_namespace(),
	};

	(void)snprintf(lock.text, sizeof(lock.text), "%02x:%02x:%" PRIu64 " %s",
		       major(file->st_dev), minor(file->st_dev), (uint64_t)file->st_ino, range);
	return lock;
}

static struct model_held_lock
context_lock(const struct hfi1_model_fabric *fabric, unsigned int unit, unsigned int slot, int pid)
{
	struct stat fifo = {0};

	(void)hfi1_model_context_stat(fabric, MODEL_FIFO, unit, slot, &fifo);
	return describe_lock(&fabric->shared->adapters[unit], pid, &fifo, "0 EOF");
}

/* The lock that keeps an adapter plugged in: its owner's, or else that of a context. */
static struct model_held_lock
adapter_lock(const struct hfi1_model_fabric *fabric, unsigned int unit)
{
	const struct model_adapter *adapter = &fabric->shared->adapters[unit];
	const uint32_t owner = HFI1_ACQUIRE(adapter->owner);
	char range[sizeof("4294967295 4294967295")];
	struct stat file = {0};

	for (unsigned int slot = 0; slot < HFI1_MODEL_MAX_CONTEXTS && owner == 0; slot++)
		if (HFI1_ACQUIRE(adapter->contexts[slot]) != 0)
			return context_lock(fabric, unit, slot, adapter->pid);
	fstat(fabric->switch_fd, &file);
	(void)snprintf(range, sizeof(range), "%u %u", owner, owner);
	return describe_lock(adapter, adapter->pid, &file, range);
}

void
hfi1_model_holders_resolve(struct hfi1_model_holders *holders,
			   const struct hfi1_model_fabric *fabric,
			   struct hfi1_model_adapter_info *info)
{
	struct model_held_lock lock = adapter_lock(fabric, info->unit);

	info->pid = find_holder(holders, &lock);
	for (unsigned int i = 0; i < info->context_count; i++) {
		struct hfi1_model_context_info *context = &info->contexts[i];

		lock = context_lock(fabric, info->unit, context->number - MODEL_FIRST_CONTEXT,
				    context->pid);
		context->pid = find_holder(holders, &lock);
	}
}

void
hfi1_model_holders_free(struct hfi1_model_holders *holders)
{
	free(holders->locks);
}

const char *
hfi1_model_process_text(int pid, char text[HFI1_MODEL_PROCESS_TEXT_SIZE])
{
	if (pid == 0)
		return "a process that cannot be seen from here";
	(void)snprintf(text, HFI1_MODEL_PROCESS_TEXT_SIZE, "process %d", pid);
	return text;
}

struct use {
	unsigned int unit;
	struct model_held_lock lock;
};

static int
find_use(struct hfi1_model_fabric *fabric, void *data)
{
	struct use *use = data;

	hfi1_model_reclaim(fabric);
	for (use->unit = 0; use->unit < model_unit_limit(fabric->shared); use->unit++) {
		if (fabric->shared->adapters[use->unit].incarnation != 0) {
			use->lock = adapter_lock(fabric, use->unit);
			return 1;
		}
	}
	return 0;
}

int
hfi1_model_remove(const char *name, struct hfi1_error *error)
{
	struct hfi1_model_holders holders = {0};
	char process[HFI1_MODEL_PROCESS_TEXT_SIZE];
	struct use use;
	int pid, result = hfi1_model_remove_if(name, find_use, &use, error);

	if (result <= 0)
		return result;
	/* Only now, since reading /proc may take longer than others wait for the fabric's lock. */
	pid = find_holder(&holders, &use.lock);
	hfi1_model_holders_free(&holders);
	return HFI1_FAIL(error, EBUSY, "fabric %s is in use: %s has adapter %u; %s", name,
			 hfi1_model_process_text(pid, process), use.unit,
			 pid != 0 ? "end its users first"
				  : "run this command outside any container, to learn which");
}
