# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""A host whose file server hangs, or whose process has no descriptor left."""

import re
import resource
import time

import pytest
from harness import BUILD, wait_until

# No ethdev call takes longer.
CALL_SECONDS = 10
HANGS = "a call hangs in the directory"
# The driver reads the congestion table again after 10 s.
SHORTAGE_SECONDS = 11


class Server:
    """A rendezvous directory that can hang, for the programs that `wrapper` runs."""

    def __init__(self, fabric, directory):
        directory.mkdir()
        self.directory = directory
        self.devargs = f"fabric={fabric},rendezvous={directory}"
        preload = BUILD / "app/test/libhanger.so"
        self.wrapper = ["env", f"LD_PRELOAD={preload}", f"HUNG_DIRECTORY={directory}"]
        self.hang = directory.with_suffix(".hung").touch
        self.recover = directory.with_suffix(".hung").unlink


@pytest.fixture
def server(fabric, tmp_path):
    return Server(fabric, tmp_path / "ports")


def ask_in_time(process, *words):
    process.type(" ".join(map(str, words)))
    process.expect(r"(?m)^= ", timeout=CALL_SECONDS)
    return process.answer()


def test_a_port_runs_and_closes_while_its_directory_hangs(worker, server):
    process = worker(wrapper=server.wrapper)
    port, peer = process.plug(0, server.devargs), worker().plug(1, server.devargs)
    peer.wait_for_peers(1)
    server.hang()
    process.expect(HANGS)
    for words in (["stop", 0], ["configure", 0, 2], ["start", 0]):
        ask_in_time(process, *words)
    port.send(peer.seat)
    peer.wait_for_frames(port)
    ask_in_time(process, "unplug", 0)
    peer.wait_for_peers(0)
    assert peer.report()["peers_expired"] == 0

    # The call that hung now returns, into a process that has no such port any more.
    server.recover()
    successor = process.plug(0, server.devargs)
    successor.send(peer.seat)
    peer.wait_for_frames(successor)
    wait_until(lambda: len(list(server.directory.iterdir())) == 2, "the old record to go")


def test_a_directory_that_begins_to_hang_at_the_close(worker, server):
    process = worker(wrapper=server.wrapper)
    process.plug(0, server.devargs)
    threads = process.census()["threads"]
    server.hang()
    ask_in_time(process, "unplug", 0)
    process.expect(HANGS)
    server.recover()
    wait_until(lambda: process.census()["threads"] <= threads - 2, "the port's threads to end")
    wait_until(lambda: not any(server.directory.iterdir()), "the record to go")


def test_a_program_ends_while_its_directory_hangs(testpmd, server):
    program = testpmd(f"net_hfi1_0,{server.devargs}", wrapper=server.wrapper)
    server.hang()
    program.expect(HANGS)
    program.type("quit")
    assert program.wait(CALL_SECONDS) == 0


def test_a_hung_directory_fails_the_probe(worker, server):
    process = worker(wrapper=server.wrapper)
    server.hang()
    assert ask_in_time(process, "plug", 0, 0, server.devargs) < 0
    assert re.search(rf"net_hfi1_0: .*{re.escape(str(server.directory))}", process.output)
    server.recover()
    process.plug(0, server.devargs)
    wait_until(lambda: len(list(server.directory.iterdir())) == 1, "one record")


def test_a_process_without_descriptors_learns_nothing_false(fabric, testpmd, tmp_path):
    fabric.create("--rate=25000", "--lossy", "--header-entries=64", "--cc-table=linear")
    vdev = f"net_hfi1_0,unit=0,rendezvous={tmp_path}"
    options = ["--forward-mode=rxonly", "--no-flush-rx"]
    program = testpmd(vdev, wrapper=fabric.wrapper, options=options)
    pid = fabric.adapters()[0]["contexts"][0]["pid"]
    peer = testpmd(f"net_hfi1_0,fabric={fabric},rendezvous={tmp_path}", options=options)
    peer.wait_for_link()
    peer.command("start tx_first 100")
    peer.command("stop")
    program.wait_for_xstat("hw_rx_header_queue_dropped")
    overflows = program.xstats()["hw_rx_header_queue_dropped"]

    limits = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    end = time.monotonic() + SHORTAGE_SECONDS
    while time.monotonic() < end:
        time.sleep(0.5)
        info = program.info()
        assert (info["Link status"], info["Link speed"]) == ("up", "25 Gbps")
        assert program.xstats()["hw_rx_header_queue_dropped"] >= overflows
    assert "built-in congestion table" not in program.output
    assert peer.info()["Link status"] == "up"

    program.command("clear port xstats 0")
    resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)
    assert program.xstats()["hw_rx_header_queue_dropped"] < overflows
