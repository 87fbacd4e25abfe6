/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * poll and epoll. The model's descriptor becomes readable when its one-shot interrupt fires, but
 * only the backend arms that and knows whether headers wait: Linux file_ops.c poll_next.
 */

#include "preload.h"

#include <poll.h>
#include <time.h>

#define READABLE (POLLIN | POLLRDNORM)

/* poll and epoll number these events alike. */
static uint32_t
events_of(const struct device *device, uint32_t wanted)
{
	int result = device->file->ops->poll(device->file, 0);

	if (result < 0)
		return POLLERR;
	return result > 0 ? wanted & READABLE : 0;
}

/* Sets revents of the device's files. Returns how many are ready, or -1 if there is none. */
static int
poll_devices(struct pollfd *files, nfds_t count)
{
	int ready = -1;

	for (nfds_t i = 0; i < count; i++) {
		struct device *device = device_get(files[i].fd);

		if (device == NULL)
			continue;
		files[i].revents = (short)events_of(device, files[i].events);
		ready = (ready < 0 ? 0 : ready) + (files[i].revents != 0);
		device_put(device);
	}
	return ready;
}

static int64_t
milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int
poll(struct pollfd *files, nfds_t count, int timeout)
{
	int ready = poll_devices(files, count);

	if (ready < 0)
		return REAL(poll)(files, count, timeout);
	for (int64_t deadline = milliseconds() + timeout;;) {
		int64_t left;

		if (REAL(poll)(files, count, ready > 0 ? 0 : timeout) < 0)
			return -1;
		poll_devices(files, count);
		ready = 0;
		for (nfds_t i = 0; i < count; i++)
			ready += files[i].revents != 0;
		left = deadline - milliseconds();
		if (ready > 0 || (timeout >= 0 && left <= 0))
			return ready;
		timeout = timeout < 0 ? timeout : (int)left;
	}
}

int
epoll_ctl(int epoll_fd, int operation, int fd, struct epoll_event *event)
{
	int result = REAL(epoll_ctl)(epoll_fd, operation, fd, event);
	struct device *device = result == 0 ? device_get(fd) : NULL;

	if (device == NULL)
		return result;
	device->epoll_fd = -1;
	if (operation != EPOLL_CTL_DEL) {
		/* The kernel polls the file here, which arms it: if edge-triggered, only here. */
		(void)events_of(device, 0);
		device->event = *event;
		if (!(event->events & (EPOLLET | EPOLLONESHOT)))
			device->epoll_fd = epoll_fd;
	}
	device_put(device);
	return result;
}

static bool
has_event(const struct epoll_event *events, int count, epoll_data_t data)
{
	for (int i = 0; i < count; i++)
		if (events[i].data.u64 == data.u64)
			return true;
	return false;
}

/* Level-triggered files are polled again before each wait, which arms those that are empty. */
int
epoll_wait(int epoll_fd, struct epoll_event *events, int room, int timeout)
{
	struct device *device;
	int ready = 0, others, total;

	for (int fd = -1; ready < room && (device = device_get_awaited(epoll_fd, fd)) != NULL;) {
		events[ready].data = device->event.data;
		events[ready].events = events_of(device, device->event.events);
		ready += events[ready].events != 0;
		fd = device->fd;
		device_put(device);
	}
	if (ready == 0)
		return REAL(epoll_wait)(epoll_fd, events, room, timeout);
	others = ready < room ? REAL(epoll_wait)(epoll_fd, events + ready, room - ready, 0) : 0;
	/* The descriptor of a file that was counted above may still be readable too. */
	total = ready;
	for (int i = ready; i < ready + others; i++)
		if (!has_event(events, ready, events[i].data))
			events[total++] = events[i];
	return total;
}
