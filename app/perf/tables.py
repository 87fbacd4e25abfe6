# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Turns results into tables, for the terminal and for the performance guide."""

import statistics
from collections.abc import Sequence
from typing import Any

from cases import Mode, mean_length

Results = dict[str, Any]
Table = list[list[str]]


def ratios(subject: Sequence[float], other: Sequence[float]) -> list[float]:
    """One for each round, since only figures taken close together can be compared."""
    return [a / b for a, b in zip(subject, other, strict=True) if b > 0]


def quartiles(values: Sequence[float]) -> list[float]:
    if len(values) < 2:
        return [values[0] if values else float("nan")] * 3
    return statistics.quantiles(values, method="inclusive")


def spread(values: Sequence[float]) -> str:
    low, middle, high = quartiles(values)
    return f"{middle:.2f} ({low:.2f}-{high:.2f})"


def figure(case: Results, name: str) -> str:
    value = statistics.median(case["figures"][name])
    if case["mode"] == Mode.ROUND_TRIP.value:
        return f"{value:.0f} ns"
    return f"{value / 1e6:.2f} Mpps"


def case_lines(name: str, case: Results) -> list[str]:
    (subject, own), *_ = case["figures"].items()
    lines = []
    for contender, figures in case["figures"].items():
        line = f"{name:13} {contender:16} {figure(case, contender):>11}"
        if case["mode"] != Mode.ROUND_TRIP.value:
            line += f" {statistics.median(figures) * mean_length(case['length']) * 8e-9:6.1f} Gb/s"
        if contender != subject:
            line += f"   {subject} / {contender} = {spread(ratios(own, figures))}"
        lines.append(line)
    return lines
