/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* What sysfs says of an adapter and of the path that packets take from one of its ports. */

#ifndef HFI1_PATH_H
#define HFI1_PATH_H

#include "hfi1_backend.h"
#include "hfi1_error.h"

/* Facts that hold while the adapter is present. */
struct hfi1_identity {
	uint64_t guid;	       /* 0 if unknown */
	int numa_node;	       /* -1 if unknown */
	unsigned int port;     /* from 1 */
	unsigned int contexts; /* the port's user contexts in all; 0 if unknown */
	bool port_is_guess;    /* there are two, and neither has a link */
};

/* Facts that the fabric manager may change at any time. No padding, so memcmp compares them. */
struct hfi1_path {
	uint32_t lid;	     /* 0 until one is assigned */
	uint32_t speed_mbps; /* never 0: OPA100's if unknown */
	uint16_t mtu;	     /* largest payload on this VL; 0 if the VL is not usable */
	uint16_t pkey;
	uint8_t lmc;
	uint8_t sl;
	uint8_t sc;
	uint8_t vl;
};

/* In ports/N/state and phys_state: Linux ib_verbs.h ib_port_state, ib_port_phys_state */
#define HFI1_PORT_DOWN 1
#define HFI1_PORT_ACTIVE 4
#define HFI1_PHYSICAL_DISABLED 3
#define HFI1_PHYSICAL_LINK_UP 5

/* Asks for the first usable entry of the port's table. */
#define HFI1_PKEY_ANY 0U

/* CN5000 has two: Cornelis file_ops.c assign_ctxt */
#define HFI1_MAX_PORTS 2U
/* Asks for the first Active port, else the first with a link, else the last. */
#define HFI1_PORT_ANY 0U

int hfi1_identity_read(struct hfi1_adapter *adapter, unsigned int port,
		       struct hfi1_identity *identity, struct hfi1_error *error);
/* How many user contexts a port has, or has free. */
int hfi1_contexts_read(struct hfi1_adapter *adapter, unsigned int port, bool only_free,
		       int64_t *count);

/*
 * The table's entry for the partition of pkey is used, a full member's before a limited one's.
 * If there is none, the rest of the path is filled in, its pkey is 0 and the result is -ENOKEY.
 * -ERANGE is a value that no packet can have. Any other failure says nothing about the path.
 */
int hfi1_path_read(struct hfi1_adapter *adapter, unsigned int port, uint16_t pkey, uint8_t sl,
		   struct hfi1_path *path, struct hfi1_error *error);

/* Reads an attribute that starts with a decimal or 0x number. */
__rte_format_printf(3, 4) int hfi1_attribute_number(struct hfi1_adapter *adapter, int64_t *value,
						    const char *format, ...);

#endif /* HFI1_PATH_H */
