/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_announcement.h"

#include "hfi1_rss.h"
#include "hfi1_service.h"

static void
describe_queues(const struct hfi1_port *port, struct hfi1_wire_steering *steering)
{
	uint8_t started[HFI1_MAX_QUEUES];
	unsigned int count = 0;

	HFI1_FOREACH_PAIR(port, pair) {
		unsigned int queue = pair->rxq.common.index;

		if (!pair->rx_setup.started)
			continue;
		steering->queues |= RTE_BIT64(queue);
		steering->contexts[queue] = pair->info.sizes.ctxt;
		started[count++] = queue;
	}
	if (count == 0)
		return;
	steering->default_queue = started[0];
	steering->max_frame = port->mtu + RTE_ETHER_HDR_LEN;
	steering->hash_kinds = hfi1_rss_kinds(port->rss.types);
	if (steering->hash_kinds == 0)
		return;
	memcpy(steering->key, port->rss.key, sizeof(steering->key));
	/* The flows of a stopped queue are spread over the others. */
	for (unsigned int entry = 0; entry < HFI1_RETA_SIZE; entry++) {
		uint8_t queue = port->rss.reta[entry];

		steering->reta[entry] =
			(steering->queues >> queue & 1) != 0 ? queue : started[entry % count];
	}
}

bool
hfi1_announcement_update(struct hfi1_port *port)
{
	struct hfi1_wire_announcement announcement = {0};

	if (port->pairs[HFI1_CONTROL]->info.chip == HFI1_CHIP_CN5000)
		announcement.steering.flags = HFI1_STEERING_TAKES_16B;
	if (!port->set_down)
		describe_queues(port, &announcement.steering);
	for (uint32_t index = 0;
	     index < port->filter.unicast_end && announcement.steering.queues != 0; index++) {
		if (port->filter.unicast[index] != 0)
			memcpy(announcement.addresses[announcement.address_count++],
			       &port->filter.unicast[index], RTE_ETHER_ADDR_LEN);
	}
	if (memcmp(&announcement, &port->announcement, sizeof(announcement)) == 0)
		return false;
	port->announcement = announcement;
	port->generation = RTE_MAX(port->generation + 1, 1U);
	return true;
}

void
hfi1_announce_and_unlock(struct hfi1_process *process)
{
	bool changed = hfi1_announcement_update(process->port);

	hfi1_port_unlock(process->port);
	if (changed)
		hfi1_service_settle(process);
}
