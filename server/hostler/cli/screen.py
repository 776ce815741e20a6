"""All that the commands print. No text from a model, a file or a server reaches the terminal as a control code."""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, TextIO

from hostler.platform.console import is_console

Style = Literal["", "bold", "dim", "red", "green", "yellow", "cyan"]
Span = str | tuple[Style, str]

SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_LINE_END_RETURNS = re.compile(r"(?<!\r)\r+(?=\n|\Z)")
# Control codes but tab and line breaks, and the marks that reorder text.
_HIDDEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """Spells control codes out. Dropping them could hide a part of a command that the user is about to allow."""
    return _HIDDEN.sub(lambda found: ascii(found[0])[1:-1], _LINE_END_RETURNS.sub("", text))


def one_line(text: str, width: int = 200) -> str:
    text = " ".join(text.split())
    return text if len(text) <= width else text[: width - 1] + "…"


def path_line(path: str) -> str:
    """With every space, since a name that differs by one is another file."""
    return path.replace("\n", "\\n").replace("\r", "\\r")


def terminal_size() -> os.terminal_size:
    """The terminal's own word comes first, since an exported COLUMNS is stale after a resize."""
    try:
        size = os.get_terminal_size(sys.stderr.fileno())
    except (OSError, ValueError):
        return shutil.get_terminal_size()
    return size if all(size) else shutil.get_terminal_size()


def columns() -> int:
    return terminal_size().columns


def fitted(line: str, indent: int = 0) -> str:
    line, room = visible(line), max(1, columns() - 1 - indent)
    return line if len(line) <= room else line[: room - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def is_terminal(stream: TextIO) -> bool:
    return is_console(stream) and os.environ.get("TERM") != "dumb"


def has_colour() -> bool:
    return not os.environ.get("NO_COLOR")


def can_ask() -> bool:
    return is_console(sys.stdin) and is_console(sys.stderr)


def has_editor() -> bool:
    """Whether a chat can draw its line editor, which needs the terminal to itself."""
    return can_ask() and is_terminal(sys.stdout)


def _styled(stream: TextIO, spans: Sequence[Span]) -> str:
    colour = is_terminal(stream) and has_colour()
    parts = []
    for span in spans:
        style, text = ("", span) if isinstance(span, str) else span
        parts.append(f"\x1b[{_CODES[style]}m{visible(text)}\x1b[0m" if colour and style else visible(text))
    return "".join(parts)


class Screen:
    """`out` writes results to stdout, and `say` writes everything else to stderr."""

    def __init__(self) -> None:
        self._mid_line: TextIO | None = None
        self._status_lines = 0
        self._is_after_gap = True
        self._handed_to: Callable[[str], None] | None = None

    @contextmanager
    def handed_to(self, write: Callable[[str], None]) -> Iterator[None]:
        """For a program that draws on the terminal, and so must do all the writing. It shows no `status`."""
        self.end_line()
        self._handed_to = write
        try:
            yield
        finally:
            self._handed_to = None

    def out(self, *spans: Span) -> None:
        self._line(sys.stdout, spans)

    def say(self, *spans: Span) -> None:
        self._line(sys.stderr, spans)

    def gap(self) -> None:
        """An empty line, unless there is one."""
        if not self._is_after_gap:
            self.say()

    def rendered(self, to: TextIO, lines: Sequence[str]) -> None:
        """Lines from `markdown.render`, whose only control codes are its own."""
        if lines:
            self.end_line()
            self._write(to, "".join(f"{line}\n" for line in lines))

    def bell(self) -> None:
        if is_terminal(sys.stderr):
            (self._handed_to or sys.stderr.write)("\a")
            sys.stderr.flush()

    def stream(self, to: TextIO, span: Span) -> None:
        """Writes text that may stop in the middle of a line."""
        if text := visible(span if isinstance(span, str) else span[1]):
            if self._mid_line is not to:
                self.end_line()
            self._write(to, _styled(to, [span]))
            self._mid_line = None if text.endswith("\n") else to

    def end_line(self) -> None:
        self.status()
        if to := self._mid_line:
            self._mid_line = None
            self._write(to, "\n")
            self._is_after_gap = False

    def status(self, *lines: str, preview: Sequence[str] = ()) -> None:
        """Shows lines on a terminal until something else is written. Those of `preview` are as for `rendered`."""
        if self._mid_line or self._handed_to or not is_terminal(sys.stderr) or not (any(lines) or self._status_lines):
            return
        shown = [*preview, *(_styled(sys.stderr, [("dim", fitted(line))]) for line in lines if line)]
        shown = shown[-max(1, terminal_size().lines - 1) :]
        erase = "\r\x1b[K" + "\x1b[A\x1b[K" * (self._status_lines - 1)
        text = "\r\n".join(shown)
        # Wrapping is off meanwhile: a line of wide characters would take two rows, and leave one behind.
        sys.stderr.write(erase + (text and f"\x1b[?7l{text}\x1b[?7h"))
        sys.stderr.flush()
        self._status_lines = len(shown)

    def json(self, value: Any, indent: int | None = 2) -> None:
        self._write(sys.stdout, json.dumps(value, indent=indent) + "\n")

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        cells = [[visible(one_line(cell)) for cell in row] for row in (header, *rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for number, row in enumerate(cells):
            self.out(("" if number else "bold", "  ".join(map(str.ljust, row, widths)).rstrip()))

    def _line(self, to: TextIO, spans: Sequence[Span]) -> None:
        self.end_line()
        self._write(to, _styled(to, spans) + "\n")

    def _write(self, to: TextIO, text: str) -> None:
        self.status()
        self._is_after_gap = text == "\n" or text.endswith("\n\n")
        if self._handed_to:
            self._handed_to(text)
        else:
            to.write(text)
            to.flush()


screen = Screen()


def ask(question: str) -> str:
    """One plain line from the terminal."""
    screen.end_line()
    sys.stderr.write(visible(question))
    sys.stderr.flush()
    if not (line := sys.stdin.readline()):
        screen.say()
        raise KeyboardInterrupt
    return line.strip()


def confirm(question: str) -> bool:
    return ask(f"{question} [y/N] ").lower() in ("y", "yes")
