# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

tool_sources = files(
        'capture.c',
        'check.c',
        'check_context.c',
        'check_port.c',
        'command.c',
        'create.c',
        'inject.c',
        'main.c',
        'run.c',
        'run_tree.c',
        'settings.c',
        'show.c',
        'show_diagnosis.c',
        'show_json.c',
        'show_snapshot.c',
        'show_text.c',
)
# DPDK depends on both.
tool_deps = [dependency('jansson'), dependency('libpcap', include_type: 'system')]

# The library that "dpdk-hfi1 run" preloads.
preload_sources = files(
        'preload_adapter.c',
        'preload_device.c',
        'preload_paths.c',
        'preload_wait.c',
)
preload_map = meson.current_source_dir() / 'preload.map'
preload_dir = get_option('libdir') / 'dpdk-hfi1'
