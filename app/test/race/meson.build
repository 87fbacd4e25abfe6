# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

# Each topic is a program race_<topic>.c, run under ThreadSanitizer, and the product sources it needs.
races = {
    'events': [],
    'receive': files('../../../lib/hfi1/hfi1_receive.c') + hfi1_libc_sources,
    'tables': files(
            '../../../drivers/net/hfi1/state/hfi1_mac_table.c',
            '../../../drivers/net/hfi1/state/hfi1_peer_table.c',
            '../../../lib/hfi1/hfi1_cc.c',
    ),
}

foreach topic, sources: races
    name = 'race_' + topic
    program = executable(name, name + '.c', sources,
            c_args: '-fsanitize=thread',
            link_args: '-fsanitize=thread',
            dependencies: test_dep,
            override_options: 'optimization=1',
    )
    test(name, program,
            env: {'TSAN_OPTIONS': 'halt_on_error=1'},
            suite: 'tsan',
            is_parallel: false,
            timeout: 300,
    )
endforeach
