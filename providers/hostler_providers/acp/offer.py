"""What an agent offers, and what hostler asks of it in return. No I/O."""

from dataclasses import dataclass
from typing import Any

from hostler import __version__
from hostler import protocol as p
from hostler.sdk import Launch, ProviderError, ignored

from .dialects import Dialect
from .frames import Feature, Hello, Json, SessionState

PROTOCOL_VERSION = 1

CAPABILITIES = p.Capabilities(
    resume=True,
    native_compact=True,
    transcripts=True,
    slash_commands=True,
    images=True,
    reasoning=True,
    tools=True,
    approvals=True,
    questions=True,
    plans=True,
    usage=True,
    mcp=True,
    effort=True,
    memory="prompt",
)
"""The most that ACP carries. The handshake says how much of it an agent has."""

# With no `fs` or `terminal` capability the agent does its own file and shell work, inside any sandbox around it.
INITIALIZE: Json = {
    "protocolVersion": PROTOCOL_VERSION,
    "clientInfo": {"name": "hostler", "version": __version__},
    "clientCapabilities": {
        "elicitation": {"form": {}},
        "session": {"notices": {}},
        "_meta": {"terminal_output_delta": True},
    },
}

_CATEGORIES = {"mode": "mode", "model": "model", "effort": "thought_level"}


def has(feature: Feature) -> bool:
    return feature is not False


def resume_method(hello: Hello) -> str | None:
    """A resume is a load without the replay."""
    if has(hello.resumes):
        return "session/resume"
    return "session/load" if has(hello.loads) else None


def has_transcripts(hello: Hello) -> bool:
    return has(hello.lists) and has(hello.loads)


def login_hint(hello: Hello) -> str:
    ways = "; ".join(filter(None, (method.description or method.name for method in hello.auth_methods)))
    return f"Log in with the agent's own command: {ways}" if ways else "Log in with the agent's own command."


def session_params(hello: Hello, launch: Launch[Any], dialect: Dialect) -> tuple[Json, list[p.Notice]]:
    """The params that open a session, and a notice for each setting that they cannot carry."""
    literal = dialect.mcp_literal

    def pairs(values: dict[str, str] | None) -> list[Json]:
        return [{"name": name, "value": literal(value)} for name, value in (values or {}).items()]

    servers: list[Json] = []
    notices = []
    for name, server in launch.mcp_servers.items():
        if isinstance(server, p.StdioMcpServer) and dialect.stdio_mcp:
            args = [literal(arg) for arg in server.args or ()]
            servers.append({"name": name, "command": literal(server.command), "args": args, "env": pairs(server.env)})
        elif isinstance(server, p.HttpMcpServer) and has(hello.http_mcp):
            servers.append({"type": "http", "name": name, "url": literal(server.url), "headers": pairs(server.headers)})
        elif not (name == p.APP_SERVER and launch.app_tools == "optional"):
            notices.append(ignored(f"The MCP server {name} is left out: this agent takes none of type {server.type}."))
        if server.timeout_seconds and not (name == p.APP_SERVER and launch.app_tools):
            message = f"timeout_seconds of the MCP server {name} is ignored: ACP cannot carry it."
            notices.append(ignored(f"{message} To change the limit, define the server in the agent's own settings."))
    params: Json = {"cwd": str(launch.workspace), "mcpServers": servers}
    if has(hello.directories):
        params["additionalDirectories"] = [str(launch.context.memory_dir), *map(str, launch.context.directories)]
    return params, notices


@dataclass(frozen=True)
class Selector:
    """One choice that a session offers: its model, its mode or its effort."""

    noun: str
    current: str
    values: list[str]
    config_id: str | None = None

    def request(self, value: str) -> tuple[str, Json]:
        """The method and params that select `value`."""
        if self.values and value not in self.values:
            message = f"The agent has no {self.noun} {value!r}. It offers: {', '.join(self.values[:50])}."
            raise ProviderError("other", message)
        if self.config_id:
            return "session/set_config_option", {"configId": self.config_id, "value": value}
        return f"session/set_{self.noun}", {f"{self.noun}Id": value}


def selector(state: SessionState, noun: str) -> Selector | None:
    """From the config options, else from the older `modes` and `models`."""
    for option in state.config_options:
        if (option.category or option.id) in (noun, _CATEGORIES[noun]):
            values = [choice.value for group in option.options for choice in group.options or [group]]
            return Selector(noun, option.current_value, values, option.id)
    if choices := {"mode": state.modes, "model": state.models}.get(noun):
        return Selector(noun, choices.current, [choice.value for choice in choices.available])
    return None
