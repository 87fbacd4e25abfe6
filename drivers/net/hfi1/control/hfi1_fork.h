/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Keeps ports usable in a forked child, which has no thread of theirs and lacks some mappings. */

#ifndef HFI1_FORK_H
#define HFI1_FORK_H

#include <stdbool.h>

/* Registers the handlers, once. */
void hfi1_fork_prepare(void);

/* Set in a forked child, until it has taken its ports over. Bursts then look at the service each
 * time. */
extern bool hfi1_forked;

#endif /* HFI1_FORK_H */
