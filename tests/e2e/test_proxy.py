"""Behind a proxy: the configurations of docs/server.md in the real programs, and the flags."""

import contextlib
import ctypes
import gzip
import http.client
import json
import re
import resource
import socket
import ssl
import struct
import subprocess

import harness
import pytest
from api_client import HTTP, needs_http
from harness import eventually
from party import PLAY, TOKENS, listed, room
from websocket_client import WebSocket

pytestmark = needs_http
HAS_PAGE = harness.built_with("WEB")
needs_page = pytest.mark.skipif(not HAS_PAGE, reason="built without the page")
MANUAL = (harness.SOURCE / "docs/server.md").read_text()
TRUSTING = ("--trusted-proxy", "127.0.0.1")


@pytest.fixture
def start(start_server):
    return lambda *flags, **options: start_server("--room", "main=empty", *HTTP, *flags, **options)


@pytest.fixture
def dial(cleanup):
    return lambda address, **options: cleanup.enter_context(WebSocket(address, **options))


def fetch(address, path, method="GET", tls=None, **headers):
    link = http.client.HTTPConnection(address, timeout=harness.PATIENCE)
    link.connect()
    if tls:
        link.sock = tls.wrap_socket(link.sock, server_hostname="localhost")
    with contextlib.closing(link):
        link.request(method, path, headers=headers)
        response = link.getresponse()
        response.body = response.read()
        return response


def sent_by(address):
    return {"X-Forwarded-For": address}


# The real programs


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    command += " -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    files = "-out party.pem -keyout party.key"
    subprocess.run(f"{command} {files}".split(), cwd=folder, check=True, capture_output=True)
    return folder


def documented(language, prefix, upstream):
    """The manual's block, with the line that it gives for a prefix."""
    block, line = re.search(rf"```{language}\n(.*?)```.*?write `(.*?)`", MANUAL, re.S).groups()
    if prefix:
        assert line.replace("/sky", "") in block
        block = block.replace(line.replace("/sky", ""), line)
    return block.replace("127.0.0.1:7421", upstream)


def nginx(folder, port, keys, prefix, upstream):
    site = documented("nginx", prefix, upstream).replace("/etc/ssl", str(keys))
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}\n"
        f"http {{ access_log off; {paths}\n{site}}}"
    )
    return ["nginx", "-e", "stderr", "-p", folder, "-c", folder / "nginx.conf"]


def caddy(folder, port, keys, prefix, upstream):
    """With our own certificate, so that it asks no authority for one."""
    site = documented("caddyfile", prefix, upstream).replace(
        "party.example.org {",
        f"https://:{port} {{\nbind 127.0.0.1\ntls {keys}/party.pem {keys}/party.key",
    )
    (folder / "Caddyfile").write_text("{\nadmin off\nauto_https off\n}\n" + site)
    return ["caddy", "run", "--adapter", "caddyfile", "--config", folder / "Caddyfile"]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@needs_page
