"""Shows a session's events to a person."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, TextIO

from hostler import protocol as p
from hostler.text import summary_of, tool_input_of

from .control import format_rule
from .screen import Style, columns, count, is_terminal, one_line, path_line, screen

if TYPE_CHECKING:
    from .markdown_stream import MarkdownStream

_OUTPUT_LINES = 8
_DIFF_LINES = 40
_PROMPT_LINES = 12
_LINE_CHARACTERS = 1000
_COLOURS = re.compile(r"\x1b\[[0-9;]*[mK]")
_STEP_MARKS = {"completed": "[x]", "in_progress": "[>]"}
_DIFF_STYLES: dict[str, Style] = {"+": "green", "-": "red", "@": "cyan"}
_DECISIONS = {"allow": "Allowed", "allow_session": "Allowed for this session", "deny": "Denied"}


def plain(line: str) -> str:
    """A line of a program's output, without its colours and in a progress bar's last state."""
    return _COLOURS.sub("", line).rstrip().rpartition("\r")[2]


def local_time(time: str) -> str:
    return datetime.fromisoformat(time).astimezone().strftime("%Y-%m-%d %H:%M")


def diff_lines(change: p.FileChange) -> Iterator[tuple[Style, str]]:
    in_hunk = False
    for line in change.diff.removesuffix("\n").split("\n"):
        in_hunk = in_hunk or line.startswith("@@")
        yield _DIFF_STYLES.get(line[:1], "") if in_hunk else "bold", line


def show_diff(changes: Sequence[p.FileChange]) -> None:
    for change in changes:
        if "\n" not in change.diff.strip():  # One line says why there is no diff.
            screen.out(("bold", f"{path_line(change.path)}: "), change.diff.strip())
            continue
        for line in diff_lines(change):
            screen.out(line)


def relative(text: str, folder: str | None) -> str:
    """Without the folder in front of each path that lies in it."""
    return re.sub(rf"(?<!\S){re.escape(folder + os.sep)}(?=[^\s/\\])", "", text) if folder else text


def show_changes(changes: Sequence[p.FileChange], most: int | None = None, folder: str | None = None) -> None:
    for change in changes:
        lines = list(diff_lines(change))
        hunks = next((number for number, line in enumerate(lines) if line[1].startswith("@@")), 0)
        screen.say("  ", ("bold", path_line(relative(change.path, folder))), ("dim", f" ({change.kind})"))
        for style, line in lines[hunks:][:most]:
            screen.say("  ", (style, _shortened(line, _LINE_CHARACTERS) if most else line))
        if most and (rest := len(lines) - hunks - most) > 0:
            screen.say(("dim", f"  … {count(rest, 'more line')}"))


def show_notice(message: str, detail: str | None = None) -> None:
    """Lines after the first are a program's output, such as that of a worktree's set-up."""
    first, *output = message.split("\n")
    screen.say(("yellow", "! "), first)
    for line in [*output, *(detail or "").splitlines()[:_OUTPUT_LINES]]:
        screen.say(("dim", f"  {plain(line)}"))


def show_failure(error: p.TurnError) -> None:
    screen.say(("red", f"The turn failed ({error.kind}): "), error.message)
    if error.resets_at:
        screen.say(f"The limit resets at {local_time(error.resets_at)}.")
    detail, tail = (error.detail or "").splitlines(), (error.stderr_tail or "").splitlines()
    for line in [*detail[:_OUTPUT_LINES], *tail[-_OUTPUT_LINES:]]:
        screen.say(("dim", f"  {plain(line)}"))
    if error.kind == "auth":
        screen.say("`hostler doctor` shows which login is used, and how to log in.")


class Transcript:
    def __init__(self, in_chat: bool, typed: bool = False, formatted: bool = False, folder: str | None = None) -> None:
        """With `typed`, stdout gets only each turn's typed answer, and messages go to stderr.

        With `formatted`, a terminal gets messages as rendered Markdown. Call `unfinished` to see one as it arrives.
        Paths in `folder` are shown without it, except in a command.
        """
        self._in_chat = in_chat
        self._typed = typed
        self._folder = folder
        self._formatted = formatted
        self._markdown: dict[str, tuple[TextIO, MarkdownStream]] = {}
        """By item."""
        self._streaming: dict[str, int] = {}
        """By item: the characters of a message that have been shown."""
        self._tools: dict[str, p.ToolStarted] = {}
        self._last_tool: str | None = None
        self._output: dict[str, _Output] = {}
        self._approved_changes: list[p.FileChange] | None = None

    def show(self, event: p.Event) -> None:
        match event:
            case p.UserMessage():
                self._prompt(event)
            case p.SteerResolved(delivered=False):
                screen.say(("yellow", "! A message that was typed during the turn did not reach the model."))
            case p.MessageDelta() | p.ReasoningDelta():
                self._streaming[event.item_id] = self._streaming.get(event.item_id, 0) + len(event.text)
                self._text(event, event.text)
            case p.MessageCompleted() | p.ReasoningCompleted():
                self._text(event, event.text[self._streaming.pop(event.item_id, 0) :])
                self.end(event.item_id)
            case p.ToolStarted():
                self._tools[event.item_id], self._output[event.item_id] = event, _Output()
                self.end()
                self._heading(event.item_id)
            case p.ToolOutput() if event.item_id in self._tools:
                self._lines(event.item_id, self._output[event.item_id].add(event.text))
            case p.ToolCompleted() if event.item_id in self._tools:
                self._tool_completed(event)
            case p.PlanUpdated():
                self._gap()
                screen.say(("cyan", "• "), ("bold", "Plan"))
                for step in event.steps:
                    style: Style = "" if step.status == "in_progress" else "dim"
                    screen.say((style, f"  {_STEP_MARKS.get(step.status, '[ ]')} {step.text}"))
                self._last_tool = None
            case p.ApprovalResolved() if event.decision in _DECISIONS:
                screen.say(("dim", f"  {_outcome(event)}"))
            case p.PermissionDecided(decision="deny"):
                cause = f"the rule {format_rule(event.rule)}" if event.rule else f"the mode {event.mode}"
                screen.say(("yellow", f"  Refused by {cause}: "), one_line(event.command or event.title))
            case p.FileMade():
                screen.say(("cyan", "• "), ("bold", "File "), path_line(event.path))
            case p.Notice():
                show_notice(event.message, event.detail)
            case p.TurnCompleted():
                self._turn_completed(event)

    def show_request(self, request: p.ApprovalRequested) -> None:
        self.end()
        self._gap()
        screen.say(("yellow", "? "), ("bold", self._title(request)))
        if request.command and request.command not in request.title:
            screen.say("  $ ", request.command)
        if request.detail and request.kind == "plan":
            self._write(request.approval_id, sys.stderr, request.detail)
            self.end()
        elif detail := request.detail or tool_input_of(request):
            screen.say("  ", detail.replace("\n", "\n  "))
        show_changes(request.changes or (), folder=self._folder)
        self._approved_changes = request.changes

    def unfinished(self) -> list[str]:
        """Prints what is final of the messages that are arriving, and returns the rest as rendered lines."""
        lines = []
        for to, stream in self._markdown.values():
            screen.rendered(to, stream.take_finished(_width()))
            lines += stream.preview(_width())
        return lines

    def end(self, item_id: str | None = None) -> None:
        """Prints the rest of that message, or of all."""
        for ended in [one for one in self._markdown if item_id in (None, one)]:
            to, stream = self._markdown.pop(ended)
            screen.rendered(to, stream.end(_width()))
        screen.end_line()

    def _title(self, action: p.ToolStarted | p.ApprovalRequested) -> str:
        return relative(action.title, self._folder) if action.kind in ("read", "edit", "search") else action.title

    def _gap(self) -> None:
        if self._in_chat:
            screen.gap()

    def _prompt(self, message: p.UserMessage) -> None:
        self.unfinished()
        self._gap()
        self._last_tool = None
        lines = summary_of(message.input).strip().split("\n")
        if len(lines) > _PROMPT_LINES:
            lines[_PROMPT_LINES - 4 : -3] = [f"… {count(len(lines) - _PROMPT_LINES + 1, 'more line')}"]
        for line in lines:
            screen.say(("cyan", "> "), ("bold", _shortened(line, _LINE_CHARACTERS)))

    def _text(
        self, event: p.MessageDelta | p.ReasoningDelta | p.MessageCompleted | p.ReasoningCompleted, text: str
    ) -> None:
        self._last_tool = None
        if event.type.startswith("reasoning"):
            self._write(event.item_id, sys.stderr, text, dim=True)
        else:
            self._write(event.item_id, sys.stderr if self._typed else sys.stdout, text)

    def _write(self, item_id: str, to: TextIO, text: str, *, dim: bool = False) -> None:
        if not (self._formatted and is_terminal(to)):
            screen.stream(to, ("dim" if dim else "", text))
        elif text:
            if item_id not in self._markdown:
                from .markdown_stream import MarkdownStream  # Slow to import, and a pipe never needs it.

                self._gap()
                self._markdown[item_id] = to, MarkdownStream(dim=dim)
            self._markdown[item_id][1].add(text)

    def _heading(self, item_id: str) -> None:
        """Tools run side by side, so a title is repeated when other lines came between it and its output."""
        if self._last_tool != item_id:
            tool, self._last_tool = self._tools[item_id], item_id
            self._gap()
            indent = "  " if tool.parent_item_id else ""
            screen.say(
                indent, ("cyan", "$ " if tool.kind == "command" else "• "), ("bold", one_line(self._title(tool)))
            )

    def _lines(self, item_id: str, lines: Sequence[str], style: Style = "dim") -> None:
        for line in lines:
            self._heading(item_id)
            screen.say((style, f"  {line}"))

    def _tool_completed(self, event: p.ToolCompleted) -> None:
        output = self._output.pop(event.item_id)
        hides_output = self._tools[event.item_id].kind in ("read", "edit") and event.status == "completed"
        if output.is_empty and not hides_output:
            self._lines(event.item_id, output.add(event.output or ""))
        self._lines(event.item_id, output.end())
        if event.changes and event.changes != self._approved_changes:
            self._heading(event.item_id)
            show_changes(event.changes, _DIFF_LINES, self._folder)
        if event.status in ("failed", "interrupted"):
            self._lines(event.item_id, [f"exit code {event.exit_code}" if event.exit_code else event.status], "red")
        del self._tools[event.item_id]

    def _turn_completed(self, event: p.TurnCompleted) -> None:
        self.end()
        self._approved_changes = None
        if event.error:
            show_failure(event.error)
        elif event.status == "interrupted":
            screen.say(("yellow", "Interrupted."))
        elif self._typed:
            screen.json(event.output, indent=None)
        if facts := " · ".join(self._facts(event)):
            screen.say(("dim", facts))

    def _facts(self, event: p.TurnCompleted) -> Iterator[str]:
        if event.changed_paths:
            yield f"{count(len(event.changed_paths), 'file')} changed" + (" (/diff, /undo)" if self._in_chat else "")
        if not self._in_chat:
            return
        if (usage := event.usage) and usage.input_tokens + usage.output_tokens:
            yield f"{count(usage.input_tokens, 'token')} in, {usage.output_tokens:,} out"
            if usage.cost_usd:
                yield f"${usage.cost_usd:.3f}"


def _shortened(line: str, most: int) -> str:
    return line if len(line) <= most else line[:most] + "…"


def _width() -> int:
    return max(20, columns() - 1)


def _outcome(resolved: p.ApprovalResolved) -> str:
    if resolved.answers:
        return "Answered: " + "; ".join(", ".join(chosen) for chosen in resolved.answers.values())
    if resolved.add_rules:
        return f"Allowed, and from now on for this {resolved.add_rules}."
    return f"{_DECISIONS[resolved.decision]}."


class _Output:
    """A tool's output, cut to its first lines as they come and its last ones when it ends."""

    _WIDTH = 200

    def __init__(self) -> None:
        self.is_empty = True
        self._unfinished = ""
        self._seen = 0
        self._last: list[str] = []

    def add(self, text: str) -> list[str]:
        self.is_empty = self.is_empty and not text
        *lines, unfinished = (self._unfinished + text).split("\n")
        self._unfinished = unfinished[: 10 * self._WIDTH]
        room = max(0, _OUTPUT_LINES // 2 - self._seen)
        self._seen += len(lines)
        self._last = (self._last + lines[room:])[-_OUTPUT_LINES // 2 :]
        return list(map(self._tidy, lines[:room]))

    def end(self) -> list[str]:
        lines = self.add("\n") if self._unfinished else []
        if (skipped := self._seen - _OUTPUT_LINES) > 0:
            lines.append(f"… {count(skipped, 'more line')}")
        return [*lines, *map(self._tidy, self._last)]

    def _tidy(self, line: str) -> str:
        return _shortened(plain(line), self._WIDTH)
