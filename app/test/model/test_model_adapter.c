/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* One software adapter as a program sees it: ioctls, mappings, credits, checks and delivery. */

#include <endian.h>
#include <errno.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <rte_bitops.h>

#include "hfi1_test.h"
#include "hfi1_test_rig.h"

#define NODROP (HFI1_CAP_NODROP_RHQ_FULL | HFI1_CAP_NODROP_EGR_FULL)

static struct rig_context *sender, *receiver;
static struct rig_arrival arrival;

static int
test_ioctl_errors(void)
{
	struct hfi1_user_info request = {.userversion = 5 << 16};
	struct hfi1_adapter *adapter;
	const struct hfi1_backend_ops *ops;
	struct hfi1_ctxt_info sizes;
	struct hfi1_file *file, *second;
	int version = 0;

	rig_make("contexts = 1\npkeys = 0x8001, 0x7fff, 0xffff");
	adapter = rig_plug(NULL);
	ops = adapter->ops;
	RIG_ASSERT_IS(ops->open(adapter, 0, &file), 0);
	RIG_ASSERT_IS(ops->ioctl(file, HFI1_IOCTL_GET_VERS, &version), 0);
	RIG_ASSERT_IS(version, 0x60003);
	RIG_ASSERT_IS(ops->ioctl(file, HFI1_IOCTL_CTXT_INFO, &sizes), -EINVAL);
	RIG_ASSERT_IS(ops->ioctl(file, HFI1_IOCTL_ASSIGN_CTXT, NULL), -EFAULT);
	RIG_ASSERT_IS(ops->ioctl(file, HFI1_IOCTL_ASSIGN_CTXT, &request), -ENODEV);
	request.userversion = 6 << 16;
	RIG_ASSERT_IS(ops->ioctl(file, HFI1_IOCTL_ASSIGN_CTXT, &request), 0);
	RIG_ASSERT_IS(ops->ioctl(file, HFI1_IOCTL_ASSIGN_CTXT, &request), -EINVAL);
	RIG_ASSERT_IS(rig_assign(adapter, 0, &second), -EBUSY);
	sender = rig_map(adapter, file);
	RIG_ASSERT_IS(rig_ioctl(sender, 0x1BFF, 0), -EINVAL);
	RIG_ASSERT_IS(rig_ioctl(sender, HFI1_IOCTL_SET_PKEY, 0x7fff), -EINVAL);
	RIG_ASSERT_IS(rig_ioctl(sender, HFI1_IOCTL_SET_PKEY, 0xffff), -EINVAL);
	RIG_ASSERT_IS(rig_ioctl(sender, HFI1_IOCTL_SET_PKEY, 0x0001), -ENOENT);
	rig_close(sender);
	RIG_ASSERT_IS(rig_open(adapter, 0)->sizes.ctxt, sender->sizes.ctxt);
	return TEST_SUCCESS;
}

static int
map_error(enum hfi1_map_type type, unsigned int context, size_t length, int protection)
{
	void *address;

	return sender->file->ops->mmap(sender->file, hfi1_token(type, context, 0), length,
				       protection, &address);
}

static int
test_mapping_errors(void)
{
	unsigned int own;

	rig_pair("", &sender, &receiver);
	own = sender->sizes.ctxt;
	RIG_ASSERT_IS(map_error(HFI1_MAP_STATUS, own + 1, 4096, PROT_READ), -EINVAL);
	RIG_ASSERT_IS(map_error(HFI1_MAP_STATUS, own, 8192, PROT_READ), -EINVAL);
	RIG_ASSERT_IS(map_error(HFI1_MAP_STATUS, own, 4096, PROT_WRITE), -EPERM);
	RIG_ASSERT_IS(map_error(HFI1_MAP_CREDITS, own, 4096, PROT_WRITE), -EPERM);
	RIG_ASSERT_IS(map_error(HFI1_MAP_EAGER, own, 32 << 16, PROT_WRITE), -EPERM);
	RIG_ASSERT_IS(map_error(HFI1_MAP_DMA_TAIL, own, 4096, PROT_READ), -EINVAL);
	RIG_ASSERT_IS(map_error(HFI1_MAP_ERROR_QUEUE, own, 16384, PROT_READ), -EINVAL);
	RIG_ASSERT_IS(map_error(15, own, 4096, PROT_READ), -EINVAL);
	return TEST_SUCCESS;
}

