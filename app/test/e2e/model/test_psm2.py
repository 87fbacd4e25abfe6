# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""The software adapter answers to Debian's unmodified PSM2, which was written for silicon."""

import os
import re
import signal

import pytest
from harness import wait_until
from psm2 import Exchange

ADAPTERS = {
    "default": (),
    "dma-tail": ("--dma-tail",),
    "awkward": ("--credits=116", "--header-entries=64", "--sc=19", "--vl=5", "--mtu=4096"),
    "lossy": ("--lossy", "--eager-buffers=8", "--eager-buffer-size=16384"),
}


@pytest.mark.parametrize("options", ADAPTERS.values(), ids=ADAPTERS)
def test_messages_of_every_size_arrive(fabric, spawn, options):
    exchange = Exchange(spawn, fabric.create(*options)).start()
    exchange.verify_round()
    assert fabric.total("tx_violations") == 0
    assert fabric.total("rx_bytes") > 4 * 65536
    exchange.finish()


@pytest.mark.parametrize("options", [(), ("--credit-delay=20000", "--mtu=4096")], ids=str)
def test_messages_arrive_by_sdma(fabric, spawn, options):
    exchange = Exchange(spawn, fabric.create(*options), env={"PSM2_SDMA": "2"}).start()
    exchange.verify_round()
    assert fabric.total("tx_violations") == 0
    assert all(adapter["contexts"][0]["sdma_packets"] > 0 for adapter in fabric.adapters())
    exchange.finish()


def halt(fabric, unit, program):
    fabric.inject("halt", f"--unit={unit}")


def bounce(fabric, unit, program):
    # PSM2 fails a send that is short of credits while its link is down (psm_hal_gen1_spio.c
    # ips_spio_transfer_frame), so this side pauses meanwhile. Its peer sends on.
    os.killpg(program.pid, signal.SIGSTOP)
    fabric.inject("link-bounce", "--ms=50", f"--unit={unit}")
    os.killpg(program.pid, signal.SIGCONT)


@pytest.mark.parametrize(("fault", "cause"), [(halt, "injected"), (bounce, "link went down")])
def test_psm2_recovers(fabric, spawn, fault, cause):
    exchange = Exchange(spawn, fabric).start()
    for unit, program in enumerate(exchange.programs):
        exchange.verify_round()
        fault(fabric, unit, program)
    exchange.verify_round()
    for adapter in fabric.adapters():
        (context,) = adapter["contexts"]
        assert cause in context["last_halt"]
        assert context["state"] == "running"
        assert adapter["last_violation"] is None
    exchange.finish()


@pytest.mark.parametrize(
    ("fault", "counter"),
    [("loss", "drop_injected"), ("damage", "rx_errors")],
)
def test_psm2_repeats_what_was_lost(fabric, spawn, fault, counter):
    exchange = Exchange(spawn, fabric).start()
    exchange.verify_round()
    fabric.inject(fault, "10", "--count=3", "--unit=1")
    wait_until(lambda: fabric.total(counter) == 3, f"three packets in {counter}")
    exchange.verify_round()
    exchange.finish()


def test_psm2_answers_fecn_with_becn(fabric, spawn):
    fabric.create("--cc-table=linear", "--cc-increase=5")
    # This trace mask makes PSM2 print its congestion decisions.
    exchange = Exchange(spawn, fabric, env={"PSM2_TRACEMASK": "0x1001"}).start()
    exchange.verify_round()
    assert fabric.total("rx_becn") == 0
    fabric.inject("fecn", "--unit=1", "--count=50")
    exchange.verify_round()
    sender, marked = (adapter["counters"] for adapter in fabric.adapters())
    assert (marked["rx_fecn"], marked["rx_becn"]) == (50, 0)
    assert sender["rx_becn"] > 0
    exchange.finish()
    # Entry 5 of the linear table has shift 2 and multiplier 5.
    assert "ccti_limit = 127" in exchange.programs[0].output
    assert "Decreasing injection rate to <2.5> from <0.0>" in exchange.programs[0].output
    assert "Decreasing" not in exchange.programs[1].output


def test_libfabric_pingpong_verifies_its_data(fabric, spawn, namespace):
    # Both programs listen on every address, so they get a host with loopback alone.
    host = namespace()
    pingpong = [*host.wrapper, *fabric.wrapper, "fi_pingpong", "-p", "psm2", "-e", "rdm", "-c"]
    server = spawn(*pingpong, "-I", "5")
    wait_until(lambda: ":47592" in host.run("ss", "-Hltn").stdout, "the server to listen")
    client = spawn(*pingpong, "-I", "5", "127.0.0.1")
    assert (client.wait(), server.wait()) == (0, 0)
    assert re.findall(r"(?m)^(\w+) +5 +=5 ", client.output) == [
        "64",
        "256",
        "1k",
        "4k",
        "64k",
        "1m",
    ]
