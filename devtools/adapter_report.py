#!/usr/bin/python3
# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Tests and measures net_hfi1 between two real adapters, and writes a report in Markdown."""

import argparse
import os
import re
import secrets
import shlex
import subprocess
import sys
import tempfile
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# The end-to-end tests' harness starts and drives the programs.
sys.path.append(str(Path(__file__).resolve().parents[1] / "app/test/e2e"))

from harness import PLUGIN, ROOT, TOOL, run, through_shell, wait_until
from sweep import EVERY_LENGTH, End, Sweep
from testpmd import Testpmd

BENCHMARKS = ("oneway-64", "oneway-1514", "rtt-64")
ENGINE_BENCHMARKS = ("sdma-512", "sdma-1514")
OWN_LID_SECONDS = 5
OVERLOAD_SECONDS = 0.5
SHOWN_OUTPUT = 3000

# Each question, and the steps whose outcomes bear on it.
QUESTIONS = {
    "Are opcodes 0xE8 (frames), 0xE9 (control) and 0xEA (notifications) delivered?": (
        "Every length, by rendezvous",
        "Notifications",
    ),
    "Does the fabric return packets to their sender's own LID?": ("Two ports on one adapter",),
    "What are the smallest and the largest packets that pass?": (
        "Every length, by peer=",
        "Longest frames",
    ),
    "Does a full eager ring recover, and does it ever read full falsely?": ("Overload",),
    "Does CN5000 take 16B as the driver builds it?": ("Every length, in 16B",),
    "What are the default credits and ring sizes?": ("Near adapter", "Far adapter"),
    "What rates does PIO reach, and what is lost under overload?": ("Benchmark", "Overload"),
    "Does this kernel's SDMA gather frames rightly, and is it faster than PIO?": (
        "Every length, by SDMA",
        "SDMA beside PIO",
    ),
}
UNANSWERED = (
    "Where packets with a wrong key, version or context go, and what counts them",
    "Whether a packet with a multicast LID reaches a user context",
    "Exactly when credits return, and how much store reordering PIO tolerates",
    "What a freeze does to the credit word, and to packets written while the link is down",
    "Whether arming the interrupt fires for a packet that has just arrived",
    "What the static rate field delays, and how CN5000 paces",
)


@dataclass(frozen=True)
class Outcome:
    summary: str
    detail: str = ""
    failed: bool = False


class Adapter:
    def __init__(self, unit: str, wrapper: Sequence[str]) -> None:
        self.unit, self.wrapper = unit, wrapper
        result = run(*wrapper, TOOL, "check", unit, check=False)
        self.checkup: str = result.stdout + result.stderr
        self.ready = result.returncode == 0

    def fact(self, pattern: str) -> str:
        """From the output of `dpdk-hfi1 check`."""
        return str(re.findall(pattern, self.checkup)[0])

    def describe(self) -> Outcome:
        if not self.ready:
            return Outcome("not ready", self.checkup, failed=True)
        facts = (r"context \d+: (\w+)", r"\d+ credits", r"receive rings +(.*)")
        return Outcome(", ".join(map(self.fact, facts)), self.checkup)

    def counters(self) -> dict[str, int]:
        directory = "/sys/class/infiniband/" + self.fact(r"device +([^,]+),")
        script = 'cd "$0" && grep -r . hw_counters ports/*/hw_counters'
        text = run(*self.wrapper, "sh", "-c", script, directory, check=False).stdout
        return {name: int(value) for name, value in re.findall(r"(?m)^(\S+):(\d+)$", text)}


def listed(counters: dict[str, int]) -> str:
    return "".join(f"{name}: {value}\n" for name, value in counters.items() if value)


