"""A program in a pseudo-terminal, with pyte as the screen."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time

import pyte

import harness

UP, DOWN, RIGHT, LEFT, HOME, END = (f"\033[{letter}" for letter in "ABCDHF")
FRAME_END = b"\033[?2026l"
TRUECOLOR = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "NO_COLOR": ""}


def mouse(code, column, row, released=False):
    """An SGR report for a cell counted from 0. Codes: 0 left, 2 right, +32 moved, 35 hovering."""
    return f"\033[<{code};{column + 1};{row + 1}{'m' if released else 'M'}"


def click(column, row):
    return mouse(0, column, row) + mouse(0, column, row, released=True)


class Terminal:
    """It answers CSI 5 n only when `answers` is set, so by default its full buffer is what holds
    the program back."""

    def __init__(self, *command, columns=80, rows=24, env=None, cwd=None):
        self.master, self.slave = pty.openpty()
        self.screen = pyte.Screen(columns, rows)
        self.screen.write_process_input = lambda text: self.answers and self.type(text)
        self.stream = pyte.ByteStream(self.screen)
        self.answers = False
        self.output = b""
        self.shown = 0
        self.resize(columns, rows)
        self.cooked = termios.tcgetattr(self.slave)
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            env=harness.environment({**TRUECOLOR, **(env or {})}),
            cwd=cwd,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            if self.process.poll() is None:
                self.process.send_signal(signal.SIGHUP)
            self.finish()
        finally:
            self.process.kill()
            self.hang_up()
            os.close(self.slave)

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
            self.master = None

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, text):
        os.write(self.master, text.encode())

    def read(self, timeout=0.02):
        ready = self.master is not None and select.select([self.master], [], [], timeout)[0]
        self.output += os.read(self.master, 65536) if ready else b""
        return bool(ready)

    def pump(self):
        """Shows what has come, in whole updates as mode 2026 asks."""
        self.read()
        end = self.output.rfind(b"\033[?2026h", self.shown)
        if end < 0 or FRAME_END in self.output[end:]:
            end = len(self.output)
        self.stream.feed(self.output[self.shown : end])
        self.shown = end

    def wait(self, condition):
        deadline = time.monotonic() + harness.PATIENCE
        while not (result := condition()):
            assert time.monotonic() < deadline, f"timed out on this screen:\n{self.text()}"
            self.pump()
        return result

    def see(self, pattern):
        return self.wait(lambda: re.search(pattern, self.text()))

    def finish(self):
        """Returns the exit status."""
        deadline = time.monotonic() + harness.PATIENCE
        while self.process.poll() is None:
            assert time.monotonic() < deadline, "the program did not end"
            self.read()
        while self.read(0):
            pass
        text = self.output.decode(errors="replace")
        assert not any(mark in text for mark in harness.SANITIZER_MARKS), text[-4000:]
        return self.process.returncode

    def text(self):
        cells, columns = self.screen.buffer, range(self.screen.columns)
        rows = range(self.screen.lines)
        return "\n".join("".join(cells[y][x].data for x in columns) for y in rows)

    def pixel(self, x, y):
        """The colour of one half of a cell."""
        cell = self.screen.buffer[y // 2][x]
        color = cell.fg if cell.data == "▄" and y % 2 else cell.bg
        return (0, 0, 0) if color == "default" else tuple(bytes.fromhex(color))

    def find(self, wanted):
        """The pixels above the status line whose colour `wanted` accepts."""
        xs, ys = range(self.screen.columns), range(2 * self.screen.lines - 2)
        return [(x, y) for y in ys for x in xs if wanted(self.pixel(x, y))]

    def modes(self):
        """The private modes, by whether the program last set or reset each."""
        changes = re.findall(rb"\033\[\?(\d+)([hl])", self.output)
        return {int(mode): change == b"h" for mode, change in changes}

    def screen_is_restored(self):
        return {mode for mode, is_set in self.modes().items() if is_set} == {7, 25}

    def is_restored(self):
        return self.screen_is_restored() and termios.tcgetattr(self.slave) == self.cooked