static int
test_runtime_flags(void)
{
	rig_pair("", &sender, &receiver);
	RIG_ASSERT_IS(sender->sizes.runtime_flags, 0x4C09A | NODROP);
	RIG_ASSERT_IS(rig_open(sender->adapter, HFI1_OPEN_LOSSY)->sizes.runtime_flags & NODROP,
		      NODROP);
	RIG_ASSERT(!rte_is_power_of_2(sender->sizes.credits));
	RIG_ASSERT(sender->sizes.ctxt != 0 && sender->base.jkey != 0);
	rig_pair("lossy\ndma_tail", &sender, &receiver);
	RIG_ASSERT_IS(sender->sizes.runtime_flags, 0x4C09A | HFI1_CAP_DMA_RTAIL);
	return TEST_SUCCESS;
}

/* The receiver lags by some packets, so that every ring wraps with packets in it. */
static int
sweep_lengths(void)
{
	const uint32_t step = sender->use_16b ? 8 : 4, lag = 3;
	const uint32_t count = RTE_MIN(HFI1_MAX_PAYLOAD, (sender->sizes.credits - 2) * 64U) / step;

	for (uint32_t i = 0; i <= count + lag; i++) {
		if (i <= count)
			RIG_ASSERT(rig_send(sender, receiver, i * step, i));
		if (i < lag)
			continue;
		RIG_ASSERT(rig_receive(receiver, &arrival));
		RIG_ASSERT_IS(arrival.serial, i - lag);
		RIG_ASSERT_IS(arrival.payload, (i - lag) * step);
		RIG_ASSERT(arrival.intact && arrival.errors == 0 && !arrival.fecn && !arrival.becn);
		RIG_ASSERT_IS(arrival.is_16b, sender->use_16b);
	}
	RIG_ASSERT(!rig_receive(receiver, &arrival));
	RIG_ASSERT_IS(rig_count(sender, HFI1_MODEL_TX_PACKETS), count + 1);
	RIG_ASSERT_IS(rig_count(receiver, HFI1_MODEL_RX_BYTES),
		      rig_count(sender, HFI1_MODEL_TX_BYTES));
	return TEST_SUCCESS;
}

static int
test_every_length(void)
{
	static const char *const settings[] = {
		"",
		"credits = 116\nheader_entries = 64\nheader_entry_size = 64",
		"credits = 1024\ndma_tail\neager_buffer_size = 262144\neager_buffers = 4",
		"credits = 152\nlossy\neager_buffer_size = 16384\neager_buffers = 7",
		"chip = cn5000\nheader_entries = 96",
		"chip = cn5000\ndma_tail\ncredits = 17",
	};

	for (unsigned int i = 0; i < RTE_DIM(settings); i++) {
		rig_pair(settings[i], &sender, &receiver);
		TEST_ASSERT_SUCCESS(sweep_lengths(), "9B with '%s'", settings[i]);
		if (!sender->cn5000)
			continue;
		rig_pair(settings[i], &sender, &receiver);
		sender->use_16b = true;
		TEST_ASSERT_SUCCESS(sweep_lengths(), "16B with '%s'", settings[i]);
	}
	return TEST_SUCCESS;
}

