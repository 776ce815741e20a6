"""From an agent's config to Codex's command line and thread settings. Nothing here does I/O."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

from hostler import protocol as p
from hostler.sdk import Api, Launch, Terminal, ignored

from .arguments import Arguments, read_arguments
from .asking import RULES_HOOK, app_server_settings, asking_settings, cannot_ask
from .config import OLDER_POLICIES, ApprovalPolicy, CodexConfig, SandboxMode
from .replies import ThreadReply
from .settings import Settings, as_flags, merged, nested

_OURS = "hostler"
"""The name of our permission profile and of our model provider."""

# Without these Codex reports no plan, asks no question, hides its reasoning and lists skills by name alone.
_DEFAULTS = {
    "tools.update_plan.enabled": True,
    "features.default_mode_request_user_input": True,
    "features.omit_skill_descriptions": False,
    "model_reasoning_summary": "auto",
    "suppress_unstable_features_warning": True,
}
# `generate_memories` marks the thread, so that another Codex which does keep memories passes it over.
_NO_MEMORIES = {"features": {"memories": False}, "memories": {"use_memories": False, "generate_memories": False}}
_USERS_OWN_ORIGINS = ("user", "project", "sessionFlags")
_SHORTEST_SECRET = 8
_POLICIES = {"sandbox_mode": get_args(SandboxMode), "approval_policy": (*get_args(ApprovalPolicy), *OLDER_POLICIES)}
_STRICTEST_FIRST = {
    "approval_policy": ("untrusted", "on-request", "never"),
    "sandbox_mode": ("read-only", "workspace-write", "danger-full-access"),
    "approvals_reviewer": ("user", "auto_review"),
}
_SANDBOX_MODES = {"workspaceWrite": "workspace-write", "dangerFullAccess": "danger-full-access"}
_BUILT_IN_PROFILES = {":read-only": "read-only", ":danger-full-access": "danger-full-access"}


@dataclass(frozen=True)
class UserConfig:
    """What the user has set in Codex's own files."""

    settings: Settings
    origins: Mapping[str, str]
    """The kind of file that sets each dotted key, such as `user` or `system`. Codex's defaults are not listed."""
    profile: Settings


def problems(config: CodexConfig, custom_args: Sequence[str]) -> list[p.Problem]:
    found = []
    if config.profile and Path(config.profile).name != config.profile:
        found.append(p.Problem(path="/provider_config/profile", message="A profile is a name, not a path."))
    try:
        settings = read_arguments(custom_args).settings
    except ValueError as error:
        return [*found, p.Problem(path="/custom_args", message=str(error))]
    for key, values in _POLICIES.items():
        value, typed = settings.get(key), getattr(config, key)
        if isinstance(value, str) and value not in values:
            found.append(p.Problem(path="/custom_args", message=f"{key} must be one of: {', '.join(values)}."))
        elif value and typed and value != typed:
            message = f"This sets {key} to {value}, but provider_config.{key} is {typed}. Remove one of them."
            found.append(p.Problem(path="/custom_args", message=message))
    return found


def profile_name(config: CodexConfig, arguments: Arguments) -> str:
    return str(config.profile or arguments.settings.get("profile", "")).strip()


def server_argv(
    executable: str, arguments: Arguments, *, with_rules_hook: bool = False, api: Api | None = None
) -> list[str]:
    # Some settings, such as where the login is kept, count only at the start of the process.
    settings = _without(arguments.settings, "approval_policy", "profile", "default_permissions", "sandbox_mode")
    if with_rules_hook:
        settings = merged(settings, RULES_HOOK)
    if api and api.is_login:
        settings = merged(settings, _login_settings(api))
    return [executable, "app-server", *as_flags(settings), *arguments.others]


def notices(launch: Launch[CodexConfig], arguments: Arguments) -> list[p.Notice]:
    own = merged({"profile": launch.config.profile or None}, _shared_settings(launch))
    messages = [
        f"custom_args sets {key}, but the agent's own setting wins."
        for key in ("model", "model_reasoning_effort", "model_provider", "profile")
        if key in own and arguments.settings.get(key, own[key]) != own[key]
    ]
    if arguments.ignored:
        messages.append(f"Only Codex's terminal UI takes these custom_args: {' '.join(arguments.ignored)}")
    return [ignored(message) for message in messages]


