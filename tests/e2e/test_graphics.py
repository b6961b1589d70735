"""Real pixels in a terminal. The window is 60 x 21 cells, so a pixel is one unit of the scene."""

import os
import re
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import harness
from graphics_terminal import SHARED_MEMORY, UNPAINTED, GraphicsTerminal

Play = Callable[..., GraphicsTerminal]

SCENE = """\
version: 1
width: 480
height: 320
settings: {speed: 0}
look: {sky: "#102040", horizon: "#102040"}
kinds:
  dot: {blend: alpha, radius: 12, color: red}
  mark: {blend: alpha, radius: 6, color: lime}
emitters: [{count: 1, kind: dot, generators: [position: [101, 203], velocity: [$speed, 0]]}]
tools: {mark: {on_press: [{count: 1, kind: mark}]}}
"""
SKY = (0x10, 0x20, 0x40)
LOCAL, REMOTE, SIXEL = {"kitty", "shared"}, {"kitty"}, {"sixel"}
EACH = pytest.mark.parametrize("has", [LOCAL, REMOTE, SIXEL], ids=["local", "remote", "sixel"])
ALONE = {"TMUX": "", "STY": ""}


@pytest.fixture
def play(cleanup: ExitStack, tmp_path: Path) -> Play:
    (tmp_path / "dot.yaml").write_text(SCENE)

    def start(*arguments: Any, env: dict[str, str] = {}, **options: Any) -> GraphicsTerminal:
        command = (harness.SKYBURST, "play", "dot.yaml", "--threads", 1, *arguments)
        options = {"columns": 60, "rows": 21, "cwd": tmp_path, "env": ALONE | env, **options}
        return cleanup.enter_context(GraphicsTerminal(*command, **options))

    return start


def sees_disc(terminal: GraphicsTerminal, channel: int, x: float, y: float, radius: float) -> None:
    def is_there() -> bool:
        ys, xs = np.nonzero(terminal.picture()[:, :, channel] > 160)
        found = len(xs) and (xs.mean() + 0.5, ys.mean() + 0.5, (len(xs) / np.pi) ** 0.5)
        return found == pytest.approx((x, y, radius), abs=1.5)

    terminal.wait(is_there)


def leftovers(pid: int) -> list[Path]:
    return list(SHARED_MEMORY.glob(f"skyburst-{pid:07}-*"))


@EACH
def test_the_picture_is_true_under_the_text_and_follows_the_window(
    play: Play, has: set[str]
) -> None:
    terminal = play("--paused", has=has, colors=64, largest=250)
    sees_disc(terminal, 0, 101, 203, 12)
    terminal.wait(lambda: (terminal.picture()[:320] != UNPAINTED).all())
    assert terminal.picture()[300, 400] == pytest.approx(SKY, abs=2)
    assert (terminal.picture()[320:] == UNPAINTED).all() and terminal.see("paused")
    assert (b"o=z" in terminal.output) == (has == REMOTE)

    terminal.type("?")
    terminal.see("show or hide this help")
    terminal.wait(lambda: (terminal.cell(terminal.picture(), 30, 10) == UNPAINTED).all())
    terminal.type("?")
    terminal.wait(lambda: (terminal.picture()[:320] != UNPAINTED).all())
    assert "hide this help" not in terminal.text()

    terminal.resize(30, 11)
    sees_disc(terminal, 0, 50.5, 101.5, 6)
    terminal.type("q")
    assert terminal.finish() == 0 and terminal.is_restored() and not terminal.has_picture()


def test_the_mouse_comes_in_pixels_where_the_terminal_can(play: Play) -> None:
    for has, place in [({"pixel mouse"}, "298;83"), (set(), "38;6")]:
        terminal = play(has=LOCAL | has)
        terminal.wait(lambda: terminal.pictures)
        terminal.type(f"\033[<0;{place}M\033[<0;{place}m")
        sees_disc(terminal, 1, *((297.5, 82.5) if has else (300, 88)), 6)


