#!/usr/bin/python3 -B
"""How far behind a viewer of a million particles is, over 2 Mbit/s with 100 ms each way."""

import contextlib
import statistics
import time

from figures import at_most, harness, heading, report

import throttle  # Found once figures has been imported.

SECONDS = 15


def watch(server, link):
    """For each frame, its count and the age that the frame on the screen had reached by then."""
    clock, shown, end = server.admin(), None, time.monotonic() + SECONDS
    link.client.hello(encoding="delta", acks=True)
    for frame in link.frames():
        clock.send("stats")
        yield frame["count"], (clock.expect("stats")["tick"] - (shown or frame["tick"])) / 60
        shown = frame["tick"]
        if time.monotonic() > end:
            return


def main():
    with harness.Server("--room", "main=stress,particles=1000000") as server:
        harness.eventually(lambda: server.rooms()["main"]["particles"] > 950000)
        with contextlib.closing(throttle.Throttle(server.address, 2e6, 0.1)) as link:
            counts, lags = zip(*watch(server, link))
    heading("A viewer of 1,000,000 particles behind 2 Mbit/s and 100 ms each way")
    report("is shown", statistics.median(counts), "particles")
    report("at", len(lags) / SECONDS, "frames/s")
    report("and is behind by, median", statistics.median(lags), "s")
    at_most("at worst", max(lags), 0.5, "s")


main()
