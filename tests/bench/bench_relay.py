#!/usr/bin/python3
"""What viewers behind a relay cost the origin, and what they cost the relay."""

import collections
import contextlib
import re
import subprocess
import time
import urllib.request

from figures import at_most, harness, heading, report

CROWD = 500
FIRST_TICK, LAST_TICK, RATE = 180, 360, 60  # The same stretch of the same show in every run.

Cost = collections.namedtuple("Cost", "cpu_percent megabits")


def totals(server, probe):
    probe.send("stats")
    with urllib.request.urlopen(f"http://{server.http}/metrics") as page:
        sent = re.search(r"^\w+_sent_bytes_total (\S+)", page.read().decode(), re.M)[1]
    return time.monotonic(), probe.expect("stats")["cpu_seconds"], float(sent)


def wait_for_tick(probe, tick):
    probe.send("stats")
    time.sleep(max(0, tick - probe.expect("stats")["tick"]) / RATE)


def measure(viewers, relayed):
    """The cost to the origin, then to the relay if there is one."""
    with contextlib.ExitStack() as cleanup:

        def start(*flags):
            return cleanup.enter_context(harness.Server("--http", "127.0.0.1:0", *flags))

        servers = [start("--room", "main=festival,seed=1")]
        servers += [start("--relay", servers[0].address)] if relayed else []
        probes = [server.join(paused=True) for server in servers]
        flags = [f"--viewers={viewers}", "--verify=0", "--seconds=30"]
        command = [harness.SKYBURST, "load", servers[-1].address, *flags]
        load = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        cleanup.callback(load.wait)
        cleanup.callback(load.kill)
        wait_for_tick(probes[0], FIRST_TICK)
        before = list(map(totals, servers, probes))
        wait_for_tick(probes[0], LAST_TICK)
        after = list(map(totals, servers, probes))
        probes[-1].send("stats")
        assert probes[-1].expect("stats")["viewers"] > viewers, "not every viewer is in"
    return [
        Cost(100 * (b[1] - a[1]) / (b[0] - a[0]), 8e-6 * (b[2] - a[2]) / (b[0] - a[0]))
        for a, b in zip(before, after)
    ]


if __name__ == "__main__":
    (direct,) = measure(1, relayed=False)
    origin, relay = measure(CROWD, relayed=True)
    heading(f"festival at {RATE} Hz: {CROWD} delta viewers behind a relay, against one direct")
    report("the origin with one direct viewer", direct.cpu_percent, "% of a core")
    report("and it sends", direct.megabits, "Mbit/s")
    at_most("its CPU time with the relay", origin.cpu_percent / direct.cpu_percent, 2, "x")
    at_most("its traffic with the relay", origin.megabits / direct.megabits, 2, "x")
    report("the relay", relay.cpu_percent, "% of a core")
    report("and it sends", relay.megabits, "Mbit/s")
