# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""`dpdk-hfi1 run`: the command's life, and the device and sysfs that it sees."""

import shutil
import signal
import sys
from pathlib import Path

import pytest
from harness import TOOL, run, tool, wait_until
from psm2 import open_endpoint

DEVICE = "/sys/class/infiniband/hfi1_0"

# Opens a context by the numbers of Linux rdma_user_ioctl.h, with none of our headers.
OPEN_CONTEXT = """
import ctypes, fcntl, os, select, struct
fd = os.open("/dev/hfi1_0", os.O_RDWR)
fcntl.ioctl(fd, 0xC01C1BE1, struct.pack("I24x", 6 << 16 | 3))
base = fcntl.ioctl(fd, 0x40781BE3, bytes(120))
libc = ctypes.CDLL(None)
libc.mmap.restype = ctypes.c_void_p
def free_contexts():
    print("free", open("/sys/class/infiniband/hfi1_0/nfreectxts").read(), end="")
"""
CLOSE_IN_STEPS = """
status_token, = struct.unpack_from("q", base, 80)
page = libc.mmap(None, 4096, 1, 1, fd, ctypes.c_int64(status_token))
os.close(fd)
free_contexts()
libc.munmap(ctypes.c_void_p(page), 4096)
free_contexts()
"""
MAP_IN_CHILD = """
status_token, = struct.unpack_from("q", base, 80)
if os.fork() == 0:
    page = libc.mmap(None, 4096, 1, 1, fd, ctypes.c_int64(status_token))
    print("port status", hex(ctypes.c_uint64.from_address(page + 8).value & 0xC0))
else:
    os.wait()
"""
WAIT = """
waiter = select.{}()
waiter.register(fd, select.POLLIN)
print("before", waiter.poll(0))
print("after", waiter.poll() == [(fd, select.POLLIN)], waiter.poll(0) == [(fd, select.POLLIN)])
"""


def shell(fabric, script, *options):
    return run(*fabric.wrapper_with(*options), "sh", "-ec", script, TOOL, fabric).stdout.split()


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (["sh", "-c", "exit 7"], 7),
        (["sh", "-c", "kill $$"], 143),
        (["/no/such"], 127),
        (["/"], 126),
    ],
)
def test_the_exit_status_is_the_commands(fabric, command, status):
    assert run(*fabric.wrapper, *command, check=False).returncode == status
    assert "there is no fabric" in tool("show", fabric, check=False).stderr


def test_arguments_and_input_pass_untouched(fabric):
    words = ["--help", "a b", "--", "$HOME"]
    result = run(*fabric.wrapper, "sh", "-c", 'cat; printf "|%s" "$@"', "sh", *words, input="in")
    assert result.stdout.split("|") == ["in", *words]


def test_a_signal_reaches_the_command(fabric, spawn):
    script = "trap 'exit 9' TERM; echo ready; while sleep 0.01; do :; done"
    process = spawn(*fabric.wrapper, "sh", "-c", script)
    process.expect("ready")
    process.signal(signal.SIGTERM)
    assert process.wait() == 9


def test_a_killed_run_leaves_nothing(fabric, spawn):
    process, _ = open_endpoint(spawn, fabric)
    process.signal(signal.SIGKILL)
    wait_until(lambda: tool("show", fabric, check=False).returncode != 0, "the fabric to go")
    assert list(Path("/dev/shm").glob(f"*{fabric}*")) == []


def test_it_works_from_a_directory_with_a_blank(fabric, tmp_path):
    directory = tmp_path / "my tools: $x"
    directory.mkdir()
    moved = shutil.copy(TOOL, directory)
    shutil.copy(TOOL.with_name("libdpdk-hfi1-preload.so"), directory)
    assert run(moved, "run", fabric, "--", "cat", f"{DEVICE}/ports/1/lid").stdout == "0x1\n"


def test_common_tools_see_the_adapter(fabric):
    script = f"""
        test -c /dev/hfi1_0; test ! -e /dev/hfi1_1
        ls /sys/class/infiniband
        basename $(readlink -f {DEVICE}/device)
        cat {DEVICE}/device/vendor
        grep -rlx 0x8001 {DEVICE}/ports
        cd {DEVICE}/ports/1/vl2mtu; cat ../../../nctxts; read mtu <0; echo $mtu
        (echo 5 >{DEVICE}/ports/1/lid) 2>/dev/null || echo read-only
    """
    expected = ["hfi1_0", "0000:81:00.0", "0x8086", f"{DEVICE}/ports/1/pkeys/0", "9", "2048"]
    assert shell(fabric, script, "--contexts=9", "--mtu=2048") == [*expected, "read-only"]


def test_sysfs_follows_the_adapter(fabric):
    script = f"""
        "$0" inject "$1" lid-change 0x2a; "$0" inject "$1" link-down
        cat {DEVICE}/ports/1/lid {DEVICE}/ports/1/state
    """
    assert shell(fabric, script) == ["0x2a", "1:", "DOWN"]


def test_a_mapping_keeps_its_context(fabric):
    wrapper = fabric.wrapper_with("--contexts=3")
    result = run(*wrapper, sys.executable, "-c", OPEN_CONTEXT + CLOSE_IN_STEPS)
    assert result.stdout == "free 2\nfree 3\n"


def test_another_process_can_map_a_context(fabric):
    result = run(*fabric.wrapper, sys.executable, "-c", OPEN_CONTEXT + MAP_IN_CHILD)
    assert result.stdout == "port status 0xc0\n"


@pytest.mark.parametrize("call", ["poll", "epoll"])
def test_a_packet_ends_a_wait(fabric, spawn, call):
    waiting = spawn(*fabric.wrapper, sys.executable, "-c", OPEN_CONTEXT + WAIT.format(call))
    waiting.expect(r"before \[\]")
    sender, address = open_endpoint(spawn, fabric)
    # A PSM2 address starts with the LID, and both programs have their adapter's first context.
    sender.type("1" + address[1:])
    waiting.expect("after True True")
