# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""
devtools/add-to-dpdk.sh, on the source of the installed DPDK.

DPDK's own build compiles the driver and the suites. Compiling DPDK too would take minutes, so
they run with the installed libraries and our build of the runner, which come from that source.
"""

import json
import shlex
from pathlib import Path

from harness import BUILD, DPDK_SOURCE, ROOT, run

ADD = ROOT / "devtools/add-to-dpdk.sh"
BUILD_DEADLINE = 900
ARCHIVES = ["app/test/hfi1/libhfi1_suites.a", "drivers/librte_net_hfi1.a"]
OPTIONS = """-Denable_drivers=net/hfi1 -Denable_apps=test -Ddisable_libs=* -Dplatform=generic
    -Doptimization=0 -Dwerror=true -Dc_args=-Wno-invalid-pch"""
SUITE = "hfi1_stats_autotest"


def precompile_intrinsics(build):
    """Halves the build. Every file starts with rte_config.h, and gcc prefers a compiled one."""
    commands = json.loads((build / "compile_commands.json").read_text())
    command = next(each for each in commands if Path(each["file"]).name == "hfi1_vdev.c")
    words = shlex.split(command["command"])
    header = ROOT / "config/intrinsics.h"
    run(*words[: words.index("-MD")], header, "-o", "rte_config.h.gch", cwd=build)


def test_the_driver_and_its_suites_build_inside_dpdk(tmp_path):
    tree = tmp_path / "dpdk"
    run("cp", "--recursive", "--symbolic-link", DPDK_SOURCE.resolve(), tree)

    run(ADD, "dpdk", cwd=tmp_path)
    run(ADD, tree)
    assert (tree / "drivers/net/meson.build").read_text().count("hfi1") == 1

    build = tree / "build"
    run("meson", "setup", build, tree, *OPTIONS.split(), timeout=BUILD_DEADLINE)
    precompile_intrinsics(build)
    run("ninja", *ARCHIVES, cwd=build, timeout=BUILD_DEADLINE)
    link = run("ninja", "-t", "commands", "-s", "app/test/dpdk-test", cwd=build).stdout
    whole = link.split("--whole-archive")[1].split("--no-whole-archive")[0].split()
    assert set(ARCHIVES) <= set(whole)

    runner = ["-Wl,--whole-archive", BUILD / "app/test/librunner.a", *ARCHIVES]
    libraries = run("pkg-config", "--libs", "libdpdk").stdout.split()
    libraries += ["-lrte_bus_vdev", "-lrte_net_ring", "-lm"]
    run("gcc", *runner, "-Wl,--no-whole-archive", *libraries, "-o", "runner", cwd=build)
    eal = ["--no-huge", "-m", "512", "--no-pci", "--no-shconf"]
    assert "Test OK" in run(build / "runner", *eal, env={"DPDK_TEST": SUITE}, timeout=300).stdout


def test_another_directory_is_refused(tmp_path):
    result = run(ADD, tmp_path, check=False)

    assert result.returncode == 1
    assert "is not a source tree of DPDK" in result.stderr
    assert list(tmp_path.iterdir()) == []
