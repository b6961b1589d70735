"""Scenes in C: running them, rebuilding them, and all that must not load one."""

import json
import subprocess

import harness
import pytest
from harness import ADMIN_TOKEN, eventually, particles, run

SOURCE = r"""
#include <skyburst.h>
#include <stdio.h>

__attribute__((constructor)) static void leave_a_mark(void) { fclose(fopen(MARK, "w")); }

static int ticks;

void tick_once(sb_native_room *room) {
    sb_color color = {RED, 0, 0, 255};
    double y = room->random(room, 5, 6);
    room->add(room, (sb_particle){++ticks % 300, y, .color = color, .lifetime = 1});
}

static void tick(sb_native_room *room) { tick_once(room); }

static void add_at(sb_native_room *room, sb_native_pointer at, uint8_t blue) {
    room->add(room, (sb_particle){at.x, at.y, .color = {0, 0, blue, 255}, .lifetime = 9999});
}

static void move(sb_native_room *room, sb_native_pointer at) { add_at(room, at, 1); }
static void press(sb_native_room *room, sb_native_pointer at) { add_at(room, at, 2); }
static void hold(sb_native_room *room, sb_native_pointer at) { add_at(room, at, 3); }

static void draw(sb_native_scenery *scenery) {
    for (int i = 0; i < SHAPES; i++) {
        scenery->line(scenery, 1, 2, 3, CORNER, (sb_color){9, 8, 7, 255});
    }
}

const sb_native_scene skyburst_scene = {
    VERSION, "It's \"mine\":\n# \x1b[2J", .width = 320, .rate = 100, .tick = tick,
    .on_move = move, .on_press = press, .on_hold = hold, .draw = draw};
"""
REFUSAL = "loads only as a FILE.so on the command line"


@pytest.fixture
def build(tmp_path):
    """Compiles mine.so, which leaves the file `ran` whenever it is loaded."""

    def compile_with(**changes):
        macros = dict(RED=10, VERSION="SB_NATIVE_VERSION", SHAPES=1, CORNER=4)
        macros.update(changes, MARK=f'"{tmp_path}/ran"')
        flags = [f"-D{name}={value}" for name, value in macros.items()]
        command = [
            "cc",
            "-shared",
            "-fPIC",
            f"-I{harness.SOURCE}/common/include",
            *flags,
            "-xc",
            "-",
        ]
        subprocess.run([*command, "-o", tmp_path / "mine.so"], input=SOURCE, text=True, check=True)
        return tmp_path / "mine.so"

    return compile_with


def shows_red(client, red):
    return client.expect("frame", lambda it: any(p.color[0] == red for p in particles(it)))


def test_simulate_runs_its_tick_and_its_pointer_handlers(build, tmp_path):
    inputs = [dict(tick=1, x=50, y=60, down=False), dict(tick=2, x=70, y=80, down=True)]
    (tmp_path / "in").write_text(
        "".join(json.dumps({"type": "pointer", **it}) + "\n" for it in inputs)
    )
    words = ["simulate", build(), "--ticks", 3, "--input", tmp_path / "in"]
    *made, last = json.loads(run(*words).stdout)["particles"]
    assert [(it["x"], it["y"], it["color"][2]) for it in made] == [
        (50, 60, 1),
        (70, 80, 2),
        (70, 80, 3),
        (70, 80, 3),
    ]
    assert last["x"] == 3 and 5 < last["y"] < 6
    assert run(*words).stdout == run(*words).stdout != run(*words, "--seed", 2).stdout


def test_its_viewers_get_frames_and_its_scenery(build, start_server):
    server = start_server("--room", f"main={build()}")
    viewer = server.join(encoding="delta", engine=harness.engine_id())
    assert viewer.welcome["encoding"] == "delta" and "inputs" not in viewer.welcome["features"]
    assert (viewer.welcome["scene"], viewer.welcome["width"]) == ("mine", 320)
    assert viewer.welcome["description"].startswith('It\'s "mine":')
    assert viewer.welcome["description"].isprintable()
    (shape,) = viewer.welcome["look"]["backdrop"]
    assert [point[:2] for point in shape["points"]] == [[1, 2], [3, 4]]


def test_each_room_has_its_own_variables(build, start_server):
    server = start_server("--room", f"main={build()}", "--room", f"den={build()}")
    for room in ("main", "den"):
        frame = server.join(room).expect("frame", lambda it: it["tick"] > 20)
        assert particles(frame)[-1].x == frame["tick"] % 300


