/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* A port: the part that all processes share, and the part that each holds for itself. */

#ifndef HFI1_PORT_H
#define HFI1_PORT_H

#include <pthread.h>

#include <ethdev_driver.h>
#include <rte_cycles.h>

#include "hfi1_devargs.h"
#include "hfi1_log.h"
#include "hfi1_queue_pair.h"

/* A control packet, as it waits for the service. */
struct hfi1_control_message {
	struct hfi1_wire_header header;
	bool has_announcement;
	struct hfi1_wire_announcement announcement;
};

/* Addresses are words as hfi1_mac makes them, and 0 in an empty place. */
struct hfi1_filter {
	uint32_t unicast_end;
	uint32_t multicast_end;
	bool promiscuous;
	bool all_multicast;
	uint64_t unicast[HFI1_MAX_UNICAST];
	uint64_t multicast[HFI1_MAX_MULTICAST];
	uint64_t vlans[(RTE_ETHER_MAX_VLAN_ID + 1) / 64];
};

struct hfi1_rss {
	uint64_t types; /* RTE_ETH_RSS_*; 0 while RSS is off */
	uint8_t key[HFI1_RSS_KEY_SIZE];
	uint8_t reta[HFI1_RETA_SIZE];
	uint16_t reta_queues; /* the queue count that the table was made for */
};

struct hfi1_port {
	/* Bursts read these; they change seldom or never. */
	struct hfi1_wire_header self; /* what every header from this port starts as */
	uint16_t pkey;
	bool cc_enabled;
	bool use_16b;
	struct hfi1_queue_pair *pairs[HFI1_PAIRS];

	alignas(RTE_CACHE_LINE_SIZE) uint64_t cause;

	/* The rest is written under this lock, which no burst takes. */
	alignas(RTE_CACHE_LINE_SIZE) pthread_mutex_t lock;
	char name[RTE_ETH_NAME_MAX_LEN];
	char fabric[HFI1_FABRIC_NAME_SIZE]; /* empty on a real adapter */
	unsigned int unit;
	struct hfi1_identity identity;
	uint16_t wanted_pkey;
	uint8_t wanted_sl;
	uint16_t max_mtu;
	uint16_t mtu;
	uint16_t pair_count; /* channels from 0 to here may be open */
	struct hfi1_path path;
	uint32_t path_generation;
	bool started;
	bool loopback;
	bool set_down;
	bool removed;
	bool link_active; /* and its path usable */
	bool parse_ptypes;
	bool filter_vlans;
	struct hfi1_rss rss;
	uint32_t generation; /* of the announcement */
	uint32_t settled;    /* the last generation that all live peers have */
	struct hfi1_wire_announcement announcement;
	struct hfi1_counters counters;
	uint64_t discards_at_reset;

	alignas(RTE_CACHE_LINE_SIZE) struct hfi1_filter filter;
	alignas(RTE_CACHE_LINE_SIZE) struct hfi1_cc cc;
	alignas(RTE_CACHE_LINE_SIZE) struct hfi1_peer_table peers;
	alignas(RTE_CACHE_LINE_SIZE) struct hfi1_mac_table macs;
	struct hfi1_control_message
		control_ring[HFI1_EQ_SIZE]; /* beside the control context's Rx events */
};

typedef uint16_t hfi1_unpack_t(struct hfi1_rxq *rxq, const uint8_t *eager, struct rte_mbuf **mbufs,
			       uint16_t count);

struct hfi1_process {
	struct hfi1_port *port;
	uint32_t holder; /* what this process puts in a gate */
	enum hfi1_simd simd;
	hfi1_pio_write_t *write;
	hfi1_unpack_t *unpack;
	bool gfni;
	struct rte_eth_dev *dev;
	const struct rte_device *device; /* outlives dev's own pointer to it */
	struct hfi1_adapter *adapter;
	int lifeline; /* in a secondary process: its closing tells the primary that it has gone */
	struct hfi1_service *service;	    /* in the primary process only */
	struct hfi1_interrupts *interrupts; /* NULL unless the application wants them */
	struct hfi1_context contexts[HFI1_PAIRS];
};

/* By port id. A queue finds this process's mappings here. */
extern struct hfi1_process *hfi1_processes[RTE_MAX_ETHPORTS];

static inline struct hfi1_process *
hfi1_process_of(const struct rte_eth_dev *dev)
{
	return dev->process_private;
}

static inline struct hfi1_port *
hfi1_port_of(const struct rte_eth_dev *dev)
{
	return dev->data->dev_private;
}

/* The control channel first, then each open queue pair; NULL after the last. */
static inline struct hfi1_queue_pair *
hfi1_pair_after(const struct hfi1_port *port, const struct hfi1_queue_pair *pair)
{
	unsigned int index =
		pair->rxq.common.index == HFI1_CONTROL ? 0 : pair->rxq.common.index + 1U;

	for (; index < HFI1_ACQUIRE(port->pair_count); index++) {
		struct hfi1_queue_pair *next = HFI1_ACQUIRE(port->pairs[index]);

		if (next != NULL)
			return next;
	}
	return NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares channel */
#define HFI1_FOREACH_PAIR(port, pair)                                                              \
	for (struct hfi1_queue_pair *pair = (port)->pairs[HFI1_CONTROL]; (pair) != NULL;           \
	     (pair) = hfi1_pair_after(port, pair))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline struct hfi1_context *
hfi1_context_of(struct hfi1_process *process, const struct hfi1_queue_pair *pair)
{
	return &process->contexts[pair->rxq.common.index];
}

/* Microseconds as ticks of the clock that all times here use. */
static inline uint64_t
hfi1_ticks(uint64_t microseconds)
{
	/* 2^32 / 10^6, since bursts call this too and may not divide. */
	return (microseconds * ((rte_get_tsc_hz() * 4295) >> 24)) >> 8;
}

/* True once per period, which then starts again. */
static inline bool
hfi1_is_due(uint64_t *due, uint64_t now, uint64_t period_us)
{
	if (now < *due)
		return false;
	*due = now + hfi1_ticks(period_us);
	return true;
}

/* Falls back to any node, since DPDK may have no memory on the adapter's. */
void *hfi1_zmalloc_near(size_t size, int numa_node);

/* The lock outlives a process that dies with it. */
int hfi1_port_init_lock(struct hfi1_port *port);
void hfi1_port_lock(struct hfi1_port *port);
bool hfi1_port_try_lock(struct hfi1_port *port);
void hfi1_port_unlock(struct hfi1_port *port);

/* Adds or removes this process's part of a port. Removal waits for hfi1_processes_visit. */
void hfi1_processes_set(uint16_t port_id, struct hfi1_process *process);

/* Calls visit, unless the port is gone or going. The port stays for as long as that takes. */
bool hfi1_processes_visit(uint16_t port_id,
			  void (*visit)(struct hfi1_process *process, void *argument),
			  void *argument);

#endif /* HFI1_PORT_H */
