/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * A real port with one header queue in ordinary memory, where a target writes entries as the chip
 * would and ASan sees every access. Its threads are stopped, so that an input can be repeated.
 */

#ifndef HFI1_FUZZ_PORT_RIG_H
#define HFI1_FUZZ_PORT_RIG_H

#include "fuzz.h"
#include "hfi1_service.h"

/* The sender of packets, unless the input says otherwise. */
#define RIG_PEER_LID 77U
#define RIG_PEER_INCARNATION 0x01010101U

struct rig_input {
	const uint8_t *data;
	size_t size;
};

struct rig {
	uint16_t port_id;
	struct hfi1_process *process;
	struct hfi1_queue_pair *pair; /* whose header queue the rig writes */
	struct rte_mempool *pool;     /* of small mbufs, so that frames are soon chained */
};

extern struct rig rig;

/* Starts EAL and the port. The pair is 0, or HFI1_CONTROL. */
void rig_start(unsigned int pair);

/* Gives the next bytes, and zeros past the end. */
void rig_take(struct rig_input *input, void *to, size_t size);
uint8_t rig_byte(struct rig_input *input);

/*
 * Fills the header queue from the rest of the input, which also chooses the chip and the mode.
 * Each packet is a sound one with that opcode, except in the parts that the input spoils.
 * Among control packets, the input may put sequence syncs and notifications.
 */
void rig_fill(struct rig_input *input, enum hfi1_opcode opcode);

/* Aborts unless all entries are read, all mbufs are back and the port can still send. */
void rig_check(void);

#endif /* HFI1_FUZZ_PORT_RIG_H */
