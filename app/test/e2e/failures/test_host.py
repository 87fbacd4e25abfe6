# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""What a host can do to a driver unawares."""

import re

from harness import BUILD, PLUGIN, run


def test_the_plugin_leaves_the_stack_unexecutable():
    """Otherwise loading it could make the kernel refuse the read-only mappings."""
    assert re.search(r"GNU_STACK .* RW  ", run("readelf", "-lW", PLUGIN).stdout)


def test_interrupted_calls_are_made_again(fabric, worker, tmp_path):
    script = 'LD_PRELOAD="libinterrupter.so $LD_PRELOAD" LD_LIBRARY_PATH="$LD_LIBRARY_PATH:$0" "$@"'
    process = worker(wrapper=[*fabric.wrapper, "sh", "-c", script, BUILD / "app/test"])
    sender = process.plug(0, f"unit=0,rendezvous={tmp_path}")
    receiver = process.plug(1, f"unit=0,rendezvous={tmp_path}")
    sender.send(1)
    receiver.wait_for_frames(sender)
    assert "ASSIGN_CTXT is interrupted" in process.output
