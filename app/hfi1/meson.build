# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

tool_sources = files(
)
tool_deps = []

# The library that "dpdk-hfi1 run" preloads. It exports only what is marked visibility("default").
preload_sources = files(
)
preload_dir = get_option('libdir') / 'dpdk-hfi1'

# In both.
tool_shared_sources = files(
)
