#!/usr/bin/python3
# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Measures net_hfi1 beside DPDK's other local ports. The performance guide has the method."""

import argparse
import fnmatch
import json
import os
import sys
from pathlib import Path

# The end-to-end tests' harness starts and drives the programs.
sys.path.append(str(Path(__file__).resolve().parents[1] / "test/e2e"))

import cost
import tables
from cases import CASES, Driver
from harness import PLUGIN, through_shell
from incast import INCASTS, measure_incast
from rig import Setting, measure

NAMES = [*(case.name for case in (*CASES, *INCASTS)), "cycles", "instructions"]
RIVALS = [driver.value for driver in Driver if driver is not Driver.HFI1]


def words(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"cases: {', '.join(NAMES)}")
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help="names or patterns such as 'oneway-*' (all)")
    add("--rivals", type=words, default=RIVALS, help=f"some of {','.join(RIVALS)} (all)")
    add("--rounds", type=int, default=15, help="turns that each contender gets (15)")
    add("--turn", type=float, default=0.2, metavar="SECONDS", help="length of a turn (0.2)")
    add("--cpus", type=int, nargs=2, metavar="CPU", help="one for each side (the last two)")
    add("--plugin", type=Path, default=PLUGIN, help="the driver to measure (this build's)")
    add("--against", type=Path, metavar="PLUGIN", help="compare with another build instead")
    add(
        "--devargs",
        action="append",
        default=[],
        help="use real adapters, as in unit=0,rendezvous=DIR; given twice, one for each side",
    )
    add("--far-shell", metavar="COMMAND", help="reaches the second adapter's host: 'ssh -tt HOST'")
    add("--json", type=Path, metavar="FILE", help="save every figure there")
    arguments = parser.parse_args()

    patterns = words(" ".join(arguments.cases)) or ["*"]
    for pattern in patterns:
        if not fnmatch.filter(NAMES, pattern):
            parser.error(f"no case '{pattern}'; choose from {', '.join(NAMES)}")
    arguments.cases = [n for n in NAMES if any(fnmatch.fnmatch(n, p) for p in patterns)]
    for rival in set(arguments.rivals) - set(RIVALS):
        parser.error(f"no rival '{rival}'; choose from {', '.join(RIVALS)}")
    for plugin in (arguments.plugin, arguments.against):
        if plugin and not plugin.is_file():
            parser.error(f"no plugin at {plugin}; build it first")
    if arguments.rounds < 1 or not 0 < arguments.turn <= 10:
        parser.error("--rounds must be at least 1, and --turn above 0 and at most 10")
    usable = sorted(os.sched_getaffinity(0))
    arguments.cpus = arguments.cpus or (usable * 2)[-2:]
    if not set(arguments.cpus) <= set(usable):
        parser.error(f"--cpus must be among {usable}")
    return arguments


def compare(arguments: argparse.Namespace) -> tables.Results:
    far_wrapper = through_shell(arguments.far_shell) if arguments.far_shell else ()
    setting = Setting(arguments.plugin.resolve(), arguments.cpus, arguments.devargs, far_wrapper)
    results = {}
    for case in (case for case in CASES if case.name in arguments.cases):
        if arguments.against:
            chosen = case.against(arguments.against.resolve())
        else:
            chosen = case.with_rivals(arguments.rivals)
        figures = measure(chosen, setting, arguments.rounds, arguments.turn)
        results[case.name] = {"mode": case.mode.value, "length": case.length, "figures": figures}
        print(*tables.case_lines(case.name, results[case.name]), sep="\n", flush=True)
    return results


def main() -> None:
    arguments = parse_arguments()
    cpu = arguments.cpus[0]
    results: tables.Results = {"cases": compare(arguments), "incasts": {}}
    for incast in (incast for incast in INCASTS if incast.name in arguments.cases):
        results["incasts"][incast.name] = measure_incast(incast, cpu)
    if results["incasts"]:
        print(tables.as_text(tables.incasts(results["incasts"])))
    if "cycles" in arguments.cases:
        results["cycles"] = cost.measure_cycles(cpu, arguments.rounds)
        print(tables.as_text(tables.cycles(results["cycles"])))
    if "instructions" in arguments.cases:
        results["instructions"] = cost.count_instructions(cpu)
        print(tables.as_text(tables.instructions(results["instructions"])))
    if arguments.json:
        arguments.json.write_text(json.dumps(results) + "\n")


if __name__ == "__main__":
    main()
