/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The whole driver: its own threads and the application's calls against running bursts. */

#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>

#include <rte_flow.h>
#include <rte_malloc.h>
#include <rte_mbuf_pool_ops.h>

#include "hfi1_test_fault.h"
#include "race.h"

#define PORTS 2U
/* The frames are not IP, so they go to the first Rx queue that is started. */
#define RX_QUEUES 2U
#define BURST 16U
/* More than a Tx queue and the rings hold, so that some were sent after the wait began. */
#define RESUMED_FRAMES 400U
#define TX_DESCRIPTORS 64U
#define PAUSE_US 100U

#define AWAIT(condition) RACE_CHECK(TEST_EVENTUALLY(condition))

struct side {
	uint16_t port;
	pthread_t sender;
	pthread_t receiver;
	struct test_flow flow; /* to the other side */
	int64_t next_number[RX_QUEUES];
	uint64_t received;
};

static struct side sides[PORTS];
static bool stop_sending;
static bool stop_receiving;
static struct rte_mempool_ops ring_ops;

/*
 * DPDK's ring is not instrumented, so these say that it hands each mbuf over. A lock would also
 * order everything else that two threads do, and so hide races.
 */
static int
put_mbufs(struct rte_mempool *pool, void *const *mbufs, unsigned int count)
{
	for (unsigned int index = 0; index < count; index++)
		__tsan_release(mbufs[index]);
	return ring_ops.enqueue(pool, mbufs, count);
}

static int
get_mbufs(struct rte_mempool *pool, void **mbufs, unsigned int count)
{
	const int result = ring_ops.dequeue(pool, mbufs, count);

	for (unsigned int index = 0; result == 0 && index < count; index++)
		__tsan_acquire(mbufs[index]);
	return result;
}

static void
annotate_pools(void)
{
	struct rte_mempool_ops ops;

	for (uint32_t index = 0; index < rte_mempool_ops_table.num_ops; index++) {
		if (strcmp(rte_mempool_ops_table.ops[index].name, "ring_mp_mc") == 0)
			ring_ops = rte_mempool_ops_table.ops[index];
	}
	ops = ring_ops;
	(void)snprintf(ops.name, sizeof(ops.name), "annotated_ring");
	ops.enqueue = put_mbufs;
	ops.dequeue = get_mbufs;
	RACE_CHECK(rte_mempool_register_ops(&ops) >= 0);
	RACE_CHECK(rte_mbuf_set_user_mempool_ops(ops.name) == 0);
}

/* Nor is the lock of DPDK's heap, so these stand in front of its calls with one that is. */
static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;

void *
rte_zmalloc_socket(const char *type, size_t size, unsigned int align, int socket)
{
	typeof(rte_zmalloc_socket) *allocate = dlsym(RTLD_NEXT, __func__);
	void *memory;

	pthread_mutex_lock(&heap_lock);
	memory = allocate(type, size, align, socket);
	pthread_mutex_unlock(&heap_lock);
	return memory;
}

void
rte_free(void *ptr)
{
	typeof(rte_free) *release = dlsym(RTLD_NEXT, __func__);

	pthread_mutex_lock(&heap_lock);
	release(ptr);
	pthread_mutex_unlock(&heap_lock);
}

/* The software adapter frees here what another thread allocated, ordered by its own atomics. */
const char *__tsan_default_suppressions(void); /* NOLINT: ThreadSanitizer's name */

const char *
__tsan_default_suppressions(void) /* NOLINT: likewise */
{
	return "race:^unmap_retired$";
}

static void
start_eal(void)
{
	static char words[] = "race_service --no-huge -m 128 --no-pci --no-shconf --no-telemetry";
	char *arguments[16];
	cpu_set_t cpus;
	int count = 0;

	for (char *rest = words; rest != NULL;)
		arguments[count++] = strsep(&rest, " ");
	RACE_CHECK(sched_getaffinity(0, sizeof(cpus), &cpus) == 0);
	RACE_CHECK(rte_eal_init(count, arguments) >= 0);
	/* The bursts' threads would inherit EAL's one CPU. */
	RACE_CHECK(sched_setaffinity(0, sizeof(cpus), &cpus) == 0);
}

/* The pauses leave the backlog to the Rx bursts and to the service. */
static void *
send_frames(void *argument)
{
	struct side *side = argument;

	for (unsigned int round = 1; !HFI1_LOAD(stop_sending); round++) {
		if (test_offer(side->port, 0, &side->flow, BURST) < BURST)
			rte_delay_us_sleep(PAUSE_US);
		if (round % 32 == 0) {
			rte_delay_us_sleep(10 * PAUSE_US);
			RACE_CHECK(rte_eth_tx_done_cleanup(side->port, 0, 0) >= 0);
		}
	}
	return NULL;
}