static int
test_between_chips(void)
{
	rig_make("");
	receiver = rig_open(rig_plug(NULL), 0);
	sender = rig_open(rig_plug("chip = cn5000"), 0);
	RIG_ASSERT(rig_passes(sender, receiver) && rig_passes(receiver, sender));
	RIG_ASSERT(rig_passes(sender, sender));
	sender->use_16b = true;
	RIG_ASSERT(!rig_passes(sender, receiver));
	RIG_ASSERT_IS(rig_count(sender, HFI1_MODEL_DROP_FORMAT), 1);
	return TEST_SUCCESS;
}

static int
test_credit_returns(void)
{
	const uint64_t *word;
	struct rig_packet *packet;

	rig_pair("credits = 152", &sender, &receiver);
	word = sender->at[HFI1_MAP_CREDITS];
	for (unsigned int i = 0; i < 49; i++)
		RIG_ASSERT(rig_send(sender, receiver, 0, i));
	RIG_ASSERT_IS(*word, 0);
	RIG_ASSERT(rig_send(sender, receiver, 0, 0));
	RIG_ASSERT_IS(*word, 50 | 1 << 13);

	packet = rig_build(sender, receiver, 64, 0);
	packet->pbc |= 1 << 25;
	rig_write(sender, packet);
	rig_flush(sender);
	RIG_ASSERT_IS(*word, 52 | 1 << 12);

	RIG_ASSERT(rig_send(sender, receiver, 0, 0));
	rig_flush(sender);
	RIG_ASSERT_IS(rig_credits(sender), 151);
	RIG_ASSERT_IS(rig_ioctl(sender, HFI1_IOCTL_CREDIT_UPD, 0), 0);
	RIG_ASSERT_IS(*word, 53 | 1 << 15);

	rig_pair("credit_threshold = 0\ncredits = 16", &sender, &receiver);
	for (unsigned int i = 0; i < 16; i++)
		rig_write(sender, rig_build(sender, receiver, 0, i));
	rig_flush(sender);
	RIG_ASSERT_IS(rig_drain(receiver), 16);
	RIG_ASSERT_IS(rig_credits(sender), 0);
	return TEST_SUCCESS;
}

/* After the ring has been written: nothing arrives until a reset, and then all is well. */
static int
expect_halt(enum hfi1_model_halt reason)
{
	for (unsigned int i = 0; i < 2 * HFI1_MAX_CREDITS; i++)
		rig_flush(sender);
	RIG_ASSERT_IS(rig_info(sender)->last_halt, reason);
	RIG_ASSERT(*sender->at[HFI1_MAP_CREDITS] & 1 << 11);
	RIG_ASSERT_IS(*sender->at[HFI1_MAP_EVENTS], 0);
	rig_write(sender, rig_build(sender, receiver, 0, 0));
	rig_flush(sender);
	RIG_ASSERT_IS(rig_drain(receiver), 0);
	RIG_ASSERT_IS(rig_reset(sender), 0);
	RIG_ASSERT_IS(*sender->at[HFI1_MAP_CREDITS], 0);
	RIG_ASSERT_IS(rig_ioctl(sender, HFI1_IOCTL_SET_PKEY, RIG_PKEY), 0);
	RIG_ASSERT(rig_passes(sender, receiver));
	return TEST_SUCCESS;
}

/* Bits to flip in a good packet, at a byte counted from the PBC. */
struct flaw {
	unsigned int byte;
	uint8_t bits;
	enum hfi1_model_halt reason;
};

static int
try_flaws(const struct flaw *flaws)
{
	for (; flaws->bits != 0; flaws++) {
		struct rig_packet *packet = rig_build(sender, receiver, 128, 0);

		((uint8_t *)packet)[flaws->byte] ^= flaws->bits;
		rig_write(sender, packet);
		TEST_ASSERT_SUCCESS(expect_halt(flaws->reason), "0x%02x in byte %u", flaws->bits,
				    flaws->byte);
	}
	return TEST_SUCCESS;
}

