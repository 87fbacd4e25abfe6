# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

# Finds DPDK, and the parts of it that only drivers use and distributions do not package.

libdpdk = dependency('libdpdk', version: '>= 22.11', include_type: 'system')
dpdk_libdir = libdpdk.get_variable('libdir')

dpdk_source = meson.project_source_root() / get_option('dpdk_source')
have_dpdk_source = fs.is_file(dpdk_source / 'lib/ethdev/ethdev_driver.h')
no_source_remedy = ('run devtools/setup.sh, or name the source tree of DPDK ' +
        libdpdk.version() + ' with -Ddpdk_source=DIR')

if have_dpdk_source
    # Driver structures change between releases, and nothing would notice at run time.
    source_release = fs.read(dpdk_source / 'VERSION').split('.')
    installed_release = libdpdk.version().split('.')
    if source_release[0] != installed_release[0] or source_release[1] != installed_release[1]
        error(dpdk_source, 'holds another release than the installed one:', no_source_remedy)
    endif
endif

driver_args = ['-DALLOW_INTERNAL_API', '-DALLOW_EXPERIMENTAL_API']
driver_args += '-DRTE_LOG_DEFAULT_LOGTYPE=pmd.net.hfi1'
# Tuned for the old CPU that packaged DPDKs name, gcc would split each AVX2 store in two.
tuning_args = ['-mtune=generic']
# Otherwise a change anywhere shifts the burst code within its cache lines, and on AMD EPYC that
# alone can make a round trip a tenth longer.
tuning_args += ['-falign-functions=64']
# A burst's variants are one inline body with constant parameters, too large for the usual limits.
tuning_args += cc.get_supported_arguments(
        '--param=max-inline-insns-single=20000',
        '--param=inline-unit-growth=1000',
        '--param=large-function-growth=1000',
        '--param=large-stack-frame-growth=10000',
)
driver_args += tuning_args
if not cc.has_header('ethdev_driver.h', dependencies: libdpdk)
    if not have_dpdk_source
        error('DPDK is installed without its driver headers:', no_source_remedy)
    endif
    # Searched last, so that installed headers win.
    foreach dir: ['lib/ethdev', 'lib/eal/include', 'drivers/bus/pci', 'drivers/bus/vdev']
        driver_args += '-idirafter' + dpdk_source / dir
    endforeach
endif

buses = []
foreach name: ['rte_bus_pci', 'rte_bus_vdev']
    buses += cc.find_library(name, dirs: dpdk_libdir)
endforeach

dpdk_driver_dep = declare_dependency(
        compile_args: driver_args,
        dependencies: [libdpdk, buses, libc_dep],
)

# DPDK's inline helpers, for code that must run without its libraries.
dpdk_headers_dep = libdpdk.partial_dependency(compile_args: true, includes: true)

# What each vector variant of a file is compiled for.
simd_args = {
    'avx2': ['-mavx2'],
    'avx512': ['-mavx512f'],
    'clmul': ['-mpclmul'],
}

# Not for clang: clang-tidy takes its commands before anything is built.
intrinsics_pch = cc.get_id() == 'gcc' ? meson.current_source_dir() / 'intrinsics.h' : []

# EAL loads every plugin in this directory.
pmd_dir = get_option('pmd_dir')
if pmd_dir == ''
    pmd_dir = cc.get_define('RTE_EAL_PMD_PATH', dependencies: libdpdk).strip('"')
endif

# Meson's own interpreter, which has the distribution's modules whatever comes first in PATH.
python = import('python').find_installation()
