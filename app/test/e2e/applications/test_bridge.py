# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Linux's own network stack in two namespaces, each bridged to a port by testpmd."""

import json

import pytest

TRANSFER = 4 << 20


def tap_host(namespace, testpmd, fabric, address):
    host = namespace()
    host.bridge = testpmd(
        f"net_hfi1_0,fabric={fabric}",
        "net_tap0,iface=opa0",
        options=["--auto-start"],
        wrapper=host.wrapper,
    )
    host.run("ip", "address", "add", f"{address}/24", "dev", "opa0")
    return host


def jumbo_host(namespace, testpmd, fabric, address):
    """net_tap stops at 1522 bytes, so this reads the far end of a veth pair instead."""
    host = namespace()
    links = f"""
        link add opa0 mtu 9000 type veth peer name wire mtu 9000
        link set wire arp off up
        link set opa0 up
        address add {address}/24 dev opa0
    """
    host.run("ip", "-batch", "-", input=links)
    host.run("ethtool", "--offload", "opa0", "tx", "off")
    host.bridge = testpmd(
        f"net_hfi1_0,fabric={fabric}",
        "net_pcap0,rx_iface_in=wire,tx_iface=wire",
        options=["--auto-start", "--max-pkt-len=9014", "--mbuf-size=9216"],
        wrapper=host.wrapper,
    )
    return host


def ping(host, address, size):
    """Needs three answers to requests of this IP length that may not be fragmented."""
    host.run("ping", "-c3", "-i0.01", "-w20", "-Mdo", f"-s{size - 28}", address)


def iperf_report(spawn, client, server, address, *options):
    """The client's report, once the server has ended and freed its TCP port."""
    listener = spawn(*server.wrapper, "iperf3", "--server", "--one-off", "--bind", address)
    listener.expect("Server listening")
    report = json.loads(client.run("iperf3", "--client", address, "--json", *options).stdout)
    listener.wait()
    return report


def iperf(spawn, client, server, address):
    report = iperf_report(spawn, client, server, address, "--bytes", TRANSFER, "--reverse")
    assert report["end"]["sum_received"]["bytes"] >= TRANSFER
    return report


def kernel_counter(host, name):
    counters = json.loads(host.run("nstat", "--json", "-asz", name).stdout)
    return counters["kernel"][name]


@pytest.mark.parametrize("settings", [[], ["--like=opa100"]], ids=["default", "like-opa100"])
def test_ping_and_iperf3_cross_a_tap_bridge(fabric, namespace, testpmd, spawn, settings):
    fabric.create(*settings)
    near, far = (tap_host(namespace, testpmd, fabric, f"192.0.2.{n}") for n in (1, 2))
    ping(near, "192.0.2.2", 1500)
    iperf(spawn, near, far, "192.0.2.2")
    stats = near.bridge.stats()
    assert stats["rx_bytes"] > TRANSFER
    assert stats["rx_errors"] == stats["tx_errors"] == 0


def test_tcp_sees_fecn_as_ce_and_keeps_running(fabric, namespace, testpmd, spawn):
    near, far = (tap_host(namespace, testpmd, fabric, f"192.0.2.{n}") for n in (1, 2))
    near.run("sh", "-c", "echo 1 >/proc/sys/net/ipv4/tcp_ecn")
    fabric.inject("fecn", "2", "--unit=0")
    iperf(spawn, near, far, "192.0.2.2")
    assert 0 < kernel_counter(near, "IpExtInCEPkts") <= near.bridge.xstats()["cc_ce_marked"]
    assert kernel_counter(near, "IpExtInCsumErrors") == 0
    assert kernel_counter(far, "TcpExtTCPDeliveredCE") > 0


def test_iperf3_runs_at_mtu_9000(fabric, namespace, testpmd, spawn):
    fabric.create("--like=cn5000")
    near, far = (jumbo_host(namespace, testpmd, fabric, f"192.0.2.{n}") for n in (1, 2))
    assert near.bridge.info()["MTU"] == "9000"
    ping(near, "192.0.2.2", 9000)
    assert iperf(spawn, near, far, "192.0.2.2")["start"]["tcp_mss_default"] > 8900
    stats = near.bridge.stats()
    assert stats["rx_bytes"] > 4500 * stats["rx_packets"]
