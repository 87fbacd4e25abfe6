/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hfi1_model_memory.h"

static int
map_descriptor(int fd, size_t size, struct model_view *view)
{
	void *base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (base == MAP_FAILED)
		return -errno;
	view->base = base;
	view->size = size;
	return 0;
}

int
hfi1_model_memory_make(int directory_fd, const char *name, size_t size,
		       const struct model_stamp *stamp, struct model_view *view)
{
	int fd, result;

	unlinkat(directory_fd, name, 0);
	fd = openat(directory_fd, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
	if (fd < 0)
		return -errno;
	/* A page that the file system cannot give later is SIGBUS, so take them all now. */
	do
		result = -posix_fallocate(fd, 0, (off_t)size);
	while (result == -EINTR);
	if (result == 0)
		result = map_descriptor(fd, size, view);
	close(fd);
	if (result < 0) {
		unlinkat(directory_fd, name, 0);
		return result;
	}
	memcpy(view->base, stamp, sizeof(*stamp));
	view->incarnation = stamp->incarnation;
	return 0;
}

static int
check_and_map(int directory_fd, int fd, size_t least_size, uint64_t magic, struct model_view *view)
{
	struct model_stamp stamp;
	struct stat status, directory;

	if (fstat(fd, &status) < 0 || fstat(directory_fd, &directory) < 0 ||
	    !S_ISREG(status.st_mode) || status.st_uid != directory.st_uid)
		return -EBADMSG;
	if (pread(fd, &stamp, sizeof(stamp), 0) != sizeof(stamp))
		return -ENODATA;
	if (stamp.magic != magic)
		return -EBADMSG;
	if (stamp.version != MODEL_VERSION)
		return -EPROTO;
	if ((size_t)status.st_size < least_size)
		return -ENODATA;
	view->incarnation = stamp.incarnation;
	return map_descriptor(fd, (size_t)status.st_size, view);
}

int
hfi1_model_memory_map(int directory_fd, const char *name, size_t least_size, uint64_t magic,
		      struct model_view *view)
{
	int fd = openat(directory_fd, name, O_RDWR | O_NOFOLLOW | O_CLOEXEC), result;

	if (fd < 0)
		return errno == ELOOP || errno == EISDIR ? -EBADMSG : -errno;
	result = check_and_map(directory_fd, fd, least_size, magic, view);
	close(fd);
	return result;
}

void
hfi1_model_memory_unmap(struct model_view *view)
{
	munmap(view->base, view->size);
	view->base = NULL;
}

int
hfi1_model_memory_failure(const char *name, const char *path, const char *file, int result,
			  struct hfi1_error *error)
{
	const char *damage = result == -ENODATA	  ? "is truncated"
			     : result == -EBADMSG ? "is a foreign file, not made by dpdk-hfi1"
			     : result == -EPROTO  ? "has the format of another version of dpdk-hfi1"
						  : NULL;

	if (damage != NULL)
		return HFI1_FAIL(error, -result,
				 "fabric %s: %s/%s %s; use another fabric, or end its users and "
				 "run `dpdk-hfi1 remove %s`",
				 name, path, file, damage, name);
	if (result == -ENOSPC)
		return HFI1_FAIL(error, ENOSPC,
				 "fabric %s: no space for %s/%s, since the shared-memory file "
				 "system is full; free some or enlarge it",
				 name, path, file);
	return HFI1_FAIL(error, -result, "fabric %s: cannot use %s/%s: %s", name, path, file,
			 strerror(-result));
}
