# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""
The two promises to users of the release: what they stored opens whole and their ports share a
fabric with today's, and every name that their programs use still exists.

The names come from the released binaries. Where a test needs a value for each name, it checks
that its table leaves none out.
"""

import json
import re

import pytest
from harness import run, wait_until
from release import TODAY, export
from testpmd import debian_script, telemetry
from worker import BROADCAST

QUEUES = 4
# Few enough to fit a receive queue, so that a receiver that is held up loses none.
FRAMES = 2000

SETTINGS = """--contexts=20 --credits=200 --credit-threshold=25 --header-entries=512
    --eager-buffers=8 --eager-buffer-size=32768 --dma-tail --lossy
    --hol-timeout=900 --jkey=0x1234 --lmc=1 --mtu=8192 --sc=3 --vl=2 --rate=25000
    --pkeys=0x8002,0x8003 --cc-table=0,5,0x4009 --cc-file=cc_setting_bin --cc-increase=2
    --cc-timer=77 --cc-threshold=2 --cc-minimum=1"""


@pytest.fixture
def builds(release):
    return {"release": release, "today": TODAY}


@pytest.fixture
def plug(worker):
    """plug(build, seat, devargs) gives a port in a process of its own."""

    def start(build, seat, devargs, queues=1):
        process = worker(wrapper=build.wrapper)
        assert build.is_loaded_in(process)
        return process.plug(seat, devargs, queues)

    return start


def shown(build, fabric):
    return json.loads(build.tool("show", fabric, "--json", "--interval=0.001").stdout)


def settings_of(build, fabric):
    return shown(build, fabric)["fabrics"][0]["settings"]


def shape(value, path=""):
    """Every path into a JSON value, and the type of each that is not null."""
    paths = {path} if value is None else {path, f"{path}: {type(value).__name__}"}
    if isinstance(value, dict):
        return paths.union(*(shape(member, f"{path}/{key}") for key, member in value.items()))
    if isinstance(value, list):
        return paths.union(*(shape(element, f"{path}[]") for element in value))
    return paths


def deliver(sender, receiver):
    """A worker mixes all lengths up to the MTU, and ends at a damaged or misordered frame."""
    for kind, seat in (("unicast", receiver.seat), ("broadcast", BROADCAST)):
        goal = receiver.report()[kind][sender.life] + FRAMES
        sender.send(seat, count=FRAMES)
        wait_until(
            lambda kind=kind, goal=goal: receiver.report()[kind][sender.life] == goal,
            f"every {kind} frame from seat {sender.seat}",
        )


@pytest.mark.parametrize("first", ["release", "today"])
@pytest.mark.parametrize(
    ("maker", "settings", "devargs"),
    [
        pytest.param(None, [], "", id="first-use"),
        *(pytest.param(maker, [], "", id=f"{maker}-creates") for maker in ("release", "today")),
        *(
            pytest.param(maker, ["--chip=cn5000", "--dma-tail"], "header=16b", id=f"{maker}-16b")
            for maker in ("release", "today")
        ),
    ],
)
def test_ports_exchange_frames(fabric, builds, plug, first, maker, settings, devargs):
    if maker:
        builds[maker].tool("create", fabric, *settings)
    order = sorted(builds, key=lambda name: name != first)
    ports = [
        plug(builds[name], seat, f"fabric={fabric},{devargs}", QUEUES)
        for seat, name in enumerate(order)
    ]
    for port in ports:
        port.wait_for_peers(1)

    for sender, receiver in (ports, ports[::-1]):
        deliver(sender, receiver)
        report = receiver.report()
        assert sum(report[f"rx_q{queue}_packets"] > 0 for queue in range(QUEUES)) > 1
        assert report["rx_missed_errors"] == report["rx_errors"] == 0
    for build in builds.values():
        adapters = shown(build, fabric)["fabrics"][0]["adapters"]
        assert [adapter["pid"] for adapter in adapters] == [port.worker.pid for port in ports]
        assert [adapter["last_violation"] for adapter in adapters] == [None, None]

    ports[0].ask("unplug")
    ports[1].wait_for_peers(0)
    ports[1].ask("unplug")
    assert bool(fabric.files()) == bool(maker)


def test_jumbo_frames_cross_both_ways(fabric, builds, testpmd):
    options = ["--max-pkt-len=9018", "--mbuf-size=9400", "--total-num-mbufs=4096", "--txpkts=9000"]
    programs = [
        testpmd(f"net_hfi1_0,fabric={fabric}", wrapper=build.wrapper, options=options)
        for build in builds.values()
    ]
    for program in programs:
        program.wait_for_link()
        program.command("set fwd rxonly")
        program.command("set burst 4")
    for program in programs:
        program.send_bursts()

    for program in programs:
        wait_until(lambda p=program: p.stats()["rx_bytes"] == 4 * 9000, "four jumbo frames")


@pytest.mark.parametrize("injector", ["release", "today"])
def test_either_tools_faults_strike_both_ports(fabric, builds, plug, injector):
    ports = [plug(build, seat, f"fabric={fabric}") for seat, build in enumerate(builds.values())]
    for port in ports:
        port.send(1 - port.seat)

    builds[injector].tool("inject", fabric, "freeze", "--ms=1")

    for port in ports:
        wait_until(lambda port=port: port.report()["context_resets"] > 0, "a reset")
    for sender, receiver in (ports, ports[::-1]):
        receiver.wait_for_frames(sender)


def test_released_settings_open_whole(new_fabric, release, tmp_path):
    plain = new_fabric()
    release.tool("create", plain)
    defaults = set(settings_of(release, plain).items())
    # No fabric can have both.
    for last in ("--chip=cn5000", "--header-entry-size=64"):
        made, copied = new_fabric(), new_fabric()
        release.tool("create", made, *SETTINGS.split(), last)
        stored = settings_of(release, made).items()
        defaults &= stored
        (tmp_path / "saved").write_text(release.tool("show", made, "--settings").stdout)

        copied.create("--file", tmp_path / "saved")

        assert stored <= settings_of(TODAY, made).items()
        assert stored <= settings_of(TODAY, copied).items()
        assert stored <= settings_of(release, copied).items()
    assert defaults == set(), "SETTINGS must change every default"


@pytest.mark.parametrize(("writer", "reader"), [("release", "today"), ("today", "release")])
def test_rendezvous_records_are_read(fabric, builds, plug, tmp_path, writer, reader):
    """Each port has a directory of its own, so that they can meet only by the one record."""
    ports = []
    for seat, name in enumerate((writer, reader)):
        (tmp_path / name).mkdir()
        ports.append(plug(builds[name], seat, f"fabric={fabric},rendezvous={tmp_path / name}"))
    (record,) = (tmp_path / writer).glob("*.hfi1")
    assert [port.report()["peers_reachable"] for port in ports] == [0, 0]

    # A link stays fresh, since the writer touches its record.
    (tmp_path / reader / record.name).hardlink_to(record)

    for port in ports:
        port.wait_for_peers(1)
    deliver(*ports)


def devargs_of(build):
    (driver,) = json.loads(run(*debian_script("dpdk-pmdinfo.py"), build.plugin).stdout)
    return driver["name"], set(re.findall(r"(\w+)=", driver["params"]))


def test_devargs_mean_the_same(fabric, builds, testpmd, tmp_path):
    fabric.create("--chip=cn5000", "--pkeys=0x8001,0x8002")
    common = f"rendezvous={tmp_path},peer=999:11,segment=7,pkey=0x8002,sl=2,header=16b,cc=off"
    software = f"fabric={fabric},mac=02:00:00:00:00:2a,{common}"
    name, keys = devargs_of(builds["release"])
    assert keys == {"unit", *re.findall(r"(\w+)=", software)}
    assert keys <= devargs_of(TODAY)[1]

    def outcome(build):
        program = testpmd(
            f"{name}_0,{software}",
            f"{name}_1,unit=0,{common}",
            wrapper=[*fabric.wrapper, *build.wrapper],
        )
        program.wait_for_link()
        facts = telemetry(program.prefix, "/hfi1/info,0")
        (peer,) = telemetry(program.prefix, "/hfi1/peers,0").values()
        seen = [program.info()["MAC address"], peer["header"], len(list(tmp_path.glob("*.hfi1")))]
        program.quit()
        return seen + [facts[key] for key in ("segment", "pkey", "sl", "cc")]

    assert outcome(TODAY) == outcome(builds["release"])


def test_xstats_and_telemetry_keep_their_names(fabric, builds, testpmd):
    old, new = (
        testpmd(
            f"net_hfi1_0,fabric={fabric}",
            wrapper=build.wrapper,
            options=["--rxq=2", "--txq=2"],
            # Some keys come only with a service lcore.
            lcores=3,
            eal=["-s", "0x2"],
        )
        for build in builds.values()
    )
    assert builds["release"].is_loaded_in(old)
    for program in (old, new):
        program.wait_for_link()

    assert old.xstats().keys() - new.xstats().keys() == set()
    commands = [command for command in telemetry(old.prefix, "/") if command.startswith("/hfi1/")]
    assert commands
    for query in (f"{command},{port}" for command in commands for port in (0, 9)):
        old_shape, new_shape = (shape(telemetry(each.prefix, query)) for each in (old, new))
        assert old_shape - new_shape == set(), query


def test_json_keeps_its_keys(fabric, release, plug):
    plug(release, 0, f"fabric={fabric}")
    old, new = shown(release, fabric), shown(TODAY, fabric)

    assert "/fabrics[]/adapters[]/contexts[]/counters: dict" in shape(old)
    assert shape(old) - shape(new) == set()
    assert new["version"] == old["version"]


def terms(build, *command):
    """The first word of each entry of the help: a command, a flag, a fault or a setting."""
    return set(re.findall(r"(?m)^  ([a-z-][a-z0-9-]*)", build.tool(*command, "--help").stdout))


def test_commands_and_flags_all_exist(release):
    def is_known(command, flag):
        # The flag may take the first --help as its value. Either way the command does nothing.
        return "unrecognized" not in TODAY.tool(command, flag, "--help", "-h", check=False).stderr

    assert "inject" in terms(release)
    assert terms(release) - terms(TODAY) == set()
    assert not is_known("show", "--no-such-flag")
    for command in terms(release):
        released = terms(release, command)
        assert released - terms(TODAY, command) == set(), command
        flags = [term for term in released if term.startswith("--")]
        assert [flag for flag in flags if not is_known(command, flag)] == [], command
    assert TODAY.tool("--version").stdout.split()[0] == release.tool("--version").stdout.split()[0]


def test_a_history_without_the_release_is_explained(tmp_path):
    with pytest.raises(AssertionError, match="git fetch --unshallow"):
        export("0000000", tmp_path)


def test_a_released_peer_is_counted_but_not_steered(fabric, builds, testpmd):
    vdev = f"net_hfi1_0,fabric={fabric}"
    owner = testpmd(vdev, options=["--rxq=2", "--txq=2", "--disable-rss", "--forward-mode=rxonly"])
    owner.command("flow create 0 ingress pattern eth / end actions count / queue index 1 / end")
    owner.command("start")
    for queue, name in enumerate(("release", "today")):
        sender = testpmd(vdev, wrapper=builds[name].wrapper, options=["--forward-mode=rxonly"])
        sender.wait_for_link()
        sender.send_bursts()
        owner.wait_for_xstat(f"rx_q{queue}_packets", 32)
        sender.quit()
    assert "hits: 64" in owner.command("flow query 0 0 count")
