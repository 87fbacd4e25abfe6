# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Drives two psm2-exchange programs: traffic from software that was written for silicon."""

import re

from harness import BUILD

EXCHANGE = BUILD / "app/test/psm2-exchange"


def open_endpoint(spawn, fabric, *options, env=None):
    """Returns the program, with its context open, and its PSM2 address."""
    program = spawn(*fabric.wrapper_with(*options), EXCHANGE, env=env)
    return program, program.expect(r"address (\w+)\n")[1]


class Exchange:
    """Each side has an adapter of its own, numbered as the side is, with `options` of its own."""

    def __init__(self, spawn, fabric, options=((), ()), env=None):
        sides = [open_endpoint(spawn, fabric, *own, env=env) for own in options]
        self.programs, self._addresses = zip(*sides, strict=True)

    def start(self):
        for program, peer in zip(self.programs, reversed(self._addresses), strict=True):
            program.type(peer)
        return self

    def verify_round(self):
        """Waits for a round of every size that begins after this call."""
        for program in self.programs:
            done = len(re.findall(r"round \d+ verified", program.output))
            program.expect(f"round {done + 2} verified")

    def finish(self):
        self.programs[0].type("end")
        assert [program.wait() for program in self.programs] == [0, 0]
