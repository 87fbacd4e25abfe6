# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

model_sources = files(
)

model_includes = [hfi1_includes, include_directories('.')]

# The software adapter with the libc part of lib/hfi1: all that a program without DPDK needs.
model_lib = static_library('hfi1_model', model_sources, hfi1_libc_sources,
        include_directories: model_includes,
        dependencies: libc_dep,
        gnu_symbol_visibility: 'hidden',
)
model_dep = declare_dependency(
        link_with: model_lib,
        include_directories: model_includes,
        dependencies: libc_dep,
)
