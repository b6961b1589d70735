#!/usr/bin/python3
"""What a crowd, bad viewers and an overloaded room next door cost a healthy viewer."""

from figures import at_most, harness, heading, load, report

SECONDS = "--seconds=4"


def missed_percent(result):
    """Frames skipped, and those that the room was too slow to make."""
    held = min(1, result["rate_hz"] / result["target_hz"])
    return 100 - held * (100 - result["skipped_percent"])


def crowd():
    heading("1,000 full-detail delta viewers of festival at 30 Hz")
    result = load(
        "--scene=festival", "--set=rate=30", "--viewers=1000", "--settle=4", "--seconds=8"
    )
    report("particles", result["particles"], "")
    report("all in after", result["join_seconds"], "s")
    at_most("frames missed", missed_percent(result), 1, "%")
    report("input to frame, p99", result["latency_ms"]["p99"], "ms")
    report("traffic", result["megabits_per_second"], "Mbit/s")
    report("server", result["server_cpu_percent"], "% of a core")
    report("server", result["server_memory_mib"], "MiB")


def stallers():
    heading("Frames that a healthy viewer of 100,000 particles at 60 Hz misses")
    with harness.Server("--room", "main=stress") as server:
        report("alone", missed_percent(load(server.address, SECONDS)), "%")
        result = load(server.address, SECONDS, "--stallers=100")
        at_most("beside 100 that stall and rejoin each second", missed_percent(result), 1, "%")


def neighbour():
    heavy = "next=stress,particles=2000000,rate=1000"
    with harness.Server("--room", "main=stress", "--room", heavy) as server:
        result = load(server.address, SECONDS)
        at_most("beside 2,000,000 particles that ask for 1,000 Hz", missed_percent(result), 1, "%")
        report("the server meanwhile", result["server_cpu_percent"], "% of a core")


if __name__ == "__main__":
    crowd()
    stallers()
    neighbour()
