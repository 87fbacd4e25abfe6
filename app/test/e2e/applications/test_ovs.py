# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Debian's Open vSwitch, with a port on each of two segments and testpmd at the far ends."""

import os
import re

import pytest
from harness import run, wait_until
from test_bridge import iperf_report, kernel_counter, tap_host
from testpmd import PLUGIN_ARGUMENTS, PLUGIN_ENVIRONMENT

VSWITCHD = "/usr/lib/openvswitch-switch-dpdk/ovs-vswitchd-dpdk"
PORTS = ("opa0", "opa1")
TRANSFER = 32 << 20


class Switch:
    """Keeps its files in one directory, and its tap devices in a namespace."""

    def __init__(self, spawn, host, directory, *settings):
        self._env = PLUGIN_ENVIRONMENT | {
            f"OVS_{kind}DIR": str(directory) for kind in ("RUN", "DB", "LOG", "SYSCONF")
        }
        socket = directory / "db.sock"
        run("ovsdb-tool", "create", env=self._env)
        spawn("ovsdb-server", f"--remote=punix:{socket}", env=self._env)
        wait_until(socket.exists, "the database")
        eal = " ".join((*PLUGIN_ARGUMENTS, "--no-pci --no-huge -m 2048 --legacy-mem"))
        self.control("--no-wait", "init")
        self.control(
            *("--no-wait", "set", "Open_vSwitch", "."),
            "other_config:dpdk-init=true",
            # The shared pools are sized for a big host, and take many seconds to fill.
            "other_config:per-port-memory=true",
            f'other_config:dpdk-extra="{eal}"',
            f"other_config:pmd-cpu-mask={1 << max(os.sched_getaffinity(0)):x}",
            *settings,
        )
        self.host = host
        self.daemon = spawn(*host.wrapper, VSWITCHD, env=self._env)
        self.control("add-br", "br0", "--", "set", "bridge", "br0", "datapath_type=netdev")

    def control(self, *arguments):
        return run("ovs-vsctl", *arguments, env=self._env).stdout.strip()

    def set(self, port, setting):
        self.control("set", "Interface", port, setting)
        assert self.get(port, "error") == "[]"

    def get(self, port, column):
        return self.control("get", "Interface", port, column)

    def add_port(self, port, devargs):
        interface = ("Interface", port, "type=dpdk", f'options:dpdk-devargs="{devargs}"')
        self.control("add-port", "br0", port, "--", "set", *interface)
        assert self.get(port, "error") == "[]"

    def counter(self, port, name):
        statistics = run("ovs-ofctl", "-O", "OpenFlow14", "dump-ports", "br0", port, env=self._env)
        return int(re.search(rf"\b{name}=(\d+)", statistics.stdout)[1])

    def received(self, port, queue):
        return self.counter(port, f"rx_q{queue}_packets")


@pytest.fixture
def switch(spawn, namespace, runtime_directory):
    return Switch(spawn, namespace(), runtime_directory)


def test_ovs_switches_through_changes_and_a_peers_death(fabric, switch, testpmd):
    links = [f"net_hfi1_{n},fabric={fabric},segment={n}" for n in range(2)]

    def start_peer():
        jumbo = ["--max-pkt-len=9014", "--mbuf-size=9216"]
        return testpmd(*links, options=["--forward-mode=flowgen", "--auto-start", *jumbo])

    def wait_for_traffic(length=64):
        for port in range(2):
            peer.command(f"clear port stats {port}")
            wait_until(
                lambda port=port: (
                    (stats := peer.stats(port))["rx_packets"] > 2000
                    and stats["rx_bytes"] > stats["rx_packets"] * length / 2
                ),
                f"frames of {length} bytes on port {port}",
            )

    for port, link in zip(PORTS, links, strict=True):
        switch.add_port(port, link)
    peer = start_peer()
    wait_for_traffic()

    switch.set("opa0", "options:n_rxq=2")
    wait_for_traffic()
    wait_until(lambda: switch.received("opa0", queue=1) > 0, "RSS to use the new queue")

    peer.kill()
    peer = start_peer()
    wait_for_traffic()

    for port in PORTS:
        switch.set(port, "mtu_request=9000")
        assert switch.get(port, "mtu") == "9000"
    for command in ("stop", "set txpkts 9014", "start"):
        peer.command(command)
    wait_for_traffic(9014)

    for port in PORTS:
        switch.control("del-port", port)
    assert [adapter["pid"] for adapter in fabric.adapters()] == [peer.pid] * 2
    assert switch.daemon.running


def test_a_tcp_stream_through_ovs_is_hardly_ever_refused(fabric, switch, namespace, testpmd, spawn):
    fabric.create("--like=opa100")
    switch.add_port("opa0", f"net_hfi1_0,fabric={fabric}")
    switch.host.run("ip", "-batch", "-", input="address add 192.0.2.1/24 dev br0\nlink set br0 up")
    far = tap_host(namespace, testpmd, fabric, "192.0.2.2")
    far.bridge.wait_for_link()
    switch.host.run("ping", "-c1", "-w20", "192.0.2.2")
    refused_before = switch.counter("opa0", "ovs_tx_failure_drops")

    report = iperf_report(spawn, switch.host, far, "192.0.2.2", "--bytes", TRANSFER)
    assert report["end"]["sum_sent"]["bytes"] >= TRANSFER
    sent = switch.counter("opa0", "tx_q0_packets") + switch.counter("opa0", "tx_q1_packets")
    refused = switch.counter("opa0", "ovs_tx_failure_drops") - refused_before
    assert sent > TRANSFER / 2 / 1500
    assert refused < sent / 1000


def start_relay(testpmd, fabric, lro):
    """testpmd's csum engine between segments 0 and 1. It cuts large frames up again by TSO."""
    links = [f"net_hfi1_{n},fabric={fabric},segment={n}" for n in range(2)]
    options = ["--forward-mode=csum", "--disable-link-check", *(["--enable-lro"] if lro else [])]
    relay = testpmd(*links, options=options)
    relay.command("port stop all")
    for port in range(2):
        for command in ("csum mac-swap off", "csum set ip hw", "csum set tcp hw", "tso set 1448"):
            relay.command(f"{command} {port}")
    relay.command("port start all")
    relay.command("start")
    return relay


@pytest.mark.parametrize("lro", [True, False], ids=["lro", "no-lro"])
def test_tcp_passes_with_userspace_tso(fabric, namespace, testpmd, spawn, runtime_directory, lro):
    tso = "other_config:userspace-tso-enable=true"
    switch = Switch(spawn, namespace(), runtime_directory, tso)
    switch.add_port("opa0", f"net_hfi1_0,fabric={fabric}")
    switch.host.run("ip", "-batch", "-", input="address add 192.0.2.1/24 dev br0\nlink set br0 up")
    relay = start_relay(testpmd, fabric, lro)
    far = tap_host(namespace, testpmd, f"{fabric},segment=1", "192.0.2.2")
    far.bridge.wait_for_link()
    switch.host.run("ping", "-c1", "-w20", "192.0.2.2")

    for direction in ((), ("--reverse",)):
        options = ("--bytes", TRANSFER // 8, *direction)
        report = iperf_report(spawn, switch.host, far, "192.0.2.2", *options)
        assert report["end"]["sum_received"]["bytes"] > TRANSFER / 64
    assert (relay.xstats()["rx_lro_frames"] > 0) == lro
    assert (relay.xstats(1)["tx_tso_segments"] > 0) == lro
    assert kernel_counter(far, "TcpInCsumErrors") == 0
