# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Four senders against one bottleneck, with congestion control and without."""

from dataclasses import dataclass
from typing import Any

from programs import rows

COUNTS = ("accepted", "delivered", "lost", "index")
SETTLING_MS = 1000
CONGESTED_MS = 2500


@dataclass(frozen=True)
class Incast:
    bottleneck: str
    mbps: int
    length: int

    @property
    def name(self) -> str:
        return f"incast-{self.bottleneck}-{self.length}"


INCASTS = (
    Incast("receiver", 500, 64),
    Incast("receiver", 4000, 1514),
    Incast("link", 500, 64),
    Incast("link", 4000, 1514),
)


def jain(shares: list[int]) -> float:
    return sum(shares) ** 2 / (len(shares) * sum(share**2 for share in shares))


def lost_by(sender: dict[str, list[int]], sample: int) -> int:
    """A loss shows only when a later frame arrives, which for a starved sender is much later."""
    missing = sender["accepted"][sample] - sender["delivered"][sample]
    later = zip(sender["delivered"][sample:], sender["lost"][sample:], strict=True)
    shown = (lost for delivered, lost in later if delivered > sender["delivered"][sample])
    return min(missing, next(shown, missing))


def summarise(incast: Incast, times: list[int], senders: list[dict[str, list[int]]]) -> Any:
    first, last = times.index(SETTLING_MS), times.index(CONGESTED_MS)
    delivered = [sender["delivered"][last] - sender["delivered"][first] for sender in senders]
    lost = sum(lost_by(sender, last) - lost_by(sender, first) for sender in senders)
    mbps = sum(delivered) * incast.length * 8 / (CONGESTED_MS - SETTLING_MS) / 1000
    free = (
        time - CONGESTED_MS
        for sample, time in enumerate(times)
        if sample >= last and not any(sender["index"][sample] for sender in senders)
    )
    return {
        "loss": lost / (lost + sum(delivered)),
        "goodput": mbps / incast.mbps,
        "fairness": jain(delivered),
        "recovery_ms": next(free, None),
    }


def run_once(incast: Incast, control: str, cpu: int) -> dict[str, Any]:
    arguments = (incast.bottleneck, incast.mbps, incast.length, control, CONGESTED_MS)
    samples = rows("hfi1-incast", cpu, *arguments)
    times = sorted({int(row["milliseconds"]) for row in samples})
    senders = [
        {count: [int(row[count]) for row in samples if row["sender"] == sender] for count in COUNTS}
        for sender in sorted({row["sender"] for row in samples})
    ]
    return {"times": times, "senders": senders, **summarise(incast, times, senders)}


def measure_incast(incast: Incast, cpu: int) -> dict[str, Any]:
    runs = {control: run_once(incast, control, cpu) for control in ("on", "off")}
    return {**vars(incast), "runs": runs}
