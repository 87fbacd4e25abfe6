# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""
Usage: tagger.py PARENT NAME TAG...

Stands in for a VLAN interface, since a kernel may lack 8021q. Frames of the TAP NAME go out on
PARENT with these tags, each 8 hex digits, and with their offloads still to be done.
"""

import contextlib
import fcntl
import os
import select
import socket
import struct
import sys

TUNSETIFF, TUNSETOFFLOAD = 0x400454CA, 0x400454D0
TAP_WITH_HEADERS, CHECKSUM_AND_TSO = 0x5002, 0x7
SOL_PACKET, PACKET_AUXDATA, PACKET_VNET_HDR, PACKET_IGNORE_OUTGOING = 263, 8, 15, 23
SO_RCVBUFFORCE, ETH_P_ALL = 33, 3
HEADER = struct.Struct("=BBHHHH")
AUXDATA = struct.Struct("=16xHH")
TAGS_AT = HEADER.size + 12
LONGEST = 1 << 17


def replace_tags(frame, length, tags):
    flags, kind, headers, segment, start, offset = HEADER.unpack_from(frame)
    shift = len(tags) - length
    header = HEADER.pack(
        flags, kind, headers and headers + shift, segment, start and start + shift, offset
    )
    return b"".join((header, frame[HEADER.size : TAGS_AT], tags, frame[TAGS_AT + length :]))


def main(parent, name, *words):
    tags = bytes.fromhex("".join(words))
    tap = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH22x", name.encode(), TAP_WITH_HEADERS))
    fcntl.ioctl(tap, TUNSETOFFLOAD, CHECKSUM_AND_TSO)
    wire = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    for option in (PACKET_AUXDATA, PACKET_VNET_HDR, PACKET_IGNORE_OUTGOING):
        wire.setsockopt(SOL_PACKET, option, 1)
    wire.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 16 << 20)
    wire.bind((parent, ETH_P_ALL))
    print("ready", flush=True)

    while True:
        readable, _, _ = select.select([tap, wire], [], [])
        if tap in readable:
            wire.send(replace_tags(os.read(tap, LONGEST), 0, tags))
        if wire in readable:
            # Linux has taken the outer tag off.
            frame, [(_, _, auxdata)], _, _ = wire.recvmsg(LONGEST, socket.CMSG_SPACE(AUXDATA.size))
            tag, kind = AUXDATA.unpack(auxdata)
            if struct.pack("!HH", kind, tag) == tags[:4] and frame.startswith(tags[4:], TAGS_AT):
                with contextlib.suppress(OSError):  # until it is up
                    os.write(tap, replace_tags(frame, len(tags) - 4, b""))


if __name__ == "__main__":
    main(*sys.argv[1:])
