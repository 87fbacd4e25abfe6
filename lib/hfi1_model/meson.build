# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

model_sources = files(
        'hfi1_model_adapter.c',
        'hfi1_model_context.c',
        'hfi1_model_directory.c',
        'hfi1_model_drain.c',
        'hfi1_model_egress.c',
        'hfi1_model_fabric.c',
        'hfi1_model_inject.c',
        'hfi1_model_inspect.c',
        'hfi1_model_ioctl.c',
        'hfi1_model_memory.c',
        'hfi1_model_peers.c',
        'hfi1_model_receive.c',
        'hfi1_model_backend.c',
        'hfi1_model_send.c',
        'hfi1_model_settings.c',
        'hfi1_model_settings_file.c',
        'hfi1_model_settings_store.c',
        'hfi1_model_switch.c',
        'hfi1_model_sysfs.c',
        'hfi1_model_tap.c',
        'hfi1_model_watch.c',
)

model_includes = [hfi1_includes, include_directories('.')]

# The software adapter with the libc part of lib/hfi1: all that a program without DPDK needs.
model_lib = static_library('hfi1_model', model_sources, hfi1_libc_sources,
        include_directories: model_includes,
        dependencies: [libc_dep, dpdk_headers_dep],
        gnu_symbol_visibility: 'hidden',
)
model_dep = declare_dependency(
        link_with: model_lib,
        include_directories: model_includes,
        dependencies: [libc_dep, dpdk_headers_dep],
)