static uint16_t
receive_burst(struct side *side, uint16_t queue)
{
	struct rte_mbuf *frames[BURST];
	const uint16_t count = rte_eth_rx_burst(side->port, queue, frames, BURST);

	for (uint16_t index = 0; index < count; index++) {
		const int64_t number = test_frame_number(frames[index]);

		RACE_CHECK(number >= side->next_number[queue]);
		side->next_number[queue] = number + 1;
	}
	rte_pktmbuf_free_bulk(frames, count);
	HFI1_STORE(side->received, side->received + count);
	return count;
}

static void *
receive_frames(void *side)
{
	while (!HFI1_LOAD(stop_receiving)) {
		unsigned int count = 0;

		for (uint16_t queue = 0; queue < RX_QUEUES; queue++)
			count += receive_burst(side, queue);
		if (count == 0)
			rte_delay_us_sleep(PAUSE_US);
	}
	return NULL;
}

static uint64_t
received_while_watched(const struct side *side)
{
	(void)test_stats(side->port);
	(void)test_link_is_up(side->port);
	return HFI1_LOAD(side->received);
}

static void
await_traffic(void)
{
	uint64_t goals[PORTS];

	for (unsigned int index = 0; index < PORTS; index++)
		goals[index] = HFI1_LOAD(sides[index].received) + RESUMED_FRAMES;
	for (unsigned int index = 0; index < PORTS; index++)
		AWAIT(received_while_watched(&sides[index]) >= goals[index]);
}

static void
recover_from(uint16_t port, enum hfi1_model_fault_kind kind, const char *xstat)
{
	const uint64_t resets = test_xstat(port, "context_resets");
	const uint64_t faults = test_xstat(port, xstat);

	TEST_INJECT(port, kind, .milliseconds = 5);
	AWAIT(test_xstat(port, xstat) > faults);
	if (kind == HFI1_MODEL_LINK_DOWN)
		TEST_INJECT(port, HFI1_MODEL_LINK_UP);
	if (kind != HFI1_MODEL_LID_CHANGE)
		AWAIT(test_xstat(port, "context_resets") >= resets + RX_QUEUES + 1);
	await_traffic();
}

/* Reading a packet that came before the fault ends it, so this may need another try. */
static bool
repairs_false_full(uint16_t port, unsigned int context)
{
	TEST_INJECT(port, HFI1_MODEL_FALSE_EAGER_FULL, .context = context);
	return TEST_WITHIN(300, test_xstat(port, "false_eager_fulls") != 0);
}

static void
inject_faults(uint16_t port, uint16_t peer)
{
	const unsigned int context = test_context(port, 0);
	const uint64_t notifications = test_xstat(peer, "cc_notifications_received");

	recover_from(port, HFI1_MODEL_HALT, "send_halts");
	recover_from(port, HFI1_MODEL_FREEZE, "freezes");
	recover_from(port, HFI1_MODEL_LINK_DOWN, "link_downs");
	recover_from(port, HFI1_MODEL_LID_CHANGE, "lid_changes");

	TEST_INJECT(port, HFI1_MODEL_LOSS, .context = context);
	AWAIT(repairs_false_full(port, context));
	test_end_fault(port, HFI1_MODEL_LOSS);
	await_traffic();

	TEST_INJECT(port, HFI1_MODEL_FECN, .context = context, .count = 20);
	AWAIT(test_xstat(peer, "cc_notifications_received") > notifications);
	await_traffic();
}

static void
restart_queues(uint16_t port)
{
	RACE_CHECK(rte_eth_dev_tx_queue_stop(port, 0) == 0);
	RACE_CHECK(rte_eth_dev_tx_queue_start(port, 0) == 0);
	await_traffic();
	RACE_CHECK(rte_eth_dev_rx_queue_stop(port, 0) == 0);
	await_traffic();
	RACE_CHECK(rte_eth_dev_rx_queue_start(port, 0) == 0);
	await_traffic();
}

static void
change_rss(uint16_t port)
{
	struct rte_eth_rss_reta_entry64 reta[HFI1_RETA_SIZE / RTE_ETH_RETA_GROUP_SIZE] = {
		{.mask = UINT64_MAX, .reta = {1, 1, 1}}};
	uint8_t key[HFI1_RSS_KEY_SIZE] = {1, 2, 3};
	struct rte_eth_rss_conf conf = {
		.rss_key = key, .rss_key_len = sizeof(key), .rss_hf = RTE_ETH_RSS_UDP};

	RACE_CHECK(rte_eth_dev_rss_hash_update(port, &conf) == 0);
	RACE_CHECK(rte_eth_dev_rss_reta_update(port, reta, HFI1_RETA_SIZE) == 0);
	await_traffic();
}

