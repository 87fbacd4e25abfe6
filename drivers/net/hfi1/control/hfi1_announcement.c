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

/* Returns where the next one goes. */
static uint8_t *
put_entry(uint8_t *at, enum hfi1_entry_type type, uint32_t value)
{
	*at++ = type;
	*at++ = sizeof(value);
	return mempcpy(at, &value, sizeof(value));
}

uint32_t
hfi1_announcement_entry(const struct hfi1_wire_full_announcement *wire, enum hfi1_entry_type type)
{
	const uint8_t *entries = wire->entries;
	uint32_t value = 0;

	for (size_t at = 0;
	     at + 2 + sizeof(value) <= sizeof(wire->entries) && entries[at] != HFI1_ENTRY_END;
	     at += 2 + entries[at + 1]) {
		if (entries[at] == type && entries[at + 1] >= sizeof(value))
			memcpy(&value, &entries[at + 2], sizeof(value));
	}
	return value;
}

bool
hfi1_announcement_update(struct hfi1_announcement *announcement, const struct hfi1_port *port)
{
	const uint32_t settings_generation = HFI1_ACQUIRE(port->settings.generation);
	struct hfi1_wire_full_announcement wire;
	uint8_t *entry;

	if (settings_generation == announcement->settings_generation)
		return false;
	announcement->settings_generation = settings_generation;

	memset(&wire, 0, sizeof(wire));
	if (port->pairs[HFI1_CONTROL]->info.chip == HFI1_CHIP_CN5000)
		wire.fixed.steering.flags = HFI1_STEERING_TAKES_16B;
	if (!HFI1_LOAD(port->settings.link_down))
		describe_queues(port, &wire.fixed.steering);
	if (wire.fixed.steering.queues != 0)
		list_addresses(&port->tables.filter, &wire.fixed);
	entry = put_entry(wire.entries, HFI1_ENTRY_ABILITIES, HFI1_ABILITY_LONG_SEQUENCE);
	if (HFI1_LOAD(port->tables.max_lro) != 0)
		(void)put_entry(entry, HFI1_ENTRY_MAX_LRO, HFI1_LOAD(port->tables.max_lro));
	if (memcmp(&wire, &announcement->wire, sizeof(wire)) != 0) {
		announcement->wire = wire;
		hfi1_announcement_renew(announcement);
	}
	return true;
}
