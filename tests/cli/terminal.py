"""A program on a pseudo-terminal, and what a person would see there."""

import fcntl
import os
import re
import selectors
import struct
import subprocess
import termios
import time

import psutil
import pyte
from hostler.testing.processes import kill_all
from hostler.testing.waiting import PATIENCE_SECONDS

CTRL_C, CTRL_D, CTRL_O, CTRL_R, CTRL_T = "\x03", "\x04", "\x0f", "\x12", "\x14"
ESC, UP, DOWN, SHIFT_TAB = "\x1b", "\x1b[A", "\x1b[B", "\x1b[Z"
ROWS, COLUMNS = 150, 160


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


class _Screen(pyte.Screen):
    def select_graphic_rendition(self, *attributes, private=False):
        """pyte fails on xterm's question about key modifiers, which also ends in `m`.

        It has no dim text either, so that is kept as blinking text.
        """
        if private:
            return
        if not {38, 48} & set(attributes):
            attributes = [code for given in attributes for code in {2: [5], 22: [22, 25]}.get(given, [given])]
        super().select_graphic_rendition(*attributes)


class Terminal:
    def __init__(self, argv, env, cwd, columns=COLUMNS, rows=ROWS):
        self._ours, self._theirs = os.openpty()
        self._modes = termios.tcgetattr(self._theirs)
        self.raw = b""
        self.screen = _Screen(columns, rows)
        self.resize(columns, rows)
        self._stream = pyte.ByteStream(self.screen)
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
        return self._text(0, self.screen.lines)

    @property
    def up_to_cursor(self):
        return self._text(0, self.screen.cursor.y + 1)

    @property
    def below_cursor(self):
        """In a chat: the menu and the status line."""
        return self._text(self.screen.cursor.y + 1, self.screen.lines)

    def _text(self, first, end):
        rows = (self.screen.buffer[y] for y in range(first, end))
        lines = ("".join(row[x].data for x in range(max(row, default=-1) + 1)).rstrip() for row in rows)
        return "\n".join(lines).rstrip()

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self._ours, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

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

    def offers(self, text):
        self.wait(lambda: text in self.below_cursor, f"{text!r} under the cursor")

    def awaits(self, label=">"):
        """Waits until the cursor stands at a question that has no answer yet. At `>`, also until the chat is idle."""
        ending = re.compile(r"\n\n(  Press .*\n|  \[attached.*\n)?>\Z" if label == ">" else rf"{re.escape(label)}\Z")
        self.wait(lambda: ending.search(self.up_to_cursor), f"prompt {label!r}")

    def enter(self, line, at=">"):
        self.awaits(at)
        before = self.up_to_cursor, self.screen.cursor.y
        self.press(line + "\r")
        self.wait(lambda: (self.up_to_cursor, self.screen.cursor.y) != before, "echo")

    def say(self, line):
        """What the chat shows between this line and its next prompt."""
        self.awaits()
        start = len(self.up_to_cursor.removesuffix(">").rstrip())
        self.press(line + "\r")
        self.wait(lambda: f"> {line}\n" in self.up_to_cursor[start:], "echo")
        self.awaits()
        return self.up_to_cursor[start:].partition(f"> {line}\n")[2].removesuffix(">").strip()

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
        with selectors.DefaultSelector() as selector:
            selector.register(self._ours, selectors.EVENT_READ)
            ready = selector.select(seconds)
        if not ready:
            return False
        data = os.read(self._ours, 65536)
        self.raw += data
        self._stream.feed(data)
        return True
