/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Finds the kernel's adapters, and the one that a user means by number, name or PCI address. */

#ifndef HFI1_UNIT_H
#define HFI1_UNIT_H

#include <stddef.h>
#include <sys/types.h>

#include "hfi1_error.h"

#define HFI1_RDMA_CLASS "/sys/class/infiniband"
#define HFI1_NODE_FORMAT "/dev/hfi1_%u"
#define HFI1_MAX_UNITS 64U
/* Linux ib_verbs.h IB_DEVICE_NAME_MAX */
#define HFI1_RDMA_NAME_SIZE 64
#define HFI1_PCI_ADDRESS_SIZE 24

struct hfi1_unit {
	unsigned int number;		/* of its device node, which keeps its name */
	char name[HFI1_RDMA_NAME_SIZE]; /* below HFI1_RDMA_CLASS; empty if it was not found */
};

/* Returns how many there are, in the order of their numbers. */
unsigned int hfi1_unit_list(struct hfi1_unit units[HFI1_MAX_UNITS]);

int hfi1_unit_find(const char *text, struct hfi1_unit *unit, struct hfi1_error *error);

/* The address is empty if sysfs does not give it. */
void hfi1_unit_pci_address(const struct hfi1_unit *unit, char address[HFI1_PCI_ADDRESS_SIZE]);

/* Reads a file below the unit's sysfs directory, and returns its length or a negative errno. */
ssize_t hfi1_unit_read(const struct hfi1_unit *unit, const char *path, void *buffer, size_t size);

#endif /* HFI1_UNIT_H */
