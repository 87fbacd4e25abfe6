# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

# Each topic is a file fuzz_<topic>.c. devtools/fuzz.sh builds and runs them.
fuzzers = [
        'cc_table',
        'control',
        'devargs',
        'model_pio',
        'model_settings',
        'record',
        'rules',
        'rx_entries',
]

# Code that targets share. Names that start with fuzz_ are for targets alone.
fuzz_helpers = static_library('fuzz_helpers', '../common/hfi1_test_rig.c', 'port_rig.c',
        c_args: asan_c_args,
        dependencies: test_dep,
        override_options: 'optimization=1',
)

fuzz_programs = []
foreach topic: fuzzers
    fuzz_programs += executable('fuzz_' + topic, 'fuzz_@0@.c'.format(topic),
            link_with: fuzz_helpers,
            link_args: '-fsanitize=fuzzer',
            dependencies: [test_dep, asan_dep],
            override_options: 'optimization=1',
    )
endforeach
alias_target('fuzzers', fuzz_programs)
