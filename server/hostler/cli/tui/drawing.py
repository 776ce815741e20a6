"""The rows around the editor, as prompt_toolkit's formatted text."""

from collections.abc import Sequence
from itertools import accumulate

from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.utils import get_cwidth

from ..screen import Span, has_colour, one_line, path_line, visible
from .menu import Menu

_MENU_ROWS = 8


def rows(*lines: Sequence[Span]) -> StyleAndTextTuples:
    fragments: StyleAndTextTuples = []
    for line in lines:
        for span in line:
            style, text = ("", span) if isinstance(span, str) else span
            fragments.append((_style(style), visible(path_line(text))))
        fragments.append(("", "\n"))
    return fragments[:-1]


def status_rows(items: Sequence[Span], width: int) -> StyleAndTextTuples:
    """On as many rows as it takes, so that a narrow window hides nothing."""
    lines: list[list[Span]] = []
    used = width
    for item in items:
        needed = get_cwidth(item if isinstance(item, str) else item[1])
        if used + 3 + needed < width:
            lines[-1] += ("dim", " · "), item
            used += 3 + needed
        else:
            lines.append(["  ", item])
            used = 2 + needed
    return rows(*lines)


def menu_rows(menu: Menu, width: int) -> StyleAndTextTuples:
    first = max(0, menu.index - _MENU_ROWS + 1)
    shown = menu.options[first : first + _MENU_ROWS]
    room = width * 3 // 5 if any(option.description for option in shown) else width - 3
    labels = [_cut(option.label, room, keep_end=menu.typed.startswith("@")) for option in shown]
    column = max(map(get_cwidth, labels), default=0) + 2
    lines: list[list[Span]] = []
    for index, (label, option) in enumerate(zip(labels, shown, strict=True), first):
        start: Span = ("cyan", f"▸ {label}") if index == menu.index else f"  {label}"
        description = _cut(one_line(option.description), width - 3 - column)
        lines.append([start, " " * (column - get_cwidth(label)), ("dim", description)])
    if more := len(menu.options) - first - len(shown):
        lines.append([("dim", f"  … {more} more")])
    return rows(*lines)


def _cut(text: str, room: int, *, keep_end: bool = False) -> str:
    """To `room` columns, as it will be shown. A wide character takes two."""
    room = max(room, 1)
    text = visible(path_line(text[-2 * room :] if keep_end else text[: 2 * room]))
    if get_cwidth(text) <= room:
        return text
    widths = accumulate(map(get_cwidth, text[::-1] if keep_end else text))
    kept = sum(width < room for width in widths)
    return "…" + text[len(text) - kept :] if keep_end else text[:kept] + "…"


def _style(name: str) -> str:
    if name in ("", "bold", "dim"):
        return name
    return f"ansi{name}" if has_colour() else ""
