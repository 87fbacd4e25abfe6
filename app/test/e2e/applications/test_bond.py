# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Stock testpmd with DPDK's active-backup bond over two ports, as the guide sets it up."""

import time

import pytest
from harness import wait_until

BOND = 2
MANY = 200
STEPS = [
    ("down", 0),
    ("up", 0),
    ("down", 1),
    ("up", 1),
    ("down", 1),
    ("up", 1),
    ("down", 0),
    ("up", 0),
]


@pytest.mark.parametrize("primary", ["", ",primary=net_hfi1_0"], ids=["no primary", "primary"])
def test_a_bond_is_reachable_after_each_cable_is_pulled_or_returned(fabric, testpmd, primary):
    fabric.create("--hol-timeout=20")
    # Frames go round: as broadcasts from the bond, and back to its address.
    both_ways = ["--forward-mode=mac", "--auto-start"]
    bond = testpmd(
        f"net_hfi1_0,fabric={fabric}",
        f"net_hfi1_1,fabric={fabric}",
        f"net_bonding0,mode=1,slave=net_hfi1_0,slave=net_hfi1_1{primary}",
        options=[f"--portlist={BOND}", f"--eth-peer={BOND},ff:ff:ff:ff:ff:ff", *both_ways],
    )
    address = bond.info(BOND)["MAC address"]
    peer = testpmd(f"net_hfi1_0,fabric={fabric}", options=[f"--eth-peer=0,{address}", *both_ways])

    def active_members():
        return bond.command(f"show bonding config {BOND}").partition("Active Slaves (")[2][:1]

    def wait_for_answers():
        goal = bond.stats(BOND)["rx_packets"] + MANY

        def broadcast():
            bond.send_bursts()
            time.sleep(0.1)
            return bond.stats(BOND)["rx_packets"] >= goal

        wait_until(broadcast, "answers to the bond's broadcasts", 10)

    wait_until(lambda: peer.xstats()["peers_reachable"] == 2, "both members")
    wait_for_answers()
    for step, (state, member) in enumerate(STEPS):
        print(f"link {state} at member {member}")
        fabric.inject(f"link-{state}", f"--unit={member}")
        wanted = {"down": "1", "up": "2"}[state]
        wait_until(lambda w=wanted: active_members() == w, "the bond to notice")
        if step == 0:
            # This once it stays out until the peer has forgotten it, and comes back as a newcomer.
            peer.wait_for_xstat("peers_expired")
        if state == "up":
            wait_until(lambda: peer.xstats()["peers_reachable"] == 2, "the member to return")
            # Its announcement is what may draw the address away.
            heard = peer.xstats()["rx_management_packets"]
            peer.wait_for_xstat("rx_management_packets", heard + 2)
        wait_for_answers()
    bond.quit()
