"""What hostler says to an agent when it starts, given what the agent offers. No I/O."""

from dataclasses import dataclass
from typing import Any

from hostler import protocol as p
from hostler.sdk import Launch, ProviderError, ignored

from .values import Json, at, object_at, objects_at, text_at

PROTOCOL_VERSION = 1

CAPABILITIES = p.Capabilities(
    resume=True,
    slash_commands=True,
    images=True,
    reasoning=True,
    tools=True,
    approvals=True,
    plans=True,
    usage=True,
    mcp=True,
    effort=True,
    memory="prompt",
)
"""The most that ACP carries. The handshake says how much of it an agent has."""


@dataclass(frozen=True)
class Offer:
    """The agent's answer to `initialize`."""

    hello: Json

    def has(self, *keys: str) -> bool:
        # Older capabilities are booleans, newer ones are objects.
        return at(self.hello, "agentCapabilities", *keys) not in (None, False)

    @property
    def resume_method(self) -> str | None:
        """A resume is a load without the replay."""
        if self.has("sessionCapabilities", "resume"):
            return "session/resume"
        return "session/load" if self.has("loadSession") else None

    @property
    def login_hint(self) -> str:
        ways = [text_at(each, "description") or text_at(each, "name") for each in objects_at(self.hello, "authMethods")]
        return "Log in with the agent's own command" + (f": {'; '.join(ways)}" if any(ways) else ".")

    def session_params(self, launch: Launch[Any]) -> tuple[Json, list[p.Notice]]:
        servers, notices = list[Json](), []
        for name, server in launch.mcp_servers.items():
            if isinstance(server, p.StdioMcpServer):
                args = server.args or []
                servers.append({"name": name, "command": server.command, "args": args, "env": _pairs(server.env)})
            elif self.has("mcpCapabilities", "http"):
                servers.append({"type": "http", "name": name, "url": server.url, "headers": _pairs(server.headers)})
            else:
                notices.append(ignored(f"The MCP server {name} is left out: this agent takes none over HTTP."))
        params: Json = {"cwd": str(launch.workspace), "mcpServers": servers}
        if self.has("sessionCapabilities", "additionalDirectories"):
            params["additionalDirectories"] = [str(launch.context.memory_dir), *map(str, launch.context.directories)]
        return params, notices


def _pairs(values: dict[str, str] | None) -> list[Json]:
    return [{"name": name, "value": value} for name, value in (values or {}).items()]


@dataclass(frozen=True)
class Selector:
    """One choice that a session offers: its model, its mode or its effort."""

    noun: str
    current: str
    values: list[str]
    method: str
    value_key: str
    config_id: str | None = None

    def params(self, value: str) -> Json:
        if self.values and value not in self.values:
            message = f"The agent has no {self.noun} {value!r}. It offers: {', '.join(self.values[:50])}."
            raise ProviderError("other", message)
        return {self.value_key: value} | ({"configId": self.config_id} if self.config_id else {})


def selector(session: Json, noun: str) -> Selector | None:
    """From `configOptions`, else from the older `modes` and `models`."""
    for option in objects_at(session, "configOptions"):
        if option.get("category", option.get("id")) in (noun, {"effort": "thought_level"}.get(noun, noun)):
            groups = objects_at(option, "options")
            values = [text_at(each, "value") for group in groups for each in objects_at(group, "options") or [group]]
            current = text_at(option, "currentValue")
            return Selector(noun, current, values, "session/set_config_option", "value", text_at(option, "id"))
    if state := object_at(session, f"{noun}s"):
        key = "modelId" if noun == "model" else "id"
        values = [text_at(each, key) for each in objects_at(state, f"available{noun.title()}s")]
        return Selector(noun, text_at(state, f"current{noun.title()}Id"), values, f"session/set_{noun}", f"{noun}Id")
    return None
