/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_receive.h"

#include <rte_bitops.h>

/* Linux chip.c hfi1_rcvctrl */
static void
rewind_queue(struct hfi1_receive *receive)
{
	HFI1_STORE(receive->head.offset, 0);
	HFI1_STORE(receive->head.sequence, 1);
	receive->eager_head = 0;
	receive->unpublished = 0;
}

void
hfi1_receive_init(struct hfi1_receive *receive, const struct hfi1_context *context,
		  const struct hfi1_context_info *info)
{
	const struct hfi1_ctxt_info *sizes = &info->sizes;

	*receive = (struct hfi1_receive){
		.entry_size = sizes->rcvhdrq_entsize,
		.queue_size = (uint32_t)sizes->rcvhdrq_entsize * sizes->rcvhdrq_cnt,
		.eager_size = sizes->rcvegr_size,
		.eager_count = sizes->egrtids,
		.entry_shift = rte_log2_u32(sizes->rcvhdrq_entsize),
		.mode = {.chip = info->chip, .by_tail = context->tail != NULL},
		.queue_scale = (HFI1_RECEIVE_FULL << 16) / sizes->rcvhdrq_cnt,
		.eager_scale = (HFI1_RECEIVE_FULL << 16) / sizes->egrtids,
	};
	rewind_queue(receive);
}

int
hfi1_receive_restart(struct hfi1_receive *receive, const struct hfi1_context *context)
{
	int result = hfi1_context_disable_receive(context);

	if (result < 0)
		return result;
	result = hfi1_context_enable_receive(context);
	rewind_queue(receive);
	return result;
}

static uint32_t
read_register(const struct hfi1_context *context, enum hfi1_register which)
{
	return HFI1_ACQUIRE(context->registers[which]);
}

/* On a busy link the queue is never empty: each packet that finds no buffer leaves its header. */
static bool
payload_waits(const struct hfi1_receive *receive, const struct hfi1_context *context)
{
	struct hfi1_hdrq_position position = {HFI1_LOAD(receive->head.offset),
					      HFI1_LOAD(receive->head.sequence)};
	uint64_t rhf;

	for (uint32_t entries = receive->queue_size >> receive->entry_shift;
	     entries != 0 && hfi1_receive_peek(receive, context, position, &rhf, receive->mode);
	     entries--) {
		if (hfi1_rhf_holds_buffer(rhf, receive->mode.chip))
			return true;
		position = hfi1_receive_next(receive, position);
	}
	return false;
}

/* PSM2 ips_recvhdrq.c ips_recvhdrq_progress */
bool
hfi1_receive_is_falsely_full(const struct hfi1_receive *receive, const struct hfi1_context *context)
{
	uint32_t after_tail = read_register(context, HFI1_REG_EAGER_TAIL) + 1;

	if (after_tail == receive->eager_count)
		after_tail = 0;
	return after_tail == read_register(context, HFI1_REG_EAGER_HEAD) &&
	       !payload_waits(receive, context);
}

bool
hfi1_receive_clear_false_full(struct hfi1_receive *receive, const struct hfi1_context *context)
{
	/* Read first: a packet that arrives after the look at the queue lies no earlier. */
	const uint32_t tail = read_register(context, HFI1_REG_EAGER_TAIL);

	if (tail >= receive->eager_count || !hfi1_receive_is_falsely_full(receive, context))
		return false;
	hfi1_receive_release_eager(receive, context, tail);
	return true;
}
