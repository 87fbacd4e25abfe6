/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * What ports send each other, little-endian. The header's layout and the meaning of a greeting
 * and a refusal hold in every version, so that ports can always tell each other of a mismatch.
 */

#ifndef HFI1_WIRE_H
#define HFI1_WIRE_H

#include <stdbool.h>

#include "hfi1_packet.h"
#include "hfi1_wire_rules.h"

#define HFI1_WIRE_MAGIC 0xD9E7U
#define HFI1_WIRE_VERSION 2U

/* Not used in PSM2 ips_proto_header.h, Linux tid_rdma_defs.h or OPX fi_opx_hfi1_packet.h */
enum hfi1_opcode {
	HFI1_OPCODE_FRAMES = 0xE8,
	HFI1_OPCODE_CONTROL = 0xE9,
	HFI1_OPCODE_NOTIFICATION = 0xEA,
};

/* Where a port's control context is. */
struct hfi1_endpoint {
	uint32_t lid;
	uint8_t context;
};

/* In peer=LID:any. Context 0 is always the kernel's. */
#define HFI1_ANY_CONTEXT 0U

/* A peer handle is a slot in its issuer's table of peers, and a count of that slot's uses. */
#define HFI1_HANDLE_SLOT 10, 0
#define HFI1_HANDLE_USE 15, 11
#define HFI1_NO_HANDLE 0xffffU

/* The software words of the KDETH header. */
struct hfi1_wire_header {
	uint16_t magic;
	uint8_t version;
	uint8_t flags;
	uint16_t segment;
	uint16_t handle; /* the destination's, for the sender */
	uint32_t to;	 /* incarnations, never 0; a greeting is to 0 */
	uint32_t from;
	uint8_t control_context; /* the sender's */
	union {
		uint8_t queue;	  /* the sender's */
		uint8_t msg_type; /* in control packets: enum hfi1_msg_type */
	};
	union {
		uint16_t reply_handle;	/* in control packets: the sender's, for the destination */
		uint16_t sequence_high; /* in frame packets: bits 32 to 47 of the sequence */
	};
	union {
		struct {
			uint32_t sequence; /* frames sent before these between the two queues */
			uint16_t frames;   /* 0 in a sync, which only tells the sequence */
			uint16_t length;   /* of every frame, or 0 if a table leads the payload */
		};
		struct {
			uint32_t generation;   /* of the sender's announcement */
			uint32_t acknowledged; /* the destination's, as the sender has it */
		};
	};
};
static_assert(sizeof(struct hfi1_wire_header) == HFI1_SOFTWARE_SIZE, "wire layout");

/*
 * A sequence has 48 bits. A sender that starts counting anew gives the top eight another value, so
 * that the receiver can tell that from a packet which was overtaken.
 */
#define HFI1_SEQUENCE 47, 0
#define HFI1_SEQUENCE_EPOCH 47, 40
#define HFI1_SEQUENCE_COUNT 39, 0

static inline uint64_t
hfi1_wire_sequence(const struct hfi1_wire_header *header)
{
	return (uint64_t)header->sequence_high << 32 | header->sequence;
}

/* Flags of frame packets */
#define HFI1_WIRE_HASHES 0x01U
/*
 * A fragment of one large frame. frames is the fragment's number from 0, length its bytes, and
 * sequence that of the frame. Fragment 0 starts with a block that holds struct hfi1_wire_large.
 */
#define HFI1_WIRE_FRAGMENT 0x02U
/* Has no frames or sequence, and is answered when it is read. length numbers the probes. */
#define HFI1_WIRE_PROBE 0x04U
/*
 * The last 64 bytes of all frames come first, after any table. Then comes each frame, less the
 * block that it ends in. So SDMA can read frames where they lie, with one vector each and nothing
 * that follows them in their mbufs. Every frame is longer than a block.
 */
#define HFI1_WIRE_TAILS 0x08U
/* The stamp of the flow rules by which the frames were steered; see hfi1_wire_rules.h */
#define HFI1_WIRE_RULES_STAMP 7, 5
/* Flags of notifications. An acknowledgement repeats the sync's queue, length and sequence. */
#define HFI1_WIRE_SYNC_ACK 0x01U
/* The same for a probe, but frames is the probe's number, and sequence the Rx queue's depth. */
#define HFI1_WIRE_PROBE_ACK 0x02U
/* Flags of control packets */
#define HFI1_WIRE_LEAVING 0x01U
#define HFI1_WIRE_REFUSAL 0x02U /* of the segment or version; if both match, for want of room */

/*
 * The table has a 16-bit length for each frame and then, with HFI1_WIRE_HASHES, a 32-bit hash for
 * each. The table and every frame start a 64-byte block.
 */
#define HFI1_TABLE_HAS_HASH 0x8000U
#define HFI1_TABLE_LENGTH 0x7fffU

