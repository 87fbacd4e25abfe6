# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Fixtures. Each cleans up after its test, whatever the outcome."""

import os
import secrets
import shlex
import signal
import tempfile
from pathlib import Path

import pytest
from harness import SKIP_PREFIX, Fabric, Namespace, Process, run, skip_without, tool
from release import build_release
from testpmd import Testpmd
from worker import Worker

SHOWN_OUTPUT = 8000
HUGE_PAGES = Path("/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages")
HUGE_MEGABYTES = 512


def unique_name():
    return f"test-{secrets.token_hex(4)}"


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the endurance tests at full length")
    parser.addoption("--seed", type=int, default=1, help="the first seed of the chaos runs")


def pytest_configure():
    """Programs inherit an ignored signal, as under nohup, but not a handler that does nothing."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    """Fails a skip that names no privilege, and shows a failed test's programs."""
    report = (yield).get_result()
    if report.skipped and SKIP_PREFIX not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"a test may skip only through skip_without(): {report.longrepr}"
    if report.failed:
        for process in item.funcargs.get("processes", []):
            text = f"{shlex.join(process.arguments)}\n{process.output[-SHOWN_OUTPUT:]}"
            report.sections.append((f"process {process.pid}", text))


@pytest.fixture(autouse=True)
def runtime_directory(monkeypatch):
    """Holds DPDK's runtime files. Unlike tmp_path, it is short enough for socket names."""
    with tempfile.TemporaryDirectory(prefix="hfi1-") as directory:
        monkeypatch.setenv("RUNTIME_DIRECTORY", directory)
        yield Path(directory)


@pytest.fixture
def new_fabric():
    """new_fabric() gives one more Fabric, not yet made."""
    fabrics = []

    def make():
        fabrics.append(Fabric(unique_name()))
        return fabrics[-1]

    yield make
    for fabric in fabrics:
        # Fails if the test never used the fabric, or removed it.
        tool("remove", fabric, check=False)


@pytest.fixture
def fabric(new_fabric):
    return new_fabric()


@pytest.fixture
def processes(new_fabric):
    """Asks for new_fabric so that programs end before their fabrics are removed."""
    started = []
    yield started
    for process in reversed(started):
        process.close()


@pytest.fixture
def spawn(processes):
    """spawn(*command) starts a Process."""

    def start(*command, **options):
        processes.append(Process(*command, **options))
        return processes[-1]

    return start


@pytest.fixture
def testpmd(processes):
    """testpmd(*vdevs) starts a Testpmd and, unless wait is false, waits for its prompt."""

    def start(*vdevs, wait=True, prefix=None, **options):
        process = Testpmd(*vdevs, prefix=prefix or unique_name(), **options)
        processes.append(process)
        if wait:
            process.wait_for_prompt()
        return process

    return start


@pytest.fixture
def worker(processes):
    """worker() starts a Worker and, unless wait is false, waits until it is ready."""

    def start(wait=True, **options):
        # Tests start thousands, which could not all keep a terminal.
        for dead in [p for p in processes if isinstance(p, Worker) and p.killed]:
            processes.remove(dead)
            dead.close()
        processes.append(Worker(**options))
        return processes[-1].ready() if wait else processes[-1]

    return start


@pytest.fixture(scope="session")
def release():
    """The release as a Build: worker(wrapper=release.wrapper), release.tool("show"), and so on."""
    return build_release()


@pytest.fixture
def namespace(spawn):
    """namespace() gives a new network Namespace."""
    if run("unshare", "--net", "true", check=False).returncode != 0:
        skip_without("root, to make network namespaces")
    return lambda: Namespace(spawn)


def add_huge_pages(count):
    """Returns how many the kernel gave. Relative, since others may change the pool meanwhile."""
    before = int(HUGE_PAGES.read_text())
    HUGE_PAGES.write_text(str(max(before + count, 0)))
    return int(HUGE_PAGES.read_text()) - before


@pytest.fixture
def huge_memory(processes, tmp_path):
    """The `memory` for programs that share it with a secondary process."""
    directory = tmp_path / "huge"
    directory.mkdir()
    mount = ("mount", "-t", "hugetlbfs", "-o", "pagesize=2M", "none", directory)
    if not os.access(HUGE_PAGES, os.W_OK) or run(*mount, check=False).returncode != 0:
        skip_without("root, to reserve huge pages")
    added = add_huge_pages(HUGE_MEGABYTES // 2)
    yield (f"--huge-dir={directory}",)
    for process in reversed(processes):
        process.kill()
    run("umount", directory)
    add_huge_pages(-added)
