"""The text that goes ahead of the user's words. ACP has no place for instructions, so they go there too."""

import hashlib
import re
from pathlib import Path

_INTRODUCTION = "<instructions>\nThese hold for the whole conversation, and replace any that came this way before.\n\n"
_BRIEFING = re.compile(
    rf"\A(?:{re.escape(_INTRODUCTION)}.*?\n</instructions>\n\n)?(?:<context>\n.*\n</context>\n\n)?", re.DOTALL
)


class Briefing:
    """What was given is kept in files, so a resumed conversation gets the instructions again only if they changed."""

    def __init__(self, document: str, folder: Path, *, resumed: bool) -> None:
        self._given, self._held = folder / "given", folder / "held"
        if not resumed:
            self._given.unlink(missing_ok=True)
            self._held.unlink(missing_ok=True)
        self._digest = hashlib.sha256(document.encode()).hexdigest()
        self._document = document
        self._is_due = _read(self._given) != self._digest
        self._preamble = _read(self._held)

    def hold(self, preamble: str) -> None:
        """Keeps a preamble for the next prompt, because a slash command works only at the very start of one."""
        if preamble:
            self._preamble += f"{preamble}\n\n"
            self._held.write_text(self._preamble, encoding="utf-8")

    def text(self, preamble: str) -> str:
        """The text starts with a tag, so that no agent takes it for a command."""
        is_due = self._is_due and self._document
        instructions = f"{_INTRODUCTION}{self._document}\n</instructions>\n\n" if is_due else ""
        context = self._preamble + preamble
        return instructions + (context and f"<context>\n{context}\n</context>\n\n")

    def delivered(self) -> None:
        """Called once a prompt is answered. An agent may keep nothing of one that failed or was cancelled."""
        if self._is_due and self._document:
            self._given.write_text(self._digest, encoding="utf-8")
        if self._preamble:
            self._held.unlink(missing_ok=True)
        self._is_due, self._preamble = False, ""

    def summarised(self) -> None:
        """The agent has replaced the conversation with a summary, so the instructions are due again."""
        self._given.unlink(missing_ok=True)
        self._is_due = True


def without_briefing(text: str) -> str:
    """The user's own words, of a prompt that an agent has kept."""
    return _BRIEFING.sub("", text, count=1)


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8") if path.exists() else ""
