/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Keeps numbered frames of all lengths going both ways between ethdev ports 0 and 1, and exits at
 * the first that arrives damaged, twice or out of order. Meanwhile it takes commands, and ends each
 * answer with "done".
 *
 * usage: rk-frames EAL-OPTION... -- QUEUES MTU [UID]
 * It becomes the user UID after it has started port 0, and before it sets up port 1.
 *   counts      what was sent and has arrived, the links, the events and the extended statistics
 *   window N    at most N frames on their way in each queue; 0 stops sending
 *   deaf N      1 stops receiving, and sends without a window
 *   running N   0 stops both ports, 1 starts them
 *   sleeps N    N times, waits for an Rx interrupt of port 1 while a frame comes; needs window 0
 */

#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

#include <rte_cycles.h>
#include <rte_ethdev.h>
#include <rte_interrupts.h>

#define PORTS 2
#define MAX_QUEUES 16U
#define BURST 16
#define TX_DESCRIPTORS 64U
#define MIN_FRAME 60
#define MAX_FRAME 10240U
#define LOST_MS 100 /* of silence, after which the window opens again */
#define SLEEP_MS 2000

#define MUST(call)                                                                                 \
	do {                                                                                       \
		if ((call) < 0)                                                                    \
			errx(1, "%s failed", #call);                                               \
	} while (0)

struct head {
	struct rte_ether_hdr ethernet;
	uint16_t queue;
	uint64_t number;
};

/* The frames of one Tx queue. */
static struct flow {
	uint64_t sent, arrived, settled, moved_at;
	uint64_t next[MAX_QUEUES]; /* by Rx queue */
} flows[PORTS][MAX_QUEUES];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct rte_ether_addr macs[PORTS];
static struct rte_mempool *pool;
static unsigned int queues, mtu;
static atomic_uint window = 32, deaf, link_events, removals;

static unsigned int
make_frame(uint8_t *frame, int port, uint16_t queue, uint64_t number)
{
	unsigned int length = MIN_FRAME + number * 7919 % (mtu + RTE_ETHER_HDR_LEN + 1 - MIN_FRAME);
	uint64_t word = number;

	*(struct head *)frame =
		(struct head){{macs[!port], macs[port], RTE_BE16(0x88b5)}, queue, number};
	for (unsigned int at = sizeof(struct head); at < length; at += sizeof(word)) {
		word = word * 6364136223846793005u + 1;
		memcpy(frame + at, &word, sizeof(word));
	}
	return length;
}

static unsigned int
send_frames(int port, uint16_t queue, unsigned int count)
{
	struct flow *flow = &flows[port][queue];
	struct rte_mbuf *mbufs[BURST];

	MUST(rte_pktmbuf_alloc_bulk(pool, mbufs, count));
	for (unsigned int i = 0; i < count; i++)
		mbufs[i]->pkt_len = mbufs[i]->data_len = make_frame(
			rte_pktmbuf_mtod(mbufs[i], uint8_t *), port, queue, flow->sent + i);

	unsigned int accepted = rte_eth_tx_burst(port, queue, mbufs, count);
	rte_pktmbuf_free_bulk(mbufs + accepted, count - accepted);
	flow->sent += accepted;
	return accepted;
}

static void
check_frame(int port, uint16_t queue, const struct rte_mbuf *mbuf)
{
	const struct head *head = rte_pktmbuf_mtod(mbuf, const struct head *);
	uint8_t wanted[MAX_FRAME];

	if (head->queue >= queues ||
	    mbuf->data_len != make_frame(wanted, !port, head->queue, head->number) ||
	    memcmp(head, wanted, mbuf->data_len) != 0)
		errx(1, "port %d: frame %" PRIu64 " of %u bytes is damaged", port, head->number,
		     mbuf->data_len);

	struct flow *flow = &flows[!port][head->queue];
	if (head->number < flow->next[queue])
		errx(1, "port %d: frame %" PRIu64 " follows %" PRIu64, port, head->number,
		     flow->next[queue] - 1);
	flow->next[queue] = head->number + 1;
	flow->settled = RTE_MAX(flow->settled, head->number + 1);
	flow->moved_at = rte_rdtsc();
	flow->arrived++;
}

static unsigned int
receive_frames(int port, uint16_t queue)
{
	struct rte_mbuf *mbufs[BURST];
	unsigned int count = rte_eth_rx_burst(port, queue, mbufs, BURST);

	for (unsigned int i = 0; i < count; i++)
		check_frame(port, queue, mbufs[i]);
	rte_pktmbuf_free_bulk(mbufs, count);
	return count;
}

static unsigned int
serve_queue(int port, uint16_t queue)
{
	struct flow *flow = &flows[port][queue];
	unsigned int moved = deaf ? 0 : receive_frames(port, queue);

	if (deaf || rte_rdtsc() - flow->moved_at > rte_get_tsc_hz() / 1000 * LOST_MS) {
		flow->settled = flow->sent;
		flow->moved_at = rte_rdtsc();
	}
	if (flow->sent - flow->settled < window)
		moved += send_frames(port, queue, 1 + flow->sent % BURST);
	return moved;
}

static void *
keep_going(void *unused __rte_unused)
{
	MUST(rte_thread_register());
	for (;;) {
		unsigned int moved = 0;

		pthread_mutex_lock(&lock);
		for (unsigned int i = 0; i < PORTS * queues; i++)
			moved += serve_queue(i % PORTS, i / PORTS);
		pthread_mutex_unlock(&lock);
		usleep(moved != 0 ? 20 : 1000);
	}
	return NULL;
}

static void *
send_late(void *microseconds)
{
	usleep((uintptr_t)microseconds);
	if (send_frames(0, 0, 1) != 1)
		errx(1, "port 0 refuses a frame");
	return NULL;
}

static void
sleep_for_frames(unsigned int rounds)
{
	unsigned int missed = 0, needless = 0;
	uint64_t longest = 0;
	struct rte_epoll_event event;

	pthread_mutex_lock(&lock);
	MUST(rte_eth_dev_rx_intr_ctl_q(1, 0, RTE_EPOLL_PER_THREAD, RTE_INTR_EVENT_ADD, NULL));
	for (unsigned int round = 0; round < rounds; round++) {
		uint64_t start = rte_rdtsc();
		pthread_t sender;

		pthread_create(&sender, NULL, send_late, (void *)(uintptr_t)(round % 8 * 500));
		for (unsigned int got = 0; got == 0; needless += got == 0) {
			MUST(rte_eth_dev_rx_intr_enable(1, 0));
			missed += rte_epoll_wait(RTE_EPOLL_PER_THREAD, &event, 1, SLEEP_MS) == 0;
			MUST(rte_eth_dev_rx_intr_disable(1, 0));
			got = receive_frames(1, 0);
			if (missed > 3)
				errx(1, "no interrupts come");
		}
		pthread_join(sender, NULL);
		longest = RTE_MAX(longest, rte_rdtsc() - start);
	}
	MUST(rte_eth_dev_rx_intr_ctl_q(1, 0, RTE_EPOLL_PER_THREAD, RTE_INTR_EVENT_DEL, NULL));
	pthread_mutex_unlock(&lock);
	printf("missed=%u needless=%u longest_ms=%" PRIu64 "\n", missed, needless,
	       longest * 1000 / rte_get_tsc_hz());
}

static void
print_counts(int port)
{
	struct rte_eth_xstat_name names[256];
	struct rte_eth_xstat values[256];
	struct rte_eth_link link;
	uint64_t sent = 0, arrived = 0, slowest = UINT64_MAX;
	int count = rte_eth_xstats_get(port, values, RTE_DIM(values));

	MUST(rte_eth_xstats_get_names(port, names, RTE_DIM(names)));
	MUST(rte_eth_link_get_nowait(port, &link));
	for (unsigned int queue = 0; queue < queues; queue++) {
		sent += flows[port][queue].sent;
		arrived += flows[!port][queue].arrived;
		slowest = RTE_MIN(slowest, flows[!port][queue].arrived);
	}
	printf("port=%d link=%u sent=%" PRIu64 " arrived=%" PRIu64 " slowest=%" PRIu64
	       " link_events=%u removals=%u",
	       port, link.link_status, sent, arrived, slowest, link_events, removals);
	for (int i = 0; i < count; i++)
		if (values[i].value != 0 && strstr(names[i].name, "x_q") == NULL)
			printf(" %s=%" PRIu64, names[i].name, values[i].value);
	putchar('\n');
}

static int
count_event(uint16_t port __rte_unused, enum rte_eth_event_type type __rte_unused, void *counter,
	    void *unused __rte_unused)
{
	++*(atomic_uint *)counter;
	return 0;
}

static void
start_port(int port)
{
	struct rte_eth_conf conf = {.rxmode.mtu = mtu, .intr_conf = {.lsc = 1, .rmv = 1, .rxq = 1}};

	MUST(rte_eth_dev_configure(port, queues, queues, &conf));
	for (unsigned int queue = 0; queue < queues; queue++) {
		MUST(rte_eth_rx_queue_setup(port, queue, 1024, SOCKET_ID_ANY, NULL, pool));
		MUST(rte_eth_tx_queue_setup(port, queue, TX_DESCRIPTORS, SOCKET_ID_ANY, NULL));
	}
	MUST(rte_eth_dev_callback_register(port, RTE_ETH_EVENT_INTR_LSC, count_event,
					   &link_events));
	MUST(rte_eth_dev_callback_register(port, RTE_ETH_EVENT_INTR_RMV, count_event, &removals));
	MUST(rte_eth_macaddr_get(port, &macs[port]));
	MUST(rte_eth_dev_start(port));
}

static void
set_running(bool running)
{
	if (!running)
		pthread_mutex_lock(&lock);
	for (int port = 0; port < PORTS; port++)
		MUST(running ? rte_eth_dev_start(port) : rte_eth_dev_stop(port));
	if (running)
		pthread_mutex_unlock(&lock);
}

static unsigned int
parse_number(const char *text)
{
	char *end;
	unsigned long number = strtoul(text, &end, 10);

	if (end == text || (*end != '\0' && *end != '\n') || number > UINT_MAX)
		errx(2, "not a number: %s", text);
	return number;
}

/* Whether the line is that command, and with which number. */
static bool
is_command(const char *line, const char *name, unsigned int *number)
{
	size_t length = strlen(name);

	if (strncmp(line, name, length) != 0 || line[length] != ' ')
		return false;
	*number = parse_number(line + length);
	return true;
}

static void
obey(const char *line)
{
	unsigned int number;

	if (is_command(line, "window", &number)) {
		window = number;
	} else if (is_command(line, "deaf", &number)) {
		deaf = number;
	} else if (is_command(line, "running", &number)) {
		set_running(number);
	} else if (is_command(line, "sleeps", &number)) {
		sleep_for_frames(number);
	} else if (strcmp(line, "counts\n") == 0) {
		print_counts(0);
		print_counts(1);
	} else {
		errx(2, "no such command: %s", line);
	}
}

int
main(int argc, char **argv)
{
	int used = rte_eal_init(argc, argv);
	char line[64];
	pthread_t thread;

	if (used < 0 || argc - used < 3 || rte_eth_dev_count_avail() != PORTS)
		errx(2, "needs two ports, and QUEUES MTU");
	queues = RTE_MIN(parse_number(argv[used + 1]), MAX_QUEUES);
	mtu = RTE_MIN(parse_number(argv[used + 2]), MAX_FRAME - 64);
	pool = rte_pktmbuf_pool_create("frames", 255 + PORTS * queues * TX_DESCRIPTORS, 0, 0,
				       RTE_PKTMBUF_HEADROOM + MAX_FRAME, SOCKET_ID_ANY);
	if (pool == NULL)
		errx(1, "no memory for mbufs");
	start_port(0);
	if (argc - used > 3)
		MUST(setuid(parse_number(argv[used + 3])));
	start_port(1);
	pthread_create(&thread, NULL, keep_going, NULL);

	while (puts("done"), fflush(stdout),
	       fgets(line, sizeof(line), stdin) != NULL && strcmp(line, "quit\n") != 0)
		obey(line);

	set_running(false);
	for (int port = 0; port < PORTS; port++)
		MUST(rte_eth_dev_close(port));
	return 0;
}
