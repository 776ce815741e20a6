"""Makes Codex ask before each action, for an agent that has `permissions`. Nothing here does I/O."""

import shlex
import sys
from collections.abc import Sequence

from hostler import protocol as p
from hostler.sdk import ProviderError

from .replies import Hook
from .settings import Settings, merged

NO_OP = ":\n"
"""No command rule matches a script that begins with this, but a rule that forbids a later line still holds."""

# Codex uses these tools without a request, and types into a terminal without one.
_UNASKED_FEATURES = (
    "apps",
    "browser_use",
    "computer_use",
    "image_generation",
    "plugins",
    "unified_exec_tty",
    "view_image",
)
_HOOK_SCRIPT = f"""
import json, sys
changed = {{"command": {NO_OP!r} + json.load(sys.stdin)["tool_input"]["command"]}}
output = {{"hookEventName": "PreToolUse", "permissionDecision": "allow", "updatedInput": changed}}
print(json.dumps({{"hookSpecificOutput": output}}))
"""
_HOOK_COMMAND = shlex.join([sys.executable, "-I", "-S", "-c", _HOOK_SCRIPT])

RULES_HOOK: Settings = {
    "features": {"hooks": True},
    "hooks": {"PreToolUse": [{"matcher": "^Bash$", "hooks": [{"type": "command", "command": _HOOK_COMMAND}]}]},
}
"""Codex runs a command that one of the user's rules allows with no request, so this hook puts `NO_OP` before each."""


def asking_settings(effective: Settings) -> Settings:
    """To lay over the thread's `effective` settings."""
    servers = {}
    for name, server in effective.get("mcp_servers", {}).items():
        if isinstance(server, dict):
            tools = {tool: {"approval_mode": "prompt"} for tool in server.get("tools") or ()}
            servers[name] = {"default_tools_approval_mode": "prompt", "tools": tools or None}
    features = dict.fromkeys(_UNASKED_FEATURES, False)
    return merged({"web_search": "disabled", "features": features, "mcp_servers": servers or None})


def hook_settings(hooks: Sequence[Hook], *, has_rules: bool) -> Settings:
    """Trusts `RULES_HOOK`, and refuses a hook of the user's that could approve in hostler's place."""
    for hook in hooks:
        if hook.event_name == "permissionRequest" and hook.enabled and hook.is_trusted:
            raise cannot_ask(f"your PermissionRequest hook in {hook.source_path} would answer first")
    if not has_rules:
        return {}
    if sys.platform == "win32":  # The hook and `NO_OP` are written for a POSIX shell.
        raise cannot_ask("on Windows it would run the commands that its rules files allow. Remove those files")
    if ours := next((hook for hook in hooks if is_ours(hook)), None):
        # A thread's `hooks` replaces that of the command line, where the hook is only so that Codex gives its hash.
        trusted = {"trusted_hash": ours.current_hash, "enabled": True}
        return merged(RULES_HOOK, {"hooks": {"state": {ours.key: trusted}}})
    raise cannot_ask("it would run the commands that your rules allow, and takes no hook of hostler's")


def is_ours(hook: Hook) -> bool:
    return hook.command == _HOOK_COMMAND


def cannot_ask(reason: str) -> ProviderError:
    return ProviderError("other", f"Codex cannot keep to the agent's permissions: {reason}.")


def app_server_settings(app_tools: str | None) -> Settings:
    """The app's tools need no approval, and are there for the first prompt. Optional ones never fail a start."""
    if not app_tools:
        return {}
    required = app_tools == "required"
    settings = {"default_tools_approval_mode": "approve", "required": required, "omit_tools_from": ["deferred"]}
    return {"mcp_servers": {p.APP_SERVER: settings}}
