/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "check.h"
#include "command.h"
#include "hfi1_context.h"
#include "hfi1_limits.h"

#define STANDARD_MTU 1500U
#define JUMBO_MTU 9000U
/* The driver's own block in each packet, and an Ethernet header with two tags. */
#define FRAME_OVERHEAD (64U + 22U)

static void
report_context(struct checkup *checkup, const struct hfi1_context *context,
	       const struct hfi1_context_info *info)
{
	const struct hfi1_ctxt_info *sizes = &info->sizes;

	report(checkup, VERDICT_OK, "access",
	       "opened and mapped context %u: %s, hardware 0x%08x, interface %u.%u, flags "
	       "0x%" PRIx64,
	       sizes->ctxt, hfi1_chip_name(info->chip), info->base.hw_version,
	       info->base.sw_version >> 16, info->base.sw_version & 0xffff, sizes->runtime_flags);
	if (hfi1_context_chip_has_failed(context)) {
		report(checkup, VERDICT_FAILURE, "chip", "its status reports a fatal error");
		remedy("see the kernel's log, and reload the hfi1 module");
	}
	report(checkup, VERDICT_OK, "receive rings",
	       "%u headers of %u bytes, %u eager buffers of %u KiB, %s mode, %s when full",
	       sizes->rcvhdrq_cnt, sizes->rcvhdrq_entsize, sizes->egrtids, sizes->rcvegr_size >> 10,
	       context->tail != NULL ? "tail" : "sequence",
	       hfi1_context_is_lossy(info) ? "dropping" : "waiting");
	report(checkup, VERDICT_OK, "job key",
	       "0x%04x, from this user's uid and privilege; it must be the same on every host",
	       info->base.jkey);
}

static void
check_mtu(struct checkup *checkup, unsigned int credits)
{
	uint32_t payload = hfi1_max_payload(credits, checkup->path.mtu);
	uint32_t mtu = payload > FRAME_OVERHEAD ? payload - FRAME_OVERHEAD : 0;
	enum verdict verdict = mtu >= STANDARD_MTU ? VERDICT_WARNING : VERDICT_FAILURE;

	report(checkup, mtu >= JUMBO_MTU ? VERDICT_OK : verdict, "MTU",
	       "%u credits and a link MTU of %u allow an Ethernet MTU of %u", credits,
	       checkup->path.mtu, mtu);
	if (mtu >= JUMBO_MTU)
		return;
	if (hfi1_max_payload(credits, HFI1_MAX_PAYLOAD) < JUMBO_MTU + FRAME_OVERHEAD)
		remedy("for %u, lower the hfi1 module's num_user_contexts, which share the credits",
		       JUMBO_MTU);
	if (hfi1_max_payload(HFI1_MAX_CREDITS, checkup->path.mtu) < JUMBO_MTU + FRAME_OVERHEAD)
		remedy("for %u, raise the fabric manager's MTU and the hfi1 module's max_mtu to %u",
		       JUMBO_MTU, HFI1_MAX_PAYLOAD);
}

/* Tries, since the limit does not bind a privileged process. */
static void
check_locked_memory(struct checkup *checkup, const struct hfi1_context *context)
{
	size_t needed = 0;
	struct rlimit limit;
	void *trial;

	for (unsigned int type = 0; type < HFI1_MAP_TYPES; type++)
		needed += context->mappings[type].length * CONTEXTS_OF_A_PORT;
	trial = mmap(NULL, needed, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
	if (trial != MAP_FAILED) {
		munmap(trial, needed);
		report(checkup, VERDICT_OK, "locked memory",
		       "the %zu KiB of a port with one queue pair can be locked", needed >> 10);
		return;
	}
	getrlimit(RLIMIT_MEMLOCK, &limit);
	report(checkup, VERDICT_WARNING, "locked memory",
	       "the limit is %ju KiB, and a program that locks its memory needs %zu KiB for a port "
	       "with one queue pair",
	       (uintmax_t)limit.rlim_cur >> 10, needed >> 10);
	remedy("raise ulimit -l: memlock in /etc/security/limits.conf, or LimitMEMLOCK in a "
	       "service");
}

void
check_context(struct checkup *checkup)
{
	struct hfi1_context_info info;
	struct hfi1_context context;
	struct hfi1_error error;

	if (hfi1_context_open(&context, &info, checkup->adapter, &checkup->identity,
			      HFI1_OPEN_LOSSY, &error) < 0) {
		report(checkup, VERDICT_FAILURE, "access", "%s", error.text);
		return;
	}
	report_context(checkup, &context, &info);
	if (checkup->path.pkey != 0 && hfi1_context_set_pkey(&context, &info, checkup->adapter,
							     checkup->path.pkey, &error) != 0)
		report(checkup, VERDICT_FAILURE, "P_Key", "%s", error.text);
	if (checkup->path.mtu > 0)
		check_mtu(checkup, info.sizes.credits);
	check_locked_memory(checkup, &context);
	hfi1_context_close(&context);
}
