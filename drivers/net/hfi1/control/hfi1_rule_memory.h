/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Tables of flow rules lie in DPDK's heap, and outlive their use until no burst can have them. */

#ifndef HFI1_RULE_MEMORY_H
#define HFI1_RULE_MEMORY_H

#include "hfi1_port.h"
#include "hfi1_rules.h"

/* These may wait for EAL, so they are not for a pass, nor for under the port's lock. */

/* With room for that many bytes of rules. NULL if there is no memory. */
struct hfi1_rules *hfi1_rules_allocate(const struct hfi1_port *port, uint32_t size);
/* Frees the retired tables that no burst has any more. Takes the lock. */
void hfi1_rules_collect(struct hfi1_process *process);
/* For a port that has no burst and no service left. */
void hfi1_rules_free_all(struct hfi1_process *process);

/* For a table, or NULL, that bursts can no longer find. Needs the lock. */
void hfi1_rules_retire(struct hfi1_process *process, const struct hfi1_rules *table);
/* Whether hfi1_rules_collect would now free all. Needs the lock. */
bool hfi1_rules_are_unread(struct hfi1_process *process);

#endif /* HFI1_RULE_MEMORY_H */
