"""Small things that more than one adapter needs."""

import difflib
import re
from collections.abc import Collection, Sequence

from hostler.protocol import ChangeKind, FailureKind, FileChange


def lines_of(text: str) -> list[str]:
    """Lines with their ends, as editors count them: `str.splitlines` also splits on U+2028 and form feed."""
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def file_change(path: str, before: str | None, after: str | None) -> FileChange:
    """The change between two whole texts. None is a file that does not exist."""
    kind: ChangeKind = "add" if before is None else "delete" if after is None else "update"
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text or "") for text in (before, after))
    lines = difflib.unified_diff(
        old, new, "/dev/null" if before is None else path, "/dev/null" if after is None else path
    )
    diff = "".join(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in lines)
    return FileChange(path=path, kind=kind, diff=diff)


def kind_of_status(http_status: int | None) -> FailureKind:
    if http_status in (401, 403):
        return "auth"
    if http_status == 429:
        return "rate_limit"
    return "overloaded" if http_status and 500 <= http_status < 600 else "other"


def without_flags(args: Sequence[str], *, bare: Collection[str] = (), valued: Collection[str] = ()) -> list[str]:
    """Drops flags. One of `valued` takes with it an `=value`, or the next word unless that is a flag."""
    kept, value_may_follow = [], False
    for arg in args:
        is_value, value_may_follow = value_may_follow and not arg.startswith("-"), arg in valued
        if not (is_value or arg in bare or arg.partition("=")[0] in valued):
            kept.append(arg)
    return kept
