# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""The driver's cost alone: cycles, instructions, PIO blocks and header entries for a frame."""

import re
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from harness import run
from programs import rows

PROGRAM = "hfi1-cost"
FUNCTIONS = ("driver_tx", "floor_tx", "driver_rx", "floor_rx")


def measure_cycles(cpu: int, rounds: int) -> dict[str, Any]:
    """By length, each function's cycles for a frame in each round, and the counts."""
    results: dict[str, Any] = {"lengths": {}}
    for row in rows(PROGRAM, cpu, rounds):
        amount, frames = int(row["amount"]), int(row["frames"])
        if row["length"] == "0":
            results[row["what"]] = amount
            continue
        figures = results["lengths"].setdefault(row["length"], {})
        if row["what"] in FUNCTIONS:
            figures.setdefault(row["what"], []).append(amount / frames)
        else:
            figures[row["what"]] = amount / frames
    return results


def count_instructions(cpu: int) -> dict[str, dict[str, float]]:
    """By length, each function's instructions for a frame."""
    with tempfile.TemporaryDirectory(prefix="hfi1-") as directory:
        profile = Path(directory) / "profile"
        callgrind = [
            "valgrind",
            "--tool=callgrind",
            "--fair-sched=yes",
            f"--callgrind-out-file={profile}",
            "--dump-after=measure_length",
        ]
        frames: dict[str, Counter[str]] = {}
        for row in rows(PROGRAM, cpu, 1, wrapper=callgrind):
            if row["what"] in FUNCTIONS:
                frames.setdefault(row["length"], Counter())[row["what"]] += int(row["frames"])
        return {
            length: {name: total / counts[name] for name, total in _totals(profile, part).items()}
            for part, (length, counts) in enumerate(frames.items(), 1)
        }


def _totals(profile: Path, part: int) -> dict[str, int]:
    options = ("--inclusive=yes", "--auto=no", "--threshold=100", "--show-percs=no")
    report = run("callgrind_annotate", *options, f"{profile}.{part}").stdout
    # Inlined code is listed apart as well, and the largest line comes first.
    return {
        name: int(re.findall(rf"([\d,]+) +\S*:{name}\b", report)[0].replace(",", ""))
        for name in FUNCTIONS
    }
