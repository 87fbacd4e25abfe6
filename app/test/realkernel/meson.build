# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

# The emulated adapter, and the guest's programs. They need the headers that
# devtools/setup.sh --tests prepares, so they are built only on request, and never installed.

prepared = meson.project_source_root() / '.deps/realkernel'

# Loaded into QEMU, which has the symbols that it lacks.
opa100 = shared_module('opa100',
        'device/adapter.c',
        'device/egress.c',
        'device/expected.c',
        'device/faults.c',
        'device/interrupts.c',
        'device/link.c',
        'device/loader.c',
        'device/log.c',
        'device/pio.c',
        'device/receive.c',
        'device/sdma.c',
        'device/switch.c',
        name_prefix: '',
        c_args: ['-idirafter' + prepared / 'qemu/include', '-idirafter' + prepared / 'linux'],
        dependencies: dependency('glib-2.0', include_type: 'system', required: false),
        gnu_symbol_visibility: 'hidden',
        override_options: 'optimization=2',
        build_by_default: false,
)

alias_target('realkernel',
        opa100,
        executable('rk-fm', 'guest/rk-fm.c',
            c_args: '-idirafter' + prepared / 'linux/include',
            build_by_default: false,
        ),
        executable('rk-frames', 'guest/rk-frames.c',
            dependencies: [libdpdk, libc_dep],
            build_by_default: false,
        ),
        executable('rk-inject', 'guest/rk-inject.c', build_by_default: false),
        executable('rk-misuse', 'guest/rk-misuse.c', build_by_default: false),
)
