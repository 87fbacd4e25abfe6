# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""tshark decodes what `dpdk-hfi1 capture` writes."""

import signal

import pytest
from harness import TOOL, run, tool
from psm2 import Exchange
from tshark import decode

KDETH_QP = 0x800000
HEADER_AND_ICRC = 60


@pytest.fixture
def capture(spawn, fabric):
    def start(*arguments):
        process = spawn(TOOL, "capture", fabric, *arguments)
        process.expect("capturing")
        return process

    return start


def test_tshark_reads_every_field(fabric, spawn, capture, tmp_path):
    fabric.create("--pkeys=0x8123", "--jkey=0x1234", "--sc=6", "--mtu=4096", "--cc-table=linear")
    exchange = Exchange(spawn, fabric, env={"PSM2_PKEY": "0x8123"})
    capturing = capture(tmp_path / "a file.pcap", "--count=300")
    fabric.inject("fecn", "--unit=1", "--count=40")
    exchange.start()
    assert capturing.wait() == 0
    assert "300 packets captured" in capturing.output

    packets = decode(tmp_path / "a file.pcap")
    assert len(packets) == 300
    contexts = {adapter["lid"]: adapter["contexts"][0]["context"] for adapter in fabric.adapters()}
    for packet in packets:
        assert {packet["source"], packet["destination"]} == {1, 2}
        assert packet["qp"] == KDETH_QP | contexts[packet["destination"]]
        assert (packet["pkey"], packet["jkey"], packet["sc"]) == (0x8123, 0x1234, 6)
        assert packet["length"] == packet["words"] * 4
    lengths = {packet["length"] - HEADER_AND_ICRC for packet in packets}
    assert {0, 64, 1000} < lengths
    assert max(lengths) == 4096
    assert [packet["destination"] for packet in packets if packet["fecn"]] == [2] * 40
    assert {packet["destination"] for packet in packets if packet["becn"]} == {1}


def test_an_interrupt_leaves_a_whole_file(fabric, spawn, capture, tmp_path):
    exchange = Exchange(spawn, fabric).start()
    capturing = capture(tmp_path / "packets")
    exchange.verify_round()
    assert "being captured already" in tool("capture", fabric, "-", check=False).stderr
    capturing.signal(signal.SIGINT)
    assert capturing.wait() == 0
    exchange.finish()
    captured = int(capturing.expect(r"(\d+) packets captured")[1])
    assert len(decode(tmp_path / "packets")) == captured > 0


def test_a_capture_can_be_piped(fabric, spawn):
    Exchange(spawn, fabric).start()
    piped = run("sh", "-c", '"$0" capture "$1" - --count 5 | tshark -r -', TOOL, fabric)
    assert piped.stdout.count("Omni-Path") == 5


def test_a_quiet_fabric_gives_an_empty_capture(fabric, tmp_path):
    result = tool("capture", fabric.create(), tmp_path / "packets", "--duration=0.01")
    assert "0 packets captured, 0 missed" in result.stderr
    assert decode(tmp_path / "packets") == []


@pytest.mark.parametrize(
    ("path", "cause"), [("/dev/full", "No space left"), ("missing/file", "No such file")]
)
def test_a_file_that_cannot_be_written(fabric, tmp_path, path, cause):
    result = tool("capture", fabric.create(), path, cwd=tmp_path, check=False)
    assert result.returncode == 1
    assert f"cannot write {path}: {cause}" in result.stderr
