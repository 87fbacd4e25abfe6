/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The operations on an open context, each by the ioctl that the kernel has for it. */

#include <errno.h>

#include "hfi1_context.h"
#include "hfi1_errno.h"

int
hfi1_context_set_pkey(const struct hfi1_context *context, const struct hfi1_context_info *info,
		      const struct hfi1_adapter *adapter, uint16_t pkey, struct hfi1_error *error)
{
	const int result = hfi1_file_ioctl(context->file, HFI1_IOCTL_SET_PKEY, &pkey);

	/*
	 * EPERM leaves KDETH packets disallowed (Linux file_ops.c set_ctxt_pkey), which is harmless
	 * only where nothing is checked (hfi.h hfi1_pkt_default_send_ctxt_mask).
	 */
	if (result == 0 ||
	    (result == -EPERM && (info->sizes.runtime_flags & HFI1_CAP_NO_INTEGRITY) != 0))
		return 0;
	return hfi1_explain(error, adapter, HFI1_IOCTL_SET_PKEY, result);
}

int
hfi1_context_reset(const struct hfi1_context *context, const struct hfi1_adapter *adapter,
		   struct hfi1_error *error)
{
	const int result = hfi1_file_ioctl(context->file, HFI1_IOCTL_CTXT_RESET, NULL);

	return result == 0 ? 0 : hfi1_explain(error, adapter, HFI1_IOCTL_CTXT_RESET, result);
}

void
hfi1_context_request_credits(const struct hfi1_context *context)
{
	(void)hfi1_file_ioctl(context->file, HFI1_IOCTL_CREDIT_UPD, NULL);
}

int
hfi1_context_enable_receive(const struct hfi1_context *context)
{
	return hfi1_file_ioctl(context->file, HFI1_IOCTL_RECV_CTRL, &(int){1});
}

int
hfi1_context_disable_receive(const struct hfi1_context *context)
{
	return hfi1_file_ioctl(context->file, HFI1_IOCTL_RECV_CTRL, &(int){0});
}

bool
hfi1_context_arm_interrupt(const struct hfi1_context *context)
{
	return context->file->ops->poll(context->file, 0) == 0;
}

uint64_t
hfi1_context_take_events(const struct hfi1_context *context)
{
	unsigned long events = HFI1_ACQUIRE(*context->events);
	unsigned long acknowledged = events;

	if (events != 0)
		(void)hfi1_file_ioctl(context->file, HFI1_IOCTL_ACK_EVENT, &acknowledged);
	return events;
}

void
hfi1_context_read_message(const struct hfi1_context *context, const struct hfi1_context_info *info,
			  char text[HFI1_MESSAGE_SIZE])
{
	const char *message =
		(const char *)&context->status[info->chip == HFI1_CHIP_CN5000 ? 3 : 2];
	size_t length = 0;

	while (length < HFI1_MESSAGE_SIZE - 1 &&
	       (text[length] = HFI1_ACQUIRE(message[length])) != '\0')
		length++;
	text[length] = '\0';
}
