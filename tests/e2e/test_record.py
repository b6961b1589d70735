"""`skyburst record`, read back with `dump --file`."""

import json
import pathlib
import resource
import signal

import harness
import pytest

VERSION_1 = pathlib.Path(__file__).parent.parent / "data" / "version1.sky"


def frames_of(path, **options):
    done = harness.run("dump", "--file", path, **options)
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def grown(path, size=3000):
    return lambda: path.exists() and path.stat().st_size > size


def test_a_recording_holds_the_rooms_frames(server, tmp_path):
    player = server.join()
    player.send("add", particles=[{"x": 10, "y": 20, "color": [1, 2, 3]}], seq=1)
    player.expect("applied")
    path = tmp_path / "show"
    done = harness.run("record", server.address, "-o", path, "--seconds", 0.2)
    frames, warnings = frames_of(path)
    assert frames and not warnings and f"{len(frames)} frames" in done.stderr
    for frame in frames:
        (particle,) = frame["particles"]
        assert (particle["x"], particle["y"], particle["color"]) == (10, 20, [1, 2, 3, 255])


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_only_a_kill_leaves_a_recording_cut(server, spawn, tmp_path, how):
    path = tmp_path / "show"
    recorder = spawn("record", server.address, "-o", path)
    harness.eventually(grown(path))
    recorder.send_signal(how)
    killed = how == signal.SIGKILL
    assert recorder.wait(harness.PATIENCE) == (-how if killed else 0)
    frames, warnings = frames_of(path)
    assert frames and ("cut" in warnings) == killed


def test_a_full_disk_is_an_error_and_what_was_written_plays(server, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    path = tmp_path / "show"
    done = harness.run("record", server.address, "-o", path, status=1, preexec_fn=limit)
    assert "File too large" in done.stderr
    frames, warnings = frames_of(path)
    assert frames and "cut" in warnings


def test_a_server_that_stops_ends_the_recording_whole(server, spawn, tmp_path):
    path = tmp_path / "show"
    recorder = spawn("record", server.address, "-o", path)
    harness.eventually(grown(path))
    server.stop()
    assert recorder.wait(harness.PATIENCE) == 1 and "shutting_down" in recorder.stderr.read()
    assert frames_of(path)[1] == ""


def test_a_wrong_room_leaves_an_earlier_file_alone(server, tmp_path):
    path = tmp_path / "show"
    path.write_text("precious")
    done = harness.run("record", f"{server.address}/nowhere", "-o", path, status=1)
    assert "no_room" in done.stderr and path.read_text() == "precious"


def test_a_damaged_frame_makes_the_recorder_ask_for_a_key_frame(start_mock, spawn, tmp_path):
    mock = start_mock()
    spawn("record", mock.address, "-o", tmp_path / "show")
    peer = mock.welcome()
    peer.send("frame", tick=1, count=0, total=0, players=[], key=True, data=b"nonsense")
    assert peer.expect("view")["key"]


def test_the_version_1_file_still_plays():
    """It shows a streamer and a ballistic particle, added on one tick, among some others."""
    frames, warnings = frames_of(VERSION_1)
    assert not warnings and len(frames) == 157
    red = [[p for p in frame["particles"] if p["color"] == [255, 0, 0, 255]] for frame in frames]
    red = [particles for particles in red if particles]
    assert len(red) == 130
    for step, particles in enumerate(red, 1):
        expected = [(100 + 2 * step, 200 - step)]
        if step <= 20:
            expected.append((400 + step, 300 - 10 * step + step * (step - 1) / 2))
        assert len(particles) == len(expected)
        for particle, (x, y) in zip(particles, expected):
            assert abs(particle["x"] - x) <= 0.25 and abs(particle["y"] - y) <= 0.25
