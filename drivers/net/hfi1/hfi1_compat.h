/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* All that differs between releases of DPDK. */

#ifndef HFI1_COMPAT_H
#define HFI1_COMPAT_H

#include <pthread.h>

#include <ethdev_driver.h>
#include <rte_lcore.h>
#include <rte_telemetry.h>
#include <rte_version.h>

static inline int
hfi1_create_control_thread(pthread_t *thread, const char *name, void *(*run)(void *),
			   void *argument)
{
	return rte_ctrl_thread_create(thread, name, NULL, run, argument);
}

#define hfi1_telemetry_add rte_tel_data_add_dict_u64

typedef uint32_t hfi1_queue_count_t;

#endif /* HFI1_COMPAT_H */
