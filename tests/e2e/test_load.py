"""`skyburst load`: its figures against a scripted server, and its modes against the real one."""

import json
import resource
import select
import signal
import struct
import time
import xml.etree.ElementTree as ElementTree

import pytest
from PIL import Image

from harness import ADMIN_TOKEN, PATIENCE, eventually, framed, run
from stored import DATA

BRIEF = ("--settle=0.1", "--seconds=0.3", "--json")


def plain_frame(tick):
    columns = dict(x=struct.pack("<f", 1) * 10, y=bytes(40), color=bytes(40))
    return framed(dict(type="frame", tick=1000 + tick, count=10, total=10, players=[], **columns))


def test_a_server_of_its_own_is_measured_and_verified_past_a_low_descriptor_limit():
    def lower_limit():
        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, hard))

    crowd = ("--viewers", 40, "--players", 2, "--stallers", 2, "--verify", 3)
    done = run("load", "--particles", 2000, *crowd, "--seconds=1", "--json", preexec_fn=lower_limit)
    result = json.loads(done.stdout)
    assert result["scene"] == "stress" and 1000 < result["particles"] < 5000
    assert result["absent"] == result["damaged_frames"] == result["mismatched_frames"] == 0
    assert result["decoded_frames"] > 0 and result["compared_frames"] > 0
    assert 0 < result["latency_ms"]["p50"] <= result["latency_ms"]["p99"]
    assert 0 < result["tick_ms"]["p50"] <= result["tick_ms"]["max"]
    assert result["server_cpu_percent"] > 0 and result["server_memory_mib"] > 1


def test_skipped_frames_and_bytes_are_counted_exactly_and_held_to_a_limit(start_mock, spawn):
    mock = start_mock()
    load = spawn("load", mock.address, "--encoding=plain", "--max-skipped=74", *BRIEF)
    peer = mock.welcome()
    tick = 0
    while peer.receive():  # Each of its messages is answered with one frame in four.
        peer.send_bytes(plain_frame(tick := tick + 4))
    peer.close()
    out, said = load.communicate(timeout=PATIENCE)
    result = json.loads(out)
    assert result["skipped_percent"] == 75 and result["particles"] == 10
    assert result["bytes_per_particle"] == len(plain_frame(0)) / 10
    assert result["latency_ms"]["p50"] is None
    assert load.returncode == 1 and "75%, is above 74%" in said
    assert not result["bottleneck"] and "bottleneck" not in said


def test_the_servers_cpu_is_right_when_its_answers_arrive_in_a_bunch(start_mock, spawn):
    mock = start_mock()
    load = spawn("load", mock.address, "--encoding=plain", "--settle=0", "--seconds=600", "--json")
    peer = mock.welcome()
    for _ in range(2):  # A server that uses one core, behind a link that holds its answers back.
        answers = b""
        for _ in range(30):
            if peer.receive()["type"] == "stats":
                answers += framed(dict(type="stats", tick=0, cpu_seconds=time.monotonic()))
        peer.send_bytes(answers)
    for _ in range(30):
        peer.receive()
    load.send_signal(signal.SIGINT)
    result = json.loads(load.communicate(timeout=PATIENCE)[0])
    # Dating the answers by their arrival gives thousands; the margin is for a busy machine.
    assert 25 < result["server_cpu_percent"] < 400


def test_a_player_whose_inputs_are_all_lost_goes_on_sending(start_mock, spawn):
    mock = start_mock()
    spawn("load", mock.address, "--encoding=plain", "--settle=0", "--seconds=600", "--json")
    peer = mock.welcome()
    for seq in range(1, 257):
        assert peer.expect("add")["seq"] == seq
        peer.send_bytes(plain_frame(seq))
    assert peer.expect("add")["seq"] == 256
    peer.send("applied", seq=256, tick=1256)
    peer.expect("add", lambda add: add["seq"] == 257)


def test_frames_are_still_compared_when_the_node_that_was_named_is_gone(server, start_mock, spawn):
    entry = start_mock()
    load = spawn("load", entry.address, "--viewers=1", "--settle=0.1", "--seconds=1", "--json")
    peer = entry.accept()
    entry.listener.close()
    peer.send("redirect", address=server.address)
    assert json.loads(load.communicate(timeout=PATIENCE)[0])["compared_frames"] > 0


