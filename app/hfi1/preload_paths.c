/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Calls that take a path. */

#include "preload.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "hfi1_unit.h"

#define NODE_PREFIX "/dev/hfi1_"
#define NODE NODE_PREFIX "0"
/* Whoever looks at the node sees what the kernel's is: a character device of mode 0666. */
static const char node_stand_in[] = "/dev/null";

static const char *
after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* Returns the path to use instead. The host's own adapters are hidden. */
static const char *
redirect(const char *path, char buffer[PATH_MAX])
{
	/* libc declares that it is never NULL, yet leaves it to the kernel to refuse one. */
	const char *volatile unchecked = path;
	const char *tree = preload_tree(), *rest;

	if (tree == NULL || unchecked == NULL)
		return path;
	if (strcmp(path, NODE) == 0)
		return node_stand_in;
	if (after(path, NODE_PREFIX) != NULL)
		return "";
	rest = after(path, HFI1_RDMA_CLASS);
	if (rest == NULL || (*rest != '\0' && *rest != '/') ||
	    snprintf(buffer, PATH_MAX, "%s" RUN_TREE_CLASS "%s", tree, rest) >= PATH_MAX)
		return path;
	return buffer;
}

/* The kernel has resolved dots, links and working directory, so the file's own name tells. */
static bool
attribute_of(int fd, char attribute[PATH_MAX])
{
	char link[32], name[PATH_MAX] = "";
	const char *in_tree, *rest;
	struct stat status;

	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size != 0)
		return false;
	(void)snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (REAL(readlink)(link, name, sizeof(name) - 1) < 0 ||
	    (in_tree = after(name, preload_tree())) == NULL)
		return false;
	rest = after(in_tree, RUN_TREE_CLASS "/") ?: after(in_tree, RUN_TREE_PCI "/");
	if (rest == NULL || (rest = strchr(rest, '/')) == NULL)
		return false;
	(void)snprintf(attribute, PATH_MAX, "%s%s",
		       after(in_tree, RUN_TREE_PCI) != NULL ? RUN_DEVICE_PREFIX : "", rest + 1);
	return true;
}

static int
open_attribute(const char *attribute, int flags)
{
	struct hfi1_adapter *adapter = preload_adapter();
	char value[HFI1_PAGE_SIZE];
	ssize_t length;
	int fd;

	if (adapter == NULL)
		return libc_result(-ENODEV);
	length = adapter->ops->read_attribute(adapter, attribute, value, sizeof(value));
	if (length < 0)
		return libc_result((int)length);
	fd = memfd_create("hfi1 attribute", flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
	if (fd >= 0 && pwrite(fd, value, length, 0) != length) {
		REAL(close)(fd);
		return libc_result(-ENOMEM);
	}
	return fd;
}

static int
open_at(int directory, const char *path, int flags, mode_t mode)
{
	char buffer[PATH_MAX];
	const char *target = redirect(path, buffer);
	bool in_tree = target == buffer;
	int fd;

	if (target == node_stand_in && !(flags & (O_PATH | O_DIRECTORY)))
		return device_open(flags);
	if (in_tree && (flags & (O_ACCMODE | O_CREAT)) != O_RDONLY)
		return libc_result(-EACCES);
	fd = REAL(openat)(directory, target, flags, mode);
	if (fd < 0 || (flags & O_PATH) || preload_tree() == NULL ||
	    (!in_tree && path[0] == '/' && after(path, preload_tree()) == NULL) ||
	    !attribute_of(fd, buffer))
		return fd;
	REAL(close)(fd);
	return (flags & O_ACCMODE) == O_RDONLY ? open_attribute(buffer, flags)
					       : libc_result(-EACCES);
}

#define MODE_AFTER(flags)                                                                          \
	({                                                                                         \
		va_list rest;                                                                      \
		mode_t mode;                                                                       \
		va_start(rest, flags);                                                             \
		mode = ((flags)&O_CREAT) || ((flags)&O_TMPFILE) == O_TMPFILE                       \
			       ? va_arg(rest, mode_t)                                              \
			       : 0;                                                                \
		va_end(rest);                                                                      \
		mode;                                                                              \
	})

int
open(const char *path, int flags, ...)
{
	return open_at(AT_FDCWD, path, flags, MODE_AFTER(flags));
}
EXPORT_AS(open64, open);
EXPORT_AS(__open_2, open);
EXPORT_AS(__open64_2, open);

int
openat(int directory, const char *path, int flags, ...)
{
	return open_at(directory, path, flags, MODE_AFTER(flags));
}
EXPORT_AS(openat64, openat);
EXPORT_AS(__openat_2, openat);
EXPORT_AS(__openat64_2, openat);

/* libc opens its streams by a way of its own. */
FILE *
fopen(const char *path, const char *mode)
{
	char buffer[PATH_MAX];
	const char *target = redirect(path, buffer);
	FILE *file;
	int fd;

	if (target == buffer && strpbrk(mode, "wa+") != NULL) {
		errno = EACCES;
		return NULL;
	}
	file = REAL(fopen)(target, mode);
	if (file == NULL || preload_tree() == NULL || !attribute_of(fileno(file), buffer))
		return file;
	(void)fclose(file);
	fd = open_attribute(buffer, O_CLOEXEC);
	return fd >= 0 ? fdopen(fd, "r") : NULL;
}
EXPORT_AS(fopen64, fopen);

/* This is how libfabric looks for adapters. */
int
glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
	if (preload_tree() != NULL && after(pattern, "/dev/hfi") != NULL &&
	    fnmatch(pattern, NODE, FNM_PATHNAME) == 0)
		return REAL(glob)(NODE, flags | GLOB_NOCHECK, on_error, found);
	return REAL(glob)(pattern, flags, on_error, found);
}
EXPORT_AS(glob64, glob);

