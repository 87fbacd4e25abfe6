# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Secondary processes beside a running testpmd: the stock tools, and a second testpmd."""

import signal

import pytest
from harness import PLUGIN, run
from testpmd import PLUGIN_ARGUMENTS, PLUGIN_ENVIRONMENT

BURST = 32
TWO_QUEUES = ("--rxq=2", "--txq=2", "--num-procs=2")


class Family:
    """A primary testpmd with one port, and a peer for it in a process of its own."""

    def __init__(self, fabric, testpmd, memory, *options):
        port = f"net_hfi1_0,fabric={fabric}"
        self._testpmd = testpmd
        self._memory = memory
        self.primary = testpmd(port, memory=memory, options=["--forward-mode=rxonly", *options])
        self.peer = testpmd(
            port, options=["--forward-mode=rxonly", "--auto-start", "--txonly-multi-flow"]
        )

    def secondary(self, mode):
        """It takes queue pair 1. Its lcores differ, since mempool caches go by lcore number."""
        return self._testpmd(
            prefix=self.primary.prefix,
            memory=self._memory,
            first_lcore=2,
            eal=["--proc-type=secondary"],
            options=[*TWO_QUEUES, "--proc-id=1", f"--forward-mode={mode}"],
        )

    def exchange(self):
        """Proves the primary's own queue pair both ways."""
        self.primary.send_bursts(4)
        self.peer.wait_for_xstat("rx_good_packets", self.primary.xstats()["tx_q0_packets"])
        goal = self.primary.xstats()["rx_q0_packets"] + 1
        self.peer.send_bursts(4)
        self.primary.wait_for_xstat("rx_q0_packets", goal)


@pytest.fixture
def family(fabric, testpmd, huge_memory):
    return lambda *options: Family(fabric, testpmd, huge_memory, *options)


def test_proc_info_reads_the_port_and_its_exit_does_no_harm(family):
    both = family()
    both.exchange()
    output = run(
        *("dpdk-proc-info", *PLUGIN_ARGUMENTS, "--no-pci", f"--file-prefix={both.primary.prefix}"),
        *("--", "--xstats", "--show-port"),
        env=PLUGIN_ENVIRONMENT,
    ).stdout
    assert f"rx_good_packets: {4 * BURST}\n" in output
    assert "peers_reachable: 1\n" in output
    assert "driver net_hfi1" in output
    assert "Link up at 100 Gbps" in output
    both.exchange()
    both.primary.quit()


def test_dumpcap_captures_both_directions(family, spawn, tmp_path):
    both = family()
    capture, no_devices = tmp_path / "port.pcapng", tmp_path / "pci"
    no_devices.mkdir()
    dumpcap = spawn(
        *("dpdk-dumpcap", f"--file-prefix={both.primary.prefix}"),
        # Without -p it turns promiscuous mode off when it ends, though testpmd had it on.
        *("-p", "-i", "net_hfi1_0", "-w", capture),
        # It takes no EAL options. Debian's testpmd links the DPAA mempool, and the two programs
        # must number their mempool drivers alike.
        env=PLUGIN_ENVIRONMENT
        | {"LD_PRELOAD": f"librte_mempool_dpaa.so.23 {PLUGIN.name}"}
        | {"SYSFS_PCI_DEVICES": str(no_devices)},
    )
    dumpcap.expect("Packets captured")
    both.exchange()
    dumpcap.expect(rf"\b{8 * BURST} ")
    # It frees its buffers without waiting for the primary to leave them.
    both.primary.command("stop")
    dumpcap.signal(signal.SIGINT)
    assert dumpcap.wait() == 0
    senders = run("tshark", "-r", capture, "-T", "fields", "-e", "eth.src").stdout.upper().split()
    for program in (both.primary, both.peer):
        assert senders.count(program.info()["MAC address"]) == 4 * BURST
    both.exchange()
    both.primary.quit()


def test_a_secondary_uses_queues_that_were_set_up_after_it_came(family):
    both = family("--num-procs=1")
    secondary = both.secondary("rxonly")
    assert secondary.info()["Link status"] == "up"
    for line in ("stop all", "config all rxq 2", "config all txq 2", "start all"):
        both.primary.command(f"port {line}")

    secondary.send_bursts(4)
    both.peer.send_bursts(4)
    secondary.wait_for_xstat("rx_q1_packets")
    both.peer.wait_for_xstat("rx_good_packets", 4 * BURST)
    assert both.primary.xstats()["tx_q1_packets"] == 4 * BURST
    secondary.quit()
    both.exchange()
    both.primary.quit()


@pytest.mark.parametrize("mode", ["txonly", "rxonly"])
def test_a_secondary_killed_inside_a_burst_does_no_harm(family, mode):
    both = family(*TWO_QUEUES)
    counter = {"txonly": "tx_q1_packets", "rxonly": "rx_q1_packets"}[mode]
    # Most kills land inside a burst. The primary has seen to each before the next one attaches.
    for _ in range(30):
        secondary = both.secondary(mode)
        was_inside = "died inside a burst" in both.primary.output
        if was_inside:
            both.primary.wait_for_xstat("context_resets")
        goal = both.primary.xstats()[counter] + 1
        secondary.command("start")
        both.peer.send_bursts(4)
        both.primary.wait_for_xstat(counter, goal)
        if was_inside:
            break
        secondary.kill()
    assert was_inside
    secondary.quit()
    both.exchange()
    assert both.peer.stats()["rx_errors"] == 0
    both.primary.quit()


@pytest.mark.parametrize("asker", ["primary", "secondary"])
def test_a_hot_plugged_port_comes_and_goes_in_both_processes(family, fabric, asker):
    both = family(*TWO_QUEUES)
    programs = {"primary": both.primary, "secondary": both.secondary("rxonly")}

    def listed():
        return ["net_hfi1_1" in p.command("show port summary all") for p in programs.values()]

    programs[asker].command(f"port attach net_hfi1_1,fabric={fabric},segment=1")
    assert listed() == [True, True]
    assert len(fabric.adapters()) == 3
    programs[asker].command("device detach net_hfi1_1")
    assert listed() == [False, False]
    assert len(fabric.adapters()) == 2
    programs["secondary"].quit()
    both.exchange()
    both.primary.quit()


def test_a_secondary_sends_on_across_stops_by_the_primary(family):
    both = family(*TWO_QUEUES)
    secondary = both.secondary("txonly")
    secondary.command("start")
    for _ in range(3):
        both.primary.command("port stop 0")
        both.primary.command("port start 0")
        both.peer.wait_for_frames(100_000)
    assert both.peer.stats()["rx_errors"] == 0
    secondary.quit()


def test_a_secondary_obeys_rules_and_makes_none(family):
    both = family(*TWO_QUEUES, "--proc-id=0", "--disable-rss")
    rule = "flow create 0 ingress pattern eth / end actions count / queue index 1 / end"
    secondary = both.secondary("rxonly")
    assert "only the primary process has flow rules" in secondary.command(rule)
    both.primary.command(rule)
    secondary.command("start")
    both.peer.send_bursts(4)
    both.primary.wait_for_xstat("rx_q1_packets", 4 * BURST)
    assert f"hits: {4 * BURST}" in both.primary.command("flow query 0 0 count")
