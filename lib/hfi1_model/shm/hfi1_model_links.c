/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hfi1_model_links.h"

#define LINK_NAME_SIZE (MODEL_FILE_NAME_SIZE + sizeof("@4294967295"))
#define DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
/* For reading too, so that a writer to a FIFO gets no SIGPIPE. */
#define FILE_FLAGS (O_RDWR | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC)

int
hfi1_model_links_open(int directory_fd)
{
	int fd;

	if (mkdirat(directory_fd, MODEL_LINKS_DIRECTORY, S_IRWXU) < 0 && errno != EEXIST)
		return -errno;
	fd = openat(directory_fd, MODEL_LINKS_DIRECTORY, DIRECTORY_FLAGS);
	if (fd < 0)
		return -errno;
	fchmod(fd, ACCESSPERMS);
	return fd;
}

void
hfi1_model_links_sweep(const struct hfi1_model_fabric *fabric)
{
	const int fd = openat(fabric->links_fd, ".", DIRECTORY_FLAGS);
	const struct dirent *entry;
	struct stat status;
	DIR *links;

	if (fd < 0)
		return;
	links = fdopendir(fd);
	if (links == NULL) {
		close(fd);
		return;
	}
	while ((entry = readdir(links)) != NULL)
		if (fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    status.st_nlink == 1)
			unlinkat(fd, entry->d_name, 0);
	closedir(links);
}

static const char *
link_name(char link[LINK_NAME_SIZE], const char *name, uint32_t incarnation)
{
	(void)snprintf(link, LINK_NAME_SIZE, "%s@%u", name, incarnation);
	return link;
}

void
hfi1_model_link_make(const struct hfi1_model_fabric *fabric, const char *name, uint32_t incarnation)
{
	char link[LINK_NAME_SIZE];

	/* If it fails, a sender that needs the link reports that. */
	if (faccessat(fabric->links_fd, link_name(link, name, incarnation), F_OK, AT_EACCESS) < 0 &&
	    fchmodat(fabric->directory_fd, name, DEFFILEMODE, 0) == 0)
		(void)!linkat(fabric->directory_fd, name, fabric->links_fd, link, 0);
}

void
hfi1_model_link_remove(const struct hfi1_model_fabric *fabric, const char *name,
		       uint32_t incarnation)
{
	char link[LINK_NAME_SIZE];

	unlinkat(fabric->directory_fd, name, 0);
	unlinkat(fabric->links_fd, link_name(link, name, incarnation), 0);
}

int
hfi1_model_link_open(const struct hfi1_model_fabric *fabric, const char *name, uint32_t incarnation)
{
	char link[LINK_NAME_SIZE];
	int fd = openat(fabric->directory_fd, name, FILE_FLAGS);

	if (fd >= 0 || errno != EACCES)
		return fd < 0 ? -errno : fd;
	fd = openat(fabric->links_fd, link_name(link, name, incarnation), FILE_FLAGS);
	if (fd >= 0)
		return fd;
	return errno == ENOENT ? -EACCES : -errno;
}

int
hfi1_model_link_map(const struct hfi1_model_fabric *fabric, const char *name, uint32_t incarnation,
		    size_t least_size, uint64_t magic, struct model_view *view)
{
	char link[LINK_NAME_SIZE];
	int result = hfi1_model_memory_map(fabric->directory_fd, name, least_size, magic, view);

	if (result != -EACCES)
		return result;
	result = hfi1_model_memory_map(fabric->links_fd, link_name(link, name, incarnation),
				       least_size, magic, view);
	return result == -ENOENT ? -EACCES : result;
}
