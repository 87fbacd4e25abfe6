/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <fcntl.h>

#include <rte_pause.h>

#include "hfi1_model_lock.h"

uint32_t
hfi1_model_next_number(struct model_switch *shared)
{
	return HFI1_ADD(shared->last_number, 1) + 1 ?: HFI1_ADD(shared->last_number, 1) + 1;
}

/* Unlike a process number, the kernel's lock means the same in every PID namespace. */
bool
hfi1_model_user_lives(const struct hfi1_model_fabric *fabric, uint32_t user)
{
	struct flock byte = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = user, .l_len = 1};

	return user == fabric->user || fcntl(fabric->switch_fd, F_OFD_GETLK, &byte) < 0 ||
	       byte.l_type != F_UNLCK;
}

bool
hfi1_model_lock_try(const struct hfi1_model_fabric *fabric, uint32_t *lock, int spins)
{
	for (; spins > 0; spins--) {
		if (HFI1_ACQUIRE(*lock) == 0 && MODEL_CAS(*lock, 0, fabric->user))
			return true;
		rte_pause();
	}
	return false;
}

bool
hfi1_model_lock_recover(const struct hfi1_model_fabric *fabric, uint32_t *lock)
{
	uint32_t holder = HFI1_ACQUIRE(*lock);

	return holder != 0 && !hfi1_model_user_lives(fabric, holder) &&
	       MODEL_CAS(*lock, holder, fabric->user);
}
