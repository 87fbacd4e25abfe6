/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * rk-inject's way in, through the configuration space: a line written at COMMAND is answered at
 * ANSWER. Silicon has neither.
 */

#ifndef MAILBOX_H
#define MAILBOX_H

#define ANSWER 0xd00
#define ANSWER_BYTES 0x200
#define COMMAND 0xf00
#define COMMAND_BYTES 0x100

#endif /* MAILBOX_H */
