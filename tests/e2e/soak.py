#!/usr/bin/python3 -B
"""Keeps clients joining, playing, stalling and vanishing on a server of its own, on loopback, and
fails unless the server's memory and descriptors stay flat."""

import argparse
import os
import random
import socket
import statistics
import struct
import tempfile
import time

import harness

ROOMS = ("main", "side", "wand", "fireworks")
STEP = 0.1


class Guest:
    """Reads without decoding, so that the server does most of the work."""

    def __init__(self, server, dice, lifetime):
        self.dice, self.leaves = dice, time.monotonic() + dice.uniform(0, lifetime)
        self.reads = dice.random() < 0.8
        self.socket = socket.create_connection(harness.split_address(server.address))
        self.socket.setblocking(False)
        self.hello()

    def send(self, **message):
        self.socket.send(harness.framed(message))

    def hello(self):
        pick = self.dice.choice
        wishes = dict(encoding=pick(["plain", "delta", "delta"]), max_particles=pick([0, 200]))
        self.send(
            type="hello", version=1, room=pick(ROOMS), acks=self.dice.random() < 0.1, **wishes
        )

    def act(self):
        chance, x, y = self.dice.random(), self.dice.uniform(0, 800), self.dice.uniform(0, 600)
        if chance < 0.02:
            self.send(type="pointer", x=x, y=y, down=chance < 0.0005, seq=1)
        elif chance < 0.025:
            self.send(type="add", particles=[{"x": x, "y": y, "lifetime": 20}] * 20)
        elif chance < 0.03:
            self.hello()
        elif chance < 0.035:
            self.send(type="view", key=True)
        elif chance < 0.036:
            self.socket.send(b"\0\0\0\2\xc1")

    def step(self):
        """Returns whether it stays."""
        try:
            self.act()
            if self.reads and not self.socket.recv(1 << 20):
                return False
        except BlockingIOError:
            pass
        except ConnectionError:
            return False
        return time.monotonic() < self.leaves

    def leave(self):
        if self.dice.random() < 0.5:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.socket.close()


def sample(server, admin):
    admin.send("stats")
    stats = admin.expect("stats")
    descriptors = len(os.listdir(f"/proc/{server.process.pid}/fd"))
    return stats["allocated_bytes"] / 1e6, stats["resident_bytes"] / 1e6, descriptors


def churn(server, admin, clients, seconds):
    """Returns a sample for each step, and how many clients came."""
    dice, guests, samples, joined = random.Random(1), [], [], 0
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        joined += clients - len(guests)
        guests += [Guest(server, dice, min(20, seconds / 4)) for _ in range(clients - len(guests))]
        for guest in [guest for guest in guests if not guest.step()]:
            guest.leave()
            guests.remove(guest)
        if len(samples) % 50 == 0:
            assert admin.ask("change", room="side", scene=dice.choice(["wand", "empty"]))["ok"]
        samples.append(sample(server, admin))
        time.sleep(STEP)
    for guest in guests:
        guest.leave()
    return samples, joined


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--clients", type=int, default=200)
    options = parser.parse_args()
    rooms = ("--room", "main=stress,particles=1000,rate=10", "--room", "side=empty,rate=10")
    with tempfile.TemporaryDirectory() as state, harness.Server("--state", state, *rooms) as server:
        admin = server.admin()
        idle = sample(server, admin)[2]
        samples, joined = churn(server, admin, options.clients, options.seconds)
        harness.eventually(lambda: sample(server, admin)[2] <= idle, "the descriptors to close")

    print(f"{joined} clients in {options.seconds:g} s; medians of each quarter:")
    size, grown = len(samples) // 4, []
    for name, values in zip(("allocated MB", "resident MB", "descriptors"), zip(*samples)):
        quarters = [statistics.median(values[i * size :][:size]) for i in range(4)]
        print(f"  {name:14}", *(f"{quarter:8.1f}" for quarter in quarters))
        grown += [name] * (quarters[3] > 1.15 * quarters[1])
    raise SystemExit(f"not flat: {', '.join(grown)}" if grown else 0)


if __name__ == "__main__":
    main()