def thread_params(launch: Launch[CodexConfig], arguments: Arguments, user: UserConfig) -> dict[str, Any]:
    """For `thread/start`, `thread/resume` and `thread/fork`.

    Every policy is spelt out, or a resumed thread would keep the one that it last ran with. There is no `cwd`: Codex
    takes that as the user's word to trust the project, and writes so into their config. It uses its own instead.
    """
    defaults = (nested(key, value) for key, value in _DEFAULTS.items() if key not in user.origins)
    config = merged(*defaults, user.profile, _agent_settings(launch, arguments, user))
    if launch.api and launch.api.key and not launch.api.is_login:
        # On stdin, unlike in the environment, the key is out of the reach of the model's commands.
        config["model_providers"][_OURS]["experimental_bearer_token"] = launch.api.key
    config = merged(config, {"mcp_servers": {name: _mcp(server) for name, server in launch.mcp_servers.items()}})
    if launch.must_ask:
        _refuse_a_closed_sandbox(launch, arguments, user)
        config = merged(config, asking_settings(merged(user.settings, config)))
    config = merged(config, app_server_settings(launch.app_tools))

    effective = merged(user.settings, config)
    instructions = (effective.get("developer_instructions"), launch.context.document)
    sandbox, sandbox_settings = _sandbox(launch, arguments, user)
    taken_out = ("approval_policy", "sandbox_mode", "default_permissions", "developer_instructions", "profile")
    return {
        **sandbox,
        "approvalPolicy": _approval_policy(launch, arguments, user),
        "approvalsReviewer": _reviewer(launch, arguments, user),
        "modelProvider": effective.get("model_provider", "openai"),
        "developerInstructions": "\n\n".join(str(text) for text in instructions if text),
        "config": merged(_without(config, *taken_out), sandbox_settings),
    }


def _refuse_a_closed_sandbox(launch: Launch[CodexConfig], arguments: Arguments, user: UserConfig) -> None:
    """With `never` a sandbox forbids. Once Codex asks, it runs an approved command outside the sandbox if need be."""
    layers = _policy_layers(launch, arguments, user)
    chosen = merged(*reversed(layers))
    if chosen.get("approval_policy") == "never" and chosen.get("sandbox_mode") in ("read-only", "workspace-write"):
        reason = f"an allowed command could leave your {chosen['sandbox_mode']} sandbox. Unset approval_policy never"
        raise cannot_ask(reason)


def enabled_servers(user: UserConfig, params: Mapping[str, Any]) -> dict[str, Settings]:
    """The MCP servers that Codex starts. It waits for those that are `required` before it opens a thread."""
    servers = merged(user.settings, params["config"]).get("mcp_servers", {})
    tables = {name: server for name, server in servers.items() if isinstance(server, dict)}
    return {name: server for name, server in tables.items() if server.get("enabled", True)}


def loosened(launch: Launch[CodexConfig], arguments: Arguments, user: UserConfig, opened: ThreadReply) -> str | None:
    """Names a policy of the user's that an administrator's requirements have replaced with a looser one."""
    own = {key: value for key, value in user.settings.items() if user.origins.get(key) in _USERS_OWN_ORIGINS}
    chosen = merged(*reversed(_policy_layers(launch, arguments, replace(user, settings=own))))
    has_our_profile = opened.active_permission_profile and opened.active_permission_profile.id == _OURS
    # A permission profile of the user's may stand in for a weaker layer's `sandbox_mode`.
    has_profile = has_our_profile or chosen.get("default_permissions")
    in_force = {
        "approval_policy": opened.approval_policy,
        "sandbox_mode": None if has_profile else _SANDBOX_MODES.get(opened.sandbox.type),
        "approvals_reviewer": opened.approvals_reviewer,
    }
    for key, order in _STRICTEST_FIRST.items():
        wanted, actual = chosen.get(key), in_force[key]
        if wanted in order and actual in order and order.index(actual) > order.index(wanted):
            return f"You set {key} to {wanted}, but Codex would run with {actual}. Check its requirements.toml."
    return None


def terminal(executable: str, launch: Launch[CodexConfig], arguments: Arguments, user: UserConfig) -> Terminal:
    assert launch.resume
    # The shared daemon would go on holding the thread after the terminal has closed.
    argv = [executable, "resume", launch.resume, "--no-daemon"]
    if profile := profile_name(launch.config, arguments):
        argv += ["--profile", profile]
    settings = _agent_settings(launch, arguments, user)
    if launch.api and launch.api.key:
        settings["model_providers"][_OURS]["env_key"] = launch.api.key_env
    plain = {name: _mcp(server) for name, server in launch.mcp_servers.items() if not _has_secrets(server, launch.env)}
    sandbox, sandbox_settings = _sandbox(launch, arguments, user)
    settings = _without(settings, "approval_policy", "sandbox_mode", "default_permissions", "profile")
    settings = merged(settings, sandbox_settings, {"mcp_servers": plain or None})
    settings["approvals_reviewer"] = _reviewer(launch, arguments, user)
    if "sandbox" in sandbox:
        argv += ["--sandbox", sandbox["sandbox"]]
    if (policy := _approval_policy(launch, arguments, user)) in ("on-request", "never"):
        argv += ["--ask-for-approval", policy]
    return Terminal([*argv, *as_flags(settings)])


def _shared_settings(launch: Launch[CodexConfig]) -> Settings:
    api = launch.api and (_login_settings if launch.api.is_login else _endpoint_settings)(launch.api)
    return merged({"model": launch.model, "model_reasoning_effort": launch.effort}, api or {})


def _agent_settings(launch: Launch[CodexConfig], arguments: Arguments, user: UserConfig) -> Settings:
    settings = merged(arguments.settings, _shared_settings(launch))
    is_search_disabled = merged(user.settings, user.profile, settings).get("web_search") == "disabled"
    if launch.config.search:
        settings["web_search"] = "live"
    elif launch.config.search is False and not is_search_disabled:
        settings["web_search"] = "cached"
    return settings if launch.context.memory else merged(settings, _NO_MEMORIES)


