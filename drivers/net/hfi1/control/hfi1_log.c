/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

#include <rte_jhash.h>
#include <rte_per_lcore.h>
#include <rte_thread.h>

#include "hfi1_port.h"

#define LINE_SIZE 1200U
/* This leaves room in a line for the device's name and a remark. */
#define LIMITED_LINE_SIZE 1024U
#define QUEUED_LINES 256U

RTE_LOG_REGISTER_DEFAULT(hfi1_logtype, NOTICE);

struct line {
	uint32_t level;
	char text[LINE_SIZE];
};

static struct log_queue {
	pthread_mutex_t lock; /* never held while a line is written */
	uint32_t added;	      /* free-running, as is written */
	uint32_t written;
	uint32_t lost;
	bool has_writer;
} queue = {PTHREAD_MUTEX_INITIALIZER};
static struct line lines[QUEUED_LINES];

static RTE_DEFINE_PER_LCORE(unsigned int, deferrals);

static void
write_line(const struct line *line)
{
	rte_log(line->level, hfi1_logtype, "%s\n", line->text);
}

void
hfi1_log(uint32_t level, const char *format, ...)
{
	struct line line = {level};
	va_list arguments;

	if (!rte_log_can_log(hfi1_logtype, level))
		return;
	va_start(arguments, format);
	(void)vsnprintf(line.text, sizeof(line.text), format, arguments);
	va_end(arguments);
	if (RTE_PER_LCORE(deferrals) == 0) {
		write_line(&line);
		return;
	}
	pthread_mutex_lock(&queue.lock);
	if (queue.added - queue.written == QUEUED_LINES) {
		queue.lost++;
	} else {
		lines[queue.added % QUEUED_LINES] = line;
		HFI1_STORE(queue.added, queue.added + 1);
	}
	pthread_mutex_unlock(&queue.lock);
}

static uint32_t
write_queue(void *argument __rte_unused)
{
	pthread_mutex_lock(&queue.lock);
	while (queue.written != queue.added) {
		const uint32_t lost = HFI1_EXCHANGE(queue.lost, 0);

		pthread_mutex_unlock(&queue.lock);
		write_line(&lines[queue.written % QUEUED_LINES]);
		if (lost != 0)
			hfi1_log(RTE_LOG_WARNING, "%u lines are lost, since the log took none",
				 lost);
		pthread_mutex_lock(&queue.lock);
		HFI1_RELEASE(queue.written, queue.written + 1);
	}
	queue.has_writer = false;
	pthread_mutex_unlock(&queue.lock);
	return 0;
}

static bool
is_written(void)
{
	return HFI1_ACQUIRE(queue.written) == HFI1_LOAD(queue.added);
}

void
hfi1_log_defer(void)
{
	RTE_PER_LCORE(deferrals)++;
}

/* Not a control thread of EAL's, since making one of those waits until it runs. */
void
hfi1_log_resume(void)
{
	rte_thread_t writer;

	if (--RTE_PER_LCORE(deferrals) != 0 || is_written())
		return;
	pthread_mutex_lock(&queue.lock);
	if (!queue.has_writer && rte_thread_create(&writer, NULL, write_queue, NULL) == 0)
		queue.has_writer = rte_thread_detach(writer) == 0;
	pthread_mutex_unlock(&queue.lock);
}

bool
hfi1_log_flush(void)
{
	for (uint32_t waited_us = 0; waited_us < HFI1_LOG_FLUSH_US && !is_written();
	     waited_us += HFI1_RETRY_US)
		rte_delay_us_sleep(HFI1_RETRY_US);
	return is_written();
}

/* An application may exit as soon as it sees the failure that a queued line explains. */
RTE_FINI(flush_at_exit)
{
	(void)hfi1_log_flush();
}

void
hfi1_log_forget(void)
{
	queue = (struct log_queue){PTHREAD_MUTEX_INITIALIZER};
	RTE_PER_LCORE(deferrals) = 0;
}

void
hfi1_vlog_limited(struct hfi1_port *port, const char *format, va_list arguments)
{
	struct hfi1_log_limit *limit = &port->log_limit;
	char line[LIMITED_LINE_SIZE] = "";
	unsigned int of_its_kind = 1;
	uint32_t hash;

	if (hfi1_is_due(&limit->forget_at, rte_get_tsc_cycles(), HFI1_LOG_PERIOD_US))
		limit->count = 0;
	if (limit->count == RTE_DIM(limit->lines))
		return;
	/* rte_jhash reads whole words, and so up to three bytes past the text. */
	(void)vsnprintf(line, sizeof(line) - sizeof(hash), format, arguments);
	hash = rte_jhash(line, strlen(line), 0);
	for (unsigned int index = 0; index < limit->count; index++) {
		of_its_kind += limit->lines[index].format == format;
		if (limit->lines[index].hash == hash || of_its_kind > HFI1_LOG_LINES_OF_A_KIND)
			return;
	}
	limit->lines[limit->count++] = (struct hfi1_logged_line){format, hash};
	HFI1_LOG(WARNING, port->name, "%s%s", line,
		 limit->count == RTE_DIM(limit->lines)	   ? " (no more warnings for a while)"
		 : of_its_kind == HFI1_LOG_LINES_OF_A_KIND ? " (no more such warnings for a while)"
							   : "");
}

void
hfi1_log_limited(struct hfi1_port *port, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	hfi1_vlog_limited(port, format, arguments);
	va_end(arguments);
}
