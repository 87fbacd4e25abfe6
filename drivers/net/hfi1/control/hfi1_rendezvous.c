/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_rendezvous.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <rte_errno.h>

#include "hfi1_record.h"
#include "hfi1_text.h"

#define NAME_SIZE 32
#define DRAFT_ENDING ".new"

struct hfi1_rendezvous {
	pthread_mutex_t lock; /* guards process; never held across a call of the file system */
	struct hfi1_process *process;	  /* NULL once the port has closed */
	struct hfi1_discovery *discovery; /* greets the ports that records name */
	struct hfi1_thread thread;
	uint64_t started;

	/* The thread's own */
	char directory[PATH_MAX - NAME_MAX];
	struct hfi1_record written; /* its lid is 0 while there is no file */
	int file;		    /* the record, kept open; -1 while there is none */
	uint64_t listed_at;
	bool has_scanned;

	/* The outcome of the first scan, for the probe */
	sem_t scanned;
	int result;
	struct hfi1_error error;
};

/* Returns the port with its lock taken, or NULL if it has closed. */
static struct hfi1_process *
enter_port(struct hfi1_rendezvous *rendezvous)
{
	pthread_mutex_lock(&rendezvous->lock);
	if (rendezvous->process == NULL) {
		pthread_mutex_unlock(&rendezvous->lock);
		return NULL;
	}
	hfi1_port_lock(rendezvous->process);
	return rendezvous->process;
}

static void
leave_port(struct hfi1_rendezvous *rendezvous)
{
	hfi1_port_unlock(rendezvous->process);
	pthread_mutex_unlock(&rendezvous->lock);
}

