# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""The call graph of a shared object with debugging information, from objdump's listing."""

import linecache
import re
from dataclasses import dataclass, field
from pathlib import Path

from harness import run

FUNCTION = re.compile(r"([0-9a-f]+) <(.+)>:")
PLACE = re.compile(r"(/.+):(\d+)(?: \(discriminator \d+\))?")
INSTRUCTION = re.compile(r" +([0-9a-f]+):\t(?:(?:notrack|bnd|lock|data16|cs) )*(\w+) *(.*)")
REFERENCE = re.compile(r"([0-9a-f]+) <")


@dataclass
class Instruction:
    address: int
    mnemonic: str
    operands: str
    file: Path
    line: int

    @property
    def is_indirect(self):
        return self.mnemonic in ("call", "jmp") and self.operands.startswith("*")

    @property
    def source(self):
        return linecache.getline(str(self.file), self.line).strip()

    def __str__(self):
        return f"{self.file.name}:{self.line}: {self.mnemonic} {self.operands}"


@dataclass(eq=False)
class Function:
    name: str
    instructions: list = field(default_factory=list)
    # What it calls, jumps into or takes the address of. A library's function is NAME@plt.
    uses: set = field(default_factory=set)


def disassemble(binary):
    """Returns the functions. Static ones may share a name."""
    options = ["--disassemble", "--line-numbers", "--no-show-raw-insn"]
    functions, owners = [], {}
    file, number = Path(), 0
    for line in run("objdump", *options, binary, timeout=120).stdout.splitlines():
        if match := INSTRUCTION.fullmatch(line):
            address = int(match[1], 16)
            functions[-1].instructions.append(
                Instruction(address, match[2], match[3], file, number)
            )
            owners[address] = functions[-1]
        elif match := PLACE.fullmatch(line):
            file, number = Path(match[1]), int(match[2])
        elif match := FUNCTION.fullmatch(line):
            functions.append(Function(match[2]))

    for function in functions:
        for instruction in function.instructions:
            match = REFERENCE.search(instruction.operands)
            if match and (used := owners.get(int(match[1], 16))):
                function.uses.add(used)
    return functions
