# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""app/ping against itself and against stock testpmd."""

import re
import signal

import pytest
from harness import BUILD, run
from testpmd import PLUGIN_ARGUMENTS, PLUGIN_ENVIRONMENT, eal_arguments

PING = BUILD / "app/dpdk-hfi1-ping"
PEER = "02:00:00:00:00:0A"


def ping_command(vdevs, *options):
    eal = eal_arguments(*vdevs, lcores=1)
    return [PING, *PLUGIN_ARGUMENTS, *eal, "--no-shconf", "--", *options]


def ping(fabric, *options, check=True):
    command = ping_command([f"net_hfi1_0,fabric={fabric}"], *options)
    return run(*command, env=PLUGIN_ENVIRONMENT, check=check)


@pytest.fixture
def responder(fabric, spawn):
    command = ping_command([f"net_hfi1_0,fabric={fabric},mac={PEER}"], "--respond")
    process = spawn(*command, env=PLUGIN_ENVIRONMENT)
    process.expect(f"Answering as {PEER}")
    return process


def test_a_broadcast_finds_the_responder(fabric, responder):
    output = ping(fabric, "--count=3", "--interval=1", "--size=1514").stdout

    replies = re.findall(rf"1514 bytes from {PEER}: seq=(\d) time=([\d.]+) us", output)
    assert [sequence for sequence, _ in replies] == ["1", "2", "3"]
    assert "3 sent, 3 answered" in output
    times = [float(time) for _, time in replies]
    low, mean, high = map(float, re.search(r"max = (.+)/(.+)/(.+) us", output).groups())
    assert (low, high) == (min(times), max(times))
    assert mean == pytest.approx(sum(times) / 3, abs=0.02)

    responder.signal(signal.SIGINT)
    assert responder.wait() == 0


def test_testpmd_macswap_answers(fabric, testpmd):
    fabric.create("--like=opa100")
    peer = testpmd(f"net_hfi1_0,fabric={fabric},mac={PEER}", options=["--forward-mode=macswap"])
    peer.command("start")

    output = ping(fabric, "-c", "20", "-i", "0", PEER.lower()).stdout

    assert output.count(f"64 bytes from {PEER}") == 20
    assert peer.stats()["rx_packets"] == 20


def test_silence_is_a_failure(fabric, testpmd):
    testpmd(f"net_hfi1_0,fabric={fabric}")

    result = ping(fabric, "--count=1", check=False)

    assert result.returncode == 1
    assert "1 sent, 0 answered" in result.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--size=1515"], "--size is '1515'; give a number from 20 to 1514"),
        (["--count=-1"], "--count is '-1'"),
        (["--interval=1s"], "--interval is '1s'"),
        (["02:00:00"], "'02:00:00' is not a MAC address"),
        ([], "No port; add one with --vdev"),
    ],
)
def test_bad_input_is_named(options, message):
    result = run(*ping_command([], *options), env=PLUGIN_ENVIRONMENT, check=False)

    assert result.returncode == 1
    assert message in result.stdout + result.stderr
