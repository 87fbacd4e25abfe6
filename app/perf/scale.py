# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Compares a port on a segment of 25 with one on a segment of 250, in interleaved turns."""

import re
import secrets
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from harness import Process, tool, wait_until
from programs import PROGRAMS
from tables import Results
from testpmd import PLUGIN_ARGUMENTS, PLUGIN_ENVIRONMENT, eal_arguments

PORTS_EACH = 25
SMALL, LARGE = 25, 250
BURSTS = 4000
# Covers a period of the keep-alives and of the rendezvous directory.
IDLE_SECONDS = 1.0
# A round takes seconds.
MOST_ROUNDS = 15


class Segment:
    """The first process is measured. The others only hold ports."""

    def __init__(self, ports: int, cleanup: ExitStack):
        fabric = f"perf-{secrets.token_hex(4)}"
        cleanup.callback(tool, "remove", fabric, check=False)
        processes = [self._start(fabric, cleanup) for _ in range(ports // PORTS_EACH)]
        for process in processes:
            process.expect("ready\n")
        self._process = processes[0]
        self._proc = Path(f"/proc/{self._process.pid}")
        wait_until(lambda: self._send(1)[2] == ports - 1, f"{ports} ports to find each other")

    @staticmethod
    def _start(fabric: str, cleanup: ExitStack) -> Any:
        process = Process(
            PROGRAMS / "hfi1-unicast-cost",
            *PLUGIN_ARGUMENTS,
            *eal_arguments(lcores=1),
            "--no-shconf",
            "--no-telemetry",
            "--",
            PORTS_EACH,
            f"fabric={fabric}",
            env=PLUGIN_ENVIRONMENT,
        )
        cleanup.callback(process.close)
        return process

    def _send(self, bursts: int) -> list[float]:
        start = len(self._process.output)
        self._process.type(bursts)
        reply = self._process.expect(r"(\S+) ns, (\d+) bytes, (\d+) peers\n", start)
        return [float(figure) for figure in reply.groups()]

    def _kilobytes(self, name: str) -> int:
        return int(re.findall(rf"{name}:\s+(\d+) kB", (self._proc / "status").read_text())[0])

    def turn(self) -> dict[str, float]:
        cost, heap, _ = self._send(BURSTS)
        before, begun = self._process.cpu_seconds(), time.monotonic()
        time.sleep(IDLE_SECONDS)
        idle = (self._process.cpu_seconds() - before) / (time.monotonic() - begun)
        private = self._kilobytes("RssAnon") + self._kilobytes("VmPTE")
        return {
            "ns to send and receive a frame": cost,
            "kB of DPDK's heap, each port": heap / 1024 / PORTS_EACH,
            "kB of private pages and page tables, each port": private / PORTS_EACH,
            "% of a CPU when idle, each port": 100 * idle / PORTS_EACH,
        }


def measure_scale(rounds: int) -> Results:
    """Each figure in each round, by the number of ports."""
    turns: dict[int, list[dict[str, float]]] = {SMALL: [], LARGE: []}
    with ExitStack() as cleanup:
        segments = [(ports, Segment(ports, cleanup)) for ports in turns]
        for _ in range(rounds):
            for ports, segment in segments:
                turns[ports].append(segment.turn())
            segments.reverse()
    return {
        f"{ports} ports": {name: [turn[name] for turn in each] for name in each[0]}
        for ports, each in turns.items()
    }
