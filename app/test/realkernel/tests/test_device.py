# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""The rig without the driver: what is proven on silicon must work, and misuse must be caught."""

import itertools
import time
from pathlib import Path

import pytest
from harness import Process, run, wait_until
from rig import DMA_RTAIL, SDMA_AHG, USE_SDMA_HEAD, cap_mask, inject, load, manage, statistics

PINGPONG_SECONDS = 120
TCP_PORTS = itertools.count(47001)
HALTING_RULES = (
    *("no-pkey", "pkey", "jkey", "slid", "vl", "opcode", "verbs", "length"),
    *("no-sop", "late-sop", "narrow", "twice", "bounds", "credits"),
)
# What comes of a packet that breaks the rule, and how many violations that is
MISUSES = {
    "none": ("arrived", 0),
    "short": ("nothing", 0),
    "hcrc": ("nothing", 1),
    "header-head": ("arrived", 1),
    "eager-head": ("arrived", 1),
} | dict.fromkeys(HALTING_RULES, ("halted", 1))


def total(statistic):
    return sum(statistics(unit)[statistic] for unit in (0, 1))


def is_active(unit):
    port = Path(f"/sys/class/infiniband/hfi1_{unit}/ports/1")
    return (
        Path(f"/dev/hfi1_{unit}").is_char_device()
        and "ACTIVE" in (port / "state").read_text()
        and int((port / "lid").read_text(), 16) == unit + 1
    )


@pytest.fixture
def psm2(programs):
    """Checked messages of 1 MiB go both ways, and must raise a statistic of the device."""

    def exchange(statistic, sdma=1, tid=1):
        command = ["fi_pingpong", "-p", "psm2", "-e", "rdm", "-c", "-I", 6, "-S", 1 << 20]
        env = {
            "PSM2_DEVICES": "self,hfi",
            "PSM2_SDMA": str(sdma),
            "PSM2_TID": str(tid),
            "HFI_NO_CPUAFFINITY": "1",
            "FI_PSM2_DISCONNECT": "1",
        }
        port = next(TCP_PORTS)
        before = total(statistic)
        server = programs(Process(*command, "-B", port, env=env | {"HFI_UNIT": "0"}))
        wait_until(
            lambda: f":{port:X} " in Path("/proc/net/tcp").read_text(),
            "the server to listen",
            PINGPONG_SECONDS,
            lambda _: time.sleep(0.2),
        )
        client = [*command, "-P", port, "127.0.0.1"]
        run(*client, env=env | {"HFI_UNIT": "1"}, timeout=PINGPONG_SECONDS)
        assert server.wait() == 0
        assert total(statistic) > before + 500

    return exchange


@pytest.mark.quick
@pytest.mark.parametrize("unit", [0, 1])
def test_port_is_active(unit):
    assert is_active(unit)


@pytest.mark.quick
def test_psm2_by_pio(psm2):
    psm2("pio", sdma=0, tid=0)


def test_psm2_by_sdma(psm2):
    psm2("sdma", tid=0)


@pytest.mark.upsets
def test_psm2_with_expected_receive_after_faults(psm2):
    inject(0, "freeze")
    inject(1, "halt-engines")
    time.sleep(0.5)
    for unit, how in (0, "bounce"), (1, "disable"):
        manage(unit, how)
        manage(unit, "up")
    inject(0, "unplug")
    wait_until(lambda: not is_active(0), "the link to go down")
    inject(0, "plug")
    manage(0, "up")
    psm2("expected")


@pytest.mark.loads
def test_psm2_with_header_generation_and_dma_heads_and_tails(psm2):
    load(cap_mask(user=DMA_RTAIL | SDMA_AHG, kernel=DMA_RTAIL | SDMA_AHG | USE_SDMA_HEAD))
    psm2("ahg")


@pytest.mark.cabled
def test_psm2_under_debians_fabric_manager(psm2):
    run("rk-opafm", timeout=180)
    psm2("expected")


@pytest.mark.violations
@pytest.mark.parametrize("rule", MISUSES)
def test_misuse(rule):
    before = total("violations")
    outcome = run("rk-misuse", rule).stdout.strip()
    assert (outcome, total("violations") - before) == MISUSES[rule]
