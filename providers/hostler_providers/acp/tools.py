"""One tool call, put together from its updates."""

import json
import re
import shlex
from collections.abc import Callable
from typing import TypeAlias

from hostler import protocol as p
from hostler.sdk import Ask, Progress, Report, file_change

from .frames import CodexMcpCall, Json, RawOutput, ToolCall, ToolContent, ToolMeta, ToolUpdate, read

ExistingText: TypeAlias = Callable[[str], str | None]
"""The text of the file at a path, or None if there is no such file."""

_MCP_NAME = re.compile(r"mcp__(.+?)__(.+)")
_KINDS: dict[str, p.ToolKind] = {
    "execute": "command",
    "edit": "edit",
    "delete": "edit",
    "move": "edit",
    "read": "read",
    "search": "search",
    "fetch": "search",
}


class Tool:
    def __init__(self, item_id: str) -> None:
        self.item_id = item_id
        self.call = ToolCall()
        """The latest value of each field."""
        self.acp_kind = ""
        """The first kind given. A permission request may describe the same call more vaguely."""
        self.started = self.ended = self.denied = False
        self.server: str | None = None
        self.name: str | None = None
        """The tool's name on its MCP server, or else in the agent."""
        self._mcp_arguments: Json | None = None
        self._diffs: list[ToolContent] = []
        self._replaced: dict[str, str | None] = {}
        self._streamed_content = ""
        self._terminal: list[str] = []
        self._terminal_exit: int | None = None

    @property
    def kind(self) -> p.ToolKind:
        return "mcp" if self.server else _KINDS.get(self.acp_kind, "other")

    @property
    def approval_kind(self) -> p.ApprovalKind:
        return "plan" if self.acp_kind == "switch_mode" else self.kind

    @property
    def title(self) -> str:
        """A command is shown as it is. Some agents shorten it in their title, or give the model's summary."""
        return self.command or self.call.title or self.acp_kind or "tool"

    @property
    def command(self) -> str | None:
        command = (self.call.raw_input or {}).get("command") if self.kind == "command" else None
        if isinstance(command, list):
            return shlex.join(map(str, command))
        return command if isinstance(command, str) else None

    @property
    def paths(self) -> list[str]:
        paths = [location.path for location in self.call.locations or ()] + [diff.path for diff in self._diffs]
        return [] if self.kind == "command" else list(dict.fromkeys(paths))

    @property
    def input(self) -> Json | None:
        return self._mcp_arguments or self.call.raw_input or None

    @property
    def content(self) -> str:
        texts = (each.content.as_text for each in self.call.content or () if each.content)
        return "\n".join(filter(None, texts))

    @property
    def output(self) -> str:
        raw = self.call.raw_output
        if isinstance(raw, RawOutput):
            raw = raw.output or "\n".join(block.as_text for block in raw.mcp_content)
        return "".join(self._terminal) or self.content or raw or ""

    @property
    def exit_code(self) -> int | None:
        raw = self.call.raw_output
        return raw.exit_code if self._terminal_exit is None and isinstance(raw, RawOutput) else self._terminal_exit

    @property
    def failed(self) -> bool:
        return self.call.status == "failed" or bool(self.exit_code)

    def update(self, update: ToolUpdate) -> list[Report]:
        if self.ended:
            return []
        self._merge(update)
        if self._is_being_written():
            return [Progress()]
        reports = self.start()
        if update.meta and update.meta.output:
            reports.append(p.ToolOutput(item_id=self.item_id, text=update.meta.output))
        if self.call.status in ("completed", "failed"):
            reports.append(self._complete())
        elif update.session_update == "tool_call_update" and (more := self._new_content()):
            reports.append(p.ToolOutput(item_id=self.item_id, text=more))
        return reports

    def ask(self, call: ToolCall, existing_text: ExistingText) -> Ask:
        self._merge(call)
        # Agents describe a write over an existing file as a new file.
        self._replaced = {diff.path: existing_text(diff.path) for diff in self._diffs if diff.old_text is None}
        command, changes, detail = self.command, self._changes(), self.content or None
        meta = call.meta.model_extra if call.meta else None
        # A title alone is too little for `allow_session`: "Run" or "lookup" would cover every later call.
        identity = [self.acp_kind, self.server, self.name, self.title, detail, self.paths, self.call.raw_input, meta]
        return Ask(
            kind=self.approval_kind,
            title=self.title,
            item_id=self.item_id,
            command=command,
            detail=detail,
            changes=changes,
            paths=self.paths or None,
            server=self.server,
            tool=self.name,
            input=self.input,
            web=self.acp_kind == "fetch",
            key=None if command or changes else json.dumps(identity, sort_keys=True),
        )

    def start(self) -> list[Report]:
        if self.started:
            return []
        self.started = True
        started = p.ToolStarted(
            item_id=self.item_id,
            kind=self.kind,
            title=self.title,
            input=self.input,
            paths=self.paths or None,
            server=self.server,
            tool=self.name,
        )
        return [started]

    def _is_being_written(self) -> bool:
        """Whether the model is still writing the arguments. Some agents leave a call `pending` while it runs."""
        is_pending = self.call.status == "pending" and self.call.raw_input is not None
        return is_pending and not (self.started or self.command or self._terminal)

    def _merge(self, call: ToolCall) -> None:
        self.call = self.call.model_copy(update={name: value for name, value in call if value is not None})
        self.acp_kind = self.acp_kind or call.kind or ""
        self._diffs = [each for each in call.content or () if each.type == "diff"] or self._diffs
        if self.server is None:
            self._identify(call)
        if meta := call.meta:
            if meta.output:
                self._terminal.append(meta.output)
            if meta.exit_code is not None:
                self._terminal_exit = meta.exit_code

    def _identify(self, call: ToolCall) -> None:
        """ACP has no field for an MCP tool's server. Each agent has its own place for it."""
        meta = call.meta or ToolMeta()
        name = call.name or meta.qwen_tool
        if meta.is_mcp_tool_call:
            mcp_call = read(CodexMcpCall, call.raw_input)
            self.server, self.name, self._mcp_arguments = mcp_call.server, mcp_call.tool, mcp_call.arguments
        elif meta.gemini_server:
            self.server, self.name = meta.gemini_server, meta.gemini_tool
        elif found := _MCP_NAME.fullmatch(name):
            self.server, self.name = found[1], found[2]
        else:
            self.name = name or self.name

    def _new_content(self) -> str:
        """An update replaces the content, so output arrives as all of it so far."""
        before, content = self._streamed_content, self.content
        if not content.startswith(before):
            return ""
        self._streamed_content = content
        return content[len(before) :]

    def _changes(self) -> list[p.FileChange] | None:
        def change(diff: ToolContent) -> p.FileChange:
            # Agents give a new file's old text as "" as well as null.
            before = diff.old_text or self._replaced.get(diff.path)
            return file_change(diff.path, before, None if self.acp_kind == "delete" else diff.new_text)

        return [change(diff) for diff in self._diffs] or None

    def _complete(self) -> p.ToolCompleted:
        status: p.ToolStatus = "denied" if self.denied else "failed" if self.failed else "completed"
        completed = p.ToolCompleted(
            item_id=self.item_id,
            status=status,
            output=self.output or None,
            exit_code=self.exit_code,
            changes=self._changes() if status == "completed" else None,
        )
        self.ended = True
        # The turn keeps its ended calls, so they let go of their output.
        self.call, self._diffs, self._replaced = ToolCall(), [], {}
        self._terminal, self._streamed_content = [], ""
        return completed
