/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* A rendezvous record: the file by which a port tells others where to greet it. */

#ifndef HFI1_RECORD_H
#define HFI1_RECORD_H

#include <stddef.h>
#include <stdint.h>

#include "hfi1_error.h"

/* Keys may be added within a version, since readers pass over those they do not know. */
#define HFI1_RECORD_VERSION 1U
#define HFI1_RECORD_MAX_SIZE 4096U
/* The file's name is LID-CONTEXT and this. */
#define HFI1_RECORD_SUFFIX ".hfi1"

struct hfi1_record {
	uint32_t version;
	uint32_t lid;
	uint32_t context;
	uint32_t segment;
	uint32_t jkey;
	uint32_t pkey;
	uint32_t wire;
};

/* Returns the length. */
size_t hfi1_record_format(const struct hfi1_record *record, char text[HFI1_RECORD_MAX_SIZE]);

/* -EPROTONOSUPPORT for a later version, else -EINVAL. The error's text follows the file's name. */
int hfi1_record_parse(const void *bytes, size_t size, struct hfi1_record *record,
		      struct hfi1_error *error);

#endif /* HFI1_RECORD_H */
