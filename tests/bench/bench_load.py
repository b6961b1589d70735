#!/usr/bin/python3
"""One room through real sockets: its clock, its latency, and a million particles."""

import threading

from figures import at_least, at_most, harness, heading, load, report


def clock():
    heading("A 60 Hz room of 100,000 particles with two players, for ten seconds")
    result = load("--particles=100000", "--players=2", "--seconds=10")
    at_most("error of the rate", abs(result["rate_hz"] / 60 - 1) * 100, 0.2, "%")
    report("input to frame, p50", result["latency_ms"]["p50"] * 60 / 1000, "ticks")
    at_most("input to frame, the longest", result["latency_ms"]["max"] * 60 / 1000, 2, "ticks")


def join_now_and_then(server, done, joins):
    while not done.wait(1):
        with harness.Client(server.address) as client:
            client.hello(encoding="delta")
            joins.append(client.expect("frame")["count"])


def million():
    heading("stress (churn), 1,000,000 particles, one full-detail delta viewer that decodes")
    with harness.Server("--room", "main=stress,particles=1000000") as server:
        alone = load(server.address, "--seconds=4")
        done, joins = threading.Event(), []
        joiner = threading.Thread(target=join_now_and_then, args=(server, done, joins))
        joiner.start()
        try:
            joined = load(server.address, "--seconds=4", "--settle=0.3")
        finally:
            done.set()
            joiner.join()
    report("particles", alone["particles"], "")
    at_least("rate", alone["rate_hz"], 59.88, "Hz")
    report("tick time, p50", alone["tick_ms"]["p50"], "ms")
    report("tick time, p99", alone["tick_ms"]["p99"], "ms")
    at_most("bytes a particle and frame", alone["bytes_per_particle"], 0.5, "bytes")
    report("server", alone["server_cpu_percent"], "% of a core")
    report("server", alone["server_memory_mib"], "MiB")
    at_most(
        f"frames lost to {len(joins)} joins of a second viewer", joined["skipped_frames"], 0, ""
    )


if __name__ == "__main__":
    clock()
    million()
