# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

# Each benchmark program and its sources. They hold the driver, so they need no -d.
benchmarks = {
}

foreach name, sources: benchmarks
    executable(name, sources, dependencies: pmd_dep)
endforeach
