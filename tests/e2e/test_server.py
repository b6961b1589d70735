"""skyburstd over real sockets: its start and end, roles, rooms and players."""

import contextlib
import socket
import struct

import pytest

import harness
from harness import eventually, framed, particles
from throttle import Throttle

TOKENS = {"SKYBURST_VIEW_TOKEN": "token-to-view", "SKYBURST_PLAY_TOKEN": "token-to-play"}


def refusal(*arguments, env=None, status=2):
    """The one line of a server that does not start."""
    quiet = ("--listen", "127.0.0.1:0", "--http", "off")
    done = harness.run(*quiet, *arguments, program=harness.SKYBURSTD, env=env, status=status)
    assert done.stdout == "" and done.stderr.count("\n") == 1, done
    return done.stderr


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        (["--romo", "a=empty"], 2, "did you mean --room"),
        (["--threads", "0"], 2, "--threads"),
        (["--listen", "127.0.0.1:70000"], 2, "--listen"),
        (["--room", "empty"], 2, "NAME=SCENE"),
        (["--room", "Big=empty"], 2, "no room name"),
        (["--room", "a" * 65 + "=empty"], 2, "no room name"),
        (["--room", "a=empty", "--room", "a=wand"], 2, "twice"),
        (["--room", "a=empty,seed"], 2, "KEY=VALUE"),
        (["--room", "a=empty,seed=-1"], 2, "seed takes"),
        (["--room", "a=empty,max-particles=4000001"], 2, "--max-particles"),
        (["--room", "a=firework"], 1, "fireworks"),
        (["--room", "a=stress,particls=5"], 1, "particles"),
        (["--room", "a=empty", "--max-rooms", "1"], 1, "--max-rooms"),
        (["--guests", "none"], 2, "nobody could join"),
    ],
)
def test_a_bad_start_gets_one_line(arguments, status, words):
    assert words in refusal(*arguments, status=status)


def test_a_port_in_use_gets_one_line(server):
    assert "in use" in refusal("--listen", server.address, status=1)


def test_a_public_address_needs_a_token_or_guests():
    # Both are refused while the flags are read, before anything listens.
    assert "nobody could join" in refusal("--listen", "0.0.0.0:0")
    assert "nobody could join" in refusal("--http", "0.0.0.0:0")


def test_an_empty_or_unreadable_token_stops_the_start(tmp_path):
    assert "empty" in refusal(env={"SKYBURST_PLAY_TOKEN": ""})
    assert "cannot read" in refusal(env={"SKYBURST_PLAY_TOKEN_FILE": str(tmp_path / "none")})


def test_sigterm_tells_every_client_and_exits_0(server):
    viewer, stranger = server.join(paused=True), server.connect()
    stranger.send("ping")
    stranger.expect("pong")
    assert server.stop() == 0
    for client in (viewer, stranger):
        error = client.receive()
        assert (error["code"], error["fatal"], client.receive()) == ("shutting_down", True, None)


def answer_to(server, message_type, **keys):
    client = server.connect()
    client.send(message_type, version=1, **keys)
    answer = client.receive()
    return answer.get("role") or answer.get("code") or answer["type"]


@pytest.mark.parametrize(
    "guests, env, role",
    [(None, {}, "play"), (None, TOKENS, "unauthorized"), ("view", TOKENS, "view")]
    + [("none", {}, "unauthorized"), ("play", TOKENS, "play")],
)
def test_the_role_of_a_guest(start_server, guests, env, role):
    server = start_server("--room", "main=empty", *(["--guests", guests] * bool(guests)), env=env)
    assert answer_to(server, "hello") == role
    assert answer_to(server, "rooms") == ("unauthorized" if role == "unauthorized" else "rooms")
    assert answer_to(server, "hello", token="") == "unauthorized"


def test_each_token_gives_its_role_and_none_is_logged(start_server, tmp_path):
    (tmp_path / "token").write_text("token-to-rule\r\n")
    files = {"SKYBURST_ADMIN_TOKEN": None, "SKYBURST_ADMIN_TOKEN_FILE": str(tmp_path / "token")}
    server = start_server("--room", "main=empty", env={**TOKENS, **files})
    for word, role in (("view", "view"), ("play", "play"), ("rule", "admin")):
        assert answer_to(server, "hello", token=f"token-to-{word}") == role
    assert answer_to(server, "rooms", token="token-to-view") == "rooms"
    assert answer_to(server, "rooms", token="token-to-guess") == "unauthorized"
    assert "token-to" not in server.log()


