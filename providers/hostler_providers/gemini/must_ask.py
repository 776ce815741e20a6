"""Makes Gemini ask before each action, whatever the user's policies grant, and keeps what they forbid.

The first rule that matches, by priority, decides. One rule that asks about everything would hide the user's denials, or
be hidden by their grants. So their rules are copied in order above that rule, with each grant turned into a question.
"""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

from hostler.sdk import Launch, ProviderError, values_of

from hostler_providers.acp.frames import Json

from .config import GeminiConfig
from .restrictions import enabled_extensions, policy_fault, policy_files
from .settings import SYSTEM, Settings

# Gemini's settings grant at priorities up to 300, and forbid at 400 and 900.
_COPIED, _HARMLESS, _EVERYTHING = 370, 365, 360
_EXTENSION_TIER, _WORKSPACE_TIER, _USER_TIER, _ADMIN_TIER = range(2, 6)
_ALLOWED_TOOLS, _CORE_TOOLS = 300, 250

_SHELL = "run_shell_command"
_READS = ["read_file", "read_many_files", "list_directory", "glob", "grep_search", "google_web_search"]
_MCP_READS = ["read_mcp_resource", "list_mcp_resources"]
_BOOKKEEPING = [
    *("write_todos", "update_topic", "activate_skill", "get_internal_docs"),
    *("list_background_processes", "read_background_output"),
    *(f"tracker_{verb}" for verb in ("create_task", "update_task", "get_task", "list_tasks", "add_dependency")),
    "tracker_visualize",
]
_NARROWED = re.compile(r"(?:run_shell_command|ShellTool)\((.*)\)")

Ranked = tuple[tuple[int, float], Json]
"""A rule after its tier and priority."""


def own_rules() -> str:
    no_subagents = "Subagents cannot ask for the user's permissions here. Do the task yourself."
    rules = [
        {"toolName": "invoke_agent", "decision": "deny", "priority": 999, "denyMessage": no_subagents},
        {"toolName": _BOOKKEEPING, "decision": "allow", "priority": _HARMLESS},
        _asking({"toolName": "*", "modes": ["default", "autoEdit", "yolo"], "priority": _EVERYTHING}),
        # The plan mode goes on refusing the rest.
        _asking({"toolName": _READS + _MCP_READS, "priority": _EVERYTHING}),
    ]
    return _tables("rule", rules)


def copied_rules(launch: Launch[GeminiConfig], settings: Settings) -> str:
    """The policy that takes the place of all the user's. Raises ProviderError for a grant that cannot be overridden."""
    _check_grants(launch, settings)
    ranked, checkers = [*_settings_rules(launch, settings)], []
    for tier, policy in _policies(launch, settings):
        ranked += [((tier, rule["priority"]), rule) for rule in policy.get("rule", ())]
        checkers += policy.get("safety_checker", ())
    ranked.sort(key=lambda each: each[0], reverse=True)
    rules = [(rule if rule["decision"] == "deny" else _asking(rule)) | {"priority": _COPIED} for _, rule in ranked]
    return _tables("rule", [_by_full_name(rule) for rule in rules]) + _tables("safety_checker", checkers)


def check_mcp_denials(launch: Launch[GeminiConfig], settings: Settings) -> None:
    """Over ACP a rule that names a server matches no call. A denial with no pattern still removes the tool."""
    for _, policy in _policies(launch, settings):
        for rule in policy.get("rule", ()):
            matching = _by_full_name(rule) if launch.must_ask else rule
            if rule["decision"] == "deny" and rule.get("argsPattern") and (server := _server_of(matching)):
                fault = f"Over ACP, Gemini ignores the rule in your policy that denies some calls to {server}."
                raise ProviderError("other", f"{fault} Name each tool as mcp_{server}_TOOL, with no mcpName.")


def _server_of(rule: Json) -> str | None:
    wildcard = re.fullmatch(r"mcp_(.+)_\*", str(rule["toolName"]))
    server = rule.get("mcpName") or (wildcard[1] if wildcard else None)
    return None if server == "*" else server


