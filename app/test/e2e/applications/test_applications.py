# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""DPDK's examples, its bonding driver and its own test program, unmodified."""

import signal

from harness import wait_until
from testpmd import PLUGIN_ARGUMENTS, PLUGIN_ENVIRONMENT, eal_arguments

BURST = 32
ROUTER = "02:00:00:00:01:00"


def start_tester(testpmd, links, *options):
    return testpmd(*links, options=["--forward-mode=rxonly", f"--eth-peer=0,{ROUTER}", *options])


def wait_for_totals(tester, *totals):
    def received():
        return tuple(tester.stats(port)["rx_packets"] for port in range(len(totals)))

    wait_until(lambda: received() == totals, f"the ports to have received {totals}")


def send_in_portions(tester, *shares):
    """Neither program tries again, so a portion must fit a Tx queue."""
    for portion in range(1, 11):
        tester.send_bursts(10)
        wait_for_totals(tester, *(share * portion * 10 * BURST for share in shares))


def interrupt(program):
    program.signal(signal.SIGINT)
    assert program.wait() == 0


def test_l2fwd_forwards(fabric, example, links, testpmd):
    fabric.create("--like=opa100")
    tester = start_tester(testpmd, links, "--eth-peer=1,ff:ff:ff:ff:ff:ff")
    l2fwd = example("l2fwd", [f"{links[0]},mac={ROUTER}", links[1]], "-p3", "-q2")
    l2fwd.expect("entering main loop")
    send_in_portions(tester, 1, 1)
    interrupt(l2fwd)


def test_l3fwd_routes(fabric, example, links, testpmd):
    fabric.create("--like=cn5000")
    # It routes 198.18.1.0/24 to port 1. The tester's port 1 does not address it, and is ignored.
    tester = start_tester(testpmd, links, "--tx-ip=198.18.0.1,198.18.1.2")
    vdevs = [f"{links[0]},mac={ROUTER}", links[1]]
    l3fwd = example("l3fwd", vdevs, "-p3", "--config=(0,0,0),(1,0,0)")
    l3fwd.expect("entering main loop")
    send_in_portions(tester, 0, 1)
    interrupt(l3fwd)


def test_l3fwd_power_sleeps_and_wakes(example, links, testpmd):
    frames = 20
    tester = start_tester(testpmd, links[:1], "--burst=1")
    vdevs = [f"{links[0]},mac={ROUTER}"]
    l3fwd = example("l3fwd-power", vdevs, "-p1", "--config=(0,0,0)", "--interrupt-only")
    l3fwd.expect("entering main interrupt loop")
    for frame in range(frames):
        tester.send_bursts()
        wait_for_totals(tester, frame + 1)
    interrupt(l3fwd)
    # A frame that comes while it is between two sleeps needs no interrupt.
    assert frames / 2 <= l3fwd.output.count("is waked up from rx interrupt") <= 2 * frames


def test_an_active_backup_bond_fails_over(fabric, testpmd):
    both_ways = ["--forward-mode=flowgen", "--auto-start"]
    bond = testpmd(
        f"net_hfi1_0,fabric={fabric}",
        f"net_hfi1_1,fabric={fabric}",
        f"net_bonding0,mode=1,slave=net_hfi1_0,slave=net_hfi1_1,primary=net_hfi1_0,mac={ROUTER}",
        options=["--portlist=2", *both_ways],
    )
    peer = testpmd(f"net_hfi1_0,fabric={fabric}", options=[f"--eth-peer=0,{ROUTER}", *both_ways])

    def wait_for_traffic_through(member):
        sent = bond.stats(member)["tx_packets"]
        bond.wait_for_frames(10_000, member)
        peer.wait_for_frames(100_000)  # more than can have been queued
        wait_until(lambda: bond.stats(member)["tx_packets"] > sent, f"member {member} to send")

    wait_for_traffic_through(0)
    assert bond.stats(1)["tx_packets"] == 0
    fabric.inject("link-down", "--unit=0")
    wait_for_traffic_through(1)
    assert bond.info(2)["Link status"] == "up"
    fabric.inject("link-up", "--unit=0")
    wait_for_traffic_through(0)
    bond.quit()


def test_two_bonds_agree_by_lacp(fabric, links, testpmd):
    fabric.create("--like=opa100")
    bond = "net_bonding0,mode=4,slave=net_hfi1_0,slave=net_hfi1_1,xmit_policy=l34"
    options = ["--portlist=2", "--forward-mode=flowgen", "--auto-start"]
    near, _ = (testpmd(*links, bond, options=options) for _ in range(2))
    for member in range(2):
        near.wait_for_frames(10_000, member)


def test_dpdk_test_passes_pmd_perf_autotest(fabric, spawn):
    # It sends as many frames as the link carries in two seconds, so the link starts slow.
    fabric.create("--rate=1000")
    program = spawn(
        *("dpdk-test", *PLUGIN_ARGUMENTS, *eal_arguments(f"net_hfi1_0,fabric={fabric}")),
        env=PLUGIN_ENVIRONMENT | {"DPDK_TEST": "pmd_perf_autotest"},
    )
    program.expect("Test will stop after at least [1-9]")
    fabric.inject("rate", "0")
    assert program.wait() == 0
    assert "Test OK" in program.output