static void
change_rules(uint16_t port)
{
	const struct rte_flow_item pattern[] = {{RTE_FLOW_ITEM_TYPE_ETH}, {RTE_FLOW_ITEM_TYPE_END}};
	const struct rte_flow_action actions[] = {
		{RTE_FLOW_ACTION_TYPE_COUNT},
		{RTE_FLOW_ACTION_TYPE_QUEUE, &(struct rte_flow_action_queue){0}},
		{RTE_FLOW_ACTION_TYPE_END}};
	struct rte_flow_query_count count = {0};

	for (unsigned int round = 0; round < 6; round++) {
		struct rte_flow *flow = rte_flow_create(
			port, &(struct rte_flow_attr){.ingress = 1, .priority = 6 - round}, pattern,
			actions, NULL);

		AWAIT(rte_flow_query(port, flow, actions, &count, NULL) == 0 && count.hits != 0);
		RACE_CHECK(round % 2 == 0 || rte_flow_destroy(port, flow, NULL) == 0);
	}
	RACE_CHECK(rte_flow_flush(port, NULL) == 0);
}

static void
change_settings(uint16_t port)
{
	struct rte_ether_addr other = TEST_UNICAST(port);
	struct rte_ether_addr own = test_mac(port);
	const uint64_t filtered = test_xstat(port, "rx_filtered");

	RACE_CHECK(rte_eth_dev_set_mtu(port, 1000) == 0);
	await_traffic();
	RACE_CHECK(rte_eth_dev_default_mac_addr_set(port, &other) == 0);
	AWAIT(test_xstat(port, "rx_filtered") > filtered);
	RACE_CHECK(rte_eth_promiscuous_enable(port) == 0);
	await_traffic();
	RACE_CHECK(rte_eth_dev_default_mac_addr_set(port, &own) == 0);
	RACE_CHECK(rte_eth_promiscuous_disable(port) == 0);
	change_rss(port);
	change_rules(port);
	RACE_CHECK(rte_eth_set_queue_rate_limit(port, 0, 20) == 0);
	await_traffic();
	RACE_CHECK(rte_eth_set_queue_rate_limit(port, 0, 0) == 0);
	RACE_CHECK(rte_eth_dev_set_link_down(port) == 0);
	AWAIT(!test_link_is_up(port));
	RACE_CHECK(rte_eth_dev_set_link_up(port) == 0);
	await_traffic();
}

static uint16_t
start_port(void)
{
	const struct rte_eth_conf conf = {.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS,
					  .rx_adv_conf.rss_conf.rss_hf = RTE_ETH_RSS_IP};
	const uint16_t port = test_port_add("");

	RACE_CHECK(test_port_configure(port, RX_QUEUES, 1, &conf, NULL) == 0);
	RACE_CHECK(rte_eth_tx_queue_setup(port, 0, TX_DESCRIPTORS, SOCKET_ID_ANY, NULL) == 0);
	RACE_CHECK(rte_eth_dev_start(port) == 0);
	return port;
}

static bool
is_all_counted(const struct side *from, const struct side *to)
{
	const struct rte_eth_stats tx = test_stats(from->port);
	const struct rte_eth_stats rx = test_stats(to->port);

	return from->flow.sent == tx.opackets + tx.oerrors &&
	       tx.opackets == HFI1_LOAD(to->received) + rx.imissed + rx.ierrors +
				      test_xstat(to->port, "rx_filtered");
}

int
main(void)
{
	start_eal();
	annotate_pools();
	RACE_CHECK(test_setup() == TEST_SUCCESS);
	test_fabric_make("like=opa100 credits=116 credit_delay=200000");
	for (unsigned int index = 0; index < PORTS; index++)
		sides[index].port = start_port();
	for (unsigned int index = 0; index < PORTS; index++) {
		struct side *side = &sides[index];

		RACE_CHECK(test_wait_peers(side->port, 1));
		side->flow = test_flow(side->port, sides[1 - index].port, RTE_ETHER_MIN_LEN);
		side->flow.lengths = 700;
		RACE_CHECK(pthread_create(&side->receiver, NULL, receive_frames, side) == 0);
		RACE_CHECK(pthread_create(&side->sender, NULL, send_frames, side) == 0);
	}
	await_traffic();

	inject_faults(sides[0].port, sides[1].port);
	restart_queues(sides[0].port);
	change_settings(sides[0].port);

	HFI1_STORE(stop_sending, true);
	for (unsigned int index = 0; index < PORTS; index++) {
		RACE_CHECK(pthread_join(sides[index].sender, NULL) == 0);
		RACE_CHECK(test_xstat(sides[index].port, "tx_queued") != 0);
		AWAIT(is_all_counted(&sides[index], &sides[1 - index]));
	}
	HFI1_STORE(stop_receiving, true);
	for (unsigned int index = 0; index < PORTS; index++)
		RACE_CHECK(pthread_join(sides[index].receiver, NULL) == 0);
	test_teardown();
	return rte_eal_cleanup();
}