def _by_full_name(rule: Json) -> Json:
    """The same rule without `mcpName`, if it names its tools."""
    names = rule["toolName"] if isinstance(rule["toolName"], list) else [rule["toolName"]]
    if (server := _server_of(rule)) is None or any(name.endswith("*") for name in names):
        return rule
    rest = {key: value for key, value in rule.items() if key != "mcpName"}
    return rest | {"toolName": [f"mcp_{server}_{name}" for name in names]}


def _check_grants(launch: Launch[GeminiConfig], settings: Settings) -> None:
    grants = [f"the MCP server {name} has `trust` in its settings" for name in settings.trusted_mcp_servers]
    for policy in _read([SYSTEM / "policies"], launch):
        if any(rule["decision"] == "allow" for rule in policy.get("rule", ())):
            grants.append(f"a policy in {SYSTEM / 'policies'} allows actions")
    if grants:
        raise ProviderError("other", f"Gemini cannot keep to `permissions`: {grants[0]}, so it would not ask.")


def _policies(launch: Launch[GeminiConfig], settings: Settings) -> Iterator[tuple[int, Json]]:
    config = launch.config
    users = settings.policy_paths or [settings.folder / "policies"]
    sources: dict[int, Sequence[str | Path]] = {
        _EXTENSION_TIER: [folder / "policies" for folder in enabled_extensions(launch, settings)],
        _WORKSPACE_TIER: [".gemini/policies"],
        _USER_TIER: [*users, *(config.policy or ()), *_listed(launch, "--policy")],
        _ADMIN_TIER: [*settings.admin_policy_paths, *(config.admin_policy or ()), *_listed(launch, "--admin-policy")],
    }
    for tier, paths in sources.items():
        yield from ((tier, policy) for policy in _read(paths, launch))


def _read(paths: Sequence[str | Path], launch: Launch[GeminiConfig]) -> Iterator[Json]:
    """Gemini ignores a faulty file. A copy of its rules would make Gemini ignore all the others too."""
    for file in policy_files(paths, launch.workspace):
        if policy_fault(file, launch.open) is None:
            yield tomllib.loads(launch.read_text(file))


def _settings_rules(launch: Launch[GeminiConfig], settings: Settings) -> Iterator[Ranked]:
    """`tools.core` forbids every other tool. In that and in `tools.allowed`, naming commands forbids all others."""
    allowed = _listed(launch, "--allowed-tools") or settings.allowed_tools
    for priority, tools in ((_ALLOWED_TOOLS, allowed), (_CORE_TOOLS, settings.core_tools or ())):
        for tool in tools:
            if narrowed := _NARROWED.fullmatch(tool):
                yield (_USER_TIER, priority), {"toolName": _SHELL, "commandPrefix": narrowed[1], "decision": "allow"}
                yield (_USER_TIER, priority - 10), {"toolName": _SHELL, "decision": "deny"}
            elif name := tool.partition("(")[0].replace("ShellTool", _SHELL):
                yield (_USER_TIER, priority), {"toolName": name, "decision": "allow"}
    if settings.core_tools is not None:
        yield (_USER_TIER, _CORE_TOOLS - 10), {"toolName": "*", "decision": "deny"}


def _listed(launch: Launch[GeminiConfig], flag: str) -> list[str]:
    return [each.strip() for value in values_of(launch.custom_args, flag) for each in value.split(",")]


def _asking(rule: Json) -> Json:
    """Under a rule with no pattern, Gemini still runs the commands that it thinks are safe."""
    has_pattern = rule.keys() & {"argsPattern", "commandPrefix", "commandRegex"}
    return rule | {"decision": "ask_user"} | ({} if has_pattern else {"argsPattern": "."})


def _tables(name: str, tables: Sequence[Json]) -> str:
    return "".join(f"[[{name}]]\n" + "".join(f"{pair}\n" for pair in _pairs(table)) for table in tables)


def _pairs(table: Json) -> list[str]:
    return [f"{_toml(key)} = {_toml(value)}" for key, value in table.items()]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(_pairs(value)) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)
