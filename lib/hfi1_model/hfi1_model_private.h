/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* What one process holds of a fabric, and what the model's files call in each other. */

#ifndef HFI1_MODEL_PRIVATE_H
#define HFI1_MODEL_PRIVATE_H

#include <errno.h>
#include <pthread.h>
#include <sys/queue.h>
#include <time.h>

#include "hfi1_model_shm.h"

#define MODEL_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define MODEL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define MODEL_INLINE static inline __attribute__((always_inline))
#define MODEL_DIM(array) (sizeof(array) / sizeof((array)[0]))

#define MODEL_US UINT64_C(1000)
#define MODEL_MS UINT64_C(1000000)
#define MODEL_SECOND UINT64_C(1000000000)
#define MODEL_PATH_SIZE 128U
#define MODEL_FILE_NAME_SIZE 32U
#define MODEL_SWITCH_FILE "switch"
#define MODEL_SETTINGS_FILE "settings"
#define MODEL_TAP_FILE "tap"
#define MODEL_USERS_DIRECTORY "rendezvous"

/* Which kind of store reaches a receiver faster. Guarded by that receiver's lock. */
struct model_copy_choice {
	uint64_t cached_cycles; /* in the last trial */
	uint32_t cached_blocks;
	uint32_t payloads;
	int votes; /* for streaming */
};

/* A mapping of a context's file, or of the tap's, which uses the first four members. */
struct model_view {
	union {
		void *base;
		struct model_context *context;
	};
	size_t size;
	struct model_view *next_retired;
	uint32_t incarnation;
	uint16_t unit;
	uint16_t slot; /* the context's number less MODEL_FIRST_CONTEXT */
	struct model_shape shape;
	uint8_t *headers;
	uint8_t *eager;
	uint64_t *errors;
	uint64_t *sop;
	uint64_t *body;
	struct model_copy_choice copy;
};

/* Copies blocks, marks them as not written, and returns false if one of them already was. */
typedef bool model_drain_t(uint8_t *to, uint64_t *from, uint32_t blocks, uint64_t sentinel);

struct model_file {
	struct hfi1_file file;
	struct hfi1_model_fabric *fabric;
	struct model_switch *shared;
	struct model_adapter *adapter;
	model_drain_t *drain;
	uint64_t passes; /* odd while this file may use views of peers */
	uint64_t random;
	struct model_view view; /* its base is NULL until a context is assigned */
	uint64_t probe_at;	/* when to ask again whether a lock's holder lives */
	struct model_handle *handle;
	unsigned int flags;
	LIST_ENTRY(model_file) link;
};

struct model_handle {
	struct hfi1_adapter adapter;
	struct hfi1_model_fabric *fabric;
	struct model_adapter *shared;
	uint32_t incarnation;
	bool owner;
};

#define MODEL_TAP_VIEW ((size_t)HFI1_MODEL_MAX_ADAPTERS * HFI1_MODEL_MAX_CONTEXTS)

/* One for each process and fabric. */
struct hfi1_model_fabric {
	struct model_switch *shared;
	struct model_view **peers; /* by unit and slot, then the tap; mapped on first use */
	uint32_t user; /* lives while switch_fd holds a lock on the byte of this number */
	int switch_fd;
	int directory_fd;
	pid_t pid;
	unsigned int references;
	LIST_ENTRY(hfi1_model_fabric) link;

	pthread_mutex_t mutex; /* guards the files and the watcher */
	LIST_HEAD(, model_file) files;
	struct model_view *retired; /* no longer among the peers, but perhaps still in use */
	uint64_t tidied_at;
	pthread_t watcher;
	bool watching;

	char name[HFI1_MODEL_NAME_SIZE];
	char path[MODEL_PATH_SIZE];
	char users_path[MODEL_PATH_SIZE + sizeof(MODEL_USERS_DIRECTORY)];
	struct hfi1_model_settings settings;
};

static inline uint64_t
model_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * MODEL_SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t
model_now(void)
{
	return model_clock(CLOCK_MONOTONIC);
}

static inline size_t
model_whole_pages(size_t size)
{
	return (size + HFI1_PAGE_SIZE - 1) & ~(size_t)(HFI1_PAGE_SIZE - 1);
}

static inline uint32_t
model_min(uint32_t a, uint32_t b)
{
	return a < b ? a : b;
}

static inline unsigned int
model_unit_limit(const struct model_switch *shared)
{
	return model_min(MODEL_LOAD(shared->unit_limit), HFI1_MODEL_MAX_ADAPTERS);
}