class Trial:
    """Its steps return an Outcome, or raise if the driver fails them."""

    def __init__(self, arguments: argparse.Namespace, directory: Path) -> None:
        self._arguments, self._directory = arguments, directory
        far_wrapper = through_shell(arguments.far_shell) if arguments.far_shell else ()
        self.adapters = (Adapter(arguments.near, ()), Adapter(arguments.far, far_wrapper))
        self._programs: list[Any] = []
        self._cleanup = ExitStack()

    def perform(self, step: Callable[[], Outcome]) -> Outcome:
        self._programs = []
        with self._cleanup:
            try:
                outcome = step()
                # A port that leaves withdraws its record, so nobody greets its context again.
                for program in self._programs:
                    program.quit()
            except (AssertionError, OSError, subprocess.TimeoutExpired) as error:
                logs = [program.output[-SHOWN_OUTPUT:] for program in self._programs]
                return Outcome(str(error).split("\n")[0], "\n".join([str(error), *logs]), True)
        return outcome

    def _testpmd(self, *vdevs: str, **options: Any) -> Any:
        options.pop("wait", None)
        self._programs.append(Testpmd(*vdevs, prefix=secrets.token_hex(4), **options))
        self._cleanup.callback(self._programs[-1].close)
        return self._programs[-1]

    def _ends(self, more: str = "", rendezvous: bool = True) -> list[Any]:
        """Each pair meets in a new directory, so one that failed cannot disturb the next."""
        if rendezvous:
            more += f",rendezvous={tempfile.mkdtemp(dir=self._directory)}"
        if self._arguments.devargs:
            more += f",{self._arguments.devargs}"
        return [End(f"unit={adapter.unit}{more}", adapter.wrapper) for adapter in self.adapters]

    def _sweep(self, ends: list[Any], lengths: range = EVERY_LENGTH, **options: Any) -> Outcome:
        Sweep(self._testpmd, ends, self._directory, lengths, **options).verify()
        return Outcome(f"frames of {lengths[0]} to {lengths[-1]} bytes arrived whole, both ways")

    def by_rendezvous(self) -> Outcome:
        return self._sweep(self._ends())

    def by_peer(self) -> Outcome:
        return self._sweep(self._ends(rendezvous=False), by_peer=True)

    def longest(self) -> Outcome:
        mtu = min(int(adapter.fact(r"Ethernet MTU of (\d+)")) for adapter in self.adapters)
        return self._sweep(self._ends(), range(mtu + 14 - 63, mtu + 14 + 1))

    def in_16b(self) -> Outcome:
        if not all("CN5000" in adapter.checkup for adapter in self.adapters):
            return Outcome("not tried: it needs two CN5000")
        return self._sweep(self._ends(",header=16b"))

    def by_sdma(self) -> Outcome:
        """Packed frames take several buffers a request, which kernels before 2023 mix up."""
        outcome = self._sweep(self._ends(",sdma=on"))
        counts = [program.xstats() for program in self._programs]
        assert all(count["tx_sdma_packets"] for count in counts), "no packet left by SDMA"
        refused = sum(count["tx_sdma_refusals"] for count in counts)
        return Outcome(f"{outcome.summary}; the kernel refused {refused} calls", listed(counts[0]))

    def own_lid(self) -> Outcome:
        sweep = Sweep(self._testpmd, self._ends()[:1] * 2, self._directory)
        try:
            wait_until(sweep.linked, "the link", OWN_LID_SECONDS)
        except AssertionError:
            return Outcome(f"they did not hear each other in {OWN_LID_SECONDS} s")
        sweep.verify()
        return Outcome("they exchanged frames of every length")

    def _flood(self, more: str) -> tuple[Any, Any]:
        """The receiver starts reading only when its rings have long been full."""
        sender, receiver = (
            self._testpmd(
                f"net_hfi1_0,{end.devargs}",
                options=[f"--forward-mode={mode}", "--txpkts=1514", "--disable-link-check"],
                wrapper=end.wrapper,
            )
            for end, mode in zip(self._ends(more), ("txonly", "rxonly"), strict=True)
        )
        for program in (sender, receiver):
            program.wait_for_prompt()
        sender.wait_for_link()
        # Or testpmd would throw the backlog away unseen.
        receiver.command("set flush_rx off")
        sender.command("start")
        time.sleep(OVERLOAD_SECONDS)
        receiver.command("start")
        receiver.wait_for_frames(5000)
        sender.command("stop")
        return sender, receiver

    def overload(self) -> Outcome:
        sender, receiver = self._flood(",cc=off")

        def accounted() -> int:
            """Frames still leave the sender's descriptors after it has stopped."""
            stats = receiver.stats()
            count: int = sender.stats()["tx_packets"]
            return count if stats["rx_packets"] + stats["rx_missed"] == count else 0

        sent = wait_until(accounted, "all frames to be received or counted as missed")
        counters = receiver.xstats()
        return Outcome(
            f"of {sent} frames, {counters['rx_missed_errors']} were missed and the rest arrived; "
            f"the eager ring was full {counters['rx_eager_full_dropped']} times, and falsely "
            f"{counters['false_eager_fulls']} times",
            listed(counters),
        )

    def notifications(self) -> Outcome:
        sender, receiver = self._flood(",cc=on")
        sent = receiver.xstats()["cc_notifications_sent"]
        received = sender.xstats()["cc_notifications_received"]
        assert received > 0 or sent == 0, f"none of {sent} notifications arrived"
        return Outcome(f"a backlog caused {sent}, and {received} arrived", listed(sender.xstats()))

    def benchmark(self, cases: Sequence[str] = BENCHMARKS) -> Outcome:
        arguments = self._arguments
        options = [f"--devargs={end.devargs}" for end in self._ends()]
        options += ["--rivals=", f"--rounds={arguments.rounds}"]
        options += [f"--far-shell={arguments.far_shell}"] if arguments.far_shell else []
        command = [sys.executable, ROOT / "app/perf/benchmark.py", *cases, *options]
        lines = run(*command, timeout=None).stdout.splitlines()
        return Outcome("; ".join(" ".join(line.split()) for line in lines))

    def outcomes(self) -> Iterator[tuple[str, Outcome]]:
        yield "Near adapter", self.adapters[0].describe()
        yield "Far adapter", self.adapters[1].describe()
        if not all(adapter.ready for adapter in self.adapters):
            return
        before = [adapter.counters() for adapter in self.adapters]
        yield "Every length, by rendezvous", self.perform(self.by_rendezvous)
        yield "Every length, by peer=", self.perform(self.by_peer)
        yield "Longest frames", self.perform(self.longest)
        yield "Every length, in 16B", self.perform(self.in_16b)
        yield "Every length, by SDMA", self.perform(self.by_sdma)
        yield "Two ports on one adapter", self.perform(self.own_lid)
        yield "Overload", self.perform(self.overload)
        yield "Notifications", self.perform(self.notifications)
        yield "Benchmark", self.perform(self.benchmark)
        yield "SDMA beside PIO", self.perform(lambda: self.benchmark(ENGINE_BENCHMARKS))
        for side, adapter, old in zip(("Near", "Far"), self.adapters, before, strict=True):
            rises = listed({name: n - old.get(name, n) for name, n in adapter.counters().items()})
            yield f"{side} counters", Outcome(f"{len(rises.splitlines())} changed", rises)


