# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Draws the performance guide's plots."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cases import Driver, Mode
from incast import CONGESTED_MS
from tables import FAR, NEAR, Results, placed, quartiles, ratios, size_name

DOTS_PER_INCH = 90
RIVALS = (Driver.MEMIF.value, Driver.MEMIF_ZERO_COPY.value, Driver.VHOST.value)
TITLES = {
    Mode.ONE_WAY: "One way: rate\n(higher is better)",
    Mode.FORWARD: "Forwarding: rate\n(higher is better)",
    Mode.ROUND_TRIP: "Round trip: time\n(lower is better)",
}
# A sender's rate is averaged over this many samples.
SMOOTHING = 10


def _new_figure(height: float) -> Any:
    # Slow to load, and most runs draw nothing.
    from matplotlib.figure import Figure

    return Figure(figsize=(11, height), layout="constrained")


def _save(figure: Any, path: Path) -> None:
    figure.savefig(path, dpi=DOTS_PER_INCH, metadata={"Software": None})


def _quartiles(case: Results | None, rival: str) -> list[float]:
    return quartiles(
        ratios(*(case["figures"][n] for n in (Driver.HFI1.value, rival))) if case else []
    )


def _draw_ratios(axes: Any, cases: list[Results], placement: str) -> None:
    width = 0.8 / len(RIVALS)
    for position, rival in enumerate(RIVALS):
        spreads = [_quartiles(placed(case, placement), rival) for case in cases]
        axes.bar(
            [place + (position - 1) * width for place in range(len(cases))],
            [middle for _, middle, _ in spreads],
            width,
            yerr=[[m - low for low, m, _ in spreads], [high - m for _, m, high in spreads]],
            label=f"net_hfi1 / {rival}",
        )
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set_xticks(range(len(cases)), [size_name(case["length"]) for case in cases])
    axes.set_xlabel("frame length in bytes")


def draw_drivers(results: Sequence[Results], path: Path) -> None:
    groups = [[case for case in results if case["mode"] == mode.value] for mode in Mode]
    placements = [p for p in (NEAR, FAR) if any(placed(case, p) for case in results)] or [""]
    figure = _new_figure(3 * len(placements))
    widths = [len(cases) + 1 for cases in groups]
    rows = figure.subplots(len(placements), len(groups), width_ratios=widths, squeeze=False)
    for panels, placement in zip(rows, placements, strict=True):
        for axes, cases in zip(panels, groups, strict=True):
            _draw_ratios(axes, cases, placement)
        panels[0].set_ylabel(f"CPUs {placement}\nratio: median and quartiles")
    for axes, mode in zip(rows[0], Mode, strict=True):
        axes.set_title(TITLES[mode], fontsize="medium")
    rows[0][0].legend()
    _save(figure, path)


def _draw_run(rates: Any, indexes: Any, incast: Results, run: Results) -> None:
    times = run["times"]
    megabits = incast["length"] * 8 / 1000 / (times[SMOOTHING] - times[0])
    for number, sender in enumerate(run["senders"], 1):
        for count, style in (("accepted", "-"), ("delivered", ":")):
            totals = sender[count][::SMOOTHING]
            rates.plot(
                times[SMOOTHING::SMOOTHING],
                [(after - before) * megabits for before, after in itertools.pairwise(totals)],
                f"C{number - 1}{style}",
                linewidth=1,
                label={"accepted": "sent"}.get(count, count) if number == 1 else None,
            )
        indexes.plot(times, sender["index"], linewidth=0.7, label=f"sender {number}")
    rates.axhline(incast["mbps"] / len(run["senders"]), color="black", linewidth=0.8)
    for axes in (rates, indexes):
        axes.axvline(CONGESTED_MS, color="grey", linestyle="--", linewidth=0.8)
    indexes.set_xlabel("milliseconds")


def draw_incast(incast: Results, path: Path) -> None:
    figure = _new_figure(5)
    rates, indexes = figure.subplots(2, 2, sharex=True, sharey="row")
    for column, (control, run) in enumerate(incast["runs"].items()):
        _draw_run(rates[column], indexes[column], incast, run)
        rates[column].set_title(f"cc={control}")
    rates[0].set_ylabel("each sender's Mb/s")
    rates[0].set_ylim(0, incast["mbps"] * 1.2)
    rates[0].legend(loc="upper center")
    indexes[0].set_ylabel("congestion index")
    indexes[1].legend()
    _save(figure, path)
