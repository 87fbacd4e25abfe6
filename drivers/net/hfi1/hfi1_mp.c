/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <fcntl.h>
#include <unistd.h>

#include <rte_errno.h>

#include "hfi1_recovery.h"
#include "hfi1_service.h"

#define ACTION "net_hfi1"
#define TIMEOUT_SECONDS 5

enum request_type {
	ATTACH, /* with the reading end of a lifeline */
	FETCH,	/* answered with a context's descriptor */
	OFFER,	/* with a context's descriptor, and not answered */
};

struct request {
	int32_t result; /* a holder's number, or a negative errno */
	uint16_t port_id;
	uint8_t type;
	uint8_t index;
};

/* A request as it is handled. Whoever keeps a descriptor sets its place to -1. */
struct exchange {
	struct request request;
	int received;
	int answered;
};

/* A context may be offered while it is being fetched. */
static pthread_mutex_t adoption = PTHREAD_MUTEX_INITIALIZER;

int
hfi1_require_primary(const struct rte_eth_dev *dev, const char *action)
{
	if (hfi1_process_of(dev)->service != NULL)
		return 0;
	return HFI1_REFUSE(hfi1_port_of(dev)->name, EPERM, "only the primary process may %s",
			   action);
}

static struct rte_mp_msg
pack(struct request request, int fd)
{
	struct rte_mp_msg message = {
		.name = ACTION, .len_param = sizeof(request), .num_fds = fd >= 0, .fds = {fd}};

	memcpy(message.param, &request, sizeof(request));
	return message;
}

static struct exchange
unpack(const struct rte_mp_msg *message)
{
	struct exchange exchange = {.received = message->num_fds > 0 ? message->fds[0] : -1,
				    .answered = -1};

	memcpy(&exchange.request, message->param, sizeof(exchange.request));
	if (exchange.received >= 0)
		(void)fcntl(exchange.received, F_SETFD, FD_CLOEXEC);
	return exchange;
}

static int
adopt(struct hfi1_process *process, struct exchange *exchange, struct hfi1_error *error)
{
	const unsigned int index = exchange->request.index;
	int result = 0;

	pthread_mutex_lock(&adoption);
	if (process->contexts[index].file == NULL)
		result = hfi1_context_adopt(&process->contexts[index],
					    &process->port->pairs[index]->info, process->adapter,
					    exchange->received, error);
	else
		close(exchange->received);
	pthread_mutex_unlock(&adoption);
	exchange->received = -1;
	return result;
}

static int32_t
enrol(struct hfi1_process *process, struct exchange *exchange)
{
	struct hfi1_secondaries *secondaries = &process->service->secondaries;
	int32_t result = -EUSERS;

	hfi1_port_lock(process->port);
	hfi1_mp_reap_secondaries(process);
	if (secondaries->count < HFI1_MAX_SECONDARIES && !process->service->stopped) {
		result = HFI1_PRIMARY_HOLDER + ++secondaries->last_holder;
		secondaries->holders[secondaries->count] = result;
		secondaries->lifelines[secondaries->count++] =
			(struct pollfd){.fd = exchange->received};
		exchange->received = -1;
	}
	hfi1_port_unlock(process->port);
	return result;
}

static void
serve(struct hfi1_process *process, void *argument)
{
	struct exchange *exchange = argument;
	struct request *request = &exchange->request;
	struct hfi1_error error;

	if (request->index >= HFI1_PAIRS ||
	    HFI1_ACQUIRE(process->port->pairs[request->index]) == NULL)
		return;
	if (process->service == NULL) {
		if (request->type == OFFER && exchange->received >= 0 &&
		    adopt(process, exchange, &error) != 0)
			HFI1_LOG(ERR, process->port->name, "%s", error.text);
	} else if (request->type == ATTACH && exchange->received >= 0) {
		request->result = enrol(process, exchange);
	} else if (request->type == FETCH) {
		exchange->answered = fcntl(hfi1_context_fd(&process->contexts[request->index]),
					   F_DUPFD_CLOEXEC, 0);
		request->result = exchange->answered < 0 ? -errno : 0;
	}
}

static int
on_message(const struct rte_mp_msg *message, const void *peer)
{
	struct exchange exchange = unpack(message);
	struct rte_mp_msg reply;
	int result = 0;

	exchange.request.result = -ENODEV;
	(void)hfi1_processes_visit(exchange.request.port_id, serve, &exchange);
	reply = pack(exchange.request, exchange.answered);
	if (exchange.request.type != OFFER)
		result = rte_mp_reply(&reply, peer);
	if (exchange.received >= 0)
		close(exchange.received);
	if (exchange.answered >= 0)
		close(exchange.answered);
	return result;
}

int
hfi1_mp_init(struct hfi1_error *error)
{
	/* ENOTSUP means that EAL runs without other processes. */
	if (rte_mp_action_register(ACTION, on_message) == 0 || rte_errno == EEXIST ||
	    rte_errno == ENOTSUP)
		return 0;
	return HFI1_FAIL(error, EIO, "cannot listen to other processes: %s",
			 rte_strerror(rte_errno));
}

