# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""A fabric's files when they are damaged, have no room, or are within another user's reach."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest
from harness import TOOL, run, skip_without, tool, wait_until
from psm2 import open_endpoint

USES = [["show"], ["inject", "halt"], ["capture", "-"], ["run", "--", "true"]]
VERSION_OFFSET = 8
OWNER, STRANGER = 61001, 61002


def overwrite(path, offset, content):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)


def replace_with_link(path):
    path.symlink_to(path.rename(path.with_name("elsewhere")))


# The file, what befalls it, and the cause that every command then names.
DAMAGE = {
    "empty": ("switch", lambda path: os.truncate(path, 0), "switch is truncated"),
    "truncated": ("switch", lambda path: os.truncate(path, 4096), "switch is truncated"),
    "foreign": ("switch", lambda path: overwrite(path, 0, b"\x7fELF"), "is a foreign file"),
    "newer": ("switch", lambda path: overwrite(path, VERSION_OFFSET, b"\x63"), "another version"),
    "link": ("switch", replace_with_link, "is a foreign file"),
    "no-settings": ("settings", Path.unlink, "settings: No such file"),
    "empty-settings": ("settings", lambda path: path.write_text(""), "empty or truncated"),
    "binary-settings": ("settings", lambda path: path.write_bytes(bytes(99)), "is not text"),
    "newer-settings": ("settings", lambda path: path.write_text("version = 99\n"), "version 99"),
    "linked-settings": ("settings", replace_with_link, "symbolic links"),
    "open-directory": (".", lambda path: path.chmod(0o755), "other users can enter"),
}


class Host:
    """A mount namespace with a /dev/shm of its own, and the tool where any user can run it."""

    def __init__(self, spawn, directory):
        script = "mount -t tmpfs -o mode=1777 none /dev/shm && echo ready && exec sleep infinity"
        holder = spawn("unshare", "--mount", "sh", "-c", script)
        holder.expect("ready")
        self._enter = ["nsenter", "--mount", "--target", holder.pid]
        self.shm = Path(f"/proc/{holder.pid}/root/dev/shm")
        directory.chmod(0o755)
        self.program = shutil.copy(TOOL, directory)
        shutil.copy(TOOL.with_name("libdpdk-hfi1-preload.so"), directory)
        os.chmod(self.program, 0o755)

    def run(self, user, *command):
        become = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"]
        return run(*self._enter, *become, *command, check=False)

    def tool(self, user, *arguments):
        return self.run(user, self.program, *arguments)

    def leave_free(self, kilobytes):
        status = os.statvfs(self.shm)
        used = (status.f_blocks - status.f_bfree) * status.f_frsize // 1024
        run(*self._enter, "mount", "-o", f"remount,size={used + kilobytes}k", "/dev/shm")


@pytest.fixture
def host(spawn, runtime_directory):
    if os.geteuid() != 0 or run("unshare", "--mount", "true", check=False).returncode != 0:
        skip_without("root, to mount file systems and act as other users")
    return Host(spawn, runtime_directory)


@pytest.mark.parametrize(("name", "damage", "cause"), DAMAGE.values(), ids=DAMAGE)
def test_damage_is_named_and_can_be_removed(fabric, name, damage, cause):
    directory = fabric.create().directory()
    damage(directory / name)
    for command, *rest in USES:
        result = tool(command, fabric, *rest, check=False)
        assert result.returncode == 1
        assert cause in result.stderr
    tool("remove", fabric)
    assert not directory.exists()
    run(*fabric.wrapper, "true")


def test_a_damaged_fabric_hides_no_other(new_fabric):
    damaged, sound = new_fabric().create(), new_fabric().create()
    os.truncate(damaged.directory() / "switch", 100)
    result = tool("show", "--json", check=False)
    shown = {fabric["name"]: fabric for fabric in json.loads(result.stdout)["fabrics"]}
    assert result.returncode == 1
    assert "is truncated" in shown[damaged.name]["error"]
    assert shown[sound.name]["adapters"] == []


@pytest.mark.parametrize("length", [0, 16, 4096, 65536])
def test_a_truncated_context_is_no_bus_error_for_others(fabric, spawn, length):
    owner, address = open_endpoint(spawn, fabric)
    # Nothing can protect a process that has the file mapped already.
    os.killpg(owner.pid, signal.SIGSTOP)
    (context,) = fabric.directory().glob("context-*")
    os.truncate(context, length)
    open_endpoint(spawn, fabric)[0].type(address)
    wait_until(lambda: fabric.total("drop_no_context") > 0, "packets for it to be dropped")
    fabric.inject("link-bounce", "--ms=0")


def test_removal_follows_no_link(fabric, tmp_path):
    (tmp_path / "precious").touch()
    (fabric.create().directory() / "link").symlink_to(tmp_path)
    tool("remove", fabric)
    assert (tmp_path / "precious").exists()


def test_a_full_file_system_leaves_nothing_half_made(host):
    for kilobytes in (4, 8, 64):
        host.leave_free(kilobytes)
        for words in (["create", "a"], ["run", "a", "--", "true"]):
            result = host.tool(OWNER, *words)
            assert result.returncode == 1
            assert "the shared-memory file system is full" in result.stderr
            assert list(host.shm.iterdir()) == []


def test_a_full_file_system_refuses_contexts_and_captures(host):
    assert host.tool(OWNER, "create", "a").returncode == 0
    host.leave_free(64)
    for words in (["capture", "a", "-"], ["run", "a", "--", host.program, "check"]):
        result = host.tool(OWNER, *words)
        assert result.returncode == 1
        assert "the shared-memory file system is full" in result.stdout + result.stderr
    host.leave_free(65536)
    assert host.tool(OWNER, "run", "a", "--", host.program, "check").returncode == 0


def test_another_user_neither_sees_nor_joins(host):
    assert host.tool(OWNER, "create", "a", "--contexts=5").returncode == 0
    (directory,) = host.shm.iterdir()
    assert "Permission denied" in host.run(STRANGER, "ls", f"/dev/shm/{directory.name}").stderr
    assert "No software fabrics" in host.tool(STRANGER, "show").stdout
    for command, *rest in (["remove"], *USES[:-1]):
        assert "there is no fabric a" in host.tool(STRANGER, command, "a", *rest).stderr
    contexts = ["run", "a", "--", "cat", "/sys/class/infiniband/hfi1_0/nctxts"]
    assert [host.tool(user, *contexts).stdout for user in (OWNER, STRANGER)] == ["5\n", "72\n"]


@pytest.mark.parametrize(
    "plant", ["mkdir -m 777", "touch", "mkfifo", "ln -s /dev/shm/bait", "ln -s /dev/shm/missing"]
)
def test_another_user_cannot_take_the_name_first(host, plant):
    assert host.run(OWNER, "mkdir", "-m", "777", "/dev/shm/bait").returncode == 0
    taken = f"dpdk-hfi1-{OWNER}-a"
    assert host.run(STRANGER, *plant.split(), f"/dev/shm/{taken}").returncode == 0

    assert host.tool(OWNER, "create", "a").returncode == 0
    (made,) = (path for path in host.shm.iterdir() if path.name not in ("bait", taken))
    assert (made.lstat().st_uid, made.lstat().st_mode) == (OWNER, 0o40700)
    assert host.tool(OWNER, "run", "a", "--", host.program, "check").returncode == 0
    assert host.tool(OWNER, "remove", "a").returncode == 0
    assert {path.name for path in host.shm.iterdir()} == {"bait", taken}
    assert list((host.shm / "bait").iterdir()) == []