def test_a_tester_that_cannot_keep_up_says_that_it_was_the_bottleneck(start_mock, spawn):
    mock = start_mock()
    load = spawn("load", mock.address, "--encoding=plain", *BRIEF)
    peer = mock.welcome()
    frames = plain_frame(0) * 50_000  # The kernel holds megabytes, so the tester never waits.
    while not select.select([peer.socket], [], [], 0)[0] or peer.socket.recv(1 << 20):
        peer.send_bytes(frames)
    peer.close()
    out, said = load.communicate(timeout=PATIENCE)
    assert json.loads(out)["bottleneck"] and "the tester was the bottleneck" in said


def test_with_the_admin_token_it_makes_a_room_and_closes_it_on_ctrl_c(server, spawn):
    env = {"SKYBURST_TOKEN": ADMIN_TOKEN}
    load = spawn("load", server.address, "--particles=500", "--viewers=3", "--seconds=600", env=env)
    made = eventually(lambda: [room for room in server.rooms().values() if room["viewers"] == 3])
    assert made[0]["scene"] == "stress" and made[0]["name"] != "main"
    load.send_signal(signal.SIGINT)
    assert load.wait(PATIENCE) == 1
    assert list(server.rooms()) == ["main"]


LENIENT = ("--min-rate=0", "--max-skipped=100")
# It holds a tenth of its setting.
SPARSE = """version: 1
settings: {particles: {default: 100, max: 700}}
emitters: [{count: $particles / 10, generators: [position: [9, 9]]}]
"""


@pytest.fixture
def sparse(tmp_path):
    (tmp_path / "sparse.yaml").write_text(SPARSE)
    return tmp_path / "sparse.yaml"


def test_a_room_that_is_not_full_is_not_overloaded_and_its_live_count_is_the_answer(sparse):
    words = ("load", "--find-max", "--scene", sparse, "--particles=200", *LENIENT, *BRIEF)
    result = json.loads(run(*words).stdout)
    assert [trial["asked_particles"] for trial in result["trials"]] == [200, 400, 700]
    assert (result["max"], result["peak_particles"], result["asked_particles"]) == (70, 70, 700)
    assert result["limit"] == "range"


def test_a_search_ends_at_the_rooms_cap_and_says_so():
    room = ("--scene=stress", "--particles=5000", "--set=max-particles=100")
    done = run("load", "--find-max", *room, *LENIENT, "--settle=0.1", "--seconds=1")
    assert "and 100 at the peak, with --particles 5000" in done.stdout
    assert "The room's cap was the limit" in done.stdout


def test_a_search_that_the_server_ends_is_drawn(start_server, tmp_path):
    server = start_server("--room", "main=bounce", "--max-connections", 3)
    search = ("--find-max", "--vary=viewers", "--verify=0", "--chart", tmp_path / "sweep.svg")
    result = json.loads(run("load", server.address, *search, *LENIENT, *BRIEF).stdout)
    assert (result["max"], result["peak_particles"], result["limit"]) == (3, 100, "server")
    marks = ElementTree.parse(tmp_path / "sweep.svg").findall(".//{*}circle")
    assert {"fill" in mark.attrib for mark in marks} == {True, False}


def test_each_step_of_a_sweep_waits_until_the_server_has_closed_the_last_ones_connections(
    start_mock, spawn
):
    mock = start_mock()
    sweep = ("--sweep=10,20", "--settle=0", "--seconds=0.1")
    load = spawn("load", mock.address, *sweep, env={"SKYBURST_TOKEN": ADMIN_TOKEN})

    def close_late(peer):
        while peer.receive():
            pass
        peer.send_bytes(bytes(32 << 20))  # More than sockets hold: only a reader takes it all.
        assert not select.select([mock.listener], [], [], 0)[0]
        peer.close()

    def answer(request):
        admin = mock.welcome(role="admin")
        admin.expect(request)
        admin.send("reply", ok=True)
        close_late(admin)

    for first_to_close in 0, -1:
        answer("create")
        peers = [mock.welcome(encoding="delta"), mock.welcome()]  # The second is for verifying.
        peers[1].send_bytes(plain_frame(-1000))
        close_late(peers.pop(first_to_close))
        close_late(peers.pop())
        answer("close")
    assert load.wait(PATIENCE) == 0


