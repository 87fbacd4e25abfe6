# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Fixtures for DPDK's examples."""

import shutil

import pytest
from harness import DPDK_SOURCE, run
from testpmd import PLUGIN_ARGUMENTS, PLUGIN_ENVIRONMENT, eal_arguments


@pytest.fixture
def example(spawn, tmp_path):
    """example(name, vdevs, *options) builds one by its own Makefile, and starts it."""

    def start(name, vdevs, *options, lcores=1, wrapper=()):
        for directory in (name, "common"):
            shutil.copytree(DPDK_SOURCE / "examples" / directory, tmp_path / directory)
        # LDFLAGS come after the Makefile's -O3, which takes several times as long.
        run("make", "-C", tmp_path / name, "LDFLAGS=-O0", timeout=300)
        return spawn(
            *wrapper,
            next((tmp_path / name / "build").glob("*-shared")),
            *PLUGIN_ARGUMENTS,
            *eal_arguments(*vdevs, lcores=lcores),
            "--",
            *options,
            env=PLUGIN_ENVIRONMENT,
        )

    return start


@pytest.fixture
def links(fabric):
    """Two ports. Each meets only the same port of another program."""
    return [f"net_hfi1_{n},fabric={fabric},segment={n}" for n in range(2)]
