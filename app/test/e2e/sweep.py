# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Sends frames of many lengths both ways between two stock testpmds, and compares what arrives."""

import random
import struct
from collections.abc import Sequence
from dataclasses import dataclass

from harness import DEADLINE, wait_until

EVERY_LENGTH = range(14, 1515)
# What a port logs for others to greet it by.
PEER = r"peer=(\w+:\d+)"
ADDRESSES = ("02:00:00:00:5e:01", "02:00:00:00:5e:02")
LOCAL_ETHER_TYPE = b"\x88\xb5"
PCAP_HEADER = struct.pack("=IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 1)
PCAP_RECORD = struct.Struct("=8xII")


@dataclass(frozen=True)
class End:
    """The devargs of a port, and the words before the command that runs it."""

    devargs: str
    wrapper: Sequence = ()


def write_pcap(path, frames):
    records = (PCAP_RECORD.pack(len(frame), len(frame)) + frame for frame in frames)
    path.write_bytes(PCAP_HEADER + b"".join(records))


def read_pcap(path):
    content, offset = path.read_bytes(), len(PCAP_HEADER)
    while offset < len(content):
        length, _ = PCAP_RECORD.unpack_from(content, offset)
        offset += PCAP_RECORD.size + length
        yield content[offset - length : offset]


class Sweep:
    """
    testpmd    starts a Testpmd, as the fixture of that name does
    directory  takes the frames, and is seen by both ends
    by_peer    makes the second end greet the first, with peer=
    """

    def __init__(self, testpmd, ends, directory, lengths=EVERY_LENGTH, by_peer=False):
        self._directory = directory
        self._sent = [self._make_frames(side, lengths) for side in (0, 1)]
        longest = max(*lengths, *EVERY_LENGTH)
        self.programs = []
        for side, end in enumerate(ends):
            peer = f",peer={self.programs[0].expect(PEER)[1]}" if by_peer and side else ""
            program = testpmd(
                f"net_hfi1_0,{end.devargs},mac={ADDRESSES[side]}{peer}",
                f"net_pcap0,rx_pcap={directory}/sent{side},tx_pcap={directory}/received{side}",
                options=[
                    "--no-flush-rx",
                    "--disable-link-check",
                    f"--mbuf-size={max(longest + 256, 2176)}",
                    f"--max-pkt-len={longest}",
                ],
                wrapper=end.wrapper,
                wait=False,
            )
            self.programs.append(program)
        for program in self.programs:
            program.wait_for_prompt()

    def _make_frames(self, side, lengths):
        header = bytes.fromhex((ADDRESSES[1 - side] + ADDRESSES[side]).replace(":", ""))
        content = random.Random(side)
        frames = [header + LOCAL_ETHER_TYPE + content.randbytes(n - 14) for n in lengths]
        write_pcap(self._directory / f"sent{side}", frames)
        return frames

    def linked(self):
        return all(program.info()["Link status"] == "up" for program in self.programs)

    def verify(self):
        """Every frame arrives whole, once, in order and counted."""
        wait_until(self.linked, "the ports to find each other")
        count = len(self._sent[0])
        for program in self.programs:
            # testpmd drops what a port refuses, unless it is told to try again.
            program.command("set fwd io retry")
            program.command(f"set burst tx delay 100 retry {DEADLINE * 10_000}")
        for program in self.programs:
            program.command("start")
        for program in self.programs:
            wait_until(lambda p=program: p.stats(1)["tx_packets"] >= count, f"{count} frames")
        for side, program in enumerate(self.programs):
            program.command("stop")
            program.command("port stop 1")
            sent = self._sent[1 - side]
            received = list(read_pcap(self._directory / f"received{side}"))
            assert list(map(len, received)) == list(map(len, sent)), "frames are lost or misplaced"
            wrong = [len(a) for a, b in zip(sent, received, strict=True) if a != b]
            assert not wrong, f"frames of these lengths are damaged: {wrong}"
            stats = program.stats()
            assert stats["rx_packets"] == stats["tx_packets"] == count, stats
            assert stats["rx_bytes"] == stats["tx_bytes"] == sum(map(len, sent)), stats
            assert stats["rx_missed"] == stats["rx_errors"] == stats["tx_errors"] == 0, stats
