/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Preloaded, it plays a dead file server: while the file $HUNG_DIRECTORY.hung exists, calls on that
 * directory and its files do not return. Each says so first.
 */

#undef _FORTIFY_SOURCE

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void
hang(int directory, const char *name)
{
	const char *hung = getenv("HUNG_DIRECTORY");
	char base[PATH_MAX] = "";
	char path[PATH_MAX];

	if (directory != AT_FDCWD) {
		(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", directory);
		if (readlink(path, base, sizeof(base) - 1) > 0)
			name = base;
	}
	if (hung == NULL || name == NULL || strncmp(name, hung, strlen(hung)) != 0)
		return;
	(void)snprintf(path, sizeof(path), "%s.hung", hung);
	if (access(path, F_OK) == 0)
		(void)fputs("a call hangs in the directory\n", stderr);
	while (access(path, F_OK) == 0)
		usleep(10000);
}

#define NEXT(function) ((typeof(function) *)dlsym(RTLD_NEXT, #function))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */

DIR *
opendir(const char *path)
{
	hang(AT_FDCWD, path);
	return NEXT(opendir)(path);
}

char *
realpath(const char *path, char *whole)
{
	hang(AT_FDCWD, path);
	return NEXT(realpath)(path, whole);
}

int
openat(int directory, const char *name, int flags, ...)
{
	va_list arguments;
	mode_t mode;

	va_start(arguments, flags);
	mode = va_arg(arguments, mode_t);
	va_end(arguments);
	hang(directory, name);
	return NEXT(openat)(directory, name, flags, mode);
}

int
stat(const char *path, struct stat *status)
{
	hang(AT_FDCWD, path);
	return NEXT(stat)(path, status);
}

int
fstatat(int directory, const char *name, struct stat *status, int flags)
{
	hang(directory, name);
	return NEXT(fstatat)(directory, name, status, flags);
}

int
unlink(const char *path)
{
	hang(AT_FDCWD, path);
	return NEXT(unlink)(path);
}

int
unlinkat(int directory, const char *name, int flags)
{
	hang(directory, name);
	return NEXT(unlinkat)(directory, name, flags);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
