"""./run, on the programs that are already built. tests/install/bare_system.sh tries its set-up."""

import re
import signal
import stat
import subprocess

import pytest

import harness
from api_client import needs_http
from fake_checkout import command, make_checkout, path_of
from party import scan_terminal
from pseudo_terminal import Terminal, click

LOOPBACK = ("--listen", "127.0.0.1:0", "--room", "main=empty")


@pytest.fixture
def checkout(tmp_path):
    return make_checkout(tmp_path)


def serve(cleanup, checkout, *flags):
    """Returns the script's process, and what it printed up to the terminal viewer's command."""
    process = subprocess.Popen(
        [checkout / "run", *flags, *LOOPBACK],
        env=harness.environment(path_of(checkout)),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
    )
    cleanup.enter_context(process)
    cleanup.callback(process.terminate)
    printed = ""
    while " watch " not in printed:
        line = process.stdout.readline()
        assert line, printed
        printed += line
    return process, printed, "127.0.0.1:" + re.search(r" watch \S+:(\d+)", printed)[1]


def test_without_a_terminal_it_serves_until_stopped(cleanup, checkout):
    process, _, address = serve(cleanup, checkout)
    token = checkout / "build" / "admin-token"
    assert stat.S_IMODE(token.stat().st_mode) == 0o600
    harness.run("room", "clear", f"{address}/main", env={"SKYBURST_TOKEN": token.read_text()})
    process.send_signal(signal.SIGTERM)
    assert process.wait(harness.PATIENCE) == 0
    assert "refused" in harness.run("rooms", address, status=1).stderr


def test_sharing_admits_only_those_with_the_printed_token(cleanup, checkout):
    _, printed, address = serve(cleanup, checkout, "--share")
    token = re.search(r"SKYBURST_TOKEN=(\w+)", printed)[1]
    assert token != (checkout / "build" / "admin-token").read_text()
    harness.run("dump", address, "--frames", 1, env={"SKYBURST_TOKEN": token})
    harness.run("dump", address, "--frames", 1, status=1)
    harness.run("room", "clear", f"{address}/main", env={"SKYBURST_TOKEN": token}, status=1)


@needs_http
def test_sharing_prints_a_code_of_the_guests_link(cleanup, checkout):
    flags = ("--http", "127.0.0.1:0", "--base-path", "/sky")
    _, printed, _ = serve(cleanup, checkout, "--share", *flags)
    link = re.search(r"Guests' browsers: +(\S+)", printed)[1]
    token = re.search(r"SKYBURST_TOKEN=(\w+)", printed)[1]
    assert re.fullmatch(rf"http://127.0.0.1:\d+/sky/r/main#token={token}", link)
    assert scan_terminal(printed, checkout) == link
    assert "/sky/r/main?screen#" in printed


def test_in_a_terminal_it_opens_the_viewer_and_a_second_sees_its_sparks(checkout):
    with Terminal(checkout / "run", *LOOPBACK, columns=200, env=path_of(checkout)) as first:
        address = first.see(r" watch (\S+:\d+)\s")[1]
        first.see("Opening the viewer")
        first.type("\n")
        first.see("particles")
        with Terminal(harness.SKYBURST, "watch", address) as second:
            second.see("2 viewers")
            second.wait(lambda: first.type(click(100, 6)) or first.pump() or lit(second))
        first.type("q")
        assert first.finish() == 0
    harness.run("rooms", address, status=1)


def lit(terminal):
    return re.search(r"\b[1-9][\d,]* particles", terminal.text())


def test_a_server_that_cannot_start_says_why(checkout):
    done = harness.run(
        "--room", "main=nope", program=checkout / "run", env=path_of(checkout), status=1
    )
    assert "nope" in done.stderr


def test_packages_that_cannot_be_installed_are_named_with_the_command(checkout):
    fakes = checkout / "fakes"
    command(fakes / "dpkg-query", 'case "$*" in *evlib-uv*) exit 1 ;; esac; echo installed')
    command(fakes / "apt-get", "exit 100")
    command(fakes / "sudo", "exit 1")
    done = harness.run("build", program=checkout / "run", env=path_of(checkout), status=1)
    assert "apt-get install --no-install-recommends libwebsockets-evlib-uv\n" in done.stderr
