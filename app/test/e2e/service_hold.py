# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Stops a program's control threads from outside, as a debugger does, while the rest runs on."""

import contextlib
import ctypes
import errno
import os

from harness import skip_without, wait_until

# Linux ptrace.h, wait.h and asm/unistd_64.h
PTRACE_DETACH = 17
PTRACE_SEIZE = 0x4206
PTRACE_INTERRUPT = 0x4207
WAIT_FOR_THREADS = 0x40000000
FUTEX = "202"

libc = ctypes.CDLL(None, use_errno=True)


def ptrace(request, thread):
    if libc.ptrace(request, int(thread.name), None, None) == 0:
        return
    if ctypes.get_errno() == errno.EPERM:
        skip_without("ptrace, to stop one thread")
    raise OSError(ctypes.get_errno(), f"ptrace {request:#x}")


def stop_if_asleep(thread):
    """In the middle of a pass it might hold a gate, which would stop the bursts too."""
    ptrace(PTRACE_SEIZE, thread)
    ptrace(PTRACE_INTERRUPT, thread)
    os.waitpid(int(thread.name), WAIT_FOR_THREADS)
    asleep = (thread / "syscall").read_text().split()[0] == FUTEX
    if not asleep:
        ptrace(PTRACE_DETACH, thread)
    return asleep


@contextlib.contextmanager
def control_thread_held(process):
    thread = process.threads()["hfi1-ctl-0"]
    wait_until(lambda: stop_if_asleep(thread), "the control thread to sleep")
    try:
        yield
    finally:
        ptrace(PTRACE_DETACH, thread)
