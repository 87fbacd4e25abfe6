/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * The least program that can use a context of the software adapter. It shares no code with the
 * driver, so that the two cannot agree on a mistake.
 */

#ifndef HFI1_TEST_RIG_H
#define HFI1_TEST_RIG_H

#include <inttypes.h>

#include "hfi1_model_admin.h"
#include "hfi1_packet.h"

#define RIG_PKEY 0x8001U
#define RIG_OPCODE 0xE8U

struct rig_context {
	struct hfi1_adapter *adapter;
	struct hfi1_file *file;
	struct hfi1_ctxt_info sizes;
	struct hfi1_base_info base;
	uint64_t *at[HFI1_MAP_TYPES]; /* with the token's offset */
	bool cn5000;
	bool use_16b;
	uint32_t lid;
	uint32_t written; /* blocks */
	uint32_t entry;
	uint32_t sequence;
};

/* A packet as it goes into the ring. Its payload follows from its length and its serial. */
struct rig_packet {
	uint64_t pbc;
	union {
		struct hfi1_header_9b h9;
		struct hfi1_header_16b h16;
		uint8_t bytes[HFI1_MAX_CREDITS * HFI1_BLOCK_SIZE];
	};
};

struct rig_arrival {
	uint64_t rhf;
	uint64_t errors;
	const void *header;
	const void *data; /* NULL with no eager payload */
	uint32_t serial;
	uint32_t payload;
	bool is_16b;
	bool fecn;
	bool becn;
	bool intact;
};

/* The case's own fabric, and what the last failure said. */
extern char rig_name[HFI1_MODEL_NAME_SIZE];
extern struct hfi1_model_fabric *rig_fabric;
extern struct hfi1_error rig_error;

/* Settings are lines of "name = value". Helpers that return no status abort on failure. */
struct hfi1_model_settings *rig_settings(const char *text);
int rig_choose_name(void);
void rig_make(const char *settings);
/* With NULL, the adapter has the fabric's settings. */
struct hfi1_adapter *rig_plug(const char *settings);
/* Closes all that was made, plugged and opened here, and removes the fabric. */
void rig_clear(void);
/* Makes a fabric of two adapters, and opens a context on each. */
void rig_pair(const char *settings, struct rig_context **sender, struct rig_context **receiver);

int rig_assign(struct hfi1_adapter *adapter, unsigned int flags, struct hfi1_file **file);
/* Maps a file that has its context, and closes it in the end. */
struct rig_context *rig_map(struct hfi1_adapter *adapter, struct hfi1_file *file);
struct rig_context *rig_open(struct hfi1_adapter *adapter, unsigned int flags);
void rig_close(struct rig_context *context);
void rig_unplug(struct hfi1_adapter *adapter);
int rig_ioctl(const struct rig_context *context, unsigned long request, uint64_t value);
/* CTXT_RESET, and what a program must forget with it. */
int rig_reset(struct rig_context *context);
/* NULL if there is no such file. The text lasts until the next call. */
const char *rig_attribute(struct hfi1_adapter *adapter, const char *path);

/* The packet lasts until the next call. */
struct rig_packet *rig_build(const struct rig_context *from, const struct rig_context *to,
			     uint32_t payload, uint32_t serial);
uint32_t rig_blocks(const struct rig_packet *packet);
uint32_t rig_credits(const struct rig_context *context);
void rig_write_block(struct rig_context *context, enum hfi1_map_type window, const void *block);
void rig_write(struct rig_context *context, const struct rig_packet *packet);
bool rig_flush(const struct rig_context *context);
/* Writes and flushes. False if there are not enough credits, even on request. */
bool rig_send(struct rig_context *from, const struct rig_context *to, uint32_t payload,
	      uint32_t serial);
bool rig_receive(struct rig_context *context, struct rig_arrival *arrival);
/* Receives all that waits, and returns how many entries that was. */
unsigned int rig_drain(struct rig_context *context);
/* Whether a packet gets through whole to a receiver that had none waiting. */
bool rig_passes(struct rig_context *from, struct rig_context *to);

int rig_inject(const struct rig_context *target, struct hfi1_model_fault fault);
const struct hfi1_model_context_info *rig_info(const struct rig_context *context);
uint64_t rig_count(const struct rig_context *context, enum hfi1_model_counter counter);
uint64_t rig_milliseconds(void);
/* Of a file of the fabric. It lasts until the next call. */
const char *rig_path(const char *file);
unsigned int rig_count_entries(const char *directory);
/* The child dies with its parent. */
pid_t rig_fork(void);

#define RIG_ASSERT_SAYS(words)                                                                     \
	TEST_ASSERT_NOT_NULL(strstr(rig_error.text, words), "'%s' lacks '%s'", rig_error.text,     \
			     words)
#define RIG_ASSERT_IS(value, expected)                                                             \
	do {                                                                                       \
		int64_t rig_got = (int64_t)(value);                                                \
		TEST_ASSERT_EQUAL(rig_got, (int64_t)(expected), "%s is %" PRId64, #value,          \
				  rig_got);                                                        \
	} while (0)
#define RIG_ASSERT(condition) TEST_ASSERT(condition, "%s", #condition)
#define RIG_CASE(function) TEST_CASE_ST(rig_choose_name, rig_clear, function)

#endif /* HFI1_TEST_RIG_H */