/* Defines a call that needs nothing but the other path, which its parameter `path` takes. */
#define REDIRECT(type, name, parameters, ...)                                                      \
	type name parameters                                                                       \
	{                                                                                          \
		char buffer[PATH_MAX];                                                             \
                                                                                                   \
		path = redirect(path, buffer);                                                     \
		return REAL(name)(__VA_ARGS__);                                                    \
	}                                                                                          \
	static_assert(sizeof(struct stat) == sizeof(struct stat64), "the 64-bit twins are alike")

/* What fortified programs call instead. */
ssize_t __readlink_chk(const char *path, char *target, size_t size, size_t room);
char *__realpath_chk(const char *path, char *resolved, size_t room);

/* clang-format off */
REDIRECT(int, stat, (const char *path, struct stat *status), path, status);
REDIRECT(int, lstat, (const char *path, struct stat *status), path, status);
REDIRECT(int, fstatat, (int at, const char *path, struct stat *status, int flags),
	 at, path, status, flags);
REDIRECT(int, statx, (int at, const char *path, int flags, unsigned int mask, struct statx *status),
	 at, path, flags, mask, status);
REDIRECT(int, access, (const char *path, int mode), path, mode);
REDIRECT(int, eaccess, (const char *path, int mode), path, mode);
REDIRECT(int, faccessat, (int at, const char *path, int mode, int flags), at, path, mode, flags);
REDIRECT(ssize_t, readlink, (const char *path, char *target, size_t size), path, target, size);
REDIRECT(ssize_t, __readlink_chk, (const char *path, char *target, size_t size, size_t room),
	 path, target, size, room);
REDIRECT(ssize_t, readlinkat, (int at, const char *path, char *target, size_t size),
	 at, path, target, size);
REDIRECT(char *, realpath, (const char *path, char *resolved), path, resolved);
REDIRECT(char *, __realpath_chk, (const char *path, char *resolved, size_t room),
	 path, resolved, room);
REDIRECT(DIR *, opendir, (const char *path), path);
REDIRECT(int, scandir,
	 (const char *path, struct dirent ***list, int (*choose)(const struct dirent *),
	  int (*compare)(const struct dirent **, const struct dirent **)),
	 path, list, choose, compare);
REDIRECT(int, chdir, (const char *path), path);
REDIRECT(ssize_t, getxattr, (const char *path, const char *name, void *value, size_t size),
	 path, name, value, size);
REDIRECT(ssize_t, lgetxattr, (const char *path, const char *name, void *value, size_t size),
	 path, name, value, size);
REDIRECT(ssize_t, llistxattr, (const char *path, char *list, size_t size), path, list, size);
/* clang-format on */
EXPORT_AS(stat64, stat);
EXPORT_AS(lstat64, lstat);
EXPORT_AS(fstatat64, fstatat);
EXPORT_AS(euidaccess, eaccess);
EXPORT_AS(scandir64, scandir);
