# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""The guest's commands and rk-frames, for the tests."""

import re
import time

from harness import Process, run, wait_until
from testpmd import PLUGIN_ARGUMENTS, PLUGIN_ENVIRONMENT

NOBODY = (
    "setpriv",
    "--reuid=65534",
    "--regid=65534",
    "--clear-groups",
    "prlimit",
    "--memlock=8388608",
)

# Bits of the module's cap_mask. Those for user contexts are 24 places higher.
DEFAULT_CAPABILITIES = 0x4C09A08CB9A
DMA_RTAIL, MULTI_PKT_EGR, NODROP_RHQ_FULL, NODROP_EGR_FULL = 1, 1 << 7, 1 << 8, 1 << 9
SDMA_AHG, USE_SDMA_HEAD = 1 << 2, 1 << 6
NO_INTEGRITY, PKEY_CHECK = 1 << 13, 1 << 14


def cap_mask(user=0, kernel=0):
    """The parameter that turns these bits over."""
    return f"cap_mask={DEFAULT_CAPABILITIES ^ (user << 24) ^ kernel:#x}"


def numbers(text):
    return {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", text)}


def load(*parameters):
    run("rk-load", *parameters, timeout=120)


def manage(unit, *words):
    run("rk-fm", unit, *words)


def inject(unit, *words):
    return run("rk-inject", unit, *words).stdout


def statistics(unit):
    return numbers(inject(unit, "statistics"))


class Counts(dict):
    def __missing__(self, name):
        return 0


class Frames(Process):
    def __init__(self, ports, queues=1, mtu=1500, wrapper=(), eal=(), uid=None):
        super().__init__(
            *wrapper,
            "rk-frames",
            *PLUGIN_ARGUMENTS,
            *("--lcores=0@(0,1)", "--no-huge", "-m96", "--no-pci", "--no-shconf", "--no-telemetry"),
            "--log-level=pmd.net.hfi1:info",
            *(f"--vdev=net_hfi1_{number},{port}" for number, port in enumerate(ports)),
            *eal,
            *("--", queues, mtu),
            *([] if uid is None else [uid]),
            env=PLUGIN_ENVIRONMENT,
        )

    def log(self):
        """The output, with only the last of the counts."""
        lines = self.output.splitlines()
        counts = [line for line in lines if line.startswith("port=")]
        rest = [line for line in lines if not re.match(r"port=|counts$|done$", line)]
        return "\n".join(rest + counts[-2:])

    def command(self, line, timeout=30):
        start = len(self.output)
        self.type(line)
        return self.expect(r"(?s)(.*?)done\n", start, timeout)[1]

    def counts(self):
        lines = re.findall(r"port=\d.*", self.command("counts"))
        return [Counts(numbers(line)) for line in lines]

    def wait_for(self, condition, what, timeout=20):
        """condition gets the counts of both ports."""
        wait_until(lambda: condition(*self.counts()), what, timeout, lambda _: time.sleep(0.2))

    def flows(self, count=500):
        """Waits until that many more frames of every queue have arrived, both ways."""
        goals = [port["slowest"] + count for port in self.counts()]
        self.wait_for(
            lambda a, b: a["slowest"] >= goals[0] and b["slowest"] >= goals[1], "frames", 40
        )

    def balances(self):
        """Stops sending. Every frame that was accepted must then arrive or be counted."""

        def balanced(a, b):
            return a["sent"] == b["arrived"] + b["rx_missed_errors"] + a["tx_errors"]

        self.command("window 0")
        self.wait_for(lambda a, b: balanced(a, b) and balanced(b, a), "the counts to balance", 8)

    def finish(self, count=500):
        self.flows(count)
        self.balances()
        self.type("quit")
        assert self.wait() == 0