def test_what_a_role_lacks_is_forbidden_and_not_fatal(start_server):
    server = start_server("--room", "main=empty", env=TOKENS)
    viewer, player = (server.join(token=token) for token in TOKENS.values())
    viewer.send("add", particles=[{"x": 1, "y": 1}])
    viewer.send("pointer", x=1, y=1, down=True)
    player.send("clear")
    for client in (viewer, viewer, player):
        error = client.expect("error")
        assert (error["code"], error["fatal"]) == ("forbidden", False)
    for _ in range(3):
        frame = viewer.expect("frame")
        assert (frame["total"], frame["players"]) == (0, [])


def test_rooms_open_on_demand_and_a_client_can_change_room(start_server):
    server = start_server("--room", "main=empty", "--room", "slow=wand,rate=5")
    client = server.join("fireworks")
    assert (client.welcome["scene"], client.welcome["rate"]) == ("fireworks", 20)
    assert client.hello(room="slow")["rate"] == 5
    rooms = server.rooms()
    assert {name: room["viewers"] for name, room in rooms.items()} == dict(
        main=0, slow=1, fireworks=0
    )


@pytest.mark.parametrize("room", ["nowhere", "../../etc/passwd", "README.md", "", "a" * 65])
def test_a_name_that_is_no_room_or_built_in_is_no_room(server, room):
    assert answer_to(server, "hello", room=room) == "no_room"


def test_adds_from_all_players_keep_their_order(server):
    first, second, viewer = server.join(paused=True), server.join(paused=True), server.join()
    for seq, player in enumerate([first, second, first]):
        player.send("add", particles=[{"x": seq, "y": 1}, {"x": -5, "y": 1}], seq=seq)
        applied = player.expect("applied")
        assert applied["seq"] == seq
    frame = viewer.expect("frame", lambda frame: frame["tick"] >= applied["tick"])
    assert [particle.x for particle in particles(frame)] == [0, 1, 2]


def test_messages_sent_along_with_hello_wait_for_the_room(server):
    client = server.connect()
    client.send_bytes(
        framed({"type": "hello", "version": 1, "room": "wand", "paused": True})
        + framed({"type": "add", "particles": [{"x": 1, "y": 1}], "seq": 9})
    )
    assert [client.receive()["type"] for _ in range(2)] == ["welcome", "applied"]


def test_frames_name_the_32_newest_players_in_printable_text(server):
    names = [f"p{i}" for i in range(33)] + ["\x1b[2Jevil\n"]
    players = [server.join(name=name, paused=True) for name in names]
    for x, player in enumerate(players):
        player.send("pointer", x=x, y=2, down=False, seq=1)
        player.expect("applied")
    viewer = server.join()
    shown = viewer.expect("frame", lambda frame: frame["players"][0]["x"] == 33)["players"]
    assert [player["name"] for player in shown] == ["?[2Jevil?"] + names[32:1:-1]
    assert shown[1]["id"] == players[32].welcome["id"]


def test_a_player_who_leaves_lets_go(server):
    player, viewer = server.join(paused=True), server.join()
    player.send("pointer", x=400, y=300, down=True)
    viewer.expect("frame", lambda frame: frame["total"] > 100)
    player.close()
    assert viewer.expect("frame", lambda frame: frame["total"] == 0)["players"] == []


def test_viewers_that_stall_or_vanish_mid_write_leave_the_others_served(start_server):
    server = start_server("--room", "main=stress,particles=30000,load=steady")
    stalled, vanishing, healthy = server.join(), server.join(), server.join(max_particles=100)
    start = healthy.expect("frame")["tick"]
    healthy.expect("frame", lambda frame: frame["tick"] > start + 40)
    vanishing.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    vanishing.close()
    eventually(lambda: server.rooms()["main"]["viewers"] == 2)
    stale = 0
    while stalled.expect("frame")["tick"] <= start + 40:
        stale += 1
    assert stale < 10


def test_a_thin_link_gets_a_thin_stream(start_server):
    server = start_server("--room", "main=stress,particles=15000,load=steady")
    with contextlib.closing(Throttle(server.address, 2e6, 0.02)) as link:
        link.client.hello(acks=True)
        frames = zip(range(500), link.frames())
        assert any(frame["count"] < frame["total"] / 10 for _, frame in frames)