static int
test_disallowed_packets(void)
{
	static const struct flaw in_9b[] = {
		{0, 0x01, HFI1_MODEL_HALT_LENGTH},
		{0, 0x30, HFI1_MODEL_HALT_LENGTH},
		{1, 0x10, HFI1_MODEL_HALT_VL},
		{1, 0xf0, HFI1_MODEL_HALT_VL},
		{2, 0x80, HFI1_MODEL_HALT_PBC},
		{3, 0x20, HFI1_MODEL_HALT_PBC},
		{8, 0x10, HFI1_MODEL_HALT_VL},
		{9, 0x01, HFI1_MODEL_HALT_FORMAT},
		{9, 0x02, HFI1_MODEL_HALT_FORMAT},
		{13, 0x01, HFI1_MODEL_HALT_LENGTH},
		{15, 0x04, HFI1_MODEL_HALT_SLID},
		{16, 0x40, HFI1_MODEL_HALT_OPCODE},
		{18, 0x80, HFI1_MODEL_HALT_PKEY},
		{19, 0x02, HFI1_MODEL_HALT_PKEY},
		{21, 0x80, HFI1_MODEL_HALT_NOT_KDETH},
		{33, 0x80, HFI1_MODEL_HALT_JKEY},
		{0},
	};
	static const struct flaw on_opa100[] = {{3, 0x10, HFI1_MODEL_HALT_FORMAT}, {0}};
	static const struct flaw on_cn5000[] = {
		{2, 0x01, HFI1_MODEL_HALT_PBC},
		{2, 0x20, HFI1_MODEL_HALT_FORMAT},
		{4, 0x01, HFI1_MODEL_HALT_PBC},
		{7, 0x01, HFI1_MODEL_HALT_PBC},
		{0},
	};
	static const struct flaw in_16b[] = {
		{0, 0x02, HFI1_MODEL_HALT_LENGTH},  {0, 0x24, HFI1_MODEL_HALT_LENGTH},
		{3, 0x01, HFI1_MODEL_HALT_PBC},	    {8, 0x04, HFI1_MODEL_HALT_SLID},
		{14, 0x10, HFI1_MODEL_HALT_VL},	    {15, 0x20, HFI1_MODEL_HALT_FORMAT},
		{16, 0x01, HFI1_MODEL_HALT_FORMAT}, {17, 0x01, HFI1_MODEL_HALT_SLID},
		{18, 0x02, HFI1_MODEL_HALT_PKEY},   {29, 0x80, HFI1_MODEL_HALT_NOT_KDETH},
		{40, 0x01, HFI1_MODEL_HALT_JKEY},   {0},
	};

	rig_pair("", &sender, &receiver);
	RIG_ASSERT_IS(try_flaws(in_9b) ?: try_flaws(on_opa100), TEST_SUCCESS);
	RIG_ASSERT_IS(rig_count(sender, HFI1_MODEL_TX_VIOLATIONS), RTE_DIM(in_9b));
	rig_pair("chip = cn5000", &sender, &receiver);
	RIG_ASSERT_IS(try_flaws(in_9b) ?: try_flaws(on_cn5000), TEST_SUCCESS);
	sender->use_16b = true;
	return try_flaws(in_16b);
}

static int
test_limits_of_the_path(void)
{
	struct rig_packet *packet;
	struct hfi1_file *file;

	rig_pair("mtu = 2048\nsc = 18\nvl = 3\nlmc = 2", &sender, &receiver);
	packet = rig_build(sender, receiver, 2048 + 64, 0);
	packet->pbc |= 3 << 12 | 1 << 30;
	packet->h9.service |= htobe16(2 << 12);
	packet->h9.slid |= htobe16(3);
	packet->h9.dlid |= htobe16(1);
	rig_write(sender, packet);
	rig_flush(sender);
	RIG_ASSERT(rig_receive(receiver, &arrival) && arrival.intact && (arrival.rhf >> 27 & 1));

	rig_pair("mtu = 2048", &sender, &receiver);
	rig_write(sender, rig_build(sender, receiver, 2048 + 68, 0));
	RIG_ASSERT_IS(expect_halt(HFI1_MODEL_HALT_TOO_LONG), TEST_SUCCESS);

	RIG_ASSERT_IS(rig_assign(sender->adapter, 0, &file), 0);
	sender = rig_map(sender->adapter, file);
	rig_write(sender, rig_build(sender, receiver, 0, 0));
	return expect_halt(HFI1_MODEL_HALT_NO_PKEY);
}

