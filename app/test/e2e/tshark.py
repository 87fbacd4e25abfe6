# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Reads a capture with Wireshark's Omni-Path dissector."""

from harness import run

FIELDS = {
    "length": "frame.len",
    "words": "opa.length",
    "source": "opa.9b.slid",
    "destination": "opa.9b.dlid",
    "sc": "opa.9b.sc",
    "pkey": "opa.bth.p_key",
    "qp": "opa.bth.destqp",
    "fecn": "opa.bth.fcn",
    "becn": "opa.bth.bcn",
    "jkey": "opa.kdeth.j_key",
}


def number(text):
    """None for a field that the packet lacks: only PSM2's opcodes get their KDETH decoded."""
    return int(text, 0) if text else None


def decode(path):
    """The packets that tshark takes for well-formed Omni-Path."""
    options = [f"-e{field}" for field in FIELDS.values()]
    lines = run("tshark", "-r", path, "-Y", "opa && !_ws.malformed", "-Tfields", *options).stdout
    rows = (line.split("\t") for line in lines.splitlines())
    return [{name: number(text) for name, text in zip(FIELDS, row, strict=True)} for row in rows]
