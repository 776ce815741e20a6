"""Expands `${NAME}` in an agent's MCP servers, so that every provider gets the same values."""

import re
from collections.abc import Mapping

from hostler import protocol as p
from hostler.agents import url_fault
from hostler.platform.environment import normal_name

_VARIABLE = re.compile(r"(?P<escape>\$\$\{)|\$\{(?P<name>[A-Za-z_]\w*)(?::-(?P<default>[^}]*))?\}", re.ASCII)


def expand_servers(
    servers: Mapping[str, p.McpServer], env: Mapping[str, str]
) -> tuple[dict[str, p.McpServer], list[p.Notice]]:
    """The servers that can be used, and a notice for each of the rest. `env` is the provider's own environment."""
    usable, notices = {}, []
    for name, server in servers.items():
        try:
            usable[name] = _expanded(server, env)
        except ValueError as error:
            notices.append(p.Notice(code="mcp_failed", message=f"The MCP server {name} is left out. {error}"))
    return usable, notices


def _expanded(server: p.McpServer, env: Mapping[str, str]) -> p.McpServer:
    unset: set[str] = set()

    def value_of(match: re.Match[str]) -> str:
        if match["escape"]:
            return "${"
        value = env.get(normal_name(match["name"]))
        if match["default"] is not None:
            return value or match["default"]
        if value is None:
            unset.add(match["name"])
        return value or ""

    def expand(text: str) -> str:
        return _VARIABLE.sub(value_of, text)

    server = server.model_copy()
    if server.type == "http":
        server.url = expand(server.url)
        server.headers = server.headers and {name: expand(value) for name, value in server.headers.items()}
    else:
        server.command = expand(server.command)
        server.args = server.args and [expand(arg) for arg in server.args]
        server.env = server.env and {name: expand(value) for name, value in server.env.items()}
    if unset:
        raise ValueError(f"The provider's environment has no {', '.join(sorted(unset))}.")
    if server.type == "http" and (fault := url_fault(server.url)):
        raise ValueError(f"Its url is not valid with the variables expanded. {fault}.")
    return server
