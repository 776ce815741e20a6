"""The user's restrictions that Gemini would pass over in silence under hostler. Each of them stops the start."""

import os
import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import BinaryIO

from hostler import protocol as p
from hostler.sdk import CamelFrame, Frame, Launch, Lenient, ProviderError, ignored, open_file, values_of
from pydantic import StrictInt

from hostler_providers.acp.frames import Json, Rows, Text, read

from .config import GeminiConfig
from .settings import SYSTEM, Hook, Settings, SettingsFile, read_json

_GUARDING_EVENTS = ("BeforeTool", "AfterTool")
"""Over ACP these never fire. Their hooks can deny a call, or keep its result from the model."""
_ADVISORY_EVENTS = ("SessionStart", "Notification")


class _Rule(CamelFrame):
    tool_name: Lenient[str | list[str]] = ""
    decision: Text = ""
    priority: Lenient[StrictInt | None] = None
    args_pattern: Text = ""
    command_regex: Text = ""


class _Policy(Frame):
    rule: Rows[_Rule] = ()
    safety_checker: Rows[Json] = ()


class _Enablement(Frame):
    overrides: Rows[str] = ()


def check_hooks(launch: Launch[GeminiConfig], settings: Settings) -> list[p.Notice]:
    """Returns a notice for each hook that will not run and that restricts nothing."""
    if not settings.hooks_enabled:
        return []
    notices = []
    for hook in (*settings.hooks, *_extension_hooks(launch, settings)):
        if hook.name in (*settings.disabled_hooks, *(launch.config.skipped_hooks or ())):
            continue
        fault = f"The {hook.event} hook {hook.name!r} in {hook.path} does not run: Gemini never fires it over ACP."
        if hook.event in _GUARDING_EVENTS:
            advice = "Write its rule as a policy, or name it in provider_config.skipped_hooks to start without it."
            raise ProviderError("other", f"{fault} {advice}")
        if hook.event in _ADVISORY_EVENTS:
            notices.append(ignored(fault))
    return notices


def _extension_hooks(launch: Launch[GeminiConfig], settings: Settings) -> Iterator[Hook]:
    for folder in enabled_extensions(launch, settings):
        path = folder / "hooks" / "hooks.json"
        yield from SettingsFile.model_validate(read_json(path, launch.read_text)).hooks_in(path)


def enabled_extensions(launch: Launch[GeminiConfig], settings: Settings) -> Iterator[Path]:
    """The folders of those that have hooks or policies."""
    root = settings.folder / "extensions"
    for installed in sorted(root.glob("*/")):
        install = read_json(installed / ".gemini-extension-install.json", launch.read_text)
        folder = Path(str(install.get("source"))) if install.get("type") == "link" else installed
        if (folder / "hooks").exists() or (folder / "policies").exists():
            name = str(read_json(folder / "gemini-extension.json", launch.read_text).get("name", installed.name))
            if _is_enabled(name, launch, root):
                yield folder


def _is_enabled(extension: str, launch: Launch[GeminiConfig], root: Path) -> bool:
    lists = [*(launch.config.extensions or ()), *values_of(launch.custom_args, "--extensions", "-e")]
    if named := {name.strip().lower() for names in lists for name in names.split(",")} - {""}:
        return extension.lower() in named
    enablement = read_json(root / "extension-enablement.json", launch.read_text)
    enabled = True
    for rule in read(_Enablement, enablement.get(extension)).overrides:  # The last that matches wins.
        if fnmatchcase(f"{launch.workspace}/", rule.removeprefix("!")):
            enabled = not rule.startswith("!")
    return enabled


def check_trust(launch: Launch[GeminiConfig], settings: Settings) -> None:
    """hostler has Gemini trust the workspace, which would run the hooks and MCP servers of one that is distrusted."""
    if reason := _distrust(launch, settings):
        message = "Gemini would drop hostler's instructions and MCP servers there. Trust the folder to use it."
        raise ProviderError("other", f"The workspace is not trusted, because of {reason}. {message}")


def _distrust(launch: Launch[GeminiConfig], settings: Settings) -> str | None:
    env = launch.env
    for name, value in (("GEMINI_RESTRICTED_MODE", "true"), ("GEMINI_CLI_TRUST_WORKSPACE", "false")):
        if env.get(name) == value:
            return f"{name}={value}"
    if env.get("GEMINI_CLI_TRUST_WORKSPACE") == "true" or not settings.folder_trust:
        return None
    path = Path(env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or settings.folder / "trustedFolders.json")
    levels = read_json(path, launch.read_text)
    workspace = Path(os.path.realpath(launch.workspace))
    for folder in sorted(levels, key=len, reverse=True):  # The longest that matches wins.
        covered = Path(folder).parent if levels[folder] == "TRUST_PARENT" else folder
        if workspace.is_relative_to(os.path.realpath(covered)):
            return f"DO_NOT_TRUST for {folder} in {path}" if levels[folder] == "DO_NOT_TRUST" else None
    return None


def check_auth_type(auth_type: str, settings: Settings) -> None:
    if settings.enforced_auth_type and settings.enforced_auth_type != auth_type:
        rule = f"security.auth.enforcedType in Gemini's settings allows only the login {settings.enforced_auth_type}"
        raise ProviderError("other", f"{rule}, and this agent would use {auth_type}.")


def check_policies(config: GeminiConfig, workspace: Path, open: Callable[[Path], BinaryIO] = open_file) -> None:
    if config.admin_policy and any((SYSTEM / "policies").glob("*.toml")):
        raise ProviderError("other", f"Gemini ignores admin_policy while {SYSTEM / 'policies'} has policies.")
    for file in policy_files([*(config.policy or ()), *(config.admin_policy or ())], workspace):
        if fault := policy_fault(file, open):
            raise ProviderError("other", f"Gemini would ignore the policy {file}: {fault}.")


def policy_files(paths: Sequence[str | Path], workspace: Path) -> Iterator[Path]:
    for name in filter(str.strip, map(str, paths)):
        path = workspace / Path(name).expanduser()
        yield from sorted(path.glob("*.toml")) if path.is_dir() else [path]


def policy_fault(file: Path, open: Callable[[Path], BinaryIO]) -> str | None:
    try:
        with open(file) as opened:
            tables = tomllib.load(opened)
    except (OSError, ValueError) as error:
        return getattr(error, "strerror", None) or f"it is not TOML in UTF-8 with no BOM ({error})"
    if file.suffix != ".toml":
        return "its name does not end in .toml"
    policy = read(_Policy, tables)
    if tables and not (policy.rule or policy.safety_checker):
        return "it has no [[rule]]"
    for number, rule in enumerate(policy.rule, 1):
        if not (rule.tool_name and rule.decision in ("allow", "deny", "ask_user") and rule.priority in range(1000)):
            return f"rule {number} needs a toolName, a decision (allow, deny or ask_user) and a priority from 0 to 999"
        if re.search(r"\(\?<?[=!]", rule.args_pattern + rule.command_regex):
            return f"rule {number} looks ahead or behind, which Gemini's patterns cannot"
    return None
