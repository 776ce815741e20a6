"""Input and output as plain text, for titles, handoffs and editors."""

import json
import re
from collections.abc import Sequence

from hostler import protocol as p


def text_of(input: Sequence[p.Input]) -> str:
    return "\n".join(part.text for part in input if isinstance(part, p.TextInput))


def summary_of(input: Sequence[p.Input]) -> str:
    """The text, and a line for each attachment."""
    files = [f"[attached: {part.path}]" for part in input if isinstance(part, p.FileInput)]
    images = ["[attached: an image]" for part in input if isinstance(part, p.ImageInput)]
    return "\n".join(filter(None, [text_of(input), *files, *images]))


def tool_input_of(request: p.ApprovalRequested) -> str | None:
    """The input as JSON, if nothing else says what the call would do. Its title may only name the tool."""
    if request.kind not in ("mcp", "subagent", "other") or request.command or request.changes or request.detail:
        return None
    return json.dumps(request.input, ensure_ascii=False, indent=2) if request.input else None


def session_label(title: str | None) -> str:
    """How a message to a person begins that is about the session with this title."""
    return f"The session “{title}”" if title else "An untitled session"


def is_clear(input: Sequence[p.Input]) -> bool:
    return len(input) == 1 and text_of(input).strip() == "/clear"


def compact_instructions(input: Sequence[p.Input]) -> str | None:
    """What follows `/compact`, or None if the input is not that command."""
    words = text_of(input).split(maxsplit=1)
    return "".join(words[1:]).strip() if len(input) == 1 and words[:1] == ["/compact"] else None


def is_host_command(input: Sequence[p.Input]) -> bool:
    """A command of hostler's, which is never a steer and takes none."""
    return is_clear(input) or compact_instructions(input) is not None


def fenced(text: str) -> str:
    """Quotes text so that nothing in it can end the quote."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return "\n".join([fence, text.removesuffix("\n"), fence])


def cut(text: str, limit: int = p.MAX_TOOL_OUTPUT_BYTES, *, cut_before: int = 0) -> str:
    """The head and tail of a text that is over `limit` bytes, with a line between them that says so."""
    if len(text) * 4 <= limit or len(data := text.encode(errors="replace")) <= limit:
        return text
    half = max(0, limit - 64) // 2
    head, tail = data[:half].decode(errors="ignore"), data[len(data) - half :].decode(errors="ignore")
    return f"{head}\n[... {cut_before + len(data) - 2 * half} bytes cut ...]\n{tail}"
