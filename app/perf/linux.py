# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Linux's network stack over two dpdk-hfi1-tap daemons, beside a veth pair, in turns."""

import json
import re
import secrets
import signal
import statistics
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from harness import Process, run, tool, wait_until
from rig import placement
from tables import FAR, LEAST_ROUNDS, NEAR, Results, Table, ratios, spread
from tap import Host, ipv4

# A round takes seconds, since iperf3 counts in whole ones.
MOST_ROUNDS = 15
IDLE_SECONDS = 1.0
UDP_PAYLOAD = 1472
OURS, VETH = "dpdk-hfi1-tap", "veth"
ADDRESSES = {OURS: ipv4(2), VETH: "198.51.100.2"}
TCP = "One TCP stream, Gb/s"


def has_privilege() -> bool:
    return bool(run("unshare", "--net", "true", check=False).returncode == 0)


class Hosts:
    """Two namespaces, joined both ways. Linux places all programs on the two CPUs as it likes."""

    def __init__(self, plugin: Path, cpus: Sequence[int], cleanup: ExitStack):
        self._cleanup = cleanup
        self._fabric = f"perf-{secrets.token_hex(4)}"
        self._pinned = ["taskset", "--cpu-list", ",".join(map(str, cpus))]
        self._environment = {
            "LD_LIBRARY_PATH": str(plugin.parent),
            "RUNTIME_DIRECTORY": cleanup.enter_context(tempfile.TemporaryDirectory(prefix="hfi1-")),
        }
        cleanup.callback(tool, "remove", self._fabric, check=False)
        self._near, self._far = Host(self._spawn), Host(self._spawn)
        self._near.ip(f"link add wire type veth peer name wire netns {self._far.pid}")
        for number, host in enumerate((self._near, self._far), 1):
            host.ip(f"address add 198.51.100.{number}/24 dev wire", "link set wire up")
            self._start_daemon(host, number)
        for address in ADDRESSES.values():
            self._near.ping(address)

    def _spawn(self, *command: object, **options: Any) -> Any:
        process = Process(*self._pinned, *command, **options)
        self._cleanup.callback(process.close)
        return process

    def _start_daemon(self, host: Any, number: int) -> None:
        mac = f"mac=02:00:00:00:00:0{number}"
        host.start(f"fabric={self._fabric}", mac, env=self._environment).number(number)

    def _iperf(self, address: str, *options: object) -> Any:
        """What the server received."""
        server = self._spawn(*self._far.wrapper, "iperf3", "--server", "--one-off")
        server.expect("Server listening")
        client = ("iperf3", "--client", address, "--time=1", "--json", *options)
        report = json.loads(self._near.run(*self._pinned, *client).stdout)
        server.wait()
        return report["end"]["sum_received"]

    def _ping(self, address: str, *options: str) -> float:
        replies = self._near.run(*self._pinned, "ping", *options, address).stdout
        return 1000 * statistics.median(map(float, re.findall(r"time=([\d.]+) ms", replies)))

    def traffic(self, address: str) -> dict[str, float]:
        tcp = self._iperf(address)
        udp = self._iperf(address, "--udp", "--bitrate=0", f"--length={UDP_PAYLOAD}")
        return {
            TCP: tcp["bits_per_second"] / 1e9,
            "UDP in full frames, thousands delivered a second": (
                udp["bits_per_second"] / 8 / UDP_PAYLOAD / 1000
            ),
            "Round trip of pings in a row, us": self._ping(address, "-c500", "-i0"),
            "Round trip of a ping after a pause, us": self._ping(address, "-c15", "-i0.02"),
        }

    def rest(self) -> dict[str, float]:
        """Of the daemon that has received. Then that is restarted."""
        daemon = self._far.daemon
        before, begun = daemon.cpu_seconds(), time.monotonic()
        time.sleep(IDLE_SECONDS)
        figures = {
            "% of a CPU when idle": (
                100 * (daemon.cpu_seconds() - before) / (time.monotonic() - begun)
            ),
            "MB resident after traffic": max(
                host.resident_megabytes() for host in (self._near, self._far)
            ),
        }
        begun = time.monotonic()
        daemon.signal(signal.SIGTERM)
        wait_until(lambda: not self._near.has_carrier(), "the carrier to go")
        figures["ms from the last peer's SIGTERM to no carrier"] = 1000 * (time.monotonic() - begun)
        daemon.wait()
        self._start_daemon(self._far, 2)
        self._near.ping(ADDRESSES[OURS])
        return figures


def measure_linux(plugin: Path, cpus: Sequence[int], rounds: int) -> Results:
    """Each contender's figures in each round."""
    assert has_privilege(), "it needs root, to make network namespaces"
    turns: dict[str, list[dict[str, float]]] = {OURS: [], VETH: []}
    order, placements = list(turns), []
    with ExitStack() as cleanup:
        hosts = Hosts(plugin, cpus, cleanup)
        for _ in range(rounds):
            seen = set()
            for name in order:
                seen.add(placement(cpus) if len(set(cpus)) == 2 else "")
                turns[name].append(hosts.traffic(ADDRESSES[name]))
            turns[OURS][-1] |= hosts.rest()
            placements.append(seen.pop() if len(seen) == 1 else "")
            order.reverse()
    figures = {
        name: {label: [turn[label] for turn in each] for label in each[0]}
        for name, each in turns.items()
    }
    return {"figures": figures, "placements": placements}


def table(results: Results) -> Table:
    ours, veth = (results["figures"][name] for name in (OURS, VETH))

    def row(label: str, *columns: list[float]) -> list[str]:
        medians = [statistics.median(column) for column in columns]
        cells = [f"{median:.{2 if median < 10 else 1}f}" for median in medians]
        return [label, *cells, *([spread(ratios(*columns))] if len(columns) == 2 else ["", ""])]

    rows = [["", OURS, VETH, "Ratio"]]
    for label in ours:
        rows.append(row(label, *(each[label] for each in (ours, veth) if label in each)))
        for place in (NEAR, FAR) if label == TCP else ():
            chosen = [n for n, each in enumerate(results["placements"]) if each == place]
            if LEAST_ROUNDS <= len(chosen) < len(results["placements"]):
                columns = ([each[TCP][n] for n in chosen] for each in (ours, veth))
                rows.append(row(f"The same, {place} ({len(chosen)} rounds)", *columns))
    return rows
