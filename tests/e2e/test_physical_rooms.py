"""Physical scenes as shared rooms, and the physics page's own example and plot."""

import json
import struct
import sys

import harness
import manual

DOCS = harness.SOURCE / "docs"


def frame_where(client, condition):
    for _ in range(5000):
        frame = client.expect("frame")
        if condition(frame):
            return frame
    raise AssertionError("no such frame came")


def test_a_viewer_sees_the_spring_stretch_to_between_two_players(start_server):
    server = start_server("--room", "main=tether")
    viewer = server.join()
    for x, y in ((300, 300), (340, 100)):
        server.join(paused=True).send("pointer", x=x, y=y, down=True)
    frame = frame_where(viewer, lambda frame: harness.particles(frame)[0][:2] == (320, 200))
    assert struct.unpack("<6f4x", frame["lines"]) == (320, 200, 0, 100, 100, 0)


def test_a_room_outlives_euler_blowing_up(start_server):
    server = start_server("--room", "main=springs,integrator=euler,stiffness=1000,rate=240,seed=1")
    player = server.join(encoding="plain")
    frame_where(player, lambda frame: frame["total"] < 3 and not frame.get("lines"))

    # A knot with company would blow up too, perhaps between two frames.
    assert server.admin().ask("clear")["ok"]
    frame_where(player, lambda frame: frame["total"] == 0)
    player.send("pointer", x=100, y=100, down=True)
    frame_where(player, lambda frame: frame["total"] == 1)


def test_the_example_pours_marbles_through_its_funnel(tmp_path):
    scene = tmp_path / "funnel.yaml"
    scene.write_text(manual.file_in("effects.md", "funnel.yaml"))
    particles = json.loads(harness.run("simulate", scene, "--ticks", 900).stdout)["particles"]
    links = [p for p in particles if p["kind"] == "link"]
    assert len(links) == 9 and all(330 < p["y"] < 520 for p in links)
    assert sum(p["kind"] == "marble" and p["y"] > 550 for p in particles) > 50


def test_the_plot_is_what_its_command_makes():
    plot = harness.run(DOCS / "plot_integrators.py", harness.SKYBURST, program=sys.executable)
    assert plot.stdout == (DOCS / "images" / "integrators.svg").read_text()
