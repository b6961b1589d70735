"""The commands and files of the README and the task pages, typed into a shell as they stand.

Each page has a network of its own, with loopback alone, so the default ports are free. The pages
about installing and about the code need root or are this suite: tests/install and CI run those.
"""

import os
import re
import subprocess
import sys

import pytest

import harness
import manual
from fake_checkout import make_checkout, path_of
from pseudo_terminal import FRAME_END, Terminal

PAGES = "../README show tutorial effects scene-files files server load client c".split()
NEEDS = "WEB QR TEXT GIF REDIS".split()
PROMPT = rb"<status (\d+)>"
READY = rb"listening tcp|Ready to accept connections|Guests' terminals"
# Brings loopback up, which needs no further program.
ENTER = """
import fcntl, os, socket, struct
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))
os.execlp("bash", "bash", "--norc", "--noediting", "+o", "history")
"""
ALONE = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
ALONE += ["--map-root-user"] * (os.getuid() != 0)


class Shell:
    def __init__(self, terminal, folder):
        self.terminal, self.folder, self.start = terminal, folder, 0
        self.expect(PROMPT)

    def said(self):
        return self.terminal.output[self.start :]

    def expect(self, pattern):
        return self.terminal.wait(lambda: re.search(pattern, self.said()))

    def send(self, line):
        self.start = len(self.terminal.output)
        self.terminal.type(line + "\n")

    def status(self):
        return int(self.expect(PROMPT)[1])

    def run(self, line):
        """A viewer is left once it has drawn, and a server is waited for."""
        if line.startswith("./run"):
            line = line.split("#")[0] + " </dev/null &"
        self.send(line)
        if re.match(r"skyburst (watch|play) ?", line):
            self.expect(re.escape(FRAME_END) + b"|" + PROMPT)
            self.terminal.type("q")
        assert self.status() == 0, f"{line}\n{self.said().decode(errors='replace')[-2000:]}"
        if line.endswith("&"):
            self.expect(READY)

    def output_of(self, line):
        self.send(f"{{ {line}; }} >printed 2>&1")
        self.status()
        return (self.folder / "printed").read_text()

    def stop_servers(self):
        self.run("for job in $(jobs -p | tac); do kill $job; wait $job; done; true")


def run_commands(shell, text):
    lines = [
        line for line in text.replace("\\\n", "").splitlines() if not line.startswith("./run test")
    ]
    servers = [line.endswith("&") for line in lines]
    assert servers == sorted(servers), "pasted at once, a command would come before its server"
    if any(servers):
        shell.stop_servers()
    for line in lines:
        shell.run(line)


@pytest.fixture
def shell(tmp_path, cleanup):
    if subprocess.run([*ALONE, "true"], capture_output=True).returncode:
        pytest.skip("this system allows no network namespace")
    if harness.SANITIZED or not all(map(harness.built_with, NEEDS)):
        pytest.skip("the manual is about a whole, ordinary build")
    make_checkout(tmp_path)
    (tmp_path / "build/lib").symlink_to(harness.BUILD / "lib")
    for name in ["common", "examples", "proto"]:
        (tmp_path / name).symlink_to(harness.SOURCE / name)
    harness.run(*"-f lavfi -i sine=d=5".split(), tmp_path / "song.mp3", program="ffmpeg")
    path = f"{path_of(tmp_path)['PATH']}:{harness.SOURCE}/build/tools"
    env = {"PATH": path, "PS1": "<status $?>"}
    terminal = Terminal(*ALONE, sys.executable, "-c", ENTER, env=env, cwd=tmp_path)
    cleanup.enter_context(terminal)
    cleanup.callback(terminal.process.kill)
    shell = Shell(terminal, tmp_path)
    run_commands(shell, manual.blocks("../README.md")[-1].text)
    return shell


@pytest.mark.parametrize("page", PAGES)
def test_a_page_does_what_it_says(shell, tmp_path, page):
    for language, name, text in manual.blocks(f"{page}.md"):
        if language == "sh":
            run_commands(shell, text)
        elif language == "console":
            for line, printed in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.M):
                assert shell.output_of(line) == printed
        elif language == "yaml":
            name = name or "volcano.yaml"
            manual.save_keys(tmp_path / name, text)
            shell.run(f"skyburst check {name}")
        elif name:
            (tmp_path / name).write_text(text)
    shell.stop_servers()