/* Each letter is a block: 's' by the SOP window, 'b' by the body window, and '-' left out. */
static void
write_windows(const char *windows)
{
	const uint8_t *block = (const uint8_t *)rig_build(sender, receiver, 128, 0);

	for (; *windows != '\0'; windows++, block += HFI1_BLOCK_SIZE) {
		if (*windows == '-')
			sender->written++;
		else
			rig_write_block(sender,
					*windows == 's' ? HFI1_MAP_PIO_SOP : HFI1_MAP_PIO_BODY,
					block);
	}
}

static int
test_misused_ring(void)
{
	rig_pair("credits = 116\ncredit_threshold = 100", &sender, &receiver);
	write_windows("bbb");
	RIG_ASSERT_IS(expect_halt(HFI1_MODEL_HALT_SOP), TEST_SUCCESS);
	write_windows("ssb");
	RIG_ASSERT_IS(expect_halt(HFI1_MODEL_HALT_SOP), TEST_SUCCESS);
	write_windows("s-b");
	RIG_ASSERT_IS(expect_halt(HFI1_MODEL_HALT_INCOMPLETE), TEST_SUCCESS);
	sender->written += 40;
	write_windows("sbb");
	RIG_ASSERT_IS(expect_halt(HFI1_MODEL_HALT_SOP), TEST_SUCCESS);
	memset(sender->at[HFI1_MAP_PIO_BODY] + 116 * 8, 0, HFI1_BLOCK_SIZE);
	RIG_ASSERT_IS(expect_halt(HFI1_MODEL_HALT_OUT_OF_BOUNDS), TEST_SUCCESS);

	/* The ring is empty, but the program cannot know that. */
	while (rig_credits(sender) > 2)
		RIG_ASSERT(rig_send(sender, receiver, 0, 0));
	rig_drain(receiver);
	write_windows("sbb");
	return expect_halt(HFI1_MODEL_HALT_CREDITS);
}

static int
test_half_written_packet(void)
{
	rig_pair("", &sender, &receiver);
	write_windows("sb-");
	RIG_ASSERT(rig_send(sender, receiver, 0, 1));
	for (unsigned int i = 0; i < 2 * HFI1_MAX_CREDITS; i++)
		RIG_ASSERT(!rig_flush(sender));
	RIG_ASSERT(!rig_info(sender)->halted && rig_drain(receiver) == 0);
	sender->written = 2;
	rig_write_block(sender, HFI1_MAP_PIO_BODY,
			rig_build(sender, receiver, 128, 0)->bytes + 120);
	sender->written = 4;
	rig_flush(sender);
	RIG_ASSERT(rig_receive(receiver, &arrival) && arrival.intact && arrival.serial == 0);
	RIG_ASSERT_IS(rig_drain(receiver), 1);

	write_windows("sb");
	rig_flush(sender);
	write_windows("s");
	return expect_halt(HFI1_MODEL_HALT_SOP);
}

