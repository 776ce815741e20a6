"""Strict checks of a config. Every fault is found at once, each with its path."""

import difflib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError

from hostler import permissions
from hostler import protocol as p
from hostler.platform.paths import is_absolute
from hostler.protocol.errors import pointer, problems_of
from hostler.sdk import Config, Provider, Registry

from .choice import DEFAULT_PROVIDER, Json, provider_name, split_args

M = TypeVar("M", bound=BaseModel)

MAX_CONFIG_BYTES = 1024 * 1024
# Splitting takes quadratic time in the length of a word.
MAX_CUSTOM_ARGS_CHARS = 32 * 1024
NOT_A_NAME = "Must be usable as a folder's name: at most 255 bytes, no slash or control character, and not . or .."
_NESTED_MODELS: dict[str, tuple[type[BaseModel], ...]] = {
    "endpoint": (p.Endpoint,),
    "isolation": (p.NoIsolation, p.BubblewrapIsolation),
    "limits": (p.TurnLimits,),
    "permissions": (p.Permissions, p.CommandRule, p.ReadRule, p.EditRule, p.ToolRule, p.WebRule),
    "mcp_servers": (p.StdioMcpServer, p.HttpMcpServer),
}
DENY_NEEDS_MODE = "Deny rules hold only in a mode. Choose read_only, ask, edit or full"


def is_folder_name(name: str) -> bool:
    if name.strip() in ("", ".", "..") or Path(name).name != name:
        return False
    return len(name.encode()) <= 255 and not re.search(r"[/\\\x00-\x1f]", name)


def strictly(model: type[M], raw: Any) -> M:
    """Validates by JSON's types: the string "false" is not a boolean, but a list can fill a tuple."""
    return model.model_validate_json(json.dumps(raw), strict=True, extra="forbid")


def options_of(config: Config) -> Json:
    """The options to store: only those that the user set, so that a later release can improve a default."""
    return {"type": config.type} | config.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude_none=True)


