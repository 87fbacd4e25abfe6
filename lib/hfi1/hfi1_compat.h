/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* All that differs between releases of DPDK. */

#ifndef HFI1_COMPAT_H
#define HFI1_COMPAT_H

#include <pthread.h>

#include <ethdev_driver.h>
#include <rte_lcore.h>
#include <rte_net.h>
#include <rte_telemetry.h>
#include <rte_thread.h>
#include <rte_version.h>

#define HFI1_DPDK_BEFORE(year, month) (RTE_VERSION < RTE_VERSION_NUM(year, month, 0, 0))

#if HFI1_DPDK_BEFORE(23, 3)
#define hfi1_telemetry_add rte_tel_data_add_dict_u64
#else
#define hfi1_telemetry_add rte_tel_data_add_dict_uint
#endif

#if HFI1_DPDK_BEFORE(23, 11)
typedef void *hfi1_thread_result_t;

static inline int
hfi1_create_control_thread(rte_thread_t *thread, const char *name,
			   hfi1_thread_result_t (*run)(void *), void *argument)
{
	return rte_ctrl_thread_create(&thread->opaque_id, name, NULL, run, argument);
}
#else
typedef uint32_t hfi1_thread_result_t;
#define hfi1_create_control_thread rte_thread_create_control
#endif

/* Each HFI1_..._OPERATION defines name as what ethdev expects in the place of function. */

#if HFI1_DPDK_BEFORE(24, 3)
/* There is no count: RTE_PTYPE_UNKNOWN must end the list. */
#define HFI1_PTYPES_OPERATION(name, function)                                                      \
	static const uint32_t *name(struct rte_eth_dev *dev)                                       \
	{                                                                                          \
		size_t count;                                                                      \
		return function(dev, &count);                                                      \
	}
#else
#define HFI1_PTYPES_OPERATION(name, function)                                                      \
	static const uint32_t *name(struct rte_eth_dev *dev, size_t *count)                        \
	{                                                                                          \
		return function(dev, count);                                                       \
	}
#endif

#if HFI1_DPDK_BEFORE(25, 11)
typedef uint32_t hfi1_queue_count_t;
typedef struct rte_eth_stats hfi1_queue_stats_t;

#define HFI1_STATS_OPERATION(name, function)                                                       \
	static int name(struct rte_eth_dev *dev, struct rte_eth_stats *stats)                      \
	{                                                                                          \
		return function(dev, stats, stats);                                                \
	}
#else
typedef int hfi1_queue_count_t;
typedef struct eth_queue_stats hfi1_queue_stats_t;

#define HFI1_STATS_OPERATION(name, function)                                                       \
	static int name(struct rte_eth_dev *dev, struct rte_eth_stats *stats,                      \
			hfi1_queue_stats_t *queues)                                                \
	{                                                                                          \
		return function(dev, stats, queues);                                               \
	}
#endif

#if HFI1_DPDK_BEFORE(26, 3)
#define hfi1_get_ptype rte_net_get_ptype
#else
/* rte_net_get_ptype ORs L2_ETHER_VLAN into L2_ETHER, which spells L2_ETHER_QINQ. */
static inline uint32_t
hfi1_get_ptype(const struct rte_mbuf *frame, struct rte_net_hdr_lens *lengths, uint32_t layers)
{
	uint32_t type = rte_net_get_ptype(frame, lengths, layers);

	if (lengths->l2_len == RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN)
		return (type & ~RTE_PTYPE_L2_MASK) | RTE_PTYPE_L2_ETHER_VLAN;
	return type;
}
#endif

#endif /* HFI1_COMPAT_H */
