"""The tools in a rollout of the `legacy` mode, which has the model's calls, their outputs, and an event for some."""

import re
from contextlib import suppress
from pathlib import PurePath

from hostler.sdk import Frame, Lenient
from pydantic import Json as JsonText
from pydantic import ValidationError

from . import items
from .frames import Json
from .rows import Part, saved_tool

_SHELL_TOOLS = ("exec_command", "shell", "shell_command")
_UNSHOWN_TOOLS = ("update_plan", "write_stdin", "request_user_input")
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
_PATCHED_FILE = re.compile(r"^\*\*\* (Add|Delete|Update) File: (.+)$", re.MULTILINE)


def ended(event: Json) -> items.Tool | None:
    """None if the event does not end a tool."""
    match event:
        case {"type": "patch_apply_end"}:
            item: Json = {"status": "" if event.get("success") else "failed", **event, "type": "FileChange"}
        case {"type": "web_search_end"}:
            item = event | {"type": "WebSearch"}
        case {"type": "image_generation_end"}:
            item = event | {"type": "ImageGeneration"}
        case {"type": "mcp_tool_call_end", "invocation": dict(call), "result": {"Ok": dict(result)}}:
            item = call | {"type": "McpToolCall", "result": result, "status": "failed" if result.get("isError") else ""}
        case {"type": "mcp_tool_call_end", "invocation": dict(call), "result": {"Err": message}}:
            item = call | {"type": "McpToolCall", "error": {"message": message}, "status": "failed"}
        case _:
            return None
    return saved_tool(item | {"id": event.get("call_id")})


class Call(Frame):
    call_id: str
    name: str
    arguments: Lenient[JsonText[Json] | None] = None
    input: str = ""


class CallOutput(Frame):
    call_id: str
    output: str | list[Part]


class _OldOutput(Frame):
    """As the tool `shell` wraps it."""

    class Metadata(Frame):
        exit_code: int

    output: str
    metadata: Metadata


def called(call: Call, result: CallOutput, cwd: str) -> items.Tool | None:
    """None for a call that is no tool when it is live."""
    id, arguments = call.call_id, call.arguments or {}
    output = result.output if isinstance(result.output, str) else "\n".join(part.text for part in result.output)
    if call.name in _SHELL_TOOLS:
        exit_code, output = _outcome(output)
        command = arguments.get("cmd") or arguments.get("command")
        argv = ["/bin/sh", "-c", command] if isinstance(command, str) else command
        if isinstance(argv, list) and argv[:1] == ["bash"]:
            argv = ["/bin/bash", *argv[1:]]
        item: Json = {"command": argv, "cwd": arguments.get("workdir") or cwd, "aggregated_output": output}
        item |= {"type": "CommandExecution", "exit_code": exit_code, "status": "failed" if exit_code else ""}
    elif call.name == "apply_patch":
        files = _PATCHED_FILE.findall(call.input or str(arguments.get("input")))
        changes = {str(PurePath(cwd, path)): {"type": kind.lower()} for kind, path in files}
        item = {"type": "FileChange", "changes": changes, "status": "" if "Success." in output else "failed"}
    elif call.name == "view_image":
        item = {"type": "ImageView", "path": arguments.get("path")}
    elif call.name in _UNSHOWN_TOOLS:
        return None
    else:
        item = {"type": "DynamicToolCall", "tool": call.name, "arguments": arguments or {"input": call.input}}
    return saved_tool(item | {"id": id})


def _outcome(output: str) -> tuple[int | None, str]:
    """A command's exit code, and its output without the lines that Codex puts before it."""
    with suppress(ValidationError):
        old = _OldOutput.model_validate_json(output)
        return old.metadata.exit_code, old.output
    head, separator, rest = output.partition("\nOutput:\n")
    found = _EXIT_CODE.search(head)
    return int(found[1]) if found else None, rest if separator else output