static inline unsigned int
model_cabled_port(const struct model_adapter *adapter)
{
	return adapter->settings.chip == HFI1_CHIP_CN5000 ? 2 : 1;
}

static inline bool
model_has_lid(const struct model_adapter *adapter, uint32_t lid)
{
	uint32_t own = MODEL_LOAD(adapter->lid);

	return own != 0 && (own ^ lid) >> (adapter->settings.lmc & MODEL_MAX_LMC) == 0;
}

/* Returns HFI1_MODEL_MAX_ADAPTERS if nobody has the LID. */
static inline unsigned int
model_unit_of_lid(const struct model_switch *shared, uint32_t lid)
{
	unsigned int unit;

	if (lid >= HFI1_9B_MULTICAST_BASE)
		return HFI1_MODEL_MAX_ADAPTERS;
	unit = MODEL_LOAD(shared->unit_of_lid[lid]) & (HFI1_MODEL_MAX_ADAPTERS - 1);
	return model_has_lid(&shared->adapters[unit], lid) ? unit : HFI1_MODEL_MAX_ADAPTERS;
}

/* Linux chip.c init_kdeth_qp */
#define MODEL_KDETH_QP_PREFIX 0x80U

/* Not the receive context's number, as on silicon. */
static inline unsigned int
model_send_context(const struct model_view *view)
{
	return 159U - view->slot;
}

#define MODEL_MANAGEMENT_LANE 15U
#define MODEL_DATA_LANES 8U

static inline unsigned int
model_vl_of_sc(const struct hfi1_model_adapter_settings *settings, unsigned int sc)
{
	if (sc == MODEL_MANAGEMENT_LANE)
		return MODEL_MANAGEMENT_LANE;
	return (MODEL_LOAD(settings->vl) + sc - MODEL_LOAD(settings->sc)) & (MODEL_DATA_LANES - 1);
}

/* hfi1_model_directory.c */
/* Returns a locked descriptor of the fabric's directory, which may still lack its switch file. */
int hfi1_model_directory_enter(const char *name, bool make, uint64_t patience,
			       char path[MODEL_PATH_SIZE], struct hfi1_error *error);
/* Returns a second descriptor that holds the lock, or -ENOENT if the directory is gone. */
int hfi1_model_directory_lock(int directory_fd, uint64_t patience);
void hfi1_model_directory_unlock(int lock_fd);
int hfi1_model_lock_failure(const char *name, int result, struct hfi1_error *error);
void hfi1_model_directory_empty(int directory_fd, const char *path);
void hfi1_model_directory_remove(int directory_fd, const char *path);
int hfi1_model_directory_names(char (**names)[HFI1_MODEL_NAME_SIZE], struct hfi1_error *error);
#define MODEL_PATIENCE (10 * MODEL_SECOND)

/* hfi1_model_memory.c */
int hfi1_model_memory_make(int directory_fd, const char *name, size_t size,
			   const struct model_stamp *stamp, struct model_view *view);
/* -ENODATA if it is truncated, -EBADMSG if foreign, -EPROTO if of another version. */
int hfi1_model_memory_map(int directory_fd, const char *name, size_t least_size, uint64_t magic,
			  struct model_view *view);
void hfi1_model_memory_unmap(struct model_view *view);
int hfi1_model_memory_failure(const char *name, const char *path, const char *file, int result,
			      struct hfi1_error *error);
uint32_t hfi1_model_next_number(struct model_switch *shared);
bool hfi1_model_user_lives(const struct hfi1_model_fabric *fabric, uint32_t user);
bool hfi1_model_lock_try(const struct hfi1_model_fabric *fabric, uint32_t *lock, int spins);
/* Takes a lock word from a holder that has died. */
bool hfi1_model_lock_inherit(const struct hfi1_model_fabric *fabric, uint32_t *lock);
void hfi1_model_sleep(uint64_t nanoseconds);

/* hfi1_model_fabric.c */
void hfi1_model_hold(struct hfi1_model_fabric *fabric);

/* hfi1_model_adapter.c; the first two need the directory's lock */
void hfi1_model_reclaim(struct hfi1_model_fabric *fabric);
uint32_t hfi1_model_lid_reserve(struct model_switch *shared, unsigned int unit, uint32_t wanted);
void hfi1_model_try_reclaim(struct hfi1_model_fabric *fabric, uint64_t patience);
void hfi1_model_rate_apply(struct model_adapter *adapter);
uint64_t hfi1_model_guid(const struct hfi1_model_fabric *fabric, unsigned int unit);
void hfi1_model_release(struct hfi1_adapter *adapter);

