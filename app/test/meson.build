# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

# Each topic is a file <layer>/test_<topic>.c that registers hfi1_<topic>_autotest.
suites = {
    'adapter': [
            'headers',
            'pio',
            'rings',
            'sysfs',
    ],
    'control': [
            'absence',
            'counting',
            'credit_watch',
            'fork',
            'introspection',
            'kernel_refusals',
            'limits',
            'link',
            'peers',
            'recovery',
            'recovery_kernel',
            'seeds',
            'service',
            'stuck_bursts',
    ],
    'datapath': [
            'congestion',
            'datapath',
            'ecn',
            'flood',
            'incast',
            'isolation',
            'lro_senders',
            'mbufs',
            'moves',
            'multicast',
            'offloads',
            'sdma',
            'segmentation',
            'sweep',
            'switching',
            'tags',
            'tso',
            'tunnels',
            'tx_free',
            'tx_queue',
            'vlan_switch',
            'wire',
    ],
    'ethdev': [
            'contracts',
            'devargs',
            'filters',
            'flow',
            'flow_edges',
            'flow_matching',
            'inspection',
            'interrupts',
            'lifecycle',
            'mtu',
            'queues',
            'rss',
            'stats',
    ],
    'model': [
            'model_adapter',
            'model_deployment',
            'model_eviction',
            'model_files',
            'model_inject',
            'model_module',
            'model_processes',
            'model_sdma',
            'model_settings',
            'model_stalls',
            'model_switch',
            'model_tap',
    ],
}

# Code that suites share.
suite_helpers = files(
        'common/hfi1_test.c',
        'common/hfi1_test_backlog.c',
        'common/hfi1_test_fault.c',
        'common/hfi1_test_frame.c',
        'common/hfi1_test_incast.c',
        'common/hfi1_test_ip.c',
        'common/hfi1_test_large.c',
        'common/hfi1_test_port.c',
        'common/hfi1_test_rig.c',
        'common/hfi1_test_stack.c',
        'common/hfi1_test_stranger.c',
)

if not have_dpdk_source
    error('The tests need DPDK\'s test runner:', no_source_remedy + ', or set -Dtests=false')
endif

test_includes = [pmd_includes, include_directories('common')]
runner_dir = dpdk_source / 'app/test'
# The runner's test.h includes rte_os_shim.h, which DPDK does not install.
runner_args = ['-idirafter' + runner_dir, '-idirafter' + dpdk_source / 'lib/eal/linux/include']
test_dep = declare_dependency(
        compile_args: runner_args,
        include_directories: test_includes,
        dependencies: dpdk_driver_dep,
)

# The packaged dpdk-test exports nothing that a plugin could register with, so build it again:
# its main program, and the tests which that refers to.
runner_files = ['commands', 'packet_burst_generator', 'test', 'test_debug', 'test_mp_secondary',
        'test_pmd_perf']
if cc.get_define('RTE_LIB_PDUMP', dependencies: libdpdk) != ''
    runner_files += ['sample_packet_forward', 'test_pdump']
endif
if cc.get_define('RTE_LIB_TIMER', dependencies: libdpdk) != ''
    runner_files += 'test_timer_secondary'
endif
runner_sources = []
foreach name: runner_files
    runner_sources += runner_dir / name + '.c'
endforeach
runner_dep = declare_dependency(
        link_whole: static_library('runner', runner_sources,
            c_pch: intrinsics_pch,
            c_args: ['-w'] + runner_args,
            dependencies: dpdk_driver_dep,
            override_options: ['optimization=0', 'debug=false'],
        ),
        dependencies: [test_dep, cc.find_library('rte_net_ring', dirs: dpdk_libdir)],
)

suite_sources = suite_helpers
topics = []
foreach layer, layer_topics: suites
    foreach topic: layer_topics
        suite_sources += files(layer / 'test_@0@.c'.format(topic))
        topics += topic
    endforeach
endforeach