def _endpoint_settings(api: Api) -> Settings:
    provider = {"name": _OURS, "base_url": api.versioned_url, "wire_api": "responses"}
    return {"model_provider": _OURS, "model_providers": {_OURS: provider}}


def _login_settings(api: Api) -> Settings:
    """Codex's built-in provider would try WebSockets for seconds, and can be routed past the gateway."""
    return merged(
        _endpoint_settings(api),
        {"model_providers": {_OURS: {"base_url": f"{api.base_url}/codex", "requires_openai_auth": True}}},
        {"chatgpt_base_url": f"{api.base_url}/", "cli_auth_credentials_store": "file"},
        # The gateway does not let these reach the user's account.
        {"features": {"plugins": False, "apps": False}, "analytics": {"enabled": False}},
    )


def _mcp(server: p.McpServer) -> Settings:
    timeout = {"tool_timeout_sec": server.timeout_seconds}
    if server.type == "http":
        return merged({"url": server.url, "http_headers": server.headers or None}, timeout)
    return merged({"command": server.command, "args": server.args or [], "env": server.env or None}, timeout)


def _has_secrets(server: p.McpServer, env: Mapping[str, str]) -> bool:
    """Whether the entry must stay out of argv. A `${TOKEN}` in its URL or arguments has been expanded by now."""
    if server.type == "http":
        table, text = server.headers, server.url
    else:
        table, text = server.env, "\n".join(server.args or ())
    values = (value for value in env.values() if len(value) >= _SHORTEST_SECRET and not value.startswith("/"))
    return bool(table) or any(value in text for value in values)


def _policy_layers(launch: Launch[CodexConfig], arguments: Arguments, user: UserConfig) -> list[Settings]:
    """The strongest first."""
    config = launch.config
    full_auto = (config.full_auto or arguments.full_auto) and not launch.must_ask
    return [
        {"sandbox_mode": config.sandbox_mode, "approval_policy": config.approval_policy},
        arguments.settings,
        user.profile,
        {"sandbox_mode": "workspace-write", "approval_policy": "never"} if full_auto else {},
        user.settings,
    ]


def _approval_policy(launch: Launch[CodexConfig], arguments: Arguments, user: UserConfig) -> Any:
    if launch.must_ask:
        return "untrusted"
    for layer in _policy_layers(launch, arguments, user):
        if policy := layer.get("approval_policy"):
            return OLDER_POLICIES.get(policy, policy) if isinstance(policy, str) else policy
    projects = user.settings.get("projects") or {}
    upwards = (launch.workspace, *launch.workspace.parents)
    nearest: Settings = next((projects[str(path)] for path in upwards if str(path) in projects), {})
    return "untrusted" if nearest.get("trust_level") == "untrusted" else "on-request"


def _reviewer(launch: Launch[CodexConfig], arguments: Arguments, user: UserConfig) -> Any:
    """Who answers approvals. An account's or an administrator's default can be a model, which the user never chose."""
    if launch.must_ask:
        return "user"
    if chosen := merged(user.profile, arguments.settings).get("approvals_reviewer"):
        return chosen
    # An agent with a policy of its own has said when the user is to be asked.
    if not launch.config.approval_policy and user.origins.get("approvals_reviewer") in _USERS_OWN_ORIGINS:
        return user.settings["approvals_reviewer"]
    return "user"


def _sandbox(launch: Launch[CodexConfig], arguments: Arguments, user: UserConfig) -> tuple[dict[str, str], Settings]:
    """The thread's params that choose the sandbox, and the settings that open the agent's memory in it."""
    # Under `permissions` each action is decided before it runs, and a default sandbox would only make it fail.
    mode = "danger-full-access" if launch.must_ask else "read-only"
    for layer in _policy_layers(launch, arguments, user):
        if layer.get("sandbox_mode") == "read-only":
            mode = "read-only"
            break
        if chosen := layer.get("default_permissions") or layer.get("sandbox_mode"):
            mode = _BUILT_IN_PROFILES.get(str(chosen), str(chosen))
            break
    memory = str(launch.context.memory_dir)
    added = [str(launch.workspace / path) for path in arguments.writable]
    if mode == "danger-full-access":
        return {"sandbox": mode}, {}
    if mode == "workspace-write":
        table = merged(user.settings, user.profile, arguments.settings).get("sandbox_workspace_write", {})
        roots = [*table.get("writable_roots", ()), *added, memory]
        return {"sandbox": mode}, {"sandbox_workspace_write": {"writable_roots": roots}}
    # Only a permission profile can open one folder without the workspace. It extends the user's own, if they chose one.
    base, writable = (":read-only", [memory]) if mode == "read-only" else (mode, [*added, memory])
    profile = {"extends": base, "filesystem": dict.fromkeys(writable, "write")}
    return {"permissions": _OURS}, {"default_permissions": _OURS, "permissions": {_OURS: profile}}


def _without(settings: Settings, *keys: str) -> Settings:
    return {key: value for key, value in settings.items() if key not in keys}
