# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

# Builds the example against an installed dpdk-hfi1.

CFLAGS += -O2 -Wall $(shell pkg-config --cflags libdpdk-hfi1)

# EAL loads the installed plugin when the program starts.
ping-shared: ping.c
	$(CC) $(CFLAGS) $< -o $@ $(LDFLAGS) $(shell pkg-config --libs libdpdk-hfi1)

# DPDK and the driver are inside the program.
ping-static: ping.c
	$(CC) $(CFLAGS) $< -o $@ $(LDFLAGS) $(shell pkg-config --static --libs libdpdk-hfi1)
