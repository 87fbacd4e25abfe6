/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_announcement.h"

static void
describe_queues(const struct hfi1_port *port, struct hfi1_wire_steering *steering)
{
	uint8_t started[HFI1_MAX_QUEUES];
	unsigned int count = 0;

	HFI1_FOREACH_PAIR(port, pair) {
		unsigned int queue = pair->rxq.common.index;

		if (queue == HFI1_CONTROL || pair->rx.state != HFI1_QUEUE_STARTED)
			continue;
		steering->queues |= RTE_BIT64(queue);
		steering->contexts[queue] = pair->info.sizes.ctxt;
		started[count++] = queue;
	}
	if (count == 0)
		return;
	steering->default_queue = started[0];
	steering->max_frame = HFI1_LOAD(port->settings.mtu) + RTE_ETHER_HDR_LEN;
	steering->hash_kinds = HFI1_LOAD(port->settings.hash_kinds);
	if (steering->hash_kinds == 0)
		return;
	hfi1_settings_copy(steering->key, port->settings.key, sizeof(steering->key));
	/* The flows of a stopped queue are spread over the others. */
	for (unsigned int entry = 0; entry < HFI1_RETA_SIZE; entry++) {
		uint8_t queue = HFI1_LOAD(port->settings.reta[entry]);

		steering->reta[entry] =
			(steering->queues >> queue & 1) != 0 ? queue : started[entry % count];
	}
}

static void
list_addresses(const struct hfi1_filter *filter, struct hfi1_wire_announcement *wire)
{
	for (uint32_t index = 0; index < HFI1_MAX_UNICAST; index++) {
		const uint64_t mac = HFI1_LOAD(filter->unicast[index]);

		if (mac != 0)
			memcpy(wire->addresses[wire->address_count++], &mac, RTE_ETHER_ADDR_LEN);
	}
}

bool
hfi1_announcement_update(struct hfi1_announcement *announcement, const struct hfi1_port *port)
{
	const uint32_t settings_generation = HFI1_ACQUIRE(port->settings.generation);
	struct hfi1_wire_announcement wire;

	if (settings_generation == announcement->settings_generation)
		return false;
	announcement->settings_generation = settings_generation;

	memset(&wire, 0, sizeof(wire));
	if (port->pairs[HFI1_CONTROL]->info.chip == HFI1_CHIP_CN5000)
		wire.steering.flags = HFI1_STEERING_TAKES_16B;
	if (!HFI1_LOAD(port->settings.link_down))
		describe_queues(port, &wire.steering);
	if (wire.steering.queues != 0)
		list_addresses(&port->tables.filter, &wire);
	if (memcmp(&wire, &announcement->wire, sizeof(wire)) != 0) {
		announcement->wire = wire;
		announcement->generation = RTE_MAX(announcement->generation + 1, 1U);
	}
	return true;
}
