# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Reads what devtools/demo.sh prints."""

import re


def report_times(output):
    return [int(n) for n in re.findall(r"(?m)^ +(\d+) s +\d+\.\d million frames a second$", output)]


def assert_stopped_on_time(output, seconds):
    """The demo ends with the first report that comes after its time is up."""
    *earlier, last = report_times(output)
    assert all(time < seconds for time in earlier), output
    assert last >= seconds, output