@pytest.mark.parametrize("prefix", ["", "/sky"])
@pytest.mark.parametrize("proxy", [nginx, caddy])
def test_the_documented_configuration_works(start, dial, cleanup, tmp_path, keys, proxy, prefix):
    with socket.socket() as holder:  # It keeps the port from others, and lets the proxy bind it.
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        site, front = f"party.example.org:{port}", f"127.0.0.1:{port}"
        flags = ("--base-path", prefix) if prefix else ()
        server = start("--advertise-url", f"https://{site}", *TRUSTING, *flags, env=TOKENS)
        home = {name: str(tmp_path) for name in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")}
        command = proxy(tmp_path, port, keys, prefix, server.http)
        process = cleanup.enter_context(subprocess.Popen(command, env=harness.environment(home)))
        cleanup.callback(process.kill)
        eventually(lambda: listens(port) or process.poll() is not None, "the proxy")
    tls = ssl.create_default_context(cafile=keys / "party.pem")

    page = fetch(front, f"{prefix}/r/main", tls=tls, Host=site)
    files = re.findall(r'(?:src|href)="(/[^"]*)"', page.body.decode())
    assert f"{prefix}/app.js" in files
    assert {fetch(front, path, tls=tls, Host=site).status for path in files} == {200}

    forged = sent_by("192.0.2.1")
    browser = dict(tls=tls, path=f"{prefix}/ws", Host=site, Origin=f"https://{site}", **forged)
    guest = dial(front, source="127.0.0.7", **browser)
    guest.hello(token=PLAY, name="Ann")
    guest.send("pointer", x=5, y=5, down=False)
    guest.expect("frame", lambda frame: frame["players"])
    assert listed(server)["Ann"]["address"] == "127.0.0.7"

    admin = {"Authorization": f"Bearer {harness.ADMIN_TOKEN}", "Host": site}
    answer = fetch(front, f"{prefix}/api/rooms/main/invite", "POST", tls, **admin)
    assert json.loads(answer.body)["url"] == f"https://{site}{prefix}/r/main#token={PLAY}"
    assert dial(front, **{**browser, "Origin": "https://other.example"}).status == 403


# Names and prefixes


def test_a_refused_host_or_origin_is_logged_once_with_the_flag_that_allows_it(start, dial):
    server = start()
    for _ in range(3):
        assert dial(server.http, Host="party.example:8443").status == 403
        assert dial(server.http, Origin="https://party.example:8443").status == 403
    assert fetch(server.http, "/api/rooms", Origin="https://a;reboot").status == 403
    assert fetch(server.http, "/ws", Origin=f"http://{server.http}").status == 426
    log = server.log()
    assert log.count("--allow-host party.example\n") == 1
    assert log.count("--allow-origin https://party.example:8443 ") == 1
    assert "--allow-origin ORIGIN" in log and "reboot" not in log and "Upgrade" in log


def test_a_page_over_plain_http_is_not_that_of_a_proxy_that_speaks_https(start, dial):
    secure = {"X-Forwarded-Proto": "https"}
    for server, status in ((start(*TRUSTING), 403), (start(), 101)):
        assert dial(server.http, Origin=f"https://{server.http}", **secure).status == 101
        assert dial(server.http, Origin=f"http://{server.http}", **secure).status == status


@needs_page
def test_under_a_prefix_only_monitors_are_served_outside_it(start, dial):
    server = start("--base-path", "/a/b/")
    for path in ("/a/b", "/a/b/", "/a/b/r/main", "/a/b/api/rooms", "/a/b/healthz", "/healthz"):
        assert fetch(server.http, path).status == 200, path
    for path in ("/", "/a/bc", "/r/main", "/app.js", "/api/rooms"):
        response = fetch(server.http, path)
        assert (response.status, b"/a/b/r/ROOM" in response.body) == (404, True), path
    assert (dial(server.http, path="/a/b/ws").status, dial(server.http).status) == (101, 404)


@pytest.mark.parametrize(
    "flag, value",
    [
        ("--base-path", "sky"),
        ("--base-path", '/a"b'),
        ("--base-path", "/a/../b"),
        ("--trusted-proxy", "proxy.example"),
        ("--trusted-proxy", "10.0.0.0/33"),
        ("--allow-embed", "example.org"),
        ("--allow-embed", "https://a.example;sandbox"),
    ],
)
def test_a_bad_flag_stops_the_start(flag, value):
    done = harness.run("--listen", "127.0.0.1:0", flag, value, program=harness.SKYBURSTD, status=2)
    assert f"{flag} takes" in done.stderr


@needs_page
def test_only_the_sites_named_may_frame_the_page(start):
    def framers(*flags):
        policy = fetch(start(*flags).http, "/r/main").headers["Content-Security-Policy"]
        return re.search("frame-ancestors ([^;]*)", policy)[1]

    assert framers() == "'none'"
    both = ("--allow-embed", "https://a.example", "--allow-embed", "http://b.example:81")
    assert framers(*both) == "https://a.example http://b.example:81"


@needs_page
def test_the_pages_files_are_compressed_and_sent_only_once(start):
    server = start()
    plain = fetch(server.http, "/app.js")
    packed = fetch(server.http, "/app.js", **{"Accept-Encoding": "br, gzip;q=0.5"})
    assert (plain.headers["Content-Encoding"], packed.headers["Content-Encoding"]) == (None, "gzip")
    assert gzip.decompress(packed.body) == plain.body and len(packed.body) < len(plain.body) / 2
    assert fetch(server.http, "/app.js", **{"Accept-Encoding": "gzip;q=0"}).body == plain.body
    held = {"If-None-Match": packed.headers["ETag"]}
    assert fetch(server.http, "/app.js", **held).status == 304
    assert fetch(server.http, "/app.css", **held).status == 200


# Addresses


def test_limits_and_bans_go_by_the_guests_address_only_behind_a_trusted_proxy(start, dial):
    server = start(*TRUSTING, "--max-per-address", 1)
    dial(server.http, **sent_by("198.51.100.9, 192.0.2.1")).hello(name="Ann")
    dial(server.http, **sent_by("2001:db8::1")).hello(name="Bob")
    dial(server.http, source="127.0.0.2", **sent_by("192.0.2.1")).hello(name="Liar")
    addresses = [player["address"] for player in listed(server).values()]
    assert addresses == ["192.0.2.1", "2001:db8::1", "127.0.0.2"]
    for taken in ("192.0.2.1", "2001:db8::2", "x" * 9000 + ", 192.0.2.1"):
        assert "--max-per-address" in dial(server.http, **sent_by(taken)).expect("error")["message"]
        for path in ("/", "/api/rooms"):
            refused = fetch(server.http, path, **sent_by(taken))
            assert (refused.status, b"--max-per-address" in refused.body) == (503, True)
    assert (
        "192.0.2.1, which has its limit of 1 connections: raise --max-per-address" in server.log()
    )
    room(server, "ban", "Ann", "--address")
    dial(server.http, **sent_by("192.0.2.3")).hello()


def test_a_party_of_a_thousand_fits_behind_one_address_despite_a_wrong_token(start, dial):
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(limit, 4096), limit))
    server = start(*TRUSTING, "--max-per-address", 4000, env=TOKENS)
    venue = sent_by("192.0.2.1")
    for number in range(1000):
        if number % 10 == 0:  # Made to wait, these would take longer than the time for `hello`.
            dial(server.http, **venue).send("hello", version=1, token="last-week")
        dial(server.http, **venue).hello(token=PLAY, name="Sam", paused=True)
    assert len(listed(server)) == 1000


# Viewers that vanish


def test_a_paused_socket_that_answers_no_ping_is_closed_and_one_that_does_is_not(start, dial):
    server = start("--stall-timeout", 3)
    present, gone = dial(server.http), dial(server.http)
    present.hello(name="Present", paused=True)
    gone.hello(name="Gone", paused=True)
    while "Gone" in listed(server) or present.pings < 2:
        present.answer_ping()
    assert list(listed(server)) == ["Present"]


def test_a_paused_viewer_whose_machine_vanishes_is_closed(start):
    server = start("--stall-timeout", 0.5)
    server.join(name="Present", paused=True)
    gone = server.join(name="Gone", paused=True)
    # A filter of one instruction, "return 0", drops all that comes to this socket.
    drop = ctypes.create_string_buffer(struct.pack("HBBI", 0x06, 0, 0, 0))
    attach_filter = 26
    gone.socket.setsockopt(
        socket.SOL_SOCKET, attach_filter, struct.pack("HP", 1, ctypes.addressof(drop))
    )
    admin = server.admin()

    def names():
        return {player["name"] for player in admin.ask("players")["players"]}

    eventually(lambda: "Gone" not in names(), "the viewer to be closed")
    assert "Present" in names()
