"""--state: what a server remembers across a stop, a kill, a full disk and a damaged file."""

import json
import random
import resource
import shutil
import signal
import struct
import time

import pytest

import harness
from harness import eventually, particles

ROOM = "main=stress,particles=2000,seed=7"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "deep" / "state"


@pytest.fixture
def start(start_server, folder):
    return lambda *rest, room=ROOM: start_server("--state", folder, "--room", room, *rest)


def assert_uninterrupted(frame):
    words = ("simulate", "stress", "--set", "particles=2000", "--seed", 7, "--ticks", frame["tick"])
    expected = json.loads(harness.run(*words).stdout)["particles"]
    assert expected and frame["color"] == bytes(part for it in expected for part in it["color"])
    for axis in "xy":
        assert frame[axis] == struct.pack(f"<{len(expected)}f", *(it[axis] for it in expected))


def test_a_stopped_room_goes_on_bit_for_bit(start):
    server = start()
    tick = server.join().expect("frame", lambda frame: frame["tick"] >= 10)["tick"]
    assert server.stop() == 0
    viewer = start().join()
    assert viewer.welcome["tick"] >= tick
    assert_uninterrupted(viewer.expect("frame", lambda frame: frame["tick"] > tick + 15))


def test_a_kill_at_any_moment_leaves_a_whole_save(start, folder):
    moments, tick = random.Random(1), 0
    for _ in range(6):
        server = start("--save-interval", 0.01)
        viewer = server.join()
        assert server.log() == "" and viewer.welcome["tick"] >= tick
        tick = viewer.expect("frame")["tick"]
        # The second save from now cannot have begun before that frame.
        for _ in range(2):
            before = stamp(folder / "main.save")
            eventually(lambda: stamp(folder / "main.save") != before)
        time.sleep(moments.uniform(0, 0.02))
        server.stop(signal.SIGKILL)
    (folder / ".skyburst-1-2.part").write_bytes(b"cut off")
    server = start()
    assert_uninterrupted(server.join().expect("frame"))
    assert server.stop() == 0
    assert [path.name for path in folder.iterdir()] == ["main.save"]


def stamp(path):
    return path.exists() and path.stat().st_mtime_ns


def test_uploads_pauses_and_closings_are_remembered(start, folder):
    server = start()
    admin, text = server.admin(), "version: 1\nwidth: 321\n"
    assert admin.ask("create", room="gone", scene="empty")["ok"]
    eventually((folder / "gone.save").exists)
    assert admin.ask("close", room="gone")["ok"]
    assert admin.ask("change", source=text.encode())["ok"] and admin.ask("pause")["ok"]
    assert server.stop() == 0

    server = start()
    admin = server.admin()
    assert list(server.rooms()) == ["main"]
    assert admin.welcome["paused"] and admin.ask("source")["yaml"] == text


def test_a_flag_with_another_scene_wins_over_the_save(start):
    server = start()
    server.join().expect("frame", lambda frame: frame["total"] > 0)
    assert server.stop() == 0
    server = start(room="main=wand")
    viewer = server.join()
    assert (viewer.welcome["scene"], viewer.expect("frame")["total"]) == ("wand", 0)


def test_a_file_edited_while_the_server_was_down_is_reloaded(start, tmp_path):
    path = tmp_path / "show.yaml"
    for text, width in (("width: 100", 100), ("width: 200", 200), ("width: [", 200)):
        path.write_text(f"version: 1\n{text}\n")
        server = start(room=f"main={path}")
        assert server.join().welcome["width"] == width and server.stop() == 0


def test_a_save_that_cannot_be_written_leaves_the_last(start, folder):
    server = start("--save-interval", 0.01)
    server.join().expect("frame", lambda frame: frame["tick"] > 10)
    before = stamp(folder / "main.save")
    eventually(lambda: stamp(folder / "main.save") != before)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (4096, 4096))
    eventually(lambda: "is not saved" in server.log())
    last = (folder / "main.save").read_bytes()
    assert server.join().expect("frame") and server.stop() == 0
    assert [path.read_bytes() for path in folder.iterdir()] == [last]
    assert_uninterrupted(start().join().expect("frame"))


def test_each_damaged_save_is_reported_and_set_aside(start, folder):
    assert start().stop() == 0
    good = (folder / "main.save").read_bytes()
    damages = [
        (b"", "damaged"),
        (good[:-9], "damaged"),
        (good[:200] + bytes([good[200] ^ 1]) + good[201:], "damaged"),
        (good[:8] + b"\2" + good[9:], "version 2"),
    ]
    for number, (data, words) in enumerate(damages, 1):
        (folder / "main.save").write_bytes(data)
        server = start()
        assert words in server.log() and f"main.save.damaged-{number}" in server.log()
        assert server.join().expect("frame") and server.stop() == 0
    kept = [path.read_bytes() for path in sorted(folder.glob("*.damaged-*"))]
    assert kept == [data for data, _ in damages]


def test_two_servers_cannot_share_a_folder(start, folder):
    start()
    words = ("--listen", "127.0.0.1:0", "--http", "off", "--state", folder)
    assert "another server" in harness.run(*words, program=harness.SKYBURSTD, status=1).stderr


def test_a_version_1_save_still_loads(start, folder):
    """It holds an uploaded scene, paused, with two particles that an admin added."""
    folder.mkdir(parents=True)
    shutil.copy(harness.SOURCE / "tests" / "data" / "version-1.save", folder / "old.save")
    server = start()
    viewer = server.join("old")
    assert (viewer.welcome["width"], viewer.welcome["paused"]) == (321, True)
    expected = [(10, 20, (255, 0, 0, 255)), (30.5, 40.25, (0, 0, 255, 128))]
    assert particles(viewer.expect("frame")) == expected
    assert server.admin("old").ask("pause", paused=False)["ok"]
    viewer.expect("welcome")
    assert particles(viewer.expect("frame")) == expected