def test_g_goes_through_the_glyphs_and_back_to_pixels(play: Play) -> None:
    terminal = play("--paused", has=LOCAL)
    terminal.wait(terminal.has_picture)
    terminal.type("g")
    terminal.wait(lambda: not terminal.has_picture() and terminal.pixel(50, 20) == SKY)
    terminal.type("ggggg")
    sees_disc(terminal, 0, 101, 203, 12)


@pytest.mark.parametrize(
    "arguments, options, asks",
    [
        ([], {"has": set()}, True),
        ([], {"has": SIXEL, "colors": 16}, True),
        (["--glyphs", "halves"], {"has": LOCAL}, True),
        (["--graphics", "cells"], {"has": LOCAL}, False),
        ([], {"has": LOCAL, "env": {"TMUX": "/tmp/tmux-0/default,1,0"}}, False),
        ([], {"has": LOCAL, "env": {"TERM": "screen-256color"}}, False),
    ],
)
def test_cells_are_the_fallback(
    play: Play, arguments: list[str], options: dict[str, Any], asks: bool
) -> None:
    terminal = play(*arguments, **options)
    terminal.see(r"playing +(?!0:00.[01])")
    assert terminal.find(lambda color: color[0] > 200) and not terminal.pictures
    assert (b"\033_G" in terminal.output) == asks
    terminal.wait(lambda: not leftovers(terminal.process.pid))


def test_a_protocol_can_be_forced(play: Play) -> None:
    terminal = play("--paused", "--graphics", "sixel", has=LOCAL | SIXEL)
    sees_disc(terminal, 0, 101, 203, 12)
    assert b"\033_G" not in terminal.output


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGQUIT, signal.SIGUSR1, None])
def test_no_end_leaves_a_picture_or_shared_memory(play: Play, how: int | None) -> None:
    terminal = play("--set", "speed=20", has=LOCAL)
    terminal.wait(terminal.has_picture)
    harness.eventually(lambda: leftovers(terminal.process.pid))
    if how:
        terminal.process.send_signal(how)
    else:
        terminal.hang_up()
    while terminal.process.poll() is None:
        terminal.read()
    assert not leftovers(terminal.process.pid)
    terminal.finish()
    assert not how or (terminal.is_restored() and not terminal.has_picture())


def test_suspending_takes_the_picture_away_until_fg(cleanup: ExitStack, tmp_path: Path) -> None:
    (tmp_path / "dot.yaml").write_text(SCENE)
    env = {"PS1": "$ ", "HISTFILE": os.devnull, **ALONE}
    shell = ("bash", "--norc", "--noediting")
    terminal = GraphicsTerminal(*shell, has=LOCAL, columns=60, rows=21, env=env, cwd=tmp_path)
    cleanup.enter_context(terminal).type(f"'{harness.SKYBURST}' play dot.yaml --paused\n")
    sees_disc(terminal, 0, 101, 203, 12)
    terminal.type("\032")
    terminal.see("Stopped")
    assert terminal.is_restored() and not terminal.has_picture()
    terminal.type("fg\n")
    sees_disc(terminal, 0, 101, 203, 12)
    terminal.wait(lambda: terminal.modes()[1016])
    terminal.type("q")
    terminal.wait(terminal.is_restored)


def test_a_slow_link_gets_coarser_pictures_and_no_backlog(play: Play) -> None:
    terminal = play("--set", "speed=20", has=REMOTE)
    terminal.wait(lambda: terminal.pictures > 1)

    def next_width() -> int:
        """Takes half a second over the pictures that wait."""
        start = terminal.shown
        time.sleep(0.5)
        while terminal.read(0):
            pass
        widths = re.findall(rb"a=T,q=2,i=\d,f=32,s=(\d+)", terminal.output[start:])
        assert len(widths) <= 4
        terminal.interpret()
        return int(widths[-1]) if widths else 480

    harness.eventually(lambda: next_width() < 480)
