/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_secondaries.h"

#include <sys/socket.h>
#include <unistd.h>

#include "hfi1_recovery.h"
#include "hfi1_service_state.h"
#include "hfi1_tx_backlog.h"
#include "hfi1_tx_sdma.h"

static bool
send_context(struct hfi1_process *process, int socket, const struct hfi1_queue_pair *pair)
{
	struct hfi1_context_offer offer = {pair->rxq.common.index, pair->rxq.common.context_serial,
					   pair->is_open, pair->info};
	const int fd = pair->is_open ? hfi1_context_fd(hfi1_context_of(process, pair)) : -1;
	alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(fd))] = "";
	struct msghdr message = {
		.msg_iov = &(struct iovec){&offer, sizeof(offer)},
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};
	struct cmsghdr *rights = CMSG_FIRSTHDR(&message);

	rights->cmsg_len = CMSG_LEN(sizeof(fd));
	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(rights), &fd, sizeof(fd));
	if (fd < 0)
		message.msg_controllen = 0;
	return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

void
hfi1_secondaries_offer(struct hfi1_process *process)
{
	struct hfi1_secondaries *secondaries = &process->service->secondaries;

	for (unsigned int index = 0; index < secondaries->count; index++) {
		/* The control context goes first, since bursts on every queue use it. */
		HFI1_FOREACH_PAIR(process->port, pair) {
			const struct hfi1_queue *queue = &pair->rxq.common;
			uint32_t *offered = &secondaries->list[index].offered_serials[queue->index];

			if (*offered != queue->context_serial &&
			    !send_context(process, secondaries->sockets[index].fd, pair))
				break;
			*offered = queue->context_serial;
		}
	}
}

int32_t
hfi1_secondaries_add(struct hfi1_process *process, int socket)
{
	struct hfi1_secondaries *secondaries = &process->service->secondaries;
	uint32_t holder;

	hfi1_secondaries_reap(process);
	if (secondaries->count == HFI1_MAX_SECONDARIES || process->service->stopped)
		return -EUSERS;
	holder = HFI1_GATE_PRIMARY + ++secondaries->last_holder;
	secondaries->list[secondaries->count] = (struct hfi1_secondary){.holder = holder};
	secondaries->sockets[secondaries->count++] = (struct pollfd){.fd = socket};
	hfi1_secondaries_offer(process);
	return holder;
}

/* Its producer may have died in the middle of a post. */
static void
empty_event_queue(struct hfi1_eq *eq)
{
	for (unsigned int index = 0; index < HFI1_EQ_SIZE; index++)
		HFI1_STORE(eq->entries[index].owned_by_service, 0);
	eq->produced = eq->consumed;
}

static void
free_gates(struct hfi1_process *process, struct hfi1_queue_pair *pair, uint32_t holder)
{
	const bool in_tx = HFI1_ACQUIRE(pair->txq.common.gate.holder) == holder;
	const bool in_rx = HFI1_ACQUIRE(pair->rxq.common.gate.holder) == holder;

	/* Each step at the application's end of a backlog is whole or not begun. */
	if (HFI1_ACQUIRE(pair->txq.submit_gate.holder) == holder)
		hfi1_gate_leave(&pair->txq.submit_gate);
	if (!in_tx && !in_rx)
		return;
	HFI1_LOG(WARNING, process->port->name,
		 "a secondary process died inside a burst; resetting context %u",
		 pair->info.sizes.ctxt);
	hfi1_recovery_force_reset(process, pair,
				  (in_tx ? HFI1_FAULT_SEND : 0) | (in_rx ? HFI1_FAULT_RECEIVE : 0));
	if (in_tx) {
		/* The ring may hold half a packet. */
		hfi1_send_halt(&pair->txq.send, hfi1_context_of(process, pair));
		if (hfi1_tx_sdma_is_busy(&pair->txq)) {
			hfi1_tx_sdma_forget(&pair->txq);
			hfi1_backlog_abandon(&pair->txq);
		}
		if (pair->txq.backlog != NULL)
			hfi1_backlog_drop_all(&pair->txq);
		empty_event_queue(&pair->txq.eq);
		hfi1_gate_leave(&pair->txq.common.gate);
	}
	if (in_rx) {
		/* Their chains may be half linked, so the mbufs are lost with the process. */
		hfi1_count(&pair->rxq.counters, HFI1_RX_MISSED, pair->rxq.unfinished);
		pair->rxq.unfinished = 0;
		pair->rxq.cursor.left = 0;
		empty_event_queue(&pair->rxq.eq);
		hfi1_gate_leave(&pair->rxq.common.gate);
	}
}

void
hfi1_secondaries_reap(struct hfi1_process *process)
{
	struct hfi1_secondaries *secondaries = &process->service->secondaries;

	if (secondaries->count == 0 || poll(secondaries->sockets, secondaries->count, 0) <= 0)
		return;
	for (unsigned int index = secondaries->count; index-- > 0;) {
		if (secondaries->sockets[index].revents == 0)
			continue;
		HFI1_FOREACH_PAIR(process->port, pair)
			free_gates(process, pair, secondaries->list[index].holder);
		close(secondaries->sockets[index].fd);
		secondaries->count--;
		secondaries->list[index] = secondaries->list[secondaries->count];
		secondaries->sockets[index] = secondaries->sockets[secondaries->count];
	}
}

void
hfi1_secondaries_forget(struct hfi1_process *process)
{
	struct hfi1_secondaries *secondaries = &process->service->secondaries;

	while (secondaries->count != 0)
		close(secondaries->sockets[--secondaries->count].fd);
}
