# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""
Workers exchange frames through rounds of seeded mishaps. Each checks every frame that it gets, and
after each round the frames that are missing must be those that the ports counted.
"""

import random
import signal
import time
from collections import Counter
from itertools import permutations

import pytest
from harness import DEADLINE, wait_until
from worker import BROADCAST

QUEUES = 4
# The fabric's settings, the ports' arguments, and how many ports there are.
SCENES = {
    "opa100": ([], "", 4),
    "like-cn5000": (["--like=cn5000", "--dma-tail"], "header=16b", 3),
    "like-opa100": (["--like=opa100", "--credits=116", "--credit-delay=20000"], "", 2),
    "small-rings": (["--credits=61", "--header-entries=64", "--eager-buffers=4"], "cc=off", 2),
}
SHORT_ROUNDS, LONG_ROUNDS = 3, 150


def counted(report):
    return report["rx_missed_errors"] + report["rx_malformed_dropped"]


class Chaos:
    def __init__(self, fabric, worker, scene, seed):
        settings, devargs, seats = scene
        self.fabric = fabric.create(*settings)
        self.devargs = f"fabric={fabric},{devargs}"
        self.random = random.Random(seed)
        self.new_worker = lambda: worker(seed=self.random.getrandbits(32), pause=200)
        self.ports = [self.new_worker().plug(seat, self.devargs, QUEUES) for seat in range(seats)]
        self.broadcasts = False
        # Seats whose port has not received all through the round.
        self.absent = set()
        self.totals = Counter()
        self.before = self.settle()

    def linger(self, most=0.15):
        time.sleep(self.random.uniform(0, most))

    def send(self, port):
        others = [other.seat for other in self.ports if other.seat != port.seat]
        port.send(*others * 4, *[BROADCAST] * self.broadcasts)

    def inject(self, port, *words):
        (unit,) = (a["unit"] for a in self.fabric.adapters() if a["pid"] == port.worker.pid)
        self.fabric.inject(*words, f"--unit={unit}")

    def reseat(self, worker, seat):
        self.ports[seat] = worker.plug(seat, self.devargs, QUEUES)
        self.absent.add(seat)
        self.send(self.ports[seat])

    def kill(self, port):
        assert port.worker.running
        port.worker.kill()
        self.reseat(self.new_worker(), port.seat)

    def replug(self, port):
        port.ask("unplug")
        self.linger()
        self.reseat(port.worker, port.seat)

    def reconfigure(self, port):
        self.absent.add(port.seat)
        for queues in (self.random.randint(1, QUEUES), QUEUES):
            port.ask("stop")
            port.ask("configure", queues)
            port.ask("start")
            self.linger()

    def suspend(self, port):
        port.worker.signal(signal.SIGSTOP)
        self.linger(0.6)
        port.worker.signal(signal.SIGCONT)

    def adapter_fault(self, port):
        faults = ["link-bounce", "halt", "freeze", "lid-change"]
        self.inject(port, self.random.choice(faults), f"--ms={self.random.randrange(100)}")

    def false_eager_full(self, port):
        self.inject(port, "false-eager-full")

    def spell(self, port):
        fault = self.random.choice(["loss", "damage", "fecn", "becn", "rate"])
        self.inject(port, fault, self.random.choice([1, 30, 100]) * (100 if fault == "rate" else 1))
        self.linger()
        self.inject(port, fault, 0)

    def settle(self):
        """Waits until every port reaches every other and nothing moves, and returns the reports."""
        for port in self.ports:
            self.send(port)
        for sender, receiver in permutations(self.ports, 2):
            receiver.wait_for_frames(sender)
        for port in self.ports:
            port.wait_for_peers(len(self.ports) - 1)
        for port in self.ports:
            port.send()
        readings = []

        def is_still():
            reports = {port.life: port.report() for port in self.ports}
            readings.append([(r["rx_good_packets"], counted(r)) for r in reports.values()])
            # Longer than a packet waits at the head of a line, or a sync for its tick.
            return readings[-5:] == readings[-1:] * 5 and reports

        return wait_until(is_still, "the traffic to end", pause=lambda _: time.sleep(0.1))

    def discrepancy(self):
        """Words what is wrong with the round's accounts, if anything."""
        self.after = {port.life: port.report() for port in self.ports}
        live = [port for port in self.ports if port.life in self.before]

        def growth(port, figure):
            return figure(self.after[port.life]) - figure(self.before[port.life])

        def total(name):
            return sum(growth(port, lambda report: report[name]) for port in live)

        def missing(sender, receiver):
            sent = growth(sender, lambda r: r["sent"][receiver.seat] + r["sent"][BROADCAST])
            life = sender.life
            return sent - growth(receiver, lambda r: r["unicast"][life] + r["broadcast"][life])

        lost = {port: sum(missing(s, port) for s in live if s != port) for port in live}
        uncopied, unsent = total("tx_flood_copies_dropped"), total("tx_errors")
        self.figures = Counter(accepted=total("tx_good_packets"), lost=sum(lost.values()))
        # Frames for a port that is off the segment are flooded to the others, if there are any.
        if len(live) == len(self.ports) and (not self.absent or len(live) == 2):
            self.figures["exact rounds"] = 1
            known = uncopied + unsent + sum(growth(port, counted) for port in live)
            if sum(lost.values()) != known:
                return f"{sum(lost.values())} frames are missing, and {known} were counted"
        for port in live:
            known = growth(port, counted) + unsent + uncopied * self.broadcasts
            if port.seat not in self.absent and not 0 <= lost[port] <= known:
                return f"seat {port.seat} lacks {lost[port]} frames, and {known} were counted"
        return None

    def play_round(self, number):
        mild = [self.suspend, self.false_eager_full, *[self.adapter_fault, self.spell] * 3]
        harsh = [self.kill, self.replug, self.reconfigure]
        mishaps = self.random.choices(mild, k=5) + [[], harsh, [self.reconfigure]][number % 3]
        self.random.shuffle(mishaps)
        self.broadcasts = self.random.random() < 0.5
        self.absent = set()
        for port in self.ports:
            self.send(port)
        for mishap in mishaps:
            port = self.random.choice(self.ports)
            print(f"round {number}: {mishap.__name__} at seat {port.seat}")
            mishap(port)
            self.linger(0.05)
        self.settle()
        deadline = time.monotonic() + DEADLINE
        while wrong := self.discrepancy():
            assert time.monotonic() < deadline, f"{wrong}\n{self.before}\n{self.after}"
            time.sleep(0.1)
        for report in self.after.values():
            assert report["tx_good_packets"] + report["tx_errors"] == report["sent"].total()
        # No driver can know of a new LID in time.
        for adapter in self.fabric.adapters():
            assert "source LID" in (adapter["last_violation"] or "source LID")
        self.totals += self.figures + Counter(mishaps=len(mishaps))
        self.before = self.after


@pytest.mark.parametrize("scene", SCENES)
def test_every_frame_is_delivered_or_counted(request, fabric, worker, scene):
    seed = request.config.getoption("seed")
    chaos = Chaos(fabric, worker, SCENES[scene], f"{seed} {scene}")
    for number in range(LONG_ROUNDS if request.config.getoption("long") else SHORT_ROUNDS):
        chaos.play_round(number)
    print(dict(chaos.totals))
    assert chaos.totals["exact rounds"] > 0
    assert chaos.totals["accepted"] > chaos.totals["lost"] > 0