static inline uint32_t
hfi1_table_size(uint32_t frames, bool hashes)
{
	return frames * (sizeof(uint16_t) + (hashes ? sizeof(uint32_t) : 0));
}

enum hfi1_tunnel {
	HFI1_TUNNEL_NONE,
	HFI1_TUNNEL_VXLAN,
	HFI1_TUNNEL_GENEVE,
	HFI1_TUNNEL_GRE,
	HFI1_TUNNEL_OTHER_UDP, /* what lies between its UDP header and the inner IP is not read */
	HFI1_TUNNELS
};

/* Where the headers of a large frame are, in bytes from its start. */
struct hfi1_wire_layout {
	uint16_t outer_ip_at; /* 0 with no tunnel, as is the next */
	uint16_t tunnel_at;   /* the outer UDP header, or GRE's */
	uint16_t ip_at;
	uint16_t l4_at;
	uint16_t payload_at;
	uint8_t tunnel;	  /* enum hfi1_tunnel */
	uint8_t protocol; /* IPPROTO_TCP or IPPROTO_UDP */
};

struct hfi1_wire_large {
	uint32_t length; /* of the whole frame */
	uint32_t hash;
	uint16_t segment_size;
	uint8_t has_hash;
	uint8_t reserved;
	struct hfi1_wire_layout layout;
};

/* What a port with LRO takes whole beside plain TCP. UDP in a tunnel needs both bits. */
#define HFI1_LRO_UDP 0x1U
#define HFI1_LRO_UDP_TUNNEL 0x2U
#define HFI1_LRO_GRE 0x4U
#define HFI1_LRO_ALL (HFI1_LRO_UDP | HFI1_LRO_UDP_TUNNEL | HFI1_LRO_GRE)

/* The UDP ports that mark tunnels beside the standard ones. Big-endian, and 0 in an empty place. */
#define HFI1_TUNNEL_PORTS 4U
struct hfi1_tunnel_ports {
	uint16_t vxlan[HFI1_TUNNEL_PORTS];
	uint16_t geneve[HFI1_TUNNEL_PORTS];
};

/* The least of Linux ib_verbs.h ib_mtu that has room for an announcement in either format. */
#define HFI1_MIN_LINK_MTU 1024U

/* The longest frame that a packet holds beside one block of table. */
static inline uint32_t
hfi1_max_frame(uint32_t credits, uint32_t link_mtu)
{
	return hfi1_max_payload(credits, link_mtu) - HFI1_BLOCK_SIZE;
}

/* Kinds of frame that a port wants hashed. Each IPv6 bit is its IPv4 bit, shifted. */
#define HFI1_HASH_IP 0x01U
#define HFI1_HASH_FRAGMENT 0x02U
#define HFI1_HASH_OTHER 0x04U
#define HFI1_HASH_TCP 0x08U
#define HFI1_HASH_UDP 0x10U
#define HFI1_HASH_IPV6_SHIFT 8
/* Beside those: a tunnel is hashed by what it carries. */
#define HFI1_HASH_INNER 0x8000U
/* Source and destination are each replaced by the XOR of both, so a reply has the same hash. */
#define HFI1_HASH_SYMMETRIC 0x4000U

/* How to reach a port's Rx queues. */
struct hfi1_wire_steering {
	uint64_t queues;    /* a bit for each that receives */
	uint16_t max_frame; /* bytes, without VLAN tags */
	uint16_t hash_kinds;
	uint8_t flags;
	uint8_t default_queue; /* for frames without a hash */
	uint16_t link_mtu;     /* the fabric manager sets one for each link */
	uint8_t contexts[HFI1_MAX_QUEUES];
	uint8_t key[HFI1_RSS_KEY_SIZE];
	uint8_t reta[HFI1_RETA_SIZE];
	struct hfi1_tunnel_ports tunnel_ports;
};
#define HFI1_STEERING_TAKES_16B 0x01U

/* The payload of a control packet whose destination lacks its generation. */
struct hfi1_wire_announcement {
	struct hfi1_wire_steering steering;
	uint8_t address_count;
	uint8_t reserved[7];
	uint8_t addresses[HFI1_MAX_UNICAST][6];
};
static_assert(sizeof(struct hfi1_wire_announcement) == 464, "wire layout");

/*
 * Entries may follow the announcement: a byte of type, a byte of length, and that many of value.
 * A port passes over types that it does not know.
 */
