/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The driver's limits and times, each with its reason. */

#ifndef HFI1_TUNING_H
#define HFI1_TUNING_H

/* The wire's bitmap of queues has 64 bits. */
#define HFI1_MAX_QUEUES 64U
#define HFI1_MAX_PEERS 1024U
/* With up to this many peers, a port exchanges keep-alives with all, and reacts fast to changes. */
#define HFI1_FEW_PEERS 16U
/* The mean number of a segment's ports that sweep a LID's contexts in each round. */
#define HFI1_SWEEPING_PORTS 3U
/* A seed that starts at boot has one of the lowest contexts, even beside another port's. */
#define HFI1_NARROW_SWEEP_CONTEXTS 3
/* In loopback mode a port is its own peer. */
#define HFI1_PEER_SLOTS (HFI1_MAX_PEERS + 1U)
/* Announced to every peer, so they must fit the smallest link MTU with room to spare. */
#define HFI1_MAX_UNICAST 32U
#define HFI1_MAX_MULTICAST 256U
/* Linux allows 64 bytes: utsname.h __NEW_UTS_LEN */
#define HFI1_HOST_NAME_SIZE 65U
#define HFI1_MAX_SECONDARIES 256U
/* Warnings logged in HFI1_LOG_PERIOD_US. A fault of hundreds of peers must not hide other kinds. */
#define HFI1_LOG_LINES 256U
#define HFI1_LOG_LINES_OF_A_KIND 32U
#define HFI1_RSS_KEY_SIZE 40U
#define HFI1_RETA_SIZE 128U
#define HFI1_MAX_RULES 1024U
/* Headers that end further into a frame are not looked at. */
#define HFI1_MAX_HEADERS 512U

/* Frames planned, written and freed together. They stay in the first-level cache meanwhile. */
#define HFI1_BATCH 64U
/* Packets that one batch may fill side by side. */
#define HFI1_BATCH_PACKETS 32U
/* Batches that one call moves from a backlog: enough for two bursts to each of the most peers. */
#define HFI1_BACKLOG_BATCHES (2 * HFI1_MAX_PEERS)
/* The pools that a Tx queue tells apart when it counts the mbufs that it holds: a cache line. */
#define HFI1_TX_POOLS 4U
/* One burst in this many reads the clock, to see whether the service runs. */
#define HFI1_BURSTS_PER_LOOK 64U
/* Requests in flight. An engine has 2048 descriptors for all users: Linux sdma.c sdma_descq_cnt */
#define HFI1_SDMA_SLOTS 32U
/* The mean bytes of a request from which the copy that SDMA saves repays the request. */
#define HFI1_SDMA_LEAST_REQUEST 2048U
/* Batches in a row before a queue changes engine. A change waits for the other to empty. */
#define HFI1_VOTES_FOR_SDMA 4U
#define HFI1_VOTES_FOR_PIO 16U
/* The least MSS that Linux allows: tcp.h TCP_MIN_SND_MSS */
#define HFI1_TSO_MIN_SEGMENT 48U
#define HFI1_TSO_MAX_PAYLOAD 65536U
#define HFI1_TSO_MAX_HEADERS 512U
/* The longest IP packet, in a frame with two tags. */
#define HFI1_MAX_LRO_FRAME (65535U + 22U)
/* Hash chains in which an Rx queue finds its unfinished large frames. A power of two. */
#define HFI1_LRO_BUCKETS 1024U
/* Sequence syncs that wait for an Rx queue to be read: two for each of the most peers. */
#define HFI1_DEFERRED_SYNCS (2 * HFI1_MAX_PEERS)
/* Of the peers that an outage has taken, a port greets this many in each round. */
#define HFI1_OUTAGE_GREETINGS 4U
/* A Tx queue serves a peer for this many ticks after its last frame: more than a second. */
#define HFI1_SERVED_TICKS 12U
/* Header entries that one Rx burst reads beyond its frames, so that junk cannot hold it. */
#define HFI1_RX_SPARE_ENTRIES 64U

/* Times, in microseconds. */

/* A backlog that no burst has looked at for this long is the service's to move. */
#define HFI1_BACKLOG_IDLE_US 200U
/* The least time between passes. More of them would only compete with bursts for cache lines. */
#define HFI1_PASS_INTERVAL_US 100U
/* After this long the service tries again what a busy queue or a lack of credits has put off. */
#define HFI1_RETRY_US 1000U
/* The control context raises no interrupt, so even an idle port looks at it this often. */
#define HFI1_POLL_US 20000U
/* The same with more than HFI1_FEW_PEERS, since one host may then have hundreds of ports. */
#define HFI1_LARGE_SEGMENT_POLL_US 90000U
/* Added to a time-out for each peer, since ports answer later the more of them there are. */
#define HFI1_PER_PEER_US 1000U
/* How long a probe, a close, a fork or an exit waits for the log to take the queued lines. */
#define HFI1_LOG_FLUSH_US 100000U
/* If no pass has run for this long, a burst runs one itself, well before peers would notice. */
#define HFI1_STALE_SERVICE_US 250000U
/* After the kernel has refused a request, a queue keeps to PIO for this long. */
#define HFI1_SDMA_PAUSE_US 100000U
/* An unfinished large frame is kept this long after its sender has gone or its pool has run dry. */
#define HFI1_LRO_TIMEOUT_US 500000U
/* How often an Rx queue looks for unfinished large frames that can no longer be completed. */
#define HFI1_LRO_SWEEP_US 10000U
/*
 * A peer may hold a shared Tx queue up for this long before it loses frames. A healthy receiver on
 * a busy host is without a CPU for less. The second time applies with backpressure=off.
 */
