"""Bad messages, and both sides of the limits on size, memory and descriptors."""

import os
import resource
import struct

import msgpack
import pytest

from harness import eventually, framed

HELLO = {"type": "hello", "version": 1, "paused": True}


def expect_end(client, code, words=""):
    error = client.expect("error")
    assert (error["code"], error["fatal"]) == (code, True) and words in error["message"], error
    assert client.receive() is None


def nested(depth):
    return [nested(depth - 1)] if depth else 0


def ping_of(size):
    overhead = len(msgpack.packb({"type": "ping", "pad": bytes(size)})) - size
    return framed({"type": "ping", "pad": bytes(size - overhead)})


def test_each_bad_message_ends_its_sender_alone(server):
    bystander = server.join(paused=True)
    for data, code in [
        (framed(b""), "bad_message"),
        (framed(b"\x01"), "bad_message"),
        (framed(b"\x81\xa1x\xdd\xff\xff\xff\xff"), "bad_message"),
        (framed({"type": "hello"}), "bad_message"),
        (framed({**HELLO, "version": 2}), "bad_version"),
        (framed({"type": "pointer", "x": 1, "y": 1, "down": True}), "bad_message"),
        (
            framed(HELLO) + framed({"type": "add", "particles": [{"x": 1e999, "y": 1}]}),
            "bad_message",
        ),
        (struct.pack(">I", 0xFFFFFFFF), "too_large"),
        (b"GET / HTTP/1.1\r\n\r\n", "too_large"),
    ]:
        client = server.connect()
        client.send_bytes(data)
        expect_end(client, code)
    bystander.send("dance")
    assert bystander.receive()["code"] == "unknown_type"
    bystander.send("ping", id="still here")
    assert bystander.receive() == {"type": "pong", "id": "still here"}


def test_messages_may_be_split_anywhere_or_come_together(server):
    client = server.connect()
    data = framed(HELLO) + b"".join(framed({"type": "ping", "id": i}) for i in range(100))
    for byte in data[:100]:
        client.send_bytes(bytes([byte]))
    client.send_bytes(data[100:])
    assert [client.expect("pong")["id"] for _ in range(100)] == list(range(100))


def test_a_message_has_256_kib_and_8_levels(server):
    for client in (server.join(paused=True), server.admin()):
        client.send_bytes(ping_of(256 * 1024) + framed({"type": "ping", "pad": nested(7)}))
        assert [client.receive()["type"] for _ in range(2)] == ["pong", "pong"]
        client.send_bytes(ping_of(256 * 1024 + 1))
        expect_end(client, "too_large", "--max-message")
    client = server.connect()
    client.send("ping", pad=nested(8))
    expect_end(client, "too_large", "--max-depth")


def test_names_have_64_bytes(server):
    assert server.admin().ask("create", room="r" * 64, scene="empty")["ok"]
    assert not server.admin().ask("create", room="r" * 65, scene="empty")["ok"]
    client = server.join("r" * 64, name="é" * 32, paused=True)
    client.send("hello", version=1, name="é" * 32 + "x")
    expect_end(client, "too_large", "--max-name")


def test_an_upload_has_1_mib_of_scene_and_32_of_picture(server):
    admin = server.admin()
    scene = b"version: 1\n#".ljust(1 << 20, b".")
    assert admin.ask("change", source=scene)["ok"]
    admin.send("change", source=scene + b".")
    expect_end(admin, "too_large", "--max-scene")

    admin = server.admin()
    reply = admin.ask("create", room="photo", scene="photo", picture=bytes(32 << 20))
    assert not reply["ok"] and "PNG" in reply["message"]
    admin.send("picture", picture=bytes((32 << 20) + 1))
    expect_end(admin, "too_large", "--max-picture")


def test_the_flags_reach_the_scene_reader(start_server):
    admin = start_server("--room", "main=empty", "--max-scene-depth", 12).admin()
    within, past = (
        admin.ask("change", source=b"version: 1\nx: " + b"[" * n + b"]" * n)["message"]
        for n in (11, 12)
    )
    assert "12" in past and "deep" in past and "deep" not in within


def test_silence_times_out(start_server):
    server = start_server("--room", "main=empty", "--hello-timeout", 0.05)
    expect_end(server.connect(), "timeout", "--hello-timeout")


def test_rooms_stay_within_the_memory_budget_and_the_server_goes_on(start_server):
    server = start_server("--room", "main=empty", "--max-memory", 8)
    admin = server.admin()
    settings = [{"key": "particles", "value": "100000"}, {"key": "load", "value": "steady"}]
    made = [f"r{n}" for n in range(20)]
    for room in made:
        admin.ask("create", room=room, scene="stress", settings=settings)
        admin.send("stats")
        assert admin.expect("stats")["allocated_bytes"] <= 8 << 20
    eventually(lambda: "--max-memory" in server.log())
    for room in made:
        admin.ask("close", room=room)
    assert server.join("wand").expect("frame")["tick"] > 0


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs /proc")
def test_running_out_of_descriptors_is_reported_and_survived(start_server):
    server = start_server("--room", "main=empty")
    first = server.join()
    in_use = len(os.listdir(f"/proc/{server.process.pid}/fd"))
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (in_use + 3, in_use + 3))
    others = [server.join(paused=True) for _ in range(3)]
    expect_end(server.connect(), "full", "descriptors")
    eventually(lambda: "descriptors" in server.log())
    for client in others:
        client.close()
    first.expect("frame", lambda frame: frame["viewers"] == 4)
    first.expect("frame", lambda frame: frame["viewers"] == 1)
    assert server.join().welcome["room"] == "main"
