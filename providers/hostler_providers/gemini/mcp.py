"""The settings of an MCP server that Gemini would change or drop without a word."""

import re
from collections.abc import Iterator
from pathlib import Path

from hostler import protocol as p
from hostler.sdk import Launch, ignored, which

from .config import GeminiConfig

_WITHHELD = re.compile(
    r"NODE_(OPTIONS|CLI_FLAGS|PATH)|_FORCE_NODE_OPTIONS|ELECTRON_RUN_AS_NODE|PYTHON(PATH|STARTUP)|RUBY(OPT|LIB)"
    r"|PERL5(OPT|LIB|DB)|LD_(PRELOAD|AUDIT|DEBUG|PROFILE|LIBRARY_PATH)|DYLD_(INSERT_LIBRARIES|FORCE_FLAT_NAMESPACE)"
    r"|DYLD_(FALLBACK_)?(LIBRARY|FRAMEWORK)_PATH|(BASH_)?ENV|JAVA_TOOL_OPTIONS|_JAVA_OPTIONS|CLASSPATH"
    r"|DOTNET_STARTUP_HOOKS|CORECLR_(PROFILER_PATH|ENABLE_PROFILING)",
    re.IGNORECASE,
)


def mcp_servers(launch: Launch[GeminiConfig]) -> dict[str, p.McpServer]:
    """Gemini expands `$NAME` in variables and headers, which would spoil a password that has a dollar sign."""

    def escaped(values: dict[str, str] | None) -> dict[str, str]:
        return {name: value.replace("$", "\\$") for name, value in (values or {}).items()}

    def literal(server: p.McpServer) -> p.McpServer:
        if isinstance(server, p.StdioMcpServer):
            return server.model_copy(update={"env": escaped(server.env)})
        return server.model_copy(update={"headers": escaped(server.headers)})

    return {name: literal(server) for name, server in launch.mcp_servers.items()}


def mcp_notices(launch: Launch[GeminiConfig]) -> Iterator[p.Notice]:
    allowed = launch.config.allowed_mcp_server_names
    for name, server in launch.mcp_servers.items():
        if allowed and name not in allowed and not (launch.app_tools and name == p.APP_SERVER):
            yield ignored(f"The MCP server {name} is left out: allowed_mcp_server_names does not name it.")
        elif isinstance(server, p.StdioMcpServer):
            for variable in filter(_WITHHELD.fullmatch, server.env or ()):
                yield ignored(f"Gemini does not pass {variable} to the MCP server {name}.")
            command = (
                server.command if Path(server.command).name == server.command else launch.workspace / server.command
            )
            if not which(command, {**launch.env, **(server.env or {})}):
                message = (
                    f"The MCP server {name} cannot start: {server.command} is not an executable file, nor on PATH."
                )
                yield p.Notice(code="mcp_failed", message=message)
