# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""The script for people with real adapters, tried on software ones."""

import re
import shlex

from harness import ROOT, run

SCRIPT = ROOT / "devtools/adapter_report.py"


def test_every_step_passes_between_two_hosts(fabric, tmp_path):
    fabric.create("--chip=cn5000", "--lossy")
    # Like ssh, this takes a command as one line, and runs it where there is another adapter.
    far_shell = shlex.join(map(str, [*fabric.wrapper, "sh", "-c"]))
    report = tmp_path / "report.md"
    run(*fabric.wrapper, SCRIPT, report, "--far-shell", far_shell, "--rounds=1", timeout=300)

    text = report.read_text()
    assert "this report says nothing about silicon" in text
    assert "not tried" not in text
    assert "- Far adapter: CN5000, 397 credits" in text
    assert "- Every length, in 16B: frames of 14 to 1514 bytes arrived whole" in text
    assert "- Every length, by SDMA: frames of 14 to 1514 bytes arrived whole" in text
    assert re.search(r"- SDMA beside PIO: sdma-512 .* SDMA / PIO = \d", text)
    assert "- Two ports on one adapter: they exchanged frames" in text
    assert re.search(r"- Longest frames: frames of 10\d{3} to", text)
    assert re.search(r"- Overload: of \d+ frames, [1-9]\d* were missed", text)
    assert re.search(r"- Notifications: a backlog caused [1-9]", text)
    assert re.search(r"- Benchmark: oneway-64 .* Mpps.*rtt-64 .* ns", text)
    assert re.search(r"(?m)^    hw_counters/DcXmitPkts: [1-9]", text)
    assert list(tmp_path.iterdir()) == [report]


def test_an_adapter_that_is_not_ready_ends_it(fabric, tmp_path):
    report = tmp_path / "report.md"
    result = run(*fabric.wrapper, SCRIPT, report, check=False)
    assert result.returncode == 1
    assert "- Far adapter: FAILED: not ready" in result.stdout
    assert "unit=1: no adapter has this number" in report.read_text()
    assert "- Overload: not tried" in report.read_text()