static int
ask_primary(struct request request, int fd, struct exchange *answer, struct hfi1_error *error)
{
	struct rte_mp_msg message = pack(request, fd);
	struct rte_mp_reply replies = {0};
	int result = -ETIMEDOUT;

	if (rte_mp_request_sync(&message, &replies,
				&(struct timespec){.tv_sec = TIMEOUT_SECONDS}) == 0 &&
	    replies.nb_received == 1) {
		*answer = unpack(&replies.msgs[0]);
		result = answer->request.result;
	}
	free(replies.msgs);
	if (result >= 0)
		return 0;
	return HFI1_FAIL(error, -result,
			 "the primary process did not hand the port over: %s; it must be running, "
			 "with fewer than %u secondaries",
			 rte_strerror(-result), HFI1_MAX_SECONDARIES);
}

int
hfi1_mp_attach(struct hfi1_process *process, struct hfi1_error *error)
{
	struct request request = {
		.port_id = process->dev->data->port_id, .type = ATTACH, .index = HFI1_CONTROL};
	struct exchange answer = {0};
	int ends[2];
	int result;

	if (pipe2(ends, O_CLOEXEC) != 0)
		return HFI1_FAIL(error, EMFILE, "no file descriptor is free; raise ulimit -n");
	process->lifeline = ends[1];
	result = ask_primary(request, ends[0], &answer, error);
	close(ends[0]);
	if (result != 0)
		return result;
	process->holder = answer.request.result;
	request.type = FETCH;
	HFI1_FOREACH_PAIR(process->port, pair) {
		request.index = pair->rxq.common.index;
		result = ask_primary(request, -1, &answer, error);
		if (result == 0)
			result = adopt(process, &answer, error);
		if (result != 0)
			break;
	}
	return result;
}

void
hfi1_mp_offer(struct hfi1_process *process, unsigned int index)
{
	struct request request = {
		.port_id = process->dev->data->port_id, .type = OFFER, .index = index};
	struct rte_mp_msg message = pack(request, hfi1_context_fd(&process->contexts[index]));
	bool wanted;

	hfi1_port_lock(process->port);
	wanted = process->service->secondaries.count != 0;
	hfi1_port_unlock(process->port);
	if (wanted && rte_mp_sendmsg(&message) != 0)
		HFI1_LOG(WARNING, process->port->name,
			 "could not hand queue %u to the secondary processes; start them again",
			 index);
}

/* Its holder may have died in the middle of posting, and of anything else. */
static void
free_gate(struct hfi1_queue *half, struct hfi1_eq *eq)
{
	for (unsigned int place = 0; place < HFI1_EQ_SIZE; place++)
		HFI1_STORE(eq->entries[place].owned_by_service, 0);
	eq->produced = eq->consumed;
	hfi1_gate_close(&half->gate, HFI1_CLOSED_RECOVERY, true);
	hfi1_gate_leave(&half->gate);
}

static void
free_gates(struct hfi1_process *process, uint32_t holder)
{
	HFI1_FOREACH_PAIR(process->port, pair) {
		uint32_t needs = 0;

		if (HFI1_ACQUIRE(pair->txq.common.gate.holder) == holder) {
			/* The ring may hold half a packet. */
			hfi1_send_halt(&pair->txq.send, hfi1_context_of(process, pair));
			free_gate(&pair->txq.common, &pair->txq.eq);
			needs |= HFI1_NEEDS_RESET;
		}
		if (HFI1_ACQUIRE(pair->rxq.common.gate.holder) == holder) {
			pair->rxq.cursor.left = 0;
			free_gate(&pair->rxq.common, &pair->rxq.eq);
			needs |= HFI1_NEEDS_RECEIVE_RESTART;
		}
		if (needs == 0)
			continue;
		HFI1_LOG(WARNING, process->port->name,
			 "a secondary process died inside a burst; resetting context %u",
			 pair->info.sizes.ctxt);
		hfi1_recovery_request(process, pair, needs, rte_get_tsc_cycles());
	}
}

void
hfi1_mp_reap_secondaries(struct hfi1_process *process)
{
	struct hfi1_secondaries *secondaries =
		process->service != NULL ? &process->service->secondaries : NULL;

	if (secondaries == NULL || secondaries->count == 0 ||
	    poll(secondaries->lifelines, secondaries->count, 0) <= 0)
		return;
	for (unsigned int index = secondaries->count; index-- > 0;) {
		if (secondaries->lifelines[index].revents == 0)
			continue;
		free_gates(process, secondaries->holders[index]);
		close(secondaries->lifelines[index].fd);
		secondaries->count--;
		secondaries->holders[index] = secondaries->holders[secondaries->count];
		secondaries->lifelines[index] = secondaries->lifelines[secondaries->count];
	}
}

void
hfi1_mp_forget_all(struct hfi1_process *process)
{
	struct hfi1_secondaries *secondaries = &process->service->secondaries;

	while (secondaries->count != 0)
		close(secondaries->lifelines[--secondaries->count].fd);
}
