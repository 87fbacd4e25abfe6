# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Stock testpmd reaches an adapter as it would silicon: by /dev/hfi1_0 and sysfs, under `run`."""

import re
import signal
from pathlib import Path

import pytest
from harness import TOOL, run
from sweep import EVERY_LENGTH, End, Sweep
from tshark import decode

# These rings hold a whole sweep, so nothing is lost however late the receiver runs.
LOSSY = "--lossy --sc=19 --vl=5"
# These wrap many times. On both sides at once, each testpmd would wait for the other to read.
SMALL = "--credits=116 --header-entries=64 --eager-buffers=4 --hol-timeout=30000 --sc=3 --vl=2"
CN5000 = "--chip=cn5000 "

# The settings of the two adapters, more devargs for each, and whether they meet by peer=.
SWEEPS = {
    "sequence-rendezvous": ((LOSSY, LOSSY), ("", ""), False),
    "sequence-peer": ((LOSSY, LOSSY), (",sl=2", ",sl=2"), True),
    "dma-tail-rendezvous": ((f"{LOSSY} --dma-tail", f"{LOSSY} --dma-tail"), ("", ""), False),
    "dma-tail-peer": ((f"{LOSSY} --dma-tail", f"{LOSSY} --dma-tail --lmc=2"), ("", ""), True),
    "small-rings": ((f"{SMALL} --dma-tail", f"{LOSSY} --header-entry-size=64"), ("", ""), False),
    "cn5000-9b": ((CN5000 + LOSSY, CN5000 + LOSSY), ("", ""), True),
    "cn5000-16b": ((CN5000 + LOSSY, CN5000 + SMALL), (",header=16b", ",header=16b"), False),
    "opa100-cn5000": ((LOSSY, CN5000 + LOSSY), ("", ""), False),
}


def assert_no_violation(fabric):
    assert [adapter["last_violation"] for adapter in fabric.adapters()] == [None, None]


@pytest.mark.parametrize(("settings", "devargs", "by_peer"), SWEEPS.values(), ids=SWEEPS)
def test_every_frame_length_arrives(fabric, testpmd, tmp_path, settings, devargs, by_peer):
    meeting = "" if by_peer else f",rendezvous={tmp_path}"
    ends = [
        End(f"unit=0{meeting}{more}", fabric.wrapper_with(*own.split()))
        for own, more in zip(settings, devargs, strict=True)
    ]
    Sweep(testpmd, ends, tmp_path, by_peer=by_peer).verify()
    assert_no_violation(fabric)
    assert fabric.total("rx_bytes") > 2 * sum(EVERY_LENGTH)


def test_a_capture_shows_the_path_that_sysfs_gave(fabric, testpmd, spawn, tmp_path):
    fabric.create("--chip=cn5000", "--sc=6", "--vl=3", "--pkeys=0x7fff,0x8044,0x8055")
    devargs = f"unit=0,rendezvous={tmp_path},sl=2,pkey=0x8055"
    ends = [End(f"{devargs},header={header}", fabric.wrapper) for header in ("9b", "16b")]
    capture = spawn(TOOL, "capture", fabric, tmp_path / "packets")
    capture.expect("capturing")
    Sweep(testpmd, ends, tmp_path, lengths=[1000]).verify()
    capture.signal(signal.SIGINT)
    assert capture.wait() == 0
    packets = decode(tmp_path / "packets")
    assert {(p["sc"], p["pkey"]) for p in packets} == {(8, 0x8055)}
    (frame,) = (packet for packet in packets if packet["length"] > 1000)
    assert {frame["source"], frame["destination"]} == {1, 2}
    assert frame["qp"] & 0xFF == fabric.adapters()[0]["contexts"][1]["context"]
    # The other frame went in 16B, which Wireshark knows only for a bypass packet.
    in_16b = "opa.snc.pbc.pbcpacketbypass == 1 && frame.len > 1000"
    assert len(run("tshark", "-r", tmp_path / "packets", "-Y", in_16b).stdout.splitlines()) == 1


def test_unit_is_a_number_a_name_or_an_address(fabric, testpmd, tmp_path):
    units = ["0", "hfi1_0", "opap129s0", "0000:81:00.0"]
    vdevs = [f"net_hfi1_{i},unit={unit},rendezvous={tmp_path}" for i, unit in enumerate(units)]
    wrapper = fabric.wrapper_with("--rdma-name=opap129s0", "--rate=25000")
    program = testpmd(*vdevs, wrapper=wrapper)
    for port in range(len(units)):
        program.wait_for_link(port)
        assert program.info(port)["Link speed"] == "25 Gbps"
    assert len(fabric.adapters()[0]["contexts"]) == 2 * len(units)


@pytest.mark.parametrize("setting", ["--credits=116", "--mtu=4096"])
def test_check_and_the_driver_agree_on_the_mtu(fabric, testpmd, tmp_path, setting):
    wrapper = fabric.wrapper_with(setting)
    mtu = re.search(r"Ethernet MTU of (\d+)", run(*wrapper, TOOL, "check").stdout)[1]
    program = testpmd(f"net_hfi1_0,unit=0,rendezvous={tmp_path}", wrapper=wrapper, wait=False)
    assert program.expect(r"MTU up to (\d+)\n")[1] == mtu


def test_nothing_is_pinned_after_close(fabric, testpmd, tmp_path):
    vdev = f"net_hfi1_0,unit=0,rendezvous={tmp_path}"
    program = testpmd(vdev, wrapper=fabric.wrapper, options=["--rxq=3", "--txq=2"])
    contexts = fabric.adapters()[0]["contexts"]
    assert len(contexts) == 4
    process = Path(f"/proc/{contexts[0]['pid']}")
    assert "/context-" in (process / "maps").read_text()

    program.command("port stop 0")
    program.command("port close 0")
    # As in the kernel, one descriptor or mapping left would keep a context.
    assert fabric.adapters()[0]["contexts"] == []
    assert "/context-" not in (process / "maps").read_text()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("settings", "devargs", "message"),
    [
        ("", "unit=1", r"unit=1: no adapter has this .* 0 \(hfi1_0 at 0000:81:00.0\)"),
        ("", "unit=0,pkey=0x8009", "pkey=0x8009 is not in the P_Key table"),
        ("", "unit=0,header=16b", "OPA100"),
        ("--contexts=1", "unit=0", "no context is free.*num_user_contexts"),
    ],
    ids=["unit", "pkey", "header", "contexts"],
)
def test_a_refusal_names_its_cause(fabric, testpmd, tmp_path, settings, devargs, message):
    vdev = f"net_hfi1_0,{devargs},rendezvous={tmp_path}"
    testpmd(vdev, wrapper=fabric.wrapper_with(*settings.split()), wait=False).expect(message)
