# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

perf_port = static_library('perf_port', 'perf_port.c', dependencies: libdpdk)

# Loads its driver as testpmd does, so that it can time any.
executable('hfi1-round-trip', 'round_trip.c', link_with: perf_port, dependencies: libdpdk)
