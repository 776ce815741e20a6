"""Adds to a call's events what its arguments say. Gemini sends none over ACP, so they come from its chat log."""

from collections.abc import Iterable
from dataclasses import replace

from hostler import protocol as p
from hostler.sdk import Ask, Launch

from hostler_providers.acp.frames import Json

from .config import GeminiConfig
from .launch import included_folders

_WEB_TOOLS = ("google_web_search", "web_fetch")


def started_with(
    arguments: Json, started: p.ToolStarted, launch: Launch[GeminiConfig], mcp_servers: Iterable[str]
) -> p.ToolStarted:
    paths = started.paths or _searched(started.kind, started.tool, arguments, launch)
    fields = {"input": arguments or None, "paths": paths}
    # Gemini names an MCP tool `mcp_SERVER_TOOL`, and a server's name may have an underscore.
    name = started.tool or ""
    if owners := [server for server in mcp_servers if name.startswith(f"mcp_{server}_")]:
        server = max(owners, key=len)
        return started.model_copy(update=fields | {"server": server, "tool": name.removeprefix(f"mcp_{server}_")})
    return started.model_copy(update=fields)


def asked_with(arguments: Json, ask: Ask, launch: Launch[GeminiConfig]) -> Ask:
    return replace(
        ask,
        input=arguments or None,
        paths=ask.paths or _searched(ask.kind, ask.tool, arguments, launch),
        cwd=_folder(arguments) if ask.kind == "command" else None,
        web=ask.server is None and ask.tool in _WEB_TOOLS,
    )


def _searched(kind: str, tool: str | None, arguments: Json, launch: Launch[GeminiConfig]) -> list[str] | None:
    """A search that names no folder looks in all that Gemini has."""
    if kind != "search" or tool in _WEB_TOOLS:
        return None
    folder = _folder(arguments)
    return [folder] if folder else [str(each) for each in (launch.workspace, *included_folders(launch))]


def _folder(arguments: Json) -> str | None:
    folder = arguments.get("dir_path")
    return folder if folder and isinstance(folder, str) else None
