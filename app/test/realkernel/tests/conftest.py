# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Fixtures, for the guest. Each test finds hfi1 as it was at boot, and both ports Active."""

import secrets
import shutil
import stat
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from harness import PLUGIN, TOOL, run
from reporting import REPORT
from rig import Frames, inject, load, manage, statistics
from testpmd import PROMPT, Testpmd

SHOWN_OUTPUT = 6000
MARKERS = {
    "quick": "is part of devtools/test.sh",
    "host": "runs on every kernel and hardware of the full run on which ports work",
    "unfixed": "needs a kernel that maps the wrong credit page, behind an IOMMU",
    "no_eager": "needs a kernel that cannot map the eager buffers: 6.16 or later, with no IOMMU",
    "cabled": "needs a guest whose adapters are joined directly, and not yet Active",
    "violations": "breaks a rule of the chip on purpose",
    "upsets": "leaves faults or settings behind, which a link bounce undoes",
    "spoils": "leaves something behind that only loading the module undoes",
    "loads": "begins by loading the module with parameters of its own",
}


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="send a gigabyte in each transfer")


def pytest_configure(config):
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


def markers(test):
    return {marker.name for marker in test.iter_markers()}


def pytest_collection_modifyitems(items):
    """Loading is slow, and a test that loads needs nothing undone first."""
    items.sort(key=lambda test: ("loads" in markers(test), "spoils" in markers(test)))


class Adapters:
    """What the tests so far have left behind."""

    def __init__(self):
        self.left = set()
        self.failures = 0
        self.violations = [0, 0]

    def restore(self, loads, failures):
        spoilt = self.left & {"spoils", "loads"} or failures != self.failures
        self.failures = failures
        if not spoilt and "upsets" not in self.left:
            return
        for unit in (0, 1):
            inject(unit, "resume; drop 0; fecn 0; corrupt 0")
        if loads:
            return
        if spoilt:
            load()
            return
        for unit in (0, 1):
            inject(unit, "plug")
            manage(unit, "up")
            manage(unit, "bounce")
        for unit in (0, 1):
            manage(unit, "up", f"lid={unit + 1}", "lmc=0")


def let_nobody_run(*programs):
    """The checkout may be private."""
    for program in programs:
        for path in program, *program.parents:
            mode = stat.S_IMODE(path.stat().st_mode)
            if mode & 0o005 != 0o005:
                path.chmod(mode | 0o005)


def remove_other_drivers():
    """EAL loads every installed driver, which takes each program many seconds here."""
    needed = run("ldd", shutil.which("dpdk-testpmd"), PLUGIN).stdout
    needed += "librte_mempool_ring.so librte_net_pcap.so"
    for driver in list(Path("/usr/lib/x86_64-linux-gnu/dpdk").glob("pmds-*/*")):
        if driver.name.partition(".")[0] + ".so" not in needed:
            driver.unlink()


@pytest.fixture(scope="session")
def adapters():
    if not Path("/run/realkernel/settings").exists():
        pytest.exit("these tests run only in the guest; use devtools/realkernel.sh", 2)
    # These change the guest's view of the files, not the host's.
    let_nobody_run(PLUGIN, TOOL, REPORT, Path(shutil.which("rk-frames")))
    remove_other_drivers()
    return Adapters()


@pytest.fixture(autouse=True)
def fresh_adapters(request, adapters):
    marked = markers(request.node)
    adapters.restore("loads" in marked, request.session.testsfailed)
    adapters.left = marked
    yield
    before = adapters.violations
    adapters.violations = [statistics(unit)["violations"] for unit in (0, 1)]
    assert "violations" in marked or adapters.violations == before, "see the log named device"


@pytest.fixture
def rendezvous():
    directory = tempfile.mkdtemp()
    run("chmod", "1777", directory)
    yield directory
    shutil.rmtree(directory)


@pytest.fixture
def programs(rendezvous):
    """Ends the programs that are added to it, and shows what they printed.

    It asks for rendezvous so that no port is still writing there when that is removed.
    """

    def show(program):
        print((program.log() if isinstance(program, Frames) else program.output)[-SHOWN_OUTPUT:])

    with ExitStack() as stack:

        def add(program):
            stack.callback(show, program)
            stack.callback(program.close)
            return program

        yield add


@pytest.fixture
def frames(programs, rendezvous):
    def start(devargs="", units=(0, 1), **options):
        ports = [f"unit={unit},rendezvous={rendezvous}{devargs}" for unit in units]
        program = programs(Frames(ports, **options))
        program.expect("done\n", timeout=90)
        return program

    return start


@pytest.fixture
def testpmd(programs):
    def start(*vdevs, **options):
        # The prompt takes longer here than a caller that waits by itself would allow.
        options.pop("wait", None)
        options.setdefault("prefix", secrets.token_hex(4))
        program = programs(Testpmd(*vdevs, **options))
        program.expect(PROMPT, timeout=120)
        return program

    return start