def test_a_search_that_runs_out_of_descriptors_blames_the_tester(server):
    def lower_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))

    words = ("load", server.address, "--find-max", "--vary=viewers", "--viewers=5", *LENIENT)
    result = json.loads(run(*words, *BRIEF, preexec_fn=lower_limit).stdout)
    assert result["limit"] == "tester" and all(trial["held"] for trial in result["trials"])


def test_it_waits_for_a_room_to_fill_and_reports_the_peak(tmp_path):
    (tmp_path / "late.yaml").write_text(
        "version: 1\nsettings: {particles: 100}\nemitters:\n- {count: 100, start: 2}\n"
        "- {count: 50, start: 2, every: 0.2, generators: [lifetime: 0.1]}\n"
    )
    done = run("load", "--scene", tmp_path / "late.yaml", "--seconds=0.6", "--json")
    result = json.loads(done.stdout)
    assert 100 < result["particles"] < result["peak_particles"] == 150


@pytest.mark.parametrize("starts", ["manual", "2999-01-01T00:00:00Z"])
def test_a_show_that_would_wait_is_started(server, tmp_path, starts):
    show = tmp_path / "show.yaml"
    cues = "[{at: 0, shell: Gerb 100s}]"
    show.write_text(f"version: 1\ninclude: bay\nshow: {{starts: '{starts}', cues: {cues}}}\n")
    for address in [], [server.address]:
        done = run("load", *address, "--scene", show, *BRIEF, env={"SKYBURST_TOKEN": ADMIN_TOKEN})
        assert json.loads(done.stdout)["peak_particles"] > 0 and not done.stderr


def test_an_empty_room_gets_a_warning(server):
    assert "the room had no particles" in run("load", server.address, *BRIEF).stderr


def test_a_scene_file_is_uploaded_to_a_server_that_is_there(server, sparse):
    words = ("load", server.address, "--scene", sparse.name, "--particles=500", *BRIEF)
    options = dict(env={"SKYBURST_TOKEN": ADMIN_TOKEN}, cwd=sparse.parent)
    result = json.loads(run(*words, **options).stdout)
    assert (result["scene"], result["particles"]) == ("sparse", 50)
    sparse.write_text(SPARSE + "wdth: 3\n")
    assert "sparse.yaml:4:1" in run(*words, **options, status=1).stderr
    assert list(server.rooms()) == ["main"]


def test_the_picture_that_a_scene_names_is_uploaded_with_it(server, spawn):
    scene = DATA / "1.0.0" / "scenes" / "poster.yaml"
    words = (f"{server.address}/show", "--scene", scene, "--seconds=600")
    spawn("load", *words, env={"SKYBURST_TOKEN": ADMIN_TOKEN})
    eventually(lambda: server.rooms().get("show", {}).get("viewers"))
    with Image.open(scene.with_name("flag.png")) as flag:
        assert server.join("show").expect("frame")["color"] == flag.convert("RGBA").tobytes()


def test_a_sweep_prints_a_row_for_each_load_and_viewers_who_are_refused_fail_it(start_server):
    server = start_server("--room", "main=empty", "--max-connections", 5)
    sweep = ("--vary=viewers", "--sweep=2,9", "--verify=0", "--settle=0", "--seconds=0.3")
    done = run("load", server.address, *sweep, status=1)
    assert [row.split()[1] for row in done.stdout.splitlines()] == ["viewers", "2", "9"]
    assert "of 9 clients did not join" in done.stderr and "(full)" in done.stderr


@pytest.mark.parametrize(
    "flags, status, cause",
    [
        ("{address} --particles 10", 1, "admin token"),
        ("{address}/nowhere", 1, "no_room"),
        ("{address} --players 1", 1, "forbidden"),
        ("--scene nothing", 1, "nothing"),
        ("--viewers 0", 2, "a viewer or a player"),
        ("--sweep 1,,2", 2, "commas"),
        ("--chart x.svg", 2, "--find-max or --sweep"),
    ],
)
def test_a_mistake_gets_one_line_and_a_status(start_server, flags, status, cause):
    server = start_server("--room", "main=empty", "--guests", "view")
    done = run("load", *flags.format(address=server.address).split(), status=status)
    assert cause in done.stderr and done.stderr.count("\n") == 1 and not done.stdout