enum hfi1_entry_type {
	HFI1_ENTRY_END,
	HFI1_ENTRY_MAX_LRO, /* 32 bits: the longest frame that the port takes in fragments */
	HFI1_ENTRY_GROUPS,  /* a multicast filter, less its trailing zeros; absent for all groups */
	HFI1_ENTRY_HAS_RULES, /* 32 bits, not 0: a new peer waits for the rules before it sends */
	HFI1_ENTRY_ADAPTER,   /* 32 bits: a hash of the adapter's GUID */
	/* Only from a port whose full Rx queues hold senders up instead of dropping packets */
	HFI1_ENTRY_RX_BLOCKS,  /* 32 bits: what a queue's eager buffers are sure to hold */
	HFI1_ENTRY_RX_PACKETS, /* 32 bits: the entries of its header queue */
	HFI1_ENTRY_LRO_KINDS,  /* 32 bits: HFI1_LRO_* */
	HFI1_ENTRY_HOST_NAME,  /* for people to read; it has no terminator */
};

/* As much as fits the least link MTU. */
struct hfi1_wire_full_announcement {
	struct hfi1_wire_announcement fixed;
	uint8_t entries[496];
};

/* What a control packet's payload is. */
enum hfi1_msg_type {
	HFI1_MSG_ANNOUNCEMENT,	 /* or no payload, in a greeting or a keep-alive */
	HFI1_MSG_KEEP_ALIVE,	 /* a digest; asks for a sign of life */
	HFI1_MSG_KEEP_ALIVE_ACK, /* a digest */
	HFI1_MSG_LIST_REQUEST,	 /* a digest; asks for the destination's peers */
	HFI1_MSG_PEER_LIST,	 /* a list */
	HFI1_MSG_SUSPECTS,	 /* a list of peers that have stopped answering */
	HFI1_MSG_RULES,
	HFI1_MSG_RULES_ACK,
	HFI1_MSG_ADDRESS_REPORT, /* addresses that the sender has found behind the destination */
	HFI1_MSG_ADDRESS_NOTICE, /* addresses that are behind the sender */
	HFI1_MSG_ECHO,		 /* asks for a reply of the same size */
	HFI1_MSG_ECHO_REPLY,
};

#define HFI1_ENDPOINT_LID 31, 8
#define HFI1_ENDPOINT_CONTEXT 7, 0

static inline uint32_t
hfi1_endpoint_pack(struct hfi1_endpoint endpoint)
{
	return HFI1_PUT(HFI1_ENDPOINT_LID, endpoint.lid) | endpoint.context;
}

static inline struct hfi1_endpoint
hfi1_endpoint_unpack(uint32_t word)
{
	return (struct hfi1_endpoint){HFI1_GET(HFI1_ENDPOINT_LID, word),
				      HFI1_GET(HFI1_ENDPOINT_CONTEXT, word)};
}

#define HFI1_LIST_ENDPOINTS 239U

struct hfi1_wire_list {
	uint16_t count;
	uint8_t is_last;
	uint8_t reserved;
	uint32_t endpoints[HFI1_LIST_ENDPOINTS];
};

struct hfi1_wire_digest {
	uint32_t ports;	  /* the sum of hfi1_endpoint_hash for the sender and its peers */
	uint32_t notices; /* of addresses, that the sender has made since it met the destination */
};

#define HFI1_WIRE_ADDRESSES 119U
/* In a key: the sender knows that some port announces the address, and has seen it move since. */
#define HFI1_WIRE_KEY_IS_ANNOUNCED RTE_BIT64(63)

struct hfi1_wire_addresses {
	/*
	 * In a notice: how many the sender has made for the destination, this one included.
	 * In a report: how many the sender has had from the destination.
	 */
	uint32_t notices;
	uint32_t count;
	uint64_t keys[HFI1_WIRE_ADDRESSES]; /* each an address, and in the next 12 bits its VLAN */
};

/* Zeros follow it up to its size. So an echo alone may be longer than union hfi1_wire_payload. */
struct hfi1_wire_echo {
	uint32_t number;
	uint32_t size;
};

/* The payload of a control packet. Only the blocks that are used are sent. */
union hfi1_wire_payload {
	struct hfi1_wire_full_announcement announcement;
	struct hfi1_wire_digest digest;
	struct hfi1_wire_echo echo;
	struct hfi1_wire_addresses addresses;
	struct hfi1_wire_list list;
	struct hfi1_wire_rules_part rules;
	struct hfi1_wire_rules_ack rules_ack;
};

static_assert(sizeof(union hfi1_wire_payload) == HFI1_MIN_LINK_MTU - HFI1_BLOCK_SIZE,
	      "wire layout");

/* Spreads every bit of a word over all 64. */
static inline uint64_t
hfi1_wire_hash(uint64_t word)
{
	const uint64_t golden = UINT64_C(0x9E3779B97F4A7C15);

	word *= golden;
	word = (word ^ word >> 32) * golden;
	return word ^ word >> 32;
}

static inline uint32_t
hfi1_endpoint_hash(struct hfi1_endpoint endpoint)
{
	return hfi1_wire_hash(hfi1_endpoint_pack(endpoint));
}

#endif /* HFI1_WIRE_H */
