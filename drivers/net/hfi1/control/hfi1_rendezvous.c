/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <rte_errno.h>

#include "hfi1_service.h"
#include "hfi1_text.h"

#define NAME_SIZE 32
#define DRAFT_ENDING ".new"

#define LOG_LIMITED(process, ...)                                                                  \
	do {                                                                                       \
		hfi1_port_lock((process)->port);                                                   \
		hfi1_log_limited(process, __VA_ARGS__);                                            \
		hfi1_port_unlock((process)->port);                                                 \
	} while (0)

/* One visit to the directory. */
struct visit {
	struct hfi1_process *process;
	const char *path;
	int directory;
	struct hfi1_record own;
	char own_name[NAME_SIZE];
	time_t now; /* by the file system's clock, so that hosts need not agree on the time */
};

static void
name_record(const struct hfi1_record *record, const char *ending, char name[NAME_SIZE])
{
	(void)snprintf(name, NAME_SIZE, "%u-%u" HFI1_RECORD_SUFFIX "%s", record->lid,
		       record->context, ending);
}

static struct hfi1_record
describe_port(struct hfi1_port *port)
{
	struct hfi1_record record = {
		.version = HFI1_RECORD_VERSION,
		.context = port->self.control_context,
		.segment = port->self.segment,
		.jkey = port->pairs[HFI1_CONTROL]->info.base.jkey,
		.wire = HFI1_WIRE_VERSION,
	};

	hfi1_port_lock(port);
	record.lid = port->removed ? 0 : port->path.lid;
	record.pkey = port->path.pkey;
	hfi1_port_unlock(port);
	return record;
}

