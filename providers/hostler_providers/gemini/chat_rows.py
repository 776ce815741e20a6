"""The rows of Gemini's chat file as typed values, and as the events that a live turn would have had. No I/O."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from hostler import protocol as p
from hostler.sdk import CamelFrame, Lenient, PastEvent, PastPrompt, seconds_of
from pydantic import Field

from hostler_providers.acp import frames as f
from hostler_providers.acp.briefing import without_briefing
from hostler_providers.acp.frames import Json, Rows, Text, at

from .chat_log import RecordedCall, with_result
from .translate import GeminiTool

_INJECTED = (
    "<session_context>",
    "<hook_context>",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "- **Workspace Directories:**",
    "User has manually exited Plan Mode.",
    "System: Potential loop detected.",
    "[System: You ",
)
"""How the texts begin that Gemini adds in the user's name."""
_HOOK_CONTEXT = re.compile(r"\A<hook_context>.*?</hook_context>\s*", re.DOTALL)
_REFERENCED_FILES = "\n--- Content from referenced files ---"
_BY_HAND = re.compile(
    r"I ran the following shell command:\n```sh\n(.*?)\n```\n\nThis produced the following result:\n```\n(.*)\n```",
    re.DOTALL,
)
_MCP_TOOL = re.compile(r"(\S+) \((.+) MCP Server\)")
_ENDS = {"success": "completed", "error": "failed", "cancelled": "failed"}
_KINDS = {
    "run_shell_command": "execute",
    **dict.fromkeys(("write_file", "replace"), "edit"),
    **dict.fromkeys(("read_file", "read_many_files", "read_mcp_resource"), "read"),
    **dict.fromkeys(("list_background_processes", "read_background_output"), "read"),
    **dict.fromkeys(("list_directory", "glob", "grep_search", "google_web_search", "list_mcp_resources"), "search"),
    **dict.fromkeys(("invoke_agent", "update_topic", "get_internal_docs"), "think"),
    "web_fetch": "fetch",
}
"""What Gemini calls each tool over ACP. The file does not say."""


class Part(CamelFrame):
    text: Text = ""
    function_response: Lenient[Json | None] = None
    call_id: Text = at("functionResponse", "id", default="")
    error: Text = at("functionResponse", "response", "error", default="")
    media_type: Text = at("inlineData", "mimeType", default="")


class Edit(CamelFrame):
    file_path: str
    original_content: Lenient[str | None] = None
    new_content: Text = ""


class Call(RecordedCall):
    name: str
    status: Text = ""
    description: Text = ""
    """Of this call, once it has succeeded. Until then it may be the tool's own, for the model."""
    display_name: Text = Field(default="", alias="displayName")
    display: Lenient[str | Edit] = Field(default="", alias="resultDisplay")


class Message(CamelFrame):
    id: str
    type: Literal["user", "gemini", "info", "warning", "error"]
    timestamp: Text = ""
    content: Lenient[str | Rows[Part]] = ""
    display_content: Rows[Part] = ()
    """What was typed, if Gemini sent the model something else."""

    @property
    def is_reply(self) -> bool:
        """The model wrote it. One with a list of parts was made up or copied by Gemini."""
        return self.type == "gemini" and isinstance(self.content, str)

    @property
    def text(self) -> str:
        return self.content if isinstance(self.content, str) else "".join(part.text for part in self.content)

    @property
    def prompt(self) -> str:
        """What the user typed. Empty for any other row."""
        parts = self.display_content or (
            (Part(text=self.content),) if isinstance(self.content, str) else self.content or ()
        )
        if self.type != "user" or any(part.function_response for part in parts):
            return ""
        texts = [_HOOK_CONTEXT.sub("", without_briefing(part.text)) for part in parts]
        text = "".join(texts).partition(_REFERENCED_FILES)[0]
        if text.startswith(_INJECTED) or (text == "Please continue." and not self.display_content):
            return ""
        return text or " ".join(f"[{part.media_type}]" for part in parts if part.media_type)


class Reply(Message):
    tool_calls: Rows[Call] = ()

    @property
    def has_open_calls(self) -> bool:
        return any(call.status not in _ENDS for call in self.tool_calls)

    def with_refusals(self, results: Message) -> "Reply":
        """Over ACP, a call that is refused stays `scheduled`. Only the next message has its error."""
        errors = {} if isinstance(results.content, str) else {part.call_id: part.error for part in results.content}
        calls = tuple(
            call.model_copy(update={"status": "error", "error": error}) if (error := errors.get(call.id)) else call
            for call in self.tool_calls
        )
        return self.model_copy(update={"tool_calls": calls})


def events_of(message: Reply, workspace: Path) -> Iterator[PastEvent]:
    if message.is_reply:
        if message.text.strip():
            yield p.MessageCompleted(item_id=message.id, text=message.text)
        for number, call in enumerate(message.tool_calls):
            yield from _tool(call, f"{call.name}__{message.id}-{number}", workspace)
    elif by_hand := _BY_HAND.fullmatch(message.prompt):
        command, output = (re.sub(r"\\([\\`])", r"\1", text) for text in by_hand.groups())
        yield PastPrompt(f"!{command}", seconds_of(message.timestamp))
        yield p.ToolStarted(item_id=message.id, kind="command", title=command)
        yield p.ToolCompleted(item_id=message.id, status="completed", output=output)
    else:
        yield PastPrompt(message.prompt, seconds_of(message.timestamp))


def _tool(call: Call, item_id: str, workspace: Path) -> Iterator[PastEvent]:
    tool = GeminiTool(item_id)
    tool.denied = call.status == "cancelled" or call.error.endswith("was canceled by the user.")
    for report in tool.update(_as_update(call, item_id, workspace)):
        if isinstance(report, p.ToolCompleted) and tool.kind == "command" and report.status == "completed":
            yield with_result(report, call.output)
        elif isinstance(report, p.ToolStarted | p.ToolCompleted):
            yield report


def _as_update(call: Call, item_id: str, workspace: Path) -> f.ToolUpdate:
    """The call as Gemini would have sent it over ACP, with its arguments."""
    named = call.args.get("file_path") or call.args.get("dir_path")
    path = str(workspace / named) if named and isinstance(named, str) else ""
    title = call.description if call.status == "success" else path.removeprefix(f"{workspace}/") or call.name
    meta = None
    if mcp := _MCP_TOOL.fullmatch(call.display_name):
        meta = f.ToolMeta(gemini_tool=mcp[1], gemini_server=mcp[2])
    if isinstance(edit := call.display, Edit):
        content = f.ToolContent(
            type="diff", path=edit.file_path, old_text=edit.original_content, new_text=edit.new_content
        )
    else:
        content = f.ToolContent(type="content", content=f.Block(text=call.error or edit))
    return f.ToolUpdate(
        session_update="tool_call",
        tool_call_id=item_id,
        title=command if isinstance(command := call.args.get("command"), str) else title,
        kind=_KINDS.get(call.name),
        status=_ENDS.get(call.status, "in_progress"),
        content=(content,),
        locations=(f.Location(path=path),) if path else (),
        raw_input=call.args,
        meta=meta,
    )