#define HFI1_GRACE_US 20000U
#define HFI1_SHORT_GRACE_US 2000U
/* After that it gets no such time again until it has lost no frame for this long. */
#define HFI1_SICK_US 1000000U
/* An Rx queue that leaves a probe unanswered for this long does not hold up its port's others. */
#define HFI1_WINDOW_OVERDUE_US 100000U
/* An unanswered window probe is repeated at intervals that grow from HFI1_RETRY_US to this. */
#define HFI1_WINDOW_RETRY_MAX_US 200000U
/* Housekeeping that need not run in every pass. */
#define HFI1_TICK_US 100000U
/* Short enough that a peer restarted at the same address is found within a second. */
#define HFI1_KEEP_ALIVE_US 500000U
#define HFI1_ANNOUNCE_RETRY_US 50000U
#define HFI1_PEER_EXPIRY_US 3000000U
/* A peer that has missed its keep-alive is not waited for. */
#define HFI1_OVERDUE_US (HFI1_KEEP_ALIVE_US + HFI1_TICK_US)
/* With many peers, a port checks one at random this often, and so is checked as often itself. */
#define HFI1_SPOT_CHECK_US 250000U
/* A port that a peer's list has named is greeted for this long. */
#define HFI1_VOUCHED_US 1000000U
/* With peer=LID:any, the LID of a peer that has gone is swept for as long as a reboot may take. */
#define HFI1_MISSED_US 600000000U
/* Unanswered greetings back off between these. */
#define HFI1_GREET_MIN_US 100000U
#define HFI1_GREET_MAX_US 5000000U
/*
 * A sweep of the whole pool of contexts also hits IPoIB's, which the kernel logs. It is made when
 * the likely contexts have been silent for the first time, and then backs off to the second.
 */
#define HFI1_WIDE_SWEEP_FIRST_US 1000000U
#define HFI1_WIDE_SWEEP_MAX_US 60000000U
/* A port that is up answers a greeting in this time, so a start waits no longer for it. */
#define HFI1_ANSWER_US 100000U
/* Silence that is worth a log line. */
#define HFI1_GREET_WARNING_US 2000000U
/* A burst takes microseconds. One that takes this long is suspended, or interrupted by a signal. */
#define HFI1_BURST_WAIT_US 1000000U
/* A reset blocks for up to twice SEND_CTXT_HALT_TIMEOUT: Linux file_ops.c ctxt_reset */
#define HFI1_RESET_WAIT_US 4000000U
/* How long a probe and a close wait for the rendezvous directory's file system. */
#define HFI1_DIRECTORY_OPEN_US 5000000U
#define HFI1_DIRECTORY_CLOSE_US 1000000U
/* How long a call waits for the peers to learn of a change. */
#define HFI1_SETTLE_US 300000U
/* The same for flow rules. A peer that does not take them has expired by then. */
#define HFI1_RULES_WAIT_US (HFI1_PEER_EXPIRY_US + 2 * HFI1_KEEP_ALIVE_US)
/* P_Key, MTU and SL changes raise no event: Linux mad.c sets only the LID and LMC bits. */
#define HFI1_PATH_PERIOD_US 1000000U
#define HFI1_CC_TABLE_PERIOD_US 10000000U
#define HFI1_RENDEZVOUS_PERIOD_US 1000000U
/* A few renewals may be late. */
#define HFI1_LEASE_SECONDS 5
/* How long the application has to take what is queued before a reset wipes it. */
#define HFI1_RX_DRAIN_US 50000U
/* A Tx stop gives up when no frame has left for the first of these times, or after the second. */
#define HFI1_TX_DRAIN_US 100000U
#define HFI1_TX_DRAIN_MAX_US 500000U
/*
 * Credits return within microseconds. A context is stuck when so many requests for them, this far
 * apart, have gone unanswered. That is before its peers drop the port, so the cause is logged
 * first.
 */
#define HFI1_CREDIT_REQUEST_US 500000U
#define HFI1_CREDIT_REQUESTS 2U
/* The wait for a probe's credit. It is longer than a switch lets a blocked packet wait. */
#define HFI1_PROBE_US 400000U
/* A freeze is over by then: Linux chip.c handle_freeze waits FREEZE_STATUS_TIMEOUT twice. */
#define HFI1_THAW_US 2500000U
/*
 * A freeze takes milliseconds. If no peer has been heard by the first of these times, the kernel is
 * asked whether the chip is still frozen. If it is so by the second, the adapter counts as lost.
 */
#define HFI1_FREEZE_CHECK_US 3000000U
#define HFI1_FREEZE_LIMIT_US 5000000U
/* A context that no reset has brought back by then, on a link that is Active, never will be. */
#define HFI1_REFUSAL_LIMIT_US 10000000U
/* A learnt address lasts 7 to 8 of these, five minutes as on most switches. */
#define HFI1_AGE_PERIOD_US 40000000U
/* How long a port whose Rx queues are never empty puts off reporting addresses that have moved. */
#define HFI1_REPORT_PATIENCE_US 2000000U
/* A fault that lasts is logged again this often. */
#define HFI1_LOG_PERIOD_US 300000000U
/* A warning stands this long after its event. Greetings, the slowest to recur, come twice in it. */
#define HFI1_WARNING_US (2 * HFI1_GREET_MAX_US + HFI1_RENDEZVOUS_PERIOD_US)
/* In each such period, so many peers that come or go are logged by name, and the rest as a sum. */
#define HFI1_PEER_LOG_PERIOD_US 10000000U
#define HFI1_PEER_LOG_LINES 16U
/* How often a port looks at its loss counters, and at the host's name, which DHCP may set late. */
#define HFI1_REVIEW_US 1000000U
/* An echo that has had no answer for this long is lost. A busy peer's service may be that late. */
#define HFI1_ECHO_US 1000000U

#endif /* HFI1_TUNING_H */
