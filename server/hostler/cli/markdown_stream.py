"""Markdown that is still arriving.

What no later text can change is rendered once, for the terminal's scrollback. Only the short rest is rendered again
as it grows, so the time is linear in the length of the answer.
"""

import re
from typing import NamedTuple

from markdown_it.token import Token

from .markdown import blocks, lines_before_last_statement, render
from .screen import visible

_SHORT_LINES = 8
"""A longer list or piece of code is cut where the cut does not show."""
_MOST_CHARACTERS = 8000
"""Any longer block is cut."""


class _Cut(NamedTuple):
    finished: str
    rest: str
    is_inside_block: bool


class MarkdownStream:
    def __init__(self, *, dim: bool = False) -> None:
        self._dim = dim
        self._new: list[str] = []
        self._rest = ""
        self._gap: list[str] = []
        """The empty line that is due before the next block."""
        self._preview: tuple[str, int, list[str]] = "", 0, []

    def add(self, text: str) -> None:
        self._new.append(visible(text))

    def take_finished(self, width: int) -> list[str]:
        text, self._new = "".join(self._new), []
        lines = []
        for start in range(0, len(text), _MOST_CHARACTERS):
            self._rest += text[start : start + _MOST_CHARACTERS]
            while cut := _cut(self._rest):
                lines += self._render(cut.finished, width)
                self._rest, self._gap = cut.rest, [] if cut.is_inside_block else [""]
        return lines

    def preview(self, width: int) -> list[str]:
        """What `take_finished` has left, as it looks so far."""
        if self._preview[:2] != (self._rest, width):
            self._preview = self._rest, width, self._render(self._rest, width)
        return self._preview[2]

    def end(self, width: int) -> list[str]:
        return self.take_finished(width) + self.preview(width)

    def _render(self, source: str, width: int) -> list[str]:
        lines = render(source, width, dim=self._dim)
        return lines and self._gap + lines


def _cut(text: str) -> _Cut | None:
    *lines, partial = text.split("\n")
    tokens = blocks(text.removesuffix(partial))

    def before(line: int, *, reopen: str = "", is_inside_block: bool = True) -> _Cut:
        return _Cut("\n".join([*lines[:line], ""]), reopen + "\n".join([*lines[line:], partial]), is_inside_block)

    outer = [token for token in tokens if token.level == 0 and token.map]
    if len(outer) > 1:
        return before(_start(outer[-1]), is_inside_block=False)
    if outer and len(lines) > _SHORT_LINES:
        block = outer[0]
        items = [token for token in tokens if token.type == "list_item_open" and token.level == 1]
        if len(items) > 1:
            last = _start(items[-1])
            if block.type == "ordered_list_open":  # Each item may be written as `1.`
                lines[last] = _renumbered(lines[last], int(block.attrs.get("start", 1)) + len(items) - 1)
            return before(last)
        if block.type == "fence" and (count := lines_before_last_statement(block.content, block.info)):
            return before(_start(block) + 1 + count, reopen=lines[_start(block)] + "\n")
    if len(text) <= _MOST_CHARACTERS:
        return None
    reopen = _reopening(tokens, lines)
    if len(partial) <= _MOST_CHARACTERS // 2:
        return before(len(lines), reopen=reopen)
    word = partial[-100:].rpartition(" ")[2]
    return _Cut(text.removesuffix(word), reopen + word, True)


def _start(token: Token) -> int:
    assert token.map
    return token.map[0]


def _renumbered(line: str, number: int) -> str:
    """Not if the number would be wider, since the item's other lines are indented to fit it."""
    return re.sub(r"\d+", lambda old: str(number) if len(str(number)) <= len(old[0]) else old[0], line, count=1)


def _reopening(tokens: list[Token], lines: list[str]) -> str:
    """What the rest of a block must begin with, to be read as more of the same code or table."""
    last = next((token for token in reversed(tokens) if token.map), None)
    opening = ""
    if last and last.type == "fence" and _start(last) + 1 + last.content.count("\n") == len(lines):
        opening = lines[_start(last)] + "\n"
        if last.level:  # An indented fence stands in a list.
            opening = re.sub(r"^(?:  )+", lambda indent: "- " * (len(indent[0]) // 2), opening)
    elif tokens and tokens[0].type == "table_open":
        opening = "\n".join([*lines[_start(tokens[0]) :][:2], ""])
    return opening if len(opening) < _MOST_CHARACTERS // 4 else ""