def line_for(name: str, outcome: Outcome) -> str:
    return f"- {name}: {'FAILED: ' if outcome.failed else ''}{outcome.summary}"


def report(outcomes: dict[str, Outcome]) -> Iterator[str]:
    yield "# net_hfi1 between two adapters\n"
    yield f"    {shlex.join(sys.argv)}\n"
    if "DPDK_HFI1_RUN_FABRIC" in os.environ:
        yield "**Run on a software adapter: this report says nothing about silicon.**\n"
    yield "## Steps\n"
    yield from (line_for(*step) for step in outcomes.items())
    yield "\n## What only silicon can answer"
    for question, steps in QUESTIONS.items():
        yield f"\n{question}\n"
        yield from (line_for(step, outcomes.get(step, Outcome("not tried"))) for step in steps)
    yield "\nThese steps cannot tell:\n"
    yield from (f"- {question}" for question in UNANSWERED)
    for name, outcome in outcomes.items():
        if outcome.detail:
            yield f"\n## {name}\n\n{textwrap.indent(outcome.detail.rstrip(), '    ')}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("report", type=Path, help="the file to write")
    add("--near", default="0", metavar="UNIT", help="the adapter on this host (0)")
    add("--far", metavar="UNIT", help="the other adapter (1, or 0 with --far-shell)")
    add("--far-shell", metavar="COMMAND", help="runs a line on the other host: 'ssh -tt HOST'")
    add("--devargs", default="", help="more for every port, such as pkey=0x8002,sl=1")
    add("--rounds", type=int, default=15, help="of each benchmark (15)")
    arguments = parser.parse_args()
    arguments.far = arguments.far or ("0" if arguments.far_shell else "1")
    if not (TOOL.exists() and PLUGIN.exists()):
        parser.error(f"{TOOL} or the plugin is missing; build first")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if "," in str(arguments.report.resolve().parent):
        parser.error("devargs cannot hold the comma in the report's directory; choose another")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    outcomes = {}
    with ExitStack() as cleanup:
        try:
            file = cleanup.enter_context(arguments.report.open("w"))
            scratch = tempfile.TemporaryDirectory(dir=arguments.report.resolve().parent)
        except OSError as error:
            sys.exit(f"cannot write the report: {error}")
        for name, outcome in Trial(arguments, Path(cleanup.enter_context(scratch))).outcomes():
            print(line_for(name, outcome), flush=True)
            outcomes[name] = outcome
        print(*report(outcomes), sep="\n", file=file)
    if any(outcome.failed for outcome in outcomes.values()):
        sys.exit(f"Some steps failed; {arguments.report} has their output.")


if __name__ == "__main__":
    main()