static int
write_record(const struct visit *visit)
{
	char text[HFI1_RECORD_MAX_SIZE];
	ssize_t length = hfi1_record_format(&visit->own, text);
	char draft[NAME_SIZE];
	int result = 0;
	int file;

	name_record(&visit->own, DRAFT_ENDING, draft);
	(void)unlinkat(visit->directory, draft, 0);
	/* Readable by other users, whose ports can then report that the job keys differ. */
	file = openat(visit->directory, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	if (file < 0)
		return -errno;
	errno = ENOSPC; /* what a short write means */
	if (write(file, text, length) != length)
		result = -errno;
	if (close(file) != 0 || (result == 0 && renameat(visit->directory, draft, visit->directory,
							 visit->own_name) != 0))
		result = -errno;
	if (result != 0)
		(void)unlinkat(visit->directory, draft, 0);
	return result;
}

static void
withdraw_record(struct hfi1_rendezvous *rendezvous)
{
	char path[PATH_MAX];
	char name[NAME_SIZE];

	if (rendezvous->written.lid == 0)
		return;
	name_record(&rendezvous->written, "", name);
	(void)snprintf(path, sizeof(path), "%s/%s", rendezvous->directory, name);
	(void)unlink(path);
	rendezvous->written.lid = 0;
}

static int
read_record(const struct visit *visit, const char *name, struct hfi1_record *record,
	    time_t *renewed, struct hfi1_error *error)
{
	int file = openat(visit->directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	char bytes[HFI1_RECORD_MAX_SIZE];
	struct stat status;
	ssize_t size = -1;
	int cause;

	if (file >= 0 && fstat(file, &status) == 0)
		size = read(file, bytes, sizeof(bytes));
	cause = errno;
	if (file >= 0)
		close(file);
	if (size < 0)
		return HFI1_FAIL(error, cause,
				 "cannot be read: %s; run all ports as one user, and keep only "
				 "records there",
				 rte_strerror(cause));
	*renewed = status.st_mtime;
	return hfi1_record_parse(bytes, size, record, error);
}

/* Renewing a record that someone has cut or replaced would hide the port for good. */
static bool
is_intact(const struct visit *visit)
{
	struct hfi1_record record;
	struct hfi1_error error;
	time_t renewed;

	return read_record(visit, visit->own_name, &record, &renewed, &error) == 0 &&
	       memcmp(&record, &visit->own, sizeof(record)) == 0;
}

static int
renew_lease(struct hfi1_rendezvous *rendezvous, struct visit *visit)
{
	struct stat status;

	if (memcmp(&rendezvous->written, &visit->own, sizeof(visit->own)) != 0)
		withdraw_record(rendezvous);
	if (visit->own.lid == 0)
		return faccessat(visit->directory, ".", W_OK, AT_EACCESS) == 0 ? 0 : -errno;
	if (rendezvous->written.lid == 0 || !is_intact(visit) ||
	    utimensat(visit->directory, visit->own_name, NULL, AT_SYMLINK_NOFOLLOW) != 0) {
		int result = write_record(visit);

		if (result != 0)
			return result;
		rendezvous->written = visit->own;
	}
	if (fstatat(visit->directory, visit->own_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
		return -errno;
	visit->now = status.st_mtime;
	return 0;
}

/* None of these mismatches would be seen on the wire. Needs the lock. */
static void
consider(const struct visit *visit, const struct hfi1_record *other)
{
	struct hfi1_process *process = visit->process;
	struct hfi1_service *service = process->service;
	const struct hfi1_record *own = &visit->own;
	uint64_t now = rte_get_tsc_cycles();

	if (other->segment != own->segment) {
		if (service->protocol.live == 0 &&
		    now - service->rendezvous.started > hfi1_ticks(HFI1_GREET_WARNING_US))
			hfi1_log_limited(
				process,
				"this port is alone on segment %u, and others are on segment "
				"%u; give ports that should talk the same segment=",
				own->segment, other->segment);
	} else if (other->wire != own->wire) {
		hfi1_log_limited(process, HFI1_OTHER_WIRE, other->lid, other->context, other->wire,
				 own->wire);
	} else if (other->jkey != own->jkey) {
		hfi1_log_limited(
			process,
			"port %u:%u has job key 0x%04x and this one 0x%04x; run both as the "
			"same user, with the same privilege",
			other->lid, other->context, other->jkey, own->jkey);
	} else if (((other->pkey ^ own->pkey) & HFI1_PKEY_PARTITION) != 0) {
		hfi1_log_limited(process, HFI1_OTHER_PKEY, other->lid, other->context, other->pkey,
				 own->pkey);
	} else if (other->lid != own->lid || other->context != own->context) {
		hfi1_discovery_add(process, (struct hfi1_endpoint){other->lid, other->context},
				   now + hfi1_ticks(HFI1_RENDEZVOUS_PERIOD_US + HFI1_TICK_US));
	}
}

/* A record's name says enough if its port is a peer already. */
static bool
names_a_peer(struct hfi1_process *process, const char *name)
{
	int64_t context;
	int64_t lid;
	const char *rest = hfi1_number_scan(name, &lid);
	bool is_peer;

	if (rest == NULL || *rest != '-' || hfi1_number_scan(rest + 1, &context) == NULL)
		return false;
	hfi1_port_lock(process->port);
	is_peer = hfi1_peer_at(&process->service->protocol, (struct hfi1_endpoint){lid, context}) !=
		  NULL;
	hfi1_port_unlock(process->port);
	return is_peer;
}

static bool
ends_in(const char *name, const char *ending)
{
	const size_t length = strlen(name);

	return length >= strlen(ending) && strcmp(name + length - strlen(ending), ending) == 0;
}

/* A port that is killed while it writes leaves its draft. */
static void
remove_if_abandoned(const struct visit *visit, const char *name)
{
	struct stat status;

	if (fstatat(visit->directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	    visit->now - status.st_mtime > HFI1_LEASE_SECONDS)
		(void)unlinkat(visit->directory, name, 0);
}

static void
look_at(const struct visit *visit, const char *name)
{
	struct hfi1_process *process = visit->process;
	struct hfi1_record record = {0};
	struct hfi1_error error;
	time_t renewed = 0;
	int result;

	if (ends_in(name, HFI1_RECORD_SUFFIX DRAFT_ENDING))
		remove_if_abandoned(visit, name);
	if (!ends_in(name, HFI1_RECORD_SUFFIX) || strcmp(name, visit->own_name) == 0 ||
	    names_a_peer(process, name))
		return;
	result = read_record(visit, name, &record, &renewed, &error);
	if (result == -ENOENT)
		return;
	if (result != 0) {
		LOG_LIMITED(process, "%s/%s %s", visit->path, name, error.text);
	} else if (visit->now - renewed > HFI1_LEASE_SECONDS) {
		/* By now its context may be someone's MPI job. */
		(void)unlinkat(visit->directory, name, 0);
		LOG_LIMITED(
			process,
			"%s/%s is stale, since its port has stopped renewing it; it is not greeted",
			visit->path, name);
	} else {
		hfi1_port_lock(process->port);
		consider(visit, &record);
		hfi1_port_unlock(process->port);
	}
}

/* Writing comes first, so of two ports that start together at least one sees the other. */
static int
visit_directory(struct hfi1_process *process, struct hfi1_error *error)
{
	struct hfi1_rendezvous *rendezvous = &process->service->rendezvous;
	struct visit visit = {.process = process,
			      .path = rendezvous->directory,
			      .own = describe_port(process->port)};
	DIR *listing = opendir(visit.path);
	int result = -errno;

	if (listing == NULL)
		return HFI1_FAIL(error, -result,
				 "cannot open the rendezvous directory %.400s: %s; make it, or "
				 "name another with rendezvous=",
				 visit.path, rte_strerror(-result));
	visit.directory = dirfd(listing);
	name_record(&visit.own, "", visit.own_name);
	result = renew_lease(rendezvous, &visit);
	for (const struct dirent *entry;
	     result == 0 && visit.own.lid != 0 && (entry = readdir(listing)) != NULL;)
		look_at(&visit, entry->d_name);
	closedir(listing);
	if (result != 0)
		return HFI1_FAIL(error, -result,
				 "cannot write to the rendezvous directory %.400s: %s; give this "
				 "user room and write access there",
				 visit.path, rte_strerror(-result));
	return 0;
}

static uint32_t
rendezvous_round(struct hfi1_process *process)
{
	struct hfi1_error error;

	if (visit_directory(process, &error) != 0)
		LOG_LIMITED(process,
			    "%s. Until then the port keeps its peers but finds no new ones",
			    error.text);
	return HFI1_RENDEZVOUS_PERIOD_US;
}

int
hfi1_rendezvous_start(struct hfi1_process *process, const char *directory, struct hfi1_error *error)
{
	struct hfi1_rendezvous *rendezvous = &process->service->rendezvous;
	/* The application may change its working directory. */
	char *whole = realpath(directory, NULL);
	int result;

	(void)snprintf(rendezvous->directory, sizeof(rendezvous->directory), "%s",
		       whole != NULL ? whole : directory);
	free(whole);
	rendezvous->started = rte_get_tsc_cycles();
	result = visit_directory(process, error);
	if (result != 0)
		return result;
	return hfi1_thread_start(&rendezvous->thread, "dir", rendezvous_round, process, error);
}

void
hfi1_rendezvous_stop(struct hfi1_process *process)
{
	hfi1_thread_stop(&process->service->rendezvous.thread);
	withdraw_record(&process->service->rendezvous);
}
