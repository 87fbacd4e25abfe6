/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * The library that `dpdk-hfi1 run` preloads. It stands in for libc where a program reaches for
 * /dev/hfi1_0 or its sysfs tree, and passes every other call on, the model's own among them.
 * Include this first: libc's headers must not rename or inline the functions defined here.
 */

#ifndef HFI1_PRELOAD_H
#define HFI1_PRELOAD_H

#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#undef _FORTIFY_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <sys/epoll.h>

#include "run.h"

/* Exports a function under a second name, such as that of its 64-bit twin. */
#define EXPORT_AS(twin, name)                                                                      \
	__asm__(".globl " #twin "\n.type " #twin ", @function\n.set " #twin ", " #name)

/* The function that a call would have reached without this library. */
#define REAL(name)                                                                                 \
	({                                                                                         \
		static void *_Atomic next;                                                         \
		if (next == NULL)                                                                  \
			next = dlsym(RTLD_NEXT, #name);                                            \
		(typeof(&(name)))next;                                                             \
	})

/* From the model's way of failing to libc's. */
static inline int
libc_result(int result)
{
	if (result >= 0)
		return result;
	errno = -result;
	return -1;
}

/* NULL in a process that `run` did not start. */
const char *preload_tree(void);
/* Joins on first use. NULL once the adapter is gone. */
struct hfi1_adapter *preload_adapter(void);

/* An open file of the device. As in the kernel, its descriptor and each mapping keep it. */
struct device {
	struct hfi1_file *file;
	unsigned int references;
	int fd; /* the program's */
	dev_t file_system;
	ino_t inode;
	int epoll_fd; /* that waits for it, level-triggered; else -1 */
	struct epoll_event event;
	struct device *next;
};

int device_open(int flags);
/* Each takes a reference, or returns NULL. The second goes through those of an epoll_fd. */
struct device *device_get(int fd);
struct device *device_get_awaited(int epoll_fd, int after_fd);
void device_put(struct device *device);

#endif /* HFI1_PRELOAD_H */
