#!/usr/bin/python3
"""How long a cluster's room is away when its node goes, with the default lease."""

import contextlib
import signal
import tempfile
import time

from figures import at_most, harness, heading, report

from cluster_rig import Cluster, start_redis  # isort: skip

FLAGS = ("--lease", 3, "--save-interval", 5)


def outage(cluster, how):
    """From the signal to the first frame on another node."""
    with cluster.join("big", paused=True) as viewer:
        owner = viewer.node
    began = time.monotonic()
    cluster.nodes.remove(owner)
    owner.process.send_signal(how)
    with cluster.join("big", encoding="delta") as viewer:
        assert viewer.expect("frame")["count"] > 900_000
    seconds = time.monotonic() - began
    owner.process.wait()
    return seconds


def main(cleanup):
    redis = start_redis(cleanup, cleanup.enter_context(tempfile.TemporaryDirectory()))
    cluster = Cluster(redis, lambda *flags: cleanup.enter_context(harness.Server(*flags)), cleanup)
    cluster.grow(3, *FLAGS)
    settings = [dict(key="particles", value="1000000")]
    assert cluster.admin().ask("create", room="big", scene="stress", settings=settings)["ok"]
    with cluster.join("big", max_particles=1) as viewer:
        viewer.expect("frame", lambda frame: frame["tick"] > 90)
    heading("A room of 1,000,000 particles in a cluster of three nodes is away for")
    report("SIGTERM", outage(cluster, signal.SIGTERM), "s")
    at_most("kill -9", outage(cluster, signal.SIGKILL), 10, "s")
    report("its save", int(redis.call("HSTRLEN", "skyburst:saves", "big")) / 2**20, "MiB")


if __name__ == "__main__":
    with contextlib.ExitStack() as stack:
        main(stack)