class Checker:
    """Checks one input, and collects its `problems`."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._refusal: p.HostlerError | None = None
        self.problems: list[p.Problem] = []

    def settle(self) -> None:
        """Raises if anything was wrong."""
        if self.problems:
            raise self._refusal or p.HostlerError.invalid_config(self.problems)

    def agent(self, raw: Any, before: Json | None = None) -> Json:
        """The normalised config. What `before` already had may stay: a vanished workspace, an unknown provider."""
        if not self._is_plain_object(raw):
            return {}
        before = before or {}
        if isinstance(servers := raw.get("mcp_servers"), dict):
            raw = raw | {"mcp_servers": {name: _with_type(server) for name, server in servers.items()}}
        fallbacks = raw.get("fallbacks")
        rest = {**raw, "fallbacks": None} if isinstance(fallbacks, list) else raw
        config = self._choice(p.AgentConfig, rest, "", DEFAULT_PROVIDER, tolerated=before.get("provider"))
        if isinstance(fallbacks, list):
            config["fallbacks"] = [self._fallback(each, f"/fallbacks/{n}") for n, each in enumerate(fallbacks)]
        if "workspace" in config and config["workspace"] != before.get("workspace"):
            self._workspace(config["workspace"])
            config["workspace"] = str(Path(config["workspace"]))
        self.problems += [p.Problem(path=path, message=message) for path, message in shared_faults(config)]
        if "permissions" in config:
            self.problems += permissions.problems(config["permissions"], "/permissions")
            if config["permissions"].get("deny") and config["permissions"].get("mode") is None:
                self._fault("/permissions/mode", DENY_NEEDS_MODE)
        return config

    def override(self, raw: Any, config: p.AgentConfig) -> Json:
        if not self._is_plain_object(raw):
            return {}
        return self._choice(p.ProviderChoice, raw, "", provider_name(config.provider), under=config)

    def options(self, provider: Provider[Any], options: Json, custom_args: str | None, at: str = "") -> Config | None:
        """The provider's typed config, if it is valid."""
        args: tuple[str, ...] = ()
        if fault := custom_args_fault(custom_args):
            self._fault(f"{at}/custom_args", fault)
        else:
            args = split_args(custom_args)
        config: Config | None = self._parse(provider.config_model, options, f"{at}/provider_config")
        for problem in provider.check(config, args) if config else ():
            self._fault(at + problem.path, problem.message)
        return config

    def _fault(self, path: str, message: str) -> None:
        self.problems.append(p.Problem(path=path, message=message))

    def _is_plain_object(self, raw: Any) -> bool:
        if not isinstance(raw, dict):
            self._fault("", "Must be an object")
        elif len(json.dumps(raw)) > MAX_CONFIG_BYTES:
            self._fault("", f"Must be at most {MAX_CONFIG_BYTES} bytes of JSON")
        else:
            for path in nul_paths(raw):
                self._fault(path, "Must not hold a NUL character")
        return not self.problems

    def _fallback(self, raw: Any, at: str) -> Json:
        if isinstance(raw, dict) and provider_name(raw.get("provider"), ""):
            return self._choice(p.ProviderChoice, raw, at, "")
        self._fault(
            f"{at}/provider" if isinstance(raw, dict) else at, "A fallback is an object that names its provider"
        )
        return {}

    def _choice(
        self,
        model: type[p.ProviderChoice],
        raw: Json,
        at: str,
        default: str,
        *,
        tolerated: str | None = None,
        under: p.AgentConfig | None = None,
    ) -> Json:
        fields = self._valid_fields(model, raw, at)
        for blank in ("model", "custom_args", "name", "agent_class"):
            if not fields.get(blank, "").strip():
                fields.pop(blank, None)
        name = fields["provider"] = provider_name(raw.get("provider"), default)
        options = fields["provider_config"] = {"type": name} | fields.get("provider_config", {})
        try:
            provider = self._registry.get(name)
        except p.HostlerError as error:
            provider = None
            if name != tolerated:
                self._fault(f"{at}/provider", error.message)
                self._refusal = self._refusal or (None if at else error)
                return fields
        if provider_name(options["type"], "") != name:
            message = f"Must be {name!r}, as the provider is. Change one of the two, or leave provider_config out"
            self._fault(f"{at}/provider_config/type", message)
            return fields
        options["type"] = name
        if provider is None:
            return fields

        base = under if under and provider_name(under.provider) == name else p.ProviderChoice()
        merged = (base.provider_config or {}) | options
        if config := self.options(provider, merged, fields.get("custom_args", base.custom_args), at):
            normal = options_of(config)
            # A null in an override stays, to unset the agent's value.
            fields["provider_config"] = {key: normal.get(key) for key in options} if base is under else normal
        if "endpoint" in fields:
            for path, message in endpoint_faults(fields["endpoint"], provider):
                self._fault(at + path, message)
        return fields

    def _valid_fields(self, model: type[p.ProviderChoice], raw: Json, at: str) -> Json:
        """The fields that have the right shape, so that their values are checked even when others have not."""
        known = len(self.problems)
        if parsed := self._parse(model, raw, at):
            return parsed.to_wire()
        faulty = {
            problem.path.removeprefix(at).split("/")[1] for problem in self.problems[known:] if problem.path != at
        }
        return {key: raw[key] for key in model.model_fields if key not in faulty and raw.get(key) is not None}

    def _parse(self, model: type[M], raw: Json, at: str) -> M | None:
        try:
            return strictly(model, raw)
        except ValidationError as error:
            for problem in problems_of(error, raw):
                hint = _hint(model, problem) if len(self.problems) < 20 else ""
                self._fault(at + problem.path, problem.message + hint)
            return None

    def _workspace(self, workspace: str) -> None:
        try:
            if not Path(workspace).is_absolute():
                self._fault("/workspace", "Must be an absolute path")
            elif not Path(workspace).is_dir():
                self._fault("/workspace", f"{workspace} is not an existing folder. Create it, or choose another")
        except OSError as error:
            self._fault("/workspace", f"Cannot be opened: {error.strerror}")


def _with_type(server: Any) -> Any:
    """An entry of an `.mcp.json` often has no `type`."""
    if not isinstance(server, dict) or server.get("type") is not None or ("url" in server) == ("command" in server):
        return server
    return server | {"type": "http" if "url" in server else "stdio"}


