/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * The port's lock, which keeps the service and the ethdev calls apart. Bursts do not take it.
 *
 * Its holder waits for no burst, peer, file system or log. It does make system calls that return at
 * once, and it may try a queue's gate for some microseconds.
 *
 * Applications stop and close ports from signal handlers, which would wait for ever for a lock that
 * their own thread holds. So signals are blocked while it is held.
 */

#ifndef HFI1_LOCK_H
#define HFI1_LOCK_H

#include "hfi1_port.h"

/* These nest. Only the outermost pair makes system calls. */
void hfi1_signals_block(void);
void hfi1_signals_restore(void);

/* A mutex for memory that forked children share. If its holder dies, the next thread gets it. */
void hfi1_mutex_init(pthread_mutex_t *mutex);
bool hfi1_mutex_try_lock(pthread_mutex_t *mutex);

void hfi1_port_lock(struct hfi1_process *process);
bool hfi1_port_try_lock(struct hfi1_process *process);
void hfi1_port_unlock(struct hfi1_process *process);

/* Adds or removes this process's part of a port. Removal waits for hfi1_processes_visit. */
void hfi1_processes_set(uint16_t port_id, struct hfi1_process *process);

typedef void hfi1_visit_t(struct hfi1_process *process, void *argument);

/* Calls visit, unless the port is gone or going. The port stays for as long as that takes. */
bool hfi1_processes_visit(uint16_t port_id, hfi1_visit_t *visit, void *argument);
void hfi1_processes_visit_all(hfi1_visit_t *visit, void *argument);

/*
 * Between these two no port is added or removed, so that a fork copies a consistent list. The child
 * also resets the locks, since other threads of its parent may have held them.
 */
void hfi1_processes_hold(void);
void hfi1_processes_release(bool in_child);

#endif /* HFI1_LOCK_H */
