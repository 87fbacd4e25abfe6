# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""`dpdk-hfi1 show` and `inject`, with PSM2 programs as the fabric's users."""

import json
import re
import signal

import pytest
from harness import TOOL, tool, wait_until
from psm2 import Exchange, open_endpoint

# The fault, and words that show then has for adapter 1 alone.
FAULTS = {
    "link-down": "the link is down; `dpdk-hfi1 inject .* link-up --unit 1` restores it",
    "halt": r"context \d+ is halted until process \d+ resets it: a halt was injected",
    "Freeze": "the chip froze",
    "fatal": "failed for good",
    "overheat": "failed for good",
}


def problems(fabric):
    return [" ".join(adapter["problems"]) for adapter in fabric.adapters()]


def idle_pair(spawn, fabric):
    """Two adapters, each with a context that nobody attends to."""
    for _ in range(2):
        open_endpoint(spawn, fabric, env={"PSM2_RCVTHREAD": "0"})


def test_fabrics_are_listed_until_removed(new_fabric):
    fabrics = [new_fabric().create(), new_fabric().create()]
    # Other fabrics of this user may be damaged, which must not hide these.
    listed = tool("show", check=False).stdout
    assert all(f"fabric {fabric}: 0 adapters, kept until removed" in listed for fabric in fabrics)
    tool("remove", *fabrics)
    listed = tool("show", check=False).stdout
    assert not any(fabric.name in listed for fabric in fabrics)


def test_a_fabric_in_use_is_not_removed(fabric, spawn):
    program, _ = open_endpoint(spawn, fabric.create())
    assert f"in use: process {program.pid}" in tool("remove", fabric, check=False).stderr
    program.kill()
    wait_until(lambda: fabric.adapters() == [], "the adapter to be reclaimed")
    tool("remove", fabric)


def test_traffic_shows_in_text_and_json(fabric, spawn):
    exchange = Exchange(spawn, fabric).start()
    exchange.verify_round()
    rows = r"(?m)^    \d+ +running 0x8001 +\d+ +[1-9]\d* +[1-9]\d* +0 +[1-9]\d* +[1-9]\d* "
    wait_until(lambda: len(re.findall(rows, tool("show", fabric).stdout)) == 2, "rates")
    assert problems(fabric) == ["", ""]
    assert [(a["unit"], a["lid"], a["pid"], a["link"]) for a in fabric.adapters()] == [
        (unit, unit + 1, program.pid, "up") for unit, program in enumerate(exchange.programs)
    ]


def test_watch_follows_the_fabric_until_interrupted(fabric, spawn):
    watch = spawn(TOOL, "show", fabric.create(), "--watch", "--json", "--interval=0.02s")
    watch.expect(r'"adapters": \[\]')
    Exchange(spawn, fabric).start()
    watch.expect(r'"rates": \{"tx_packets": [1-9]')
    watch.signal(signal.SIGINT)
    assert watch.wait() == 0
    lines = [json.loads(line) for line in watch.output.splitlines()]
    assert {line["version"] for line in lines} == {1}
    assert len(lines[-1]["fabrics"][0]["adapters"]) == 2


def test_watch_redraws_a_terminal(fabric, spawn):
    watch = spawn(TOOL, "show", fabric.create(), "--watch", "--interval=0.01")
    watch.expect(rf"(?s)(\x1b\[2Jfabric {fabric}: .*){{2}}")


def test_a_wrong_job_key_is_told(fabric, spawn):
    Exchange(spawn, fabric, options=(["--jkey=1000"], ["--jkey=0"])).start()
    wait_until(lambda: all("has another job key" in text for text in problems(fabric)), "drops")
    shown = tool("show", fabric).stdout
    assert "! job key mismatch: this adapter has 0x03e8 and adapter 1 has 0x0000" in shown
    assert "as the same user with the same privilege" in shown


def test_a_wrong_pkey_is_told(fabric, spawn):
    first, address = open_endpoint(spawn, fabric)
    second, _ = open_endpoint(spawn, fabric, "--pkeys=0x8002", env={"PSM2_PKEY": "0x8002"})
    second.type(address)
    wait_until(lambda: "table lacks their P_Key" in problems(fabric)[1], "drops")
    shown = tool("show", fabric).stdout
    assert re.search(r"! P_Key mismatch: .* uses 0x8001, .* adapter 1 uses 0x8002", shown)
    assert "for this adapter were refused for their P_Key" in problems(fabric)[0]
    assert first.running


@pytest.mark.parametrize(("fault", "words"), FAULTS.items(), ids=FAULTS)
def test_a_fault_is_told(fabric, spawn, fault, words):
    idle_pair(spawn, fabric)
    fabric.inject(fault, "--unit=1")
    untouched, hit = problems(fabric)
    assert untouched == ""
    assert re.search(words, hit)


def test_a_violation_is_told(fabric, spawn):
    exchange = Exchange(spawn, fabric)
    # PSM2 keeps the LID that it opened with. It must send to connect; later it may only be waiting.
    fabric.inject("LID_CHANGE", "0x77", "--unit=1")
    exchange.start()
    wait_until(lambda: "the source LID is not the port's" in problems(fabric)[1], "a violation")
    assert [adapter["lid"] for adapter in fabric.adapters()] == [1, 0x77]


def test_a_fabric_like_silicon(fabric, spawn):
    fabric.create("--credit-delay", "50000", "--like", "OPA100")
    Exchange(spawn, fabric).start().verify_round()
    assert "lossy, link rate 100000 Mb/s, credit delay 50000 ns" in tool("show", fabric).stdout
    stored = tool("show", fabric, "--settings").stdout
    assert "credits = 220\n" in stored
    assert "\ncredit_delay = 50000\n" in stored


def test_live_settings_change(fabric, spawn):
    idle_pair(spawn, fabric)
    fabric.inject("rate", "2500")
    fabric.inject("MTU", "4096", "--unit=0")
    settings = [adapter["settings"] for adapter in fabric.adapters()]
    assert [(own["rate"], own["mtu"]) for own in settings] == [("2500", "4096"), ("2500", "10240")]


def test_an_impossible_fault_is_refused(fabric, spawn):
    idle_pair(spawn, fabric)
    for line, message in {
        "halt --unit 2": "has no such adapter",
        "halt --context 200": "has no such context",
        "lid-change 2 --unit 0": "adapter 0 cannot have LID 2",
        "credits 100": "credits cannot change while an adapter runs",
        "mtu 7": 'mtu cannot be "7"',
    }.items():
        result = tool("inject", fabric, *line.split(), check=False)
        assert result.returncode == 1
        assert message in result.stderr
    assert problems(fabric) == ["", ""]


def test_an_interrupted_bounce_restores_the_link(fabric, spawn):
    idle_pair(spawn, fabric)
    bounce = spawn(TOOL, "inject", fabric, "link-bounce", "--ms=60000")
    wait_until(lambda: fabric.adapters()[1]["link"] == "down", "the link to go down")
    bounce.signal(signal.SIGINT)
    assert bounce.wait() == 0
    assert [adapter["link"] for adapter in fabric.adapters()] == ["up", "up"]
