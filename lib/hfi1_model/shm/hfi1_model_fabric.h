/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The life of a fabric, and each process's one handle on it. */

#ifndef HFI1_MODEL_FABRIC_H
#define HFI1_MODEL_FABRIC_H

#include <pthread.h>
#include <sys/queue.h>

#include "hfi1_model_directory.h"
#include "hfi1_model_memory.h"

#define MODEL_TAP_VIEW ((size_t)HFI1_MODEL_MAX_ADAPTERS * HFI1_MODEL_MAX_CONTEXTS)

/* A process's handle on a fabric. A fabric made on first use lasts as long as any handle on it. */
struct hfi1_model_fabric {
	struct model_switch *shared;
	struct model_view **peers; /* by unit and slot, then the tap; mapped on first use */
	uint32_t user;	 /* lives while switch_fd holds a lock on the byte of this number */
	uint32_t locker; /* as user, for lock words; but no child of a fork shares it */
	void *locker_page;
	int switch_fd;
	int directory_fd;
	int links_fd;
	pid_t pid;
	unsigned int references;
	LIST_ENTRY(hfi1_model_fabric) link;

	pthread_mutex_t mutex; /* guards the files and the watcher */
	LIST_HEAD(, model_file) files;
	struct model_view *retired; /* no longer among the peers, but perhaps still in use */
	uint64_t upkeep_at;
	bool is_guarded;	    /* see hfi1_model_guard.h */
	uint64_t short_waits_until; /* see hfi1_model_receive_lock() */
	struct model_watcher *watcher;

	char name[HFI1_MODEL_NAME_SIZE];
	char path[MODEL_PATH_SIZE];
	char users_path[MODEL_PATH_SIZE + sizeof(MODEL_USERS_DIRECTORY)];
	struct hfi1_model_settings settings;
};

/* Makes a fabric that lasts until it is removed. -EEXIST if the name is taken. */
int hfi1_model_create(const char *name, const struct hfi1_model_settings *settings,
		      struct hfi1_error *error);

/* Returns the number of this user's fabrics, and their sorted names for the caller to free(). */
int hfi1_model_list(char (**names)[HFI1_MODEL_NAME_SIZE], struct hfi1_error *error);

/* Makes a missing fabric with default settings, as plugging an adapter in does; else -ENOENT. */
#define HFI1_MODEL_MAKE 1U

int hfi1_model_open(const char *name, unsigned int flags, struct hfi1_model_fabric **fabric,
		    struct hfi1_error *error);
void hfi1_model_close(struct hfi1_model_fabric *fabric);

/* Takes one more reference, for hfi1_model_close() to drop. */
void hfi1_model_hold(struct hfi1_model_fabric *fabric);

/* Removes a fabric, even a damaged one, unless check, called under its lock, returns non-zero. */
int hfi1_model_remove_if(const char *name,
			 int (*check)(struct hfi1_model_fabric *fabric, void *data), void *data,
			 struct hfi1_error *error);

#endif /* HFI1_MODEL_FABRIC_H */