static int
test_delayed_credits(void)
{
	uint64_t start;

	rig_pair("credits = 152\ncredit_delay = 20000000", &sender, &receiver);
	start = rig_milliseconds();
	for (unsigned int i = 0; i < 152; i++)
		RIG_ASSERT(rig_send(sender, receiver, 0, i));
	RIG_ASSERT_IS(rig_drain(receiver), 152);
	RIG_ASSERT_IS(rig_ioctl(sender, HFI1_IOCTL_CREDIT_UPD, 0), 0);
	RIG_ASSERT(rig_credits(sender) == 0 || rig_milliseconds() - start >= 20);
	while (rig_flush(sender))
		RIG_ASSERT(rig_milliseconds() - start < 10000);
	RIG_ASSERT(rig_milliseconds() - start >= 20 && rig_credits(sender) >= 150);
	RIG_ASSERT_IS(rig_ioctl(sender, HFI1_IOCTL_CREDIT_UPD, 0), 0);
	RIG_ASSERT_IS(rig_credits(sender), 152);

	/* A reset forgets those that were on their way. */
	RIG_ASSERT(rig_send(sender, receiver, 8192, 0) && rig_drain(receiver) == 1);
	write_windows("b");
	RIG_ASSERT_IS(expect_halt(HFI1_MODEL_HALT_SOP), TEST_SUCCESS);
	while (rig_flush(sender))
		RIG_ASSERT(rig_milliseconds() - start < 10000);
	RIG_ASSERT_IS(*sender->at[HFI1_MAP_CREDITS], 0);
	return TEST_SUCCESS;
}

/* The count wraps many times, and returns are forced at every point of their way. */
static int
test_traffic_with_delayed_credits(void)
{
	const uint64_t deadline = rig_milliseconds() + 20000;

	for (unsigned int watched = 0; watched < 2; watched++) {
		rig_pair("like = opa100\ncredits = 116\ncredit_delay = 20000", &sender, &receiver);
		sender = rig_open(sender->adapter, watched ? HFI1_MODEL_OPEN_WATCHED : 0);
		for (uint32_t sent = 0, received = 0; received < 500;) {
			RIG_ASSERT(rig_milliseconds() < deadline && rig_credits(sender) <= 116);
			if (sent < 500 && sent - received < 100 &&
			    rig_send(sender, receiver, sent * 52 % 7000, sent))
				sent++;
			else if (rig_receive(receiver, &arrival))
				RIG_ASSERT(arrival.intact && arrival.serial == received++);
			else if (!rig_flush(sender))
				usleep(20);
		}
	}
	return TEST_SUCCESS;
}

static int
test_receive_control(void)
{
	rig_pair("", &sender, &receiver);
	RIG_ASSERT(rig_passes(sender, receiver));
	RIG_ASSERT_IS(rig_ioctl(receiver, HFI1_IOCTL_RECV_CTRL, 1), 0);
	RIG_ASSERT(rig_passes(sender, receiver));
	RIG_ASSERT_IS(rig_ioctl(receiver, HFI1_IOCTL_RECV_CTRL, 0), 0);
	RIG_ASSERT(!rig_passes(sender, receiver));
	RIG_ASSERT_IS(rig_count(sender, HFI1_MODEL_DROP_NO_CONTEXT), 1);
	RIG_ASSERT_IS(rig_ioctl(receiver, HFI1_IOCTL_RECV_CTRL, 1), 0);
	RIG_ASSERT_IS(receiver->at[HFI1_MAP_REGISTERS][HFI1_REG_HEADER_HEAD], 0);
	receiver->entry = 0;
	receiver->sequence = 1;
	RIG_ASSERT_IS(rig_drain(receiver), 0);
	RIG_ASSERT(rig_passes(sender, receiver));
	return TEST_SUCCESS;
}

static int
poll_now(void)
{
	return receiver->file->ops->poll(receiver->file, 0);
}

