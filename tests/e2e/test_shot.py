"""`skyburst shot`, with its pictures opened by Pillow."""

import struct

import pytest
from PIL import Image

import harness


@pytest.fixture
def room(server):
    """The address of a room with one still, red particle at (200, 450)."""
    player = server.join()
    player.send("add", particles=[{"x": 200, "y": 450, "color": [255, 0, 0]}])
    player.expect("frame", lambda frame: frame["count"] == 1)
    return server.address


def reddest(path):
    with Image.open(path) as picture:
        reds = picture.convert("RGB").getchannel("R").tobytes()
        y, x = divmod(reds.index(max(reds)), picture.width)
        return picture.format, picture.size, pytest.approx((x, y), abs=2)


def test_the_picture_has_the_scenes_size_and_the_particle_in_its_place(room, tmp_path):
    harness.run("shot", room, "-o", tmp_path / "a.png")
    assert reddest(tmp_path / "a.png") == ("PNG", (800, 600), (200, 450))


def test_another_size_keeps_the_proportions(room, tmp_path):
    harness.run("shot", room, "-o", tmp_path / "a.bmp", "--size", "600x300")
    assert reddest(tmp_path / "a.bmp") == ("BMP", (600, 300), (200, 225))


def test_a_paused_room_can_be_shot(server, room, tmp_path):
    assert server.admin().ask("pause", paused=True)["ok"]
    harness.run("shot", room, "-o", tmp_path / "a.png", "--size", "400x300")
    assert reddest(tmp_path / "a.png")[2] == (100, 225)


def shoot_mock(mock, spawn, path, *arguments):
    """A shot of a mock's 3D scene: a damaged frame, then a red disc right of the middle."""
    process = spawn("shot", mock.address, "-o", path, "--size", "80x60", *arguments)
    peer = mock.welcome(depth=600, look={"trails": 0, "materials": [{"finish": "disc"}]})
    frame = dict(tick=1, count=1, total=1, players=[], color=b"\xff\0\0\xff")
    peer.send("frame", **frame)
    assert peer.expect("view")["key"]
    columns = dict(x=700, y=300, z=300, size=120)
    peer.send("frame", **frame, **{key: struct.pack("<f", v) for key, v in columns.items()})
    assert process.wait(harness.PATIENCE) == 0, process.stderr.read()
    with Image.open(path) as picture:
        return picture.convert("RGB")


def test_the_camera_can_stand_behind_the_scene(start_mock, spawn, tmp_path):
    picture = shoot_mock(start_mock(), spawn, tmp_path / "a.png", "--yaw", 180)
    assert [picture.getpixel((x, 30)) for x in (19, 61)] == [(255, 0, 0), (0, 0, 0)]


def test_ray_tracing_makes_a_disc_a_lit_sphere(start_mock, spawn, tmp_path):
    picture = shoot_mock(start_mock(), spawn, tmp_path / "a.png", "--raytrace")
    assert picture.getpixel((58, 26))[0] > picture.getpixel((65, 35))[0] + 50 > 50


def test_it_can_wait_for_the_room_to_fill(start_mock, spawn, tmp_path):
    mock = start_mock()
    process = spawn("shot", mock.address, "-o", tmp_path / "a.png", "--size", "80x60", "--wait", 2)
    peer = mock.welcome(rate=10, look={"trails": 0})
    for tick in (100, 119, 120):
        place = dict(x=struct.pack("<f", 405), y=struct.pack("<f", 305 if tick == 120 else 5))
        peer.send("frame", tick=tick, count=1, total=1, players=[], color=b"\xff" * 4, **place)
    assert process.wait(harness.PATIENCE) == 0
    assert reddest(tmp_path / "a.png")[2] == (40, 30)


@pytest.mark.parametrize(
    "room, first_tick, words, row",
    [("empty", 0, [], 30), ("empty", 0, ["--wait", 0], 0), ("empty", 40, [], 0), ("a", 0, [], 0)],
)
def test_only_a_room_that_has_just_opened_gets_time_to_fill(
    start_mock, spawn, tmp_path, room, first_tick, words, row
):
    mock, path = start_mock(), tmp_path / "a.png"
    process = spawn("shot", f"{mock.address}/{room}", "-o", path, "--size", "80x60", *words)
    peer = mock.welcome(rate=10, look={"trails": 0})
    frame = dict(type="frame", count=1, total=1, players=[], color=b"\xff" * 4)
    frames = [
        dict(frame, tick=first_tick + age, x=struct.pack("<f", 405), y=struct.pack("<f", y))
        for age, y in [(0, 5), (39, 5), (40, 305)]
    ]
    peer.send_bytes(b"".join(map(harness.framed, frames)))
    assert process.wait(harness.PATIENCE) == 0
    assert reddest(path)[2] == (40, row)


def test_it_gives_up_on_a_server_that_sends_no_frame(start_mock, spawn, tmp_path):
    mock = start_mock()
    process = spawn("shot", mock.address, "-o", tmp_path / "a.png", "--timeout", 0.2)
    mock.welcome()
    assert process.wait(harness.PATIENCE) == 1
    assert "no frame for 0.2 s" in process.stderr.read()
    assert not list(tmp_path.iterdir())


def test_a_failure_names_its_cause_and_keeps_the_old_file(server, tmp_path):
    old = tmp_path / "old.png"
    old.write_text("old")
    for arguments, status, cause in [
        ([server.address], 2, "-o FILE"),
        ([server.address, "-o", tmp_path / "a.jpg"], 2, ".png"),
        ([server.address, "-o", old, "--size", "big"], 2, "WxH"),
        ([server.address + "/nowhere", "-o", old], 1, "nowhere"),
        ([f"127.0.0.1:{harness.free_port()}", "-o", old], 1, "refused"),
        ([server.address, "-o", tmp_path / "no" / "a.png", "--size", "8x8"], 1, "No such"),
    ]:
        [line] = harness.run("shot", *arguments, status=status).stderr.splitlines()
        assert cause in line
    assert list(tmp_path.iterdir()) == [old] and old.read_text() == "old"
