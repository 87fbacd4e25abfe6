/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* What a port tells its peers of itself. */

#ifndef HFI1_ANNOUNCEMENT_H
#define HFI1_ANNOUNCEMENT_H

#include "hfi1_port.h"

struct hfi1_announcement {
	uint32_t generation;	      /* never 0 once there is one */
	uint32_t settings_generation; /* that it was made from */
	struct hfi1_wire_announcement wire;
};

/* Makes the announcement anew if the settings have changed, and says so. Needs the port's lock. */
bool hfi1_announcement_update(struct hfi1_announcement *announcement, const struct hfi1_port *port);

#endif /* HFI1_ANNOUNCEMENT_H */