def test_a_rebuild_reloads_it_and_a_bad_file_leaves_it_running(build, start_server):
    file = build()
    whole = file.read_bytes()
    server = start_server("--room", f"main={file}")
    viewer = server.join()
    shows_red(viewer, 10)
    build(RED=20)
    shows_red(viewer, 20)
    half = whole[: len(whole) // 2]
    for spoil, words in [
        (file.unlink, "No such file"),
        (lambda: file.write_bytes(half), "is not yet whole"),
        (lambda: build(VERSION=2), "it has version 2, and this release loads version 1"),
        (lambda: file.write_bytes(half.ljust(len(whole), b"\0")), "is not yet whole"),
    ]:
        seen = server.log().count(words)
        spoil()
        eventually(lambda: server.log().count(words) > seen, words)
        shows_red(server.join(), 20)
    build(RED=30)
    shows_red(server.join(), 30)


@pytest.mark.parametrize(
    "changes, words",
    [
        (dict(SHAPES=257), "makes 257 shapes, and the limit is 256"),
        (dict(CORNER="0.0/0"), 'shape 1 of its "draw" has a corner that is not a number'),
        (dict(skyburst_scene="other"), "does not define"),
        (dict(RED="({extern int missing; missing;})"), "undefined symbol: missing"),
    ],
)
def test_a_fault_is_named(build, changes, words):
    assert words in run("simulate", build(**changes), status=1).stderr


def test_a_setting_keeps_the_code_and_an_applied_text_displaces_it_until_a_build(
    build, start_server
):
    server = start_server("--room", f"main={build()}")
    admin = server.admin()
    assert admin.ask("change", settings=[{"key": "rate", "value": "50"}])["ok"]
    now = server.join().welcome["tick"]
    viewer = server.join()
    assert viewer.expect("frame", lambda it: it["tick"] > now + 5)["count"]
    assert admin.ask("change", source=admin.ask("source")["yaml"], file="mine.so")["ok"]
    viewer.expect("frame", lambda it: not it["count"])
    build()
    shows_red(viewer, 10)
    assert admin.ask("change", scene="empty")["ok"]
    viewer.expect("frame", lambda it: not it["count"])
    build()
    shows_red(viewer, 10)


@pytest.mark.skipif(harness.SANITIZED, reason="a sanitizer's own functions must come first")
def test_its_functions_may_have_the_names_of_the_c_library_s(build):
    assert json.loads(run("simulate", build(tick_once="advance")).stdout)["count"]


def test_the_load_tester_runs_it_on_a_server_of_its_own(build):
    done = run("load", "--scene", build(), "--settle=0.1", "--seconds=0.3", "--json")
    assert json.loads(done.stdout)["peak_particles"] > 0


def test_nothing_from_the_network_loads_one(build, server, tmp_path):
    file, admin = build(), server.admin()
    for keys in [
        dict(scene=str(file)),
        dict(source=file.read_bytes(), file=str(file)),
        dict(source=f"version: 1\ninclude: {file}"),
        dict(
            source="version: 1\ninclude: a.so", assets=[dict(name="a.so", data=file.read_bytes())]
        ),
    ]:
        assert not admin.ask("change", **keys)["ok"]
    token = {"SKYBURST_TOKEN": ADMIN_TOKEN}
    assert (
        REFUSAL in run("room", "change", f"{server.address}/main", file, env=token, status=1).stderr
    )
    assert REFUSAL in run("check", file, status=1).stderr
    disguised = file.rename(tmp_path / "mine.yaml")
    assert REFUSAL in run("simulate", disguised, status=1).stderr
    assert not (tmp_path / "ran").exists()


def test_a_save_brings_back_its_particles_and_only_a_flag_its_code(build, start_server, tmp_path):
    file, state = build(), ["--state", tmp_path / "state"]
    first = start_server("--room", f"den={file}", *state)
    player = first.join("den")
    player.send("pointer", x=50, y=60, down=False)
    player.expect("frame", lambda it: (50, 60, (0, 0, 1, 255)) in particles(it))
    first.stop()
    (tmp_path / "ran").unlink()

    second = start_server(*state)
    frame = second.join("den").expect("frame", lambda it: it["count"] == 1)
    assert particles(frame) == [(50, 60, (0, 0, 1, 255))] and REFUSAL in second.log()
    second.stop()
    assert not (tmp_path / "ran").exists()

    whole = file.read_bytes()
    file.unlink()
    third = start_server("--room", f"den={file}", *state)
    file.write_bytes(whole)
    assert (50, 60, (0, 0, 1, 255)) in particles(shows_red(third.join("den"), 10))