/* One scan of the directory, which renews this port's record and reads the others. */
struct scan {
	struct hfi1_rendezvous *rendezvous;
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

/* Its lid is 0 if the port should have no record. */
static struct hfi1_record
describe_port(struct hfi1_rendezvous *rendezvous)
{
	const struct hfi1_process *process = enter_port(rendezvous);
	const struct hfi1_port *port;
	struct hfi1_record record;

	if (process == NULL)
		return (struct hfi1_record){0};
	port = process->port;
	record = (struct hfi1_record){
		.version = HFI1_RECORD_VERSION,
		.lid = port->removed ? 0 : port->path.lid,
		.context = port->tables.self.control_context,
		.segment = port->tables.self.segment,
		.jkey = port->pairs[HFI1_CONTROL]->info.base.jkey,
		.pkey = port->path.pkey,
		.wire = HFI1_WIRE_VERSION,
	};
	leave_port(rendezvous);
	return record;
}

/* Returns the open file, or a negative errno. */
static int
write_record(const struct scan *scan)
{
	char text[HFI1_RECORD_MAX_SIZE];
	ssize_t length = hfi1_record_format(&scan->own, text);
	char draft[NAME_SIZE];
	int result;
	int file;

	name_record(&scan->own, DRAFT_ENDING, draft);
	(void)unlinkat(scan->directory, draft, 0);
	/* Readable by other users, whose ports can then report that the job keys differ. */
	file = openat(scan->directory, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	if (file < 0)
		return -errno;
	errno = ENOSPC; /* what a short write means */
	if (write(file, text, length) == length && fdatasync(file) == 0 &&
	    renameat(scan->directory, draft, scan->directory, scan->own_name) == 0)
		return file;
	result = -errno;
	close(file);
	(void)unlinkat(scan->directory, draft, 0);
	return result;
}

/*
 * After setuid the directory may be closed to the process, but a write to the open record still
 * renews it, and can give it a new LID. Ports that come later then greet this one.
 */
static bool
renew_open_record(struct hfi1_rendezvous *rendezvous)
{
	const struct hfi1_record own = describe_port(rendezvous);
	char text[HFI1_RECORD_MAX_SIZE];
	const ssize_t length = hfi1_record_format(&own, text);

	return own.lid != 0 && rendezvous->file >= 0 &&
	       pwrite(rendezvous->file, text, length, 0) == length &&
	       ftruncate(rendezvous->file, length) == 0 && fdatasync(rendezvous->file) == 0;
}

static void
withdraw_record(void *argument)
{
	struct hfi1_rendezvous *rendezvous = argument;
	char path[PATH_MAX];
	char name[NAME_SIZE];
	struct stat named;
	struct stat own;

	if (rendezvous->written.lid == 0)
		return;
	name_record(&rendezvous->written, "", name);
	(void)snprintf(path, sizeof(path), "%s/%s", rendezvous->directory, name);
	/* The name may have passed to another port, with the LID. */
	if (fstat(rendezvous->file, &own) == 0 && lstat(path, &named) == 0 &&
	    own.st_ino == named.st_ino)
		(void)unlink(path);
	close(rendezvous->file);
	rendezvous->file = -1;
	rendezvous->written.lid = 0;
}

static int
read_record(const struct scan *scan, const char *name, struct hfi1_record *record, time_t *renewed,
	    struct hfi1_error *error)
{
	int file = openat(scan->directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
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
is_intact(const struct scan *scan)
{
	struct hfi1_record record;
	struct hfi1_error error;
	time_t renewed;

	return read_record(scan, scan->own_name, &record, &renewed, &error) == 0 &&
	       memcmp(&record, &scan->own, sizeof(record)) == 0;
}

/*
 * Renames the record that has this port's name, if it is another port's. When LIDs change hands,
 * that port may have dropped its privilege and be unable to make a new file. It can still rewrite
 * the one that it has open, so that file must stay in the directory. A record found when this port
 * starts is probably a dead predecessor's, and is simply replaced.
 */
static void
move_aside(const struct scan *scan)
{
	const uint32_t earlier_lid = scan->rendezvous->written.lid;
	struct hfi1_record record = {0};
	struct hfi1_error error;
	char name[NAME_SIZE];
	time_t renewed;

	if (read_record(scan, scan->own_name, &record, &renewed, &error) != 0 ||
	    (record.lid == scan->own.lid && (earlier_lid == 0 || earlier_lid == scan->own.lid)))
		return;
	(void)snprintf(name, sizeof(name), "moved-%" PRIx64 HFI1_RECORD_SUFFIX,
		       rte_get_tsc_cycles());
	(void)renameat(scan->directory, scan->own_name, scan->directory, name);
}

static int
renew_lease(struct hfi1_rendezvous *rendezvous, struct scan *scan)
{
	struct stat status;

	if (scan->own.lid == 0) {
		withdraw_record(rendezvous);
		return faccessat(scan->directory, ".", W_OK, AT_EACCESS) == 0 ? 0 : -errno;
	}
	if (memcmp(&rendezvous->written, &scan->own, sizeof(scan->own)) != 0 || !is_intact(scan) ||
	    utimensat(scan->directory, scan->own_name, NULL, AT_SYMLINK_NOFOLLOW) != 0) {
		int file;

		move_aside(scan);
		file = write_record(scan);
		if (file < 0)
			return file;
		withdraw_record(rendezvous);
		rendezvous->file = file;
		rendezvous->written = scan->own;
	}
	if (fstatat(scan->directory, scan->own_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
		return -errno;
	scan->now = status.st_mtime;
	return 0;
}

/* None of these mismatches would be seen on the wire. Needs the lock. */
static void
consider(const struct scan *scan, struct hfi1_process *process, const struct hfi1_record *other)
{
	struct hfi1_discovery *discovery = scan->rendezvous->discovery;
	const struct hfi1_record *own = &scan->own;
	uint64_t now = rte_get_tsc_cycles();

	if (other->segment != own->segment) {
		if (discovery->peers->live == 0 &&
		    now - scan->rendezvous->started > hfi1_ticks(HFI1_GREET_WARNING_US))
			hfi1_warn(process->port, HFI1_WARNING_SEGMENT, other->lid,
				  "this port is alone on segment %u, and others are on segment "
				  "%u; give ports that should talk the same segment=",
				  own->segment, other->segment);
	} else if (other->wire != own->wire) {
		hfi1_warn(process->port, HFI1_WARNING_WIRE_VERSION, other->lid, HFI1_OTHER_WIRE,
			  other->lid, other->context, other->wire, own->wire);
	} else if (other->jkey != own->jkey) {
		hfi1_warn(process->port, HFI1_WARNING_JOB_KEY, other->lid,
			  "port %u:%u has job key 0x%04x and this one 0x%04x; run both as the "
			  "same user, with the same privilege",
			  other->lid, other->context, other->jkey, own->jkey);
	} else if (((other->pkey ^ own->pkey) & HFI1_PKEY_PARTITION) != 0) {
		hfi1_warn(process->port, HFI1_WARNING_PKEY, other->lid, HFI1_OTHER_PKEY, other->lid,
			  other->context, other->pkey, own->pkey);
	} else if (other->lid != own->lid || other->context != own->context) {
		hfi1_discovery_add(discovery, (struct hfi1_endpoint){other->lid, other->context},
				   now + hfi1_ticks(HFI1_RENDEZVOUS_PERIOD_US + HFI1_TICK_US));
	}
}

/* A record's name says enough if its port is a peer that answers. */
static bool
names_a_peer(struct hfi1_rendezvous *rendezvous, const char *name)
{
	struct hfi1_process *process;
	int64_t context;
	int64_t lid;
	const char *rest = hfi1_number_scan(name, &lid);
	const struct hfi1_peer *peer;
	bool is_peer;

	if (rest == NULL || *rest != '-' || hfi1_number_scan(rest + 1, &context) == NULL)
		return false;
	process = enter_port(rendezvous);
	if (process == NULL)
		return false;
	peer = hfi1_peer_at(rendezvous->discovery->peers, (struct hfi1_endpoint){lid, context});
	is_peer = peer != NULL && !hfi1_peer_is_overdue(peer, rte_get_tsc_cycles());
	leave_port(rendezvous);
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
remove_if_abandoned(const struct scan *scan, const char *name)
{
	struct stat status;

	if (fstatat(scan->directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	    scan->now - status.st_mtime > HFI1_LEASE_SECONDS)
		(void)unlinkat(scan->directory, name, 0);
}

static void
look_at(const struct scan *scan, const char *name)
{
	struct hfi1_record record = {0};
	struct hfi1_process *process;
	struct hfi1_error error;
	time_t renewed = 0;
	bool is_stale;
	int result;

	if (ends_in(name, HFI1_RECORD_SUFFIX DRAFT_ENDING))
		remove_if_abandoned(scan, name);
	if (!ends_in(name, HFI1_RECORD_SUFFIX) || strcmp(name, scan->own_name) == 0 ||
	    names_a_peer(scan->rendezvous, name))
		return;
	result = read_record(scan, name, &record, &renewed, &error);
	if (result == -ENOENT)
		return;
	/* By now its context may be someone's MPI job. */
	is_stale = result == 0 && scan->now - renewed > HFI1_LEASE_SECONDS;
	if (is_stale)
		(void)unlinkat(scan->directory, name, 0);

	process = enter_port(scan->rendezvous);
	if (process == NULL)
		return;
	if (result != 0)
		hfi1_log_limited(process->port, "%s/%s %s", scan->path, name, error.text);
	else if (is_stale)
		hfi1_log_limited(
			process->port,
			"%s/%s is stale, since its port has stopped renewing it; it is not greeted",
			scan->path, name);
	else
		consider(scan, process, &record);
	leave_port(scan->rendezvous);
}

/* Newcomers greet this port, and peers tell of them, so a crowd's records are read seldom. */
static bool
is_listing_due(struct hfi1_rendezvous *rendezvous)
{
	const struct hfi1_process *process = enter_port(rendezvous);
	const uint64_t now = rte_get_tsc_cycles();
	bool is_due;

	if (process == NULL)
		return false;
	is_due = now >= rendezvous->listed_at +
				hfi1_ticks(rendezvous->discovery->peers->live / HFI1_FEW_PEERS *
					   (uint64_t)HFI1_RENDEZVOUS_PERIOD_US);
	leave_port(rendezvous);
	if (is_due)
		rendezvous->listed_at = now;
	return is_due;
}

/* Writing comes first, so of two ports that start together at least one sees the other. */
static int
scan_directory(struct hfi1_rendezvous *rendezvous, struct hfi1_error *error)
{
	struct scan scan = {.rendezvous = rendezvous,
			    .path = rendezvous->directory,
			    .own = describe_port(rendezvous)};
	DIR *listing = opendir(scan.path);
	int result = -errno;

	if (listing == NULL)
		return HFI1_FAIL(error, -result,
				 "cannot open the rendezvous directory %.400s: %s; make it, or "
				 "name another with rendezvous=",
				 scan.path, rte_strerror(-result));
	scan.directory = dirfd(listing);
	name_record(&scan.own, "", scan.own_name);
	result = renew_lease(rendezvous, &scan);
	if (result == 0 && scan.own.lid != 0 && is_listing_due(rendezvous)) {
		for (const struct dirent *entry; (entry = readdir(listing)) != NULL;)
			look_at(&scan, entry->d_name);
	}
	closedir(listing);
	if (result != 0)
		return HFI1_FAIL(error, -result,
				 "cannot write to the rendezvous directory %.400s: %s; give this "
				 "user room and write access there",
				 scan.path, rte_strerror(-result));
	return 0;
}

static void
scan_first(struct hfi1_rendezvous *rendezvous)
{
	/* The application may change its working directory. */
	char *whole = realpath(rendezvous->directory, NULL);

	if (whole != NULL)
		(void)rte_strscpy(rendezvous->directory, whole, sizeof(rendezvous->directory));
	free(whole);
	rendezvous->result = scan_directory(rendezvous, &rendezvous->error);
	HFI1_RELEASE(rendezvous->has_scanned, true);
	sem_post(&rendezvous->scanned);
}

static uint64_t
rendezvous_round(void *argument)
{
	struct hfi1_rendezvous *rendezvous = argument;
	struct hfi1_error error;
	bool is_findable;
	int result;

	if (!rendezvous->has_scanned) {
		scan_first(rendezvous);
		return rte_get_tsc_cycles() + hfi1_ticks(HFI1_RENDEZVOUS_PERIOD_US);
	}
	result = scan_directory(rendezvous, &error);
	is_findable = result != 0 && renew_open_record(rendezvous) &&
		      (result == -EACCES || result == -EPERM);
	if (result != 0 && enter_port(rendezvous) != NULL) {
		hfi1_warn(rendezvous->process->port, HFI1_WARNING_RENDEZVOUS, 0,
			  "%s. Until then the port keeps its peers but finds no new ones%s",
			  error.text, is_findable ? ", though they can find it" : "");
		leave_port(rendezvous);
	}
	return rte_get_tsc_cycles() + hfi1_ticks(HFI1_RENDEZVOUS_PERIOD_US);
}

static const struct hfi1_thread_ops directory_thread = {
	.role = "dir", .round = rendezvous_round, .finish = withdraw_record, .free = free};

int
hfi1_rendezvous_start(struct hfi1_process *process, struct hfi1_discovery *discovery,
		      const char *directory, struct hfi1_error *error)
{
	struct hfi1_rendezvous *rendezvous = calloc(1, sizeof(*rendezvous));
	int result;

	if (rendezvous == NULL)
		return HFI1_FAIL(error, ENOMEM, "no memory for the rendezvous");
	pthread_mutex_init(&rendezvous->lock, NULL);
	sem_init(&rendezvous->scanned, 0, 0);
	rendezvous->process = process;
	rendezvous->discovery = discovery;
	rendezvous->file = -1;
	rendezvous->started = rte_get_tsc_cycles();
	(void)rte_strscpy(rendezvous->directory, directory, sizeof(rendezvous->directory));
	hfi1_port_lock(process);
	process->rendezvous = rendezvous;
	hfi1_port_unlock(process);

	result = hfi1_thread_start(&rendezvous->thread, &directory_thread, rendezvous,
				   process->port_id, error);
	if (result != 0)
		return result;
	(void)hfi1_semaphore_wait(&rendezvous->scanned, HFI1_DIRECTORY_OPEN_US);
	if (!HFI1_ACQUIRE(rendezvous->has_scanned))
		return HFI1_FAIL(error, ETIMEDOUT,
				 "the rendezvous directory %.400s does not answer; check its file "
				 "system, or name another with rendezvous=",
				 directory);
	*error = rendezvous->error;
	return rendezvous->result;
}

struct hfi1_thread *
hfi1_rendezvous_thread(struct hfi1_rendezvous *rendezvous)
{
	return &rendezvous->thread;
}

int
hfi1_rendezvous_restart(struct hfi1_process *process, struct hfi1_error *error)
{
	struct hfi1_rendezvous *rendezvous = process->rendezvous;

	if (rendezvous == NULL)
		return 0;
	pthread_mutex_init(&rendezvous->lock, NULL);
	return hfi1_thread_start(&rendezvous->thread, &directory_thread, rendezvous,
				 process->port_id, error);
}

void
hfi1_rendezvous_stop(struct hfi1_process *process)
{
	struct hfi1_rendezvous *rendezvous = process->rendezvous;

	if (rendezvous == NULL)
		return;
	hfi1_port_lock(process);
	process->rendezvous = NULL;
	hfi1_port_unlock(process);
	pthread_mutex_lock(&rendezvous->lock);
	rendezvous->process = NULL;
	pthread_mutex_unlock(&rendezvous->lock);
	if (hfi1_thread_stop(&rendezvous->thread, HFI1_DIRECTORY_CLOSE_US))
		free(rendezvous);
	else
		HFI1_LOG(WARNING, process->port->name,
			 "the rendezvous directory does not answer; this port's record "
			 "stays there until it does, or until other ports find it stale");
}
