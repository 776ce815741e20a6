"""A program on a pseudo-terminal, and what a person would see there."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time

import psutil
import pyte
from hostler.testing.processes import kill_all
from hostler.testing.waiting import PATIENCE_SECONDS

CTRL_C, CTRL_D = "\x03", "\x04"
ROWS, COLUMNS = 150, 160


class _Screen(pyte.Screen):
    def select_graphic_rendition(self, *attributes, private=False):
        """pyte fails on xterm's question about key modifiers, which also ends in `m`."""
        if not private:
            super().select_graphic_rendition(*attributes)


class Terminal:
    def __init__(self, argv, env, cwd, columns=COLUMNS):
        self._ours, self._theirs = os.openpty()
        fcntl.ioctl(self._ours, termios.TIOCSWINSZ, struct.pack("4H", ROWS, columns, 0, 0))
        self._modes = termios.tcgetattr(self._theirs)
        self.raw = b""
        self._screen = _Screen(columns, ROWS)
        self._stream = pyte.ByteStream(self._screen)
        self.process = subprocess.Popen(
            argv,
            env={"TERM": "xterm-256color", **env},
            cwd=cwd,
            stdin=self._theirs,
            stdout=self._theirs,
            stderr=self._theirs,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    @property
    def text(self):
        rows = (self._screen.buffer[y] for y in range(ROWS))
        lines = ("".join(row[x].data for x in range(max(row, default=-1) + 1)).rstrip() for row in rows)
        return "\n".join(lines).rstrip()

    def press(self, keys):
        os.write(self._ours, keys.encode())

    def wait(self, check, what):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not check():
            ended = self.process.poll() is not None
            if not self._read(0.1):
                assert check() or (not ended and time.monotonic() < deadline), f"no {what} on:\n{self.text}"

    def sees(self, text, times=1):
        self.wait(lambda: self.text.count(text) >= times, repr(text))

    def awaits(self, label=">"):
        """Waits until the last line is a question that has no answer yet."""
        self.wait(lambda: self.text.rpartition("\n")[2].endswith(label), f"prompt {label!r}")

    def enter(self, line, at=">"):
        self.awaits(at)
        before = self.text
        self.press(line + "\r")
        self.wait(lambda: self.text != before, "echo")

    def say(self, line):
        """What the chat shows between this line and its next prompt."""
        self.awaits()
        start = len(self.text)
        self.enter(line)
        self.awaits()
        return self.text[start:].removeprefix(f" {line}").removesuffix(">").strip()

    def exit_code(self):
        self.wait(lambda: self.process.poll() is not None, "exit")
        while self._read(0):
            pass
        assert "Traceback" not in self.text, self.text
        assert termios.tcgetattr(self._theirs) == self._modes, "the terminal was left in another mode"
        return self.process.returncode

    def leave(self):
        self.awaits()
        self.press(CTRL_D)
        assert self.exit_code() == 0, self.text

    def hang_up(self):
        """Closes the window. Returns when the program has ended."""
        with open(os.devnull) as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), self._ours)
        self.process.wait(PATIENCE_SECONDS)

    def close(self):
        if self.process.poll() is None:
            process = psutil.Process(self.process.pid)
            kill_all([process, *process.children()])
            self.process.wait()
        os.close(self._ours)
        os.close(self._theirs)

    def _read(self, seconds):
        if not select.select([self._ours], [], [], seconds)[0]:
            return False
        data = os.read(self._ours, 65536)
        self.raw += data
        self._stream.feed(data)
        return True
