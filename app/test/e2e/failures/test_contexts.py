# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""A port holds the contexts that its queues need, and no more."""


def test_a_port_with_fewer_queues_makes_room_for_the_next(fabric, testpmd, tmp_path):
    devargs = f"unit=0,rendezvous={tmp_path}"
    program = testpmd(
        f"net_hfi1_0,{devargs}",
        wrapper=fabric.wrapper_with("--contexts=8"),
        options=["--rxq=7", "--txq=7", "--forward-mode=rxonly"],
    )

    def contexts_with(rx_queues, tx_queues):
        for line in ("stop all", f"config all rxq {rx_queues}", f"config all txq {tx_queues}"):
            program.command(f"port {line}")
        program.command("port start all")
        return len(fabric.adapters()[0]["contexts"])

    assert contexts_with(7, 7) == 8
    assert contexts_with(1, 3) == 4
    assert contexts_with(5, 2) == 6
    assert contexts_with(1, 1) == 2
    assert "Port 1 is attached" in program.command(f"port attach net_hfi1_1,{devargs}")
    assert contexts_with(3, 3) == 8
    for port in range(2):
        program.wait_for_link(port)
    program.send_bursts()
    for port in range(2):
        program.wait_for_xstat("rx_good_packets", 3 * 32, port)
        assert program.stats(port)["rx_missed"] == 0