def _hint(model: type[BaseModel], problem: p.Problem) -> str:
    if problem.message == "Needs a type" and model is p.AgentConfig:
        members = _NESTED_MODELS[problem.path.split("/")[1]]
        return ": " + " or ".join(
            member.model_fields["type"].default for member in members if "type" in member.model_fields
        )
    if not problem.message.startswith("Unknown field"):
        return ""
    *parents, name = problem.path.split("/")[1:]
    models = _NESTED_MODELS.get(parents[0], ()) if parents else (model,)
    known = {field for each in models for field in each.model_fields}
    close = difflib.get_close_matches(name[:100].lower(), sorted(known), n=1)
    return f". Did you mean {close[0]}?" if close else ""


def nul_paths(value: Any, at: str = "") -> Iterator[str]:
    """No argument, path or variable can carry a NUL."""
    if isinstance(value, str) and "\0" in value:
        yield at
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        if "\0" in str(key):
            yield at
        else:
            yield from nul_paths(inner, at + pointer(key))


def custom_args_fault(custom_args: str | None) -> str | None:
    if len(custom_args or "") > MAX_CUSTOM_ARGS_CHARS:
        return f"Must be at most {MAX_CUSTOM_ARGS_CHARS} characters"
    try:
        split_args(custom_args)
    except ValueError:
        return "Has an unclosed quote, or ends with a backslash"
    return None


def endpoint_faults(endpoint: Json, provider: Provider[Any]) -> Iterator[tuple[str, str]]:
    if not provider.capabilities.endpoint:
        yield "/endpoint", f"{provider.title} cannot be pointed at another API. Leave endpoint out"
    if fault := url_fault(endpoint["base_url"]):
        yield "/endpoint/base_url", fault
    elif "@" in urlsplit(endpoint["base_url"]).netloc:
        yield "/endpoint/base_url", "Must not hold a user name or password. Name the key in api_key_env or api_key_name"
    elif re.search(r"[?#]", endpoint["base_url"]):
        yield "/endpoint/base_url", "Must not have a query or a fragment, since the CLI adds a path to its end"
    variable = endpoint.get("api_key_env")
    if variable is not None and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", variable):
        yield "/endpoint/api_key_env", "Must be the name of an environment variable, not the key itself"
    if variable and endpoint.get("api_key_name"):
        yield "/endpoint/api_key_name", "Set either this or api_key_env"


def shared_faults(config: Json) -> Iterator[tuple[str, str]]:
    """Faults in the values of the fields that are the same for every provider."""
    if "agent_class" in config and not is_folder_name(config["agent_class"]):
        yield "/agent_class", NOT_A_NAME
    for n, skill in enumerate(config.get("skills", ())):
        if not is_folder_name(skill):
            yield f"/skills/{n}", NOT_A_NAME
    for n, folder in enumerate(config.get("include_directories", ())):
        if not is_absolute(folder):
            yield f"/include_directories/{n}", "Must be an absolute path"
    for n, pattern in enumerate(config.get("worktree", {}).get("copy_ignored") or ()):
        if len(pattern.splitlines()) != 1 or ".." in pattern.split("/"):
            yield f"/worktree/copy_ignored/{n}", "Must be one line of a .gitignore, with no .."
    variables = [(pointer("env", name), name) for name in config.get("env", ())]
    variables += [(f"/unset_env/{n}", name) for n, name in enumerate(config.get("unset_env", ()))]
    for name, server in config.get("mcp_servers", {}).items():
        at = pointer("mcp_servers", name)
        if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
            yield at, "An MCP server's name may hold only ASCII letters, digits, _ and -"
        # A URL with a variable is checked at each start, once that is expanded.
        if "url" in server and "${" not in server["url"] and (fault := url_fault(server["url"])):
            yield f"{at}/url", fault
        if "command" in server and not server["command"].strip():
            yield f"{at}/command", "Must not be blank"
        variables += [(at + pointer("env", variable), variable) for variable in server.get("env") or ()]
    for at, name in variables:
        if not re.fullmatch(r"[^=\s]+", name):
            yield at, "A variable's name must not be empty, nor hold = or a space"


def url_fault(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not re.search(r"\s", url):
            return None
    except ValueError:
        pass
    return "Must be an http or https URL, such as http://127.0.0.1:11434"
