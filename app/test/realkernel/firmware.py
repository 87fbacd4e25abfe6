# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Usage: firmware.py DIRECTORY

Writes the four images that the module asks for. They have no code, only a header that passes
Linux firmware.c verify_css_header.
"""

import struct
import sys
from pathlib import Path

# Lengths, in words of four bytes
HEADER, KEY, EXPONENT, AUGMENTATION, CODE = 161, 64, 1, 66, 2
MODULE_TYPE, HEADER_VERSION, VENDOR = 6, 0x10000, 0x8086


def main(directory: Path) -> None:
    fields = (MODULE_TYPE, HEADER, HEADER_VERSION, 0, VENDOR, 0, HEADER + CODE, KEY, KEY, EXPONENT)
    image = struct.pack("<10I", *fields).ljust(4 * (HEADER + AUGMENTATION + CODE), bytes(1))
    directory.mkdir(exist_ok=True)
    for name in "dc8051", "fabric", "pcie", "sbus":
        (directory / f"hfi1_{name}.fw").write_bytes(image)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