runners = {
    'plain': executable('dpdk-test', suite_sources,
            c_pch: intrinsics_pch,
            dependencies: [runner_dep, pmd_dep],
            override_options: 'optimization=1',
    ),
}

# The whole driver again, instrumented and with its assertions.
asan_args = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all', '-fno-omit-frame-pointer']
asan_c_args = asan_args + ['-DRTE_ENABLE_ASSERT']
asan_c_args += get_option('fuzz') ? ['-fsanitize=fuzzer-no-link'] : []
asan_parts = {
    'hfi1_asan': [pmd_sources + hfi1_eal_sources, dpdk_driver_dep, [], intrinsics_pch],
    'hfi1_model_asan': [model_sources + hfi1_libc_sources, [libc_dep, dpdk_headers_dep], [], []],
    'hfi1_model_avx2_asan': [model_avx2_sources, dpdk_headers_dep, simd_args['avx2'], []],
}
foreach name, sources: pmd_simd_sources
    asan_parts += {'hfi1_@0@_asan'.format(name): [sources, dpdk_driver_dep, simd_args[name], []]}
endforeach
asan_libs = []
foreach name, part: asan_parts
    asan_libs += static_library(name, part[0],
            dependencies: part[1],
            c_args: asan_c_args + part[2],
            c_pch: part[3],
            include_directories: pmd_includes,
            override_options: 'optimization=1',
            build_by_default: false,
    )
endforeach
asan_dep = declare_dependency(
        compile_args: asan_c_args,
        link_args: asan_args,
        link_whole: asan_libs,
)

if get_option('sanitizers')
    runners += {
        'asan': executable('dpdk-test-asan', suite_sources,
                c_pch: intrinsics_pch,
                dependencies: [runner_dep, asan_dep],
                override_options: 'optimization=1',
        ),
    }
    subdir('race')
endif
if get_option('fuzz')
    subdir('fuzz')
endif

foreach variant, runner: runners
    foreach topic: topics
        name = 'hfi1_@0@_autotest'.format(topic)
        test(name, runner,
                args: ['--no-huge', '-m', '512', '--no-pci', '--no-shconf', '--file-prefix', name],
                env: {'DPDK_TEST': name, 'UBSAN_OPTIONS': 'print_stacktrace=1'},
                suite: variant,
                is_parallel: false,
                timeout: 300,
        )
    endforeach
endforeach

# Written for silicon, and run on the software adapter by the end-to-end tests.
# devtools/test.sh asks for it by name, since nothing else needs libpsm2.
executable('psm2-exchange', 'e2e/programs/psm2_exchange.c',
        link_args: '-lpsm2',
        build_by_default: false,
)

# For the end-to-end tests.
static_library('hfi1_model_absent', '../../devtools/in-tree/hfi1_model_absent.c',
        include_directories: pmd_includes,
        dependencies: dpdk_headers_dep,
)
executable('hfi1-worker', 'e2e/programs/traffic.c', 'e2e/programs/worker.c', dependencies: libdpdk)
executable('hfi1-features', 'e2e/programs/features.c',
        c_args: '-DALLOW_EXPERIMENTAL_API',
        dependencies: libdpdk,
)
executable('hfi1-injector', 'e2e/programs/injector.c', dependencies: model_dep)
executable('hfi1-secondary', 'e2e/programs/secondary.c', dependencies: libdpdk)
executable('hfi1-segmenter', 'e2e/programs/segmenter.c',
        dependencies: [libdpdk, dependency('libpcap', include_type: 'system')],
)
shared_library('hanger', 'e2e/programs/hanger.c', dependencies: libc_dep)
shared_library('drop_privilege', 'e2e/model/drop_privilege.c', dependencies: dpdk_headers_dep)
shared_library('interrupter', 'e2e/programs/interrupter.c',
        include_directories: pmd_includes,
        dependencies: [libc_dep, dpdk_headers_dep],
)

subdir('realkernel')
