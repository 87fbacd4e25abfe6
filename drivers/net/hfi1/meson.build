# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

pmd_sources = files(
)

# DPDK's thash header offers its GFNI code only to a file compiled for these extensions.
# All other vector code names its extensions in target attributes.
pmd_gfni_sources = files(
)
pmd_gfni_args = ['-mgfni', '-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mavx512vbmi']

pmd_includes = [model_includes, include_directories('.')]
