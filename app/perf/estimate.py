# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""What the driver's measured cost implies, on paper, for real adapters and a large segment."""

import math
import re
import statistics
from dataclasses import dataclass

from harness import ROOT
from tables import Results, Table

BLOCK_BYTES = 64
# Framing, sequence number, header with a 64-bit address, and checksum of a PCIe write.
TLP_OVERHEAD_BYTES = 24
BURST = 32
HOSTS = 1000


@dataclass(frozen=True)
class Adapter:
    name: str
    link_gbps: int
    gigatransfers: int  # in each of 16 PCIe lanes

    @property
    def link_blocks(self) -> float:
        """A second. A packet is about as long on the wire as in the send ring."""
        return self.link_gbps * 1e9 / 8 / BLOCK_BYTES

    @property
    def bus_blocks(self) -> float:
        """A second, with 128b/130b coding and each block a write of its own."""
        return self.gigatransfers * 1e9 * 16 * 128 / 130 / 8 / (BLOCK_BYTES + TLP_OVERHEAD_BYTES)


OPA100 = Adapter("OPA100", 100, 8)
CN5000 = Adapter("CN5000", 400, 32)


def _core_rate(cost: Results, length: str, function: str) -> float:
    return float(cost["hertz"] / statistics.median(cost["lengths"][length][function]))


def adapters(cost: Results) -> Table:
    table = [["Adapter", "Bytes", "Link", "PCIe", "Tx core", "Rx core", "Cores, Tx and Rx"]]
    for adapter in (OPA100, CN5000):
        for length, figures in cost["lengths"].items():
            limits = [b / figures["blocks"] for b in (adapter.link_blocks, adapter.bus_blocks)]
            cores = [_core_rate(cost, length, function) for function in ("driver_tx", "driver_rx")]
            needed = " and ".join(str(math.ceil(min(limits) / core)) for core in cores)
            table.append(
                [adapter.name, length, *(f"{r / 1e6:.1f}" for r in limits + cores), needed]
            )
    return table


def _spot_check_seconds() -> float:
    tuning = (ROOT / "drivers/net/hfi1/state/hfi1_tuning.h").read_text()
    return int(re.findall(r"#define HFI1_SPOT_CHECK_US (\d+)", tuning)[0]) / 1e6


def segment(cost: Results) -> Table:
    """On OPA100. A lone packet is priced as a whole burst of small frames, which overstates it."""
    peers = HOSTS - 1
    bus = OPA100.bus_blocks
    tx, rx = (_core_rate(cost, "64", function) for function in ("driver_tx", "driver_rx"))
    flooded = min(tx, bus / cost["lengths"]["64"]["blocks"]) / peers
    checks = 2 / _spot_check_seconds()
    packet = BURST / tx + BURST / rx
    return [
        ["What", "Formula", "Estimate"],
        [
            "One 64-byte broadcast, for its sender",
            f"{peers} x the longer of a Tx burst and 2 blocks on PCIe",
            f"{peers * max(BURST / tx, 2 / bus) * 1e6:.0f} microseconds",
        ],
        [
            "64-byte frames flooded in full bursts",
            f"the lower of the Tx core's rate and PCIe's / {peers}",
            f"{flooded:,.0f} a second",
        ],
        [
            "Questions and answers that an idle port sends, and gets",
            f"2 / {_spot_check_seconds()} s, however many peers it has",
            f"{checks:,.0f} a second",
        ],
        [
            "Their packet handling, as a share of a core",
            "those x (a Tx burst + an Rx burst)",
            f"{checks * packet:.4%}",
        ],
        [
            "Packet handling of a port that joins, or changes its settings",
            f"{peers} x 2 x (a Tx burst + an Rx burst)",
            f"{peers * 2 * packet * 1e3:.1f} ms",
        ],
    ]
