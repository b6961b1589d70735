"""A cluster as operators keep it: a restricted Redis user, too little memory, a proxy in front."""

import re
import signal
import urllib.error
import urllib.request

import pytest

from cluster_rig import Cluster, start_redis
from harness import ADMIN_TOKEN, PATIENCE, SOURCE, built_with, eventually
from websocket_client import WebSocket

HAS_HTTP = built_with("HTTP")
DOCS = (SOURCE / "docs/server.md").read_text()
RULES = re.search(r"^ACL SETUSER skyburst on >PASSWORD (.*)", DOCS, re.M)[1].split()


@pytest.fixture
def cluster(start_server, cleanup, tmp_path):
    return Cluster(start_redis(cleanup, tmp_path), start_server, cleanup)


def become_user(redis, rules):
    assert redis.call("ACL", "SETUSER", "skyburst", "reset", "on", ">word", *rules) == b"OK"
    redis.url = f"redis://skyburst:word@127.0.0.1:{redis.port}/2"


def test_the_documented_acl_is_enough_to_save_hand_on_and_close(cluster):
    become_user(cluster.redis, RULES)
    cluster.grow(2)
    admin = cluster.join("main", token=ADMIN_TOKEN)
    admin.send("add", particles=[dict(x=1, y=1)] * 3)
    admin.expect("frame", lambda frame: frame["count"] == 3)
    assert cluster.remove(admin.node, signal.SIGTERM) == 0
    assert cluster.join("main").expect("frame")["count"] == 3
    assert cluster.admin("wand").ask("close", room="wand")["ok"]
    eventually(lambda: "wand" not in cluster.nodes[0].rooms())
    assert "ACL" not in admin.node.log() + cluster.nodes[0].log()


def test_each_missing_rule_is_named(cluster):
    for missing in [[rule] for rule in RULES] + [["+time", "+info"]]:
        become_user(cluster.redis, [rule for rule in RULES if rule not in missing])
        node = cluster.add()
        named = eventually(lambda: re.search(r"the rules? (.*?);", node.log()), missing)
        assert named[1].split() == missing
        assert cluster.remove(node, signal.SIGTERM) == 0


def get(node, path):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(f"http://{node.http}{path}", timeout=PATIENCE) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, ""


def metric(node, name):
    return int(re.search(rf"^skyburst_{name}_total (\d+)", get(node, "/metrics")[1], re.M)[1])


@pytest.mark.skipif(not HAS_HTTP, reason="built without HTTP")
def test_a_full_redis_fails_saves_but_renews_leases_and_closes_rooms(cluster):
    cluster.grow(1, "--http", "127.0.0.1:0")
    node, admin = cluster.nodes[0], cluster.admin()
    assert admin.ask("create", room="spare", scene="empty")["ok"]
    cluster.await_save("spare")
    cluster.redis.call("CONFIG", "SET", "maxmemory", 1)
    eventually(lambda: node.log().count("cannot save it") == 2)
    assert "maxmemory" in node.log() and get(node, "/healthz")[0] == 503
    saves = metric(node, "saves")

    assert admin.ask("close", room="spare")["ok"]
    eventually(lambda: cluster.redis.call("HEXISTS", "skyburst:saves", "spare") == b"0")
    # Tries are a second apart, so this outlasts the lease.
    eventually(lambda: metric(node, "failed_saves") >= 4)
    viewer = cluster.join("main")
    viewer.expect("frame", lambda frame: frame["tick"] > viewer.welcome["tick"] + 2)
    assert metric(node, "saves") == saves and "rooms pause" not in node.log()

    cluster.redis.call("CONFIG", "SET", "maxmemory", 0)
    eventually(lambda: get(node, "/healthz")[0] == 200)
    assert metric(node, "saves") > saves


def test_a_refused_final_save_exits_with_1_and_the_room_goes_on_elsewhere(cluster):
    cluster.grow(2)
    owner = cluster.admin().node
    cluster.await_save("main")
    cluster.redis.call("CONFIG", "SET", "maxmemory", 1)
    assert cluster.remove(owner, signal.SIGTERM) == 1
    assert "room main: its final save was not made" in owner.log()
    assert cluster.admin().node is cluster.nodes[0]
    assert cluster.admin().ask("create", room="new", scene="empty")["ok"]
    cluster.redis.call("CONFIG", "SET", "maxmemory", 0)


@pytest.mark.skipif(not HAS_HTTP, reason="built without HTTP")
def test_the_advertised_url_is_an_allowed_host_and_origin(cluster):
    node = cluster.add("--http", "127.0.0.1:0", "--advertise-url", "https://Show.example:443/")
    for headers, status in [
        (dict(Host="show.example"), 101),
        (dict(Host="show.example:8443"), 101),
        (dict(Origin="https://show.example"), 101),
        (dict(Host="other.example"), 403),
        (dict(Origin="http://show.example"), 403),
        (dict(Origin="https://show.example:444"), 403),
        (dict(Origin="https://show.example.other.example"), 403),
    ]:
        with WebSocket(node.http, **headers) as client:
            assert client.status == status, headers