static int
test_interrupt(void)
{
	struct epoll_event event = {.events = EPOLLIN | EPOLLET};
	int set = epoll_create1(0);
	struct rig_packet *packet;

	rig_pair("", &sender, &receiver);
	RIG_ASSERT_IS(epoll_ctl(set, EPOLL_CTL_ADD, receiver->file->fd, &event), 0);
	for (unsigned int i = 0; i < 300; i++) {
		RIG_ASSERT(rig_send(sender, receiver, 0, 0));
		RIG_ASSERT_IS(epoll_wait(set, &event, 1, 0), 0);
		RIG_ASSERT_IS(poll_now(), 1);
		rig_drain(receiver);
		RIG_ASSERT_IS(poll_now(), 0);
		RIG_ASSERT_IS(epoll_wait(set, &event, 1, 0), 0);
		RIG_ASSERT(rig_send(sender, receiver, 0, 0));
		RIG_ASSERT_IS(epoll_wait(set, &event, 1, 0), 1);
	}
	close(set);

	rig_drain(receiver);
	RIG_ASSERT_IS(poll_now(), 0);
	RIG_ASSERT_IS(rig_ioctl(receiver, HFI1_IOCTL_POLL_TYPE, 1), 0);
	RIG_ASSERT_IS(poll_now(), 0);
	RIG_ASSERT(rig_send(sender, receiver, 0, 0));
	RIG_ASSERT_IS(poll_now(), 0);
	packet = rig_build(sender, receiver, 0, 0);
	packet->h9.kdeth.version_tid |= 1 << 28;
	rig_write(sender, packet);
	rig_flush(sender);
	RIG_ASSERT_IS(poll_now(), 1);
	RIG_ASSERT_IS(rig_ioctl(receiver, HFI1_IOCTL_POLL_TYPE, 2), 0);
	RIG_ASSERT_IS(poll_now(), -EIO);
	return TEST_SUCCESS;
}

static int
test_watched_ring(void)
{
	const uint64_t deadline = rig_milliseconds() + 20000;
	uint32_t sent = 0, received = 0;

	rig_pair("", &sender, &receiver);
	sender = rig_open(receiver->adapter, HFI1_MODEL_OPEN_WATCHED);
	RIG_ASSERT_IS(sender->sizes.unit, 0);
	while (received < 1000) {
		const struct rig_packet *packet = rig_build(sender, receiver, sent * 4, sent);

		RIG_ASSERT(rig_milliseconds() < deadline);
		if (sent < 1000 && rig_credits(sender) >= rig_blocks(packet)) {
			rig_write(sender, packet);
			sent++;
		} else if (rig_receive(receiver, &arrival)) {
			RIG_ASSERT(arrival.intact && arrival.serial == received++);
		} else {
			usleep(50);
		}
	}
	write_windows("b");
	while (!rig_info(sender)->halted)
		RIG_ASSERT(rig_milliseconds() < deadline);
	RIG_ASSERT_IS(rig_info(sender)->last_halt, HFI1_MODEL_HALT_SOP);
	RIG_ASSERT_IS(rig_reset(sender), 0);
	write_windows("sbb");
	rig_close(sender);
	RIG_ASSERT_IS(rig_drain(receiver), 1);
	return TEST_SUCCESS;
}

static struct unit_test_suite suite = {
	.suite_name = "hfi1 software adapter",
	.unit_test_cases =
		{
			RIG_CASE(test_ioctl_errors),
			RIG_CASE(test_mapping_errors),
			RIG_CASE(test_runtime_flags),
			RIG_CASE(test_every_length),
			RIG_CASE(test_between_chips),
			RIG_CASE(test_credit_returns),
			RIG_CASE(test_disallowed_packets),
			RIG_CASE(test_limits_of_the_path),
			RIG_CASE(test_misused_ring),
			RIG_CASE(test_receive_control),
			RIG_CASE(test_interrupt),
			RIG_CASE(test_watched_ring),
			RIG_CASE(test_half_written_packet),
			RIG_CASE(test_delayed_credits),
			RIG_CASE(test_traffic_with_delayed_credits),
			TEST_CASES_END(),
		},
};

HFI1_REGISTER_SUITE(hfi1_model_adapter_autotest, suite);
