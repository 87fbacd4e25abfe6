# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

# Programs are defined here, so that they land in build/app; their directories list the sources.

subdir('hfi1')
subdir('ping')

executable('dpdk-hfi1-ping', ping_sources, dependencies: libdpdk, install: true)

if tool_sources.length() > 0
    tool = executable('dpdk-hfi1', tool_sources, tool_shared_sources,
            c_args: '-DHFI1_PRELOAD_DIR="@0@"'.format(get_option('prefix') / preload_dir),
            dependencies: [model_dep, tool_deps],
            install: true,
    )
endif
if preload_sources.length() > 0
    preload = shared_library('dpdk-hfi1-preload', preload_sources, tool_shared_sources,
            dependencies: model_dep,
            gnu_symbol_visibility: 'hidden',
            install: true,
            install_dir: preload_dir,
    )
endif

if get_option('tests')
    subdir('perf')
    subdir('test')
endif