/* hfi1_model_context.c */
struct model_region {
	size_t offset;
	size_t size; /* 0 if the context has none */
};
struct model_region hfi1_model_region(const struct model_shape *shape, unsigned int type);
int hfi1_model_context_make(struct model_file *file, const struct model_shape *shape);
int hfi1_model_context_map(const struct hfi1_model_fabric *fabric, unsigned int unit,
			   unsigned int slot, struct model_view *view);
int hfi1_model_context_open(const struct hfi1_model_fabric *fabric, const struct model_view *view,
			    bool wake);
/* Frees the context, if no process holds it. */
void hfi1_model_context_reclaim(struct hfi1_model_fabric *fabric, unsigned int unit,
				unsigned int slot);
/* Frees those that no process holds, and returns how many are left. */
unsigned int hfi1_model_contexts_reclaim(struct hfi1_model_fabric *fabric, unsigned int unit);
void hfi1_model_context_count(const struct model_context *context,
			      uint64_t counters[HFI1_MODEL_COUNTERS]);
void hfi1_model_status_show(const struct model_adapter *adapter, struct model_context *context);

/* hfi1_model_peers.c */
struct model_view *hfi1_model_peer_map(struct hfi1_model_fabric *fabric, unsigned int unit,
				       unsigned int slot);
struct model_view *hfi1_model_peer_keep(struct hfi1_model_fabric *fabric, size_t index,
					struct model_view *view);
void hfi1_model_peers_prune(struct hfi1_model_fabric *fabric);
void hfi1_model_peers_free(struct hfi1_model_fabric *fabric);
void hfi1_model_tidy(struct hfi1_model_fabric *fabric);

/* hfi1_model_backend.c and hfi1_model_ioctl.c */
extern const struct hfi1_backend_ops hfi1_model_ops;
int hfi1_model_file_start(struct model_file *file);
int hfi1_model_ioctl(struct hfi1_file *handle, unsigned long request, void *argument);

/* hfi1_model_send.c */
void hfi1_model_send_reset(struct model_view *view);
void hfi1_model_send_stop(struct model_view *view, uint32_t condition, enum hfi1_model_halt reason);
void hfi1_model_credits_force(struct model_view *view);

/* hfi1_model_drain.c */
model_drain_t *hfi1_model_drain_choose(void);

/* hfi1_model_egress.c */
bool hfi1_model_flush(struct hfi1_file *handle);
void hfi1_model_flush_watched(struct model_file *file);

/* hfi1_model_receive.c */
bool hfi1_model_receive_lock(const struct hfi1_model_fabric *fabric, struct model_view *view,
			     uint64_t patience);
void hfi1_model_receive_repair(struct model_view *view);
void hfi1_model_receive_empty(struct model_view *view);
void hfi1_model_receive_start(const struct hfi1_model_fabric *fabric, struct model_view *view);
void hfi1_model_receive_stop(const struct hfi1_model_fabric *fabric, struct model_view *view);
void hfi1_model_heads_read(struct model_view *view);
void hfi1_model_tails_show(struct model_view *view);
uint32_t hfi1_model_receive_queued(const struct model_view *view);
void hfi1_model_interrupt(const struct hfi1_model_fabric *fabric, struct model_view *view);
int hfi1_model_poll(struct hfi1_file *handle, int timeout_ms);

/* hfi1_model_watch.c */
int hfi1_model_watch_start(struct hfi1_model_fabric *fabric);
void hfi1_model_watch_stop(struct hfi1_model_fabric *fabric);

/* hfi1_model_sysfs.c */
ssize_t hfi1_model_read_attribute(struct hfi1_adapter *adapter, const char *path, void *buffer,
				  size_t size);

/* hfi1_model_settings.c */
int hfi1_model_adapter_settings_check(const struct hfi1_model_adapter_settings *settings,
				      struct hfi1_error *error);
/* Returns the index of the setting that the user means. */
int hfi1_model_setting_find(const char *name, struct hfi1_error *error);

/* hfi1_model_settings_store.c */
int hfi1_model_settings_store(int directory_fd, const struct hfi1_model_settings *settings);
/* Fills in the handle's settings. */
int hfi1_model_settings_load(struct hfi1_model_fabric *fabric, struct hfi1_error *error);

#endif /* HFI1_MODEL_PRIVATE_H */
