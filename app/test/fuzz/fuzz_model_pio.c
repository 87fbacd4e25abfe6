/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * A program that writes anything to its PIO windows, head registers and SDMA requests. Every packet
 * that leaves must be delivered or counted, and a reset must cure the context.
 */

#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "hfi1_test_rig.h"

#define RINGS "header_entries = 64\neager_buffers = 4\neager_buffer_size = 16384\n"

enum action {
	WRITE_PACKET,
	WRITE_FLAWED_PACKET,
	WRITE_BLOCK,
	FLUSH,
	RECEIVE,
	WRITE_REGISTER,
	ASK_FOR_CREDITS,
	SUBMIT_REQUEST,
	SWITCH_FORMAT,
	ACTIONS
};

struct input {
	const uint8_t *next;
	size_t left;
};

/* Each talks to itself; job keys keep them apart. */
static const char *const adapters[] = {
	RINGS "jkey = 1\nhol_timeout = 3600000",
	RINGS "jkey = 2\nlossy\ncredits = 17\nheader_entry_size = 64",
	RINGS "jkey = 3\nhol_timeout = 3600000\nchip = cn5000\ncredits = 1024\nlmc = 1",
	RINGS "jkey = 4\nlossy\nchip = cn5000\ncredits = 116\ndma_tail",
	RINGS "jkey = 5\nlossy\nchip = cn5000\ncredits = 116\nintegrity = off\ncredit_delay = 1",
};
#define ADAPTERS (sizeof(adapters) / sizeof(adapters[0]))

static struct rig_context *contexts[ADAPTERS];
static struct hfi1_model_tap *tap;

static void
clear(void)
{
	hfi1_model_tap_close(tap);
	rig_clear();
}

int
LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc;
	(void)argv;
	rig_choose_name();
	if (hfi1_model_open(rig_name, HFI1_MODEL_MAKE, &rig_fabric, &rig_error) < 0 ||
	    hfi1_model_tap_open(rig_fabric, &tap, &rig_error) < 0)
		abort();
	for (unsigned int i = 0; i < ADAPTERS; i++)
		contexts[i] = rig_open(rig_plug(adapters[i]), 0);
	return atexit(clear);
}

/* Past its end, the input is zeros. */
static uint64_t
take(struct input *input, size_t size)
{
	uint64_t value = 0;

	size = size < input->left ? size : input->left;
	memcpy(&value, input->next, size);
	input->next += size;
	input->left -= size;
	return value;
}

static void
write_packet(struct rig_context *context, struct input *input, unsigned int flaws)
{
	struct rig_packet *packet = rig_build(context, context, take(input, 2) % 1400 * 8, 0);

	while (flaws-- > 0) {
		size_t byte = take(input, 1) % (HFI1_PBC_SIZE + sizeof(struct hfi1_header_16b));

		((uint8_t *)packet)[byte] ^= take(input, 1);
	}
	rig_write(context, packet);
}

static void
submit_request(struct rig_context *context, struct input *input, unsigned int flaws)
{
	static uint8_t data[UINT16_MAX];
	const struct rig_packet *packet = rig_build(context, context, take(input, 2) % 1400 * 8, 0);
	const unsigned int count = 1 + take(input, 1) % 10;
	const struct hfi1_sdma_request info = {HFI1_SDMA_CONTROL(count), take(input, 1),
					       take(input, 2), take(input, 1)};
	uint8_t first[sizeof(info) + HFI1_PBC_SIZE + sizeof(struct hfi1_header_16b)];
	struct iovec vectors[10] = {{first, sizeof(first)}};

	memcpy(mempcpy(first, &info, sizeof(info)), packet, sizeof(first) - sizeof(info));
	while (flaws-- > 0) {
		size_t byte = take(input, 1) % sizeof(first);

		first[byte] ^= take(input, 1);
	}
	for (unsigned int i = 1; i < count; i++) {
		vectors[i].iov_len = take(input, 2);
		vectors[i].iov_base = data + sizeof(data) - vectors[i].iov_len;
	}
	context->file->ops->writev(context->file, vectors, (int)count);
}

static void
act(struct rig_context *context, struct input *input)
{
	const unsigned int choice = take(input, 1), detail = choice / ACTIONS;
	struct rig_arrival arrival;
	uint64_t block[8];

	switch (choice % ACTIONS) {
	case WRITE_PACKET:
		write_packet(context, input, 0);
		break;
	case WRITE_FLAWED_PACKET:
		write_packet(context, input, detail + 1);
		break;
	case WRITE_BLOCK:
		for (unsigned int i = 0; i < 8; i++)
			block[i] = take(input, sizeof(block[i]));
		context->written += detail >> 1;
		rig_write_block(context, detail & 1 ? HFI1_MAP_PIO_SOP : HFI1_MAP_PIO_BODY, block);
		break;
	case FLUSH:
		rig_flush(context);
		break;
	case RECEIVE:
		for (unsigned int i = 0; i <= detail; i++)
			rig_receive(context, &arrival);
		break;
	case WRITE_REGISTER:
		context->at[HFI1_MAP_REGISTERS][detail & 7] = take(input, sizeof(uint32_t));
		break;
	case ASK_FOR_CREDITS:
		rig_ioctl(context, HFI1_IOCTL_CREDIT_UPD, 0);
		break;
	case SUBMIT_REQUEST:
		submit_request(context, input, detail);
		break;
	default:
		context->use_16b = !context->use_16b;
	}
}

static bool
is_accounted_for(const struct rig_context *context)
{
	const uint64_t *counters = rig_info(context)->counters;
	/* A packet that finds no eager space is both dropped and, as a header, received. */
	uint64_t known = counters[HFI1_MODEL_RX_PACKETS] - counters[HFI1_MODEL_DROP_EAGER_FULL];

	for (unsigned int i = HFI1_MODEL_FIRST_DROP; i <= HFI1_MODEL_LAST_DROP; i++)
		known += counters[i];
	return known == counters[HFI1_MODEL_TX_PACKETS];
}

static bool
recovers(struct rig_context *context)
{
	rig_inject(context, (struct hfi1_model_fault){.kind = HFI1_MODEL_HALT});
	rig_inject(context, (struct hfi1_model_fault){.kind = HFI1_MODEL_SDMA_HALT});
	rig_flush(context);
	context->use_16b = false;
	context->entry = 0;
	context->sequence = 1;
	return rig_reset(context) == 0 && rig_ioctl(context, HFI1_IOCTL_RECV_CTRL, 0) == 0 &&
	       rig_ioctl(context, HFI1_IOCTL_RECV_CTRL, 1) == 0 && rig_passes(context, context);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct hfi1_model_packet captured;
	struct input input = {data, size};
	struct rig_context *context = contexts[take(&input, 1) % ADAPTERS];

	while (input.left > 0)
		act(context, &input);
	rig_flush(context);
	if (!is_accounted_for(context) || !recovers(context))
		abort();
	while (hfi1_model_tap_read(tap, &captured))
		continue;
	return 0;
}
