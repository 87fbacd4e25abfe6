/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Which receive contexts are users'. The kernel does not say, so it is worked out with caution. */

#ifndef HFI1_USER_CONTEXTS_H
#define HFI1_USER_CONTEXTS_H

#include "hfi1_path.h"

struct hfi1_context_range {
	uint16_t least; /* all below are the kernel's for good */
	uint16_t first; /* those from least to here seem to be IPoIB's */
	uint16_t end;
};

/* own is a context that has just been opened. */
struct hfi1_context_range hfi1_user_contexts(struct hfi1_adapter *adapter,
					     const struct hfi1_identity *identity,
					     unsigned int own);

#endif /* HFI1_USER_CONTEXTS_H */
