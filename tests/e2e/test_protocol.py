"""proto/ against the real server: the byte vectors and the example client."""

import json
import re
import sys

import msgpack
import pytest

from harness import SOURCE, framed, run

LINES = (SOURCE / "proto/vectors/messages.txt").read_text("utf-8").splitlines()
VECTORS = [line.split(" ", 3) for line in LINES if line and not line.startswith("#")]


def test_each_good_vector_means_what_it_says_to_another_library():
    def binary(value):
        return bytes.fromhex(value["bin"]) if list(value) == ["bin"] else value

    good = [(body, meaning) for _, verdict, body, meaning in VECTORS if verdict == "ok"]
    assert len(good) > 25
    for body, meaning in good:
        assert msgpack.unpackb(bytes.fromhex(body)) == json.loads(meaning, object_hook=binary)


def test_the_server_gives_each_bad_vector_its_code_and_others_go_on(server):
    bystander = server.join()
    for _, verdict, body, fault in VECTORS:
        if verdict != "ok":
            client = server.join(paused=True)
            client.send_bytes(framed(bytes.fromhex(body.strip("-"))))
            error = client.expect("error")
            assert (error["code"], error["fatal"]) == (verdict, verdict != "unknown_type"), fault
            assert not error["fatal"] or client.receive() is None
    bystander.send("ping", id=[1, {"a": 2.5}])
    assert bystander.expect("pong")["id"] == [1, {"a": 2.5}]


@pytest.mark.parametrize("query", ["welcome", "rooms", "scenes", "stats", "frame"])
def test_the_specification_names_every_key_that_the_server_sends(server, query):
    def keys(value):
        if isinstance(value, dict):
            return set(value).union(*map(keys, value.values()))
        return set().union(*map(keys, value)) if isinstance(value, list) else set()

    client = server.join("balls")
    if query not in ("welcome", "frame"):
        client.send(query)
    message = client.welcome if query == "welcome" else client.expect(query)
    named = set(re.findall(r"`(\w+)\??`", (SOURCE / "proto/README.md").read_text("utf-8")))
    assert keys(message) <= named


def test_the_example_follows_its_particle_at_two_units_a_tick(server):
    done = run(SOURCE / "proto/example.py", "127.0.0.1", server.port, program=sys.executable)
    seen = [tuple(map(int, re.findall(r"\d+", line))) for line in done.stdout.splitlines()]
    assert seen[-1][1] >= 200
    assert len({x - 2 * tick for tick, x in seen}) == 1
