/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * The directory in which ports find each other. It has a thread of its own, since a network file
 * system can hang, and the port's keep-alives must go on.
 */

#ifndef HFI1_RENDEZVOUS_H
#define HFI1_RENDEZVOUS_H

#include "hfi1_port.h"
#include "hfi1_record.h"
#include "hfi1_thread.h"

struct hfi1_rendezvous {
	char directory[PATH_MAX - NAME_MAX];
	struct hfi1_record written; /* its lid is 0 while there is no file */
	uint64_t started;
	struct hfi1_thread thread;
};

/* Writes the port's record and reads the others' before it returns. */
int hfi1_rendezvous_start(struct hfi1_process *process, const char *directory,
			  struct hfi1_error *error);
void hfi1_rendezvous_stop(struct hfi1_process *process);

#endif /* HFI1_RENDEZVOUS_H */
