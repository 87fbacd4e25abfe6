# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Who does a port's background work, and what the bursts do without it."""

import re
import time

import pytest
from harness import wait_until
from service_hold import control_thread_held
from testpmd import telemetry

KEEP_ALIVE_SECONDS = 0.5


def sleeps_of(thread):
    return int(
        re.search(r"(?m)^voluntary_ctxt_switches:\s*(\d+)", (thread / "status").read_text())[1]
    )


def test_an_idle_ports_control_thread_works_and_sleeps(fabric, testpmd):
    testpmd(f"net_hfi1_0,fabric={fabric}")
    program = testpmd(f"net_hfi1_0,fabric={fabric}")
    program.wait_for_link()
    assert "service_lcore" not in telemetry(program.prefix, "/hfi1/info,0")
    thread = program.threads()["hfi1-ctl-0"]
    used, slept = program.cpu_seconds(), sleeps_of(thread)
    # More than fit in the moment of fast polling that follows a change.
    wait_until(
        lambda: sleeps_of(thread) > slept + 60, "the control thread to sleep again and again"
    )
    assert program.cpu_seconds() > used


@pytest.mark.parametrize("hot_plugged", [False, True], ids=["at start", "hot-plugged"])
def test_a_service_lcore_takes_over_from_the_control_thread(fabric, testpmd, hot_plugged):
    port = f"net_hfi1_0,fabric={fabric}"
    program = testpmd(*([] if hot_plugged else [port]), lcores=3, eal=["-s", "0x2"])
    if hot_plugged:
        program.command(f"port attach {port}")
        program.command("port start 0")
    before = telemetry(program.prefix, "/hfi1/info,0")
    with control_thread_held(program):
        # Only a pass answers a newcomer.
        testpmd(port).wait_for_link()
    after = telemetry(program.prefix, "/hfi1/info,0")
    assert before["service_lcore"] == after["service_lcore"] == 1
    assert after["service_calls"] > before["service_calls"]
    program.quit()


def test_the_bursts_alone_answer_fecn_and_slow_down(fabric, testpmd):
    # One notification makes each packet take 10,000 times its time at 100 Gb/s, for seconds.
    table = ",".join(["0"] + ["9999"] * 63)
    fabric.create(f"--cc-table={table}", "--cc-increase=63", "--cc-timer=65535")
    paced_frames_per_second = 100e9 / 10_000 / (64 * 8)
    port = f"net_hfi1_0,fabric={fabric}"
    receiver = testpmd(port, options=["--forward-mode=rxonly", "--auto-start"])
    sender = testpmd(port, options=["--forward-mode=txonly", "--auto-start"])
    receiver.wait_for_frames(100_000)

    def keep_alives():
        return [program.xstats()["tx_management_packets"] for program in (sender, receiver)]

    with control_thread_held(sender), control_thread_held(receiver):
        at_hold = keep_alives()
        assert sender.xstats()["cc_paced_frames"] == 0
        fabric.inject("fecn", "--unit=0")
        receiver.wait_for_xstat("cc_notifications_sent")
        sender.wait_for_xstat("cc_paced_frames")
        started, before = time.monotonic(), sender.stats()["tx_packets"]
        time.sleep(KEEP_ALIVE_SECONDS)
        receiver.wait_for_frames(1000)
        sent = sender.stats()["tx_packets"] - before
        # An upper bound, which a busy machine can only help.
        assert 0 < sent < 1.5 * paced_frames_per_second * (time.monotonic() - started)
        # With no thread to send them, the polled ports still keep each other.
        assert all(now > then for now, then in zip(keep_alives(), at_hold, strict=True))
    assert telemetry(sender.prefix, "/hfi1/peers,0")["peer_0"]["cc_index"] > 0
