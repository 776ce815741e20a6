"""Reads the user's own Gemini settings. hostler never writes them."""

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from hostler.sdk import CamelFrame, Frame, Lenient, ProviderError, home_in, parse_jsonc, read_text
from pydantic import Field, OnErrorOmit

from hostler_providers.acp.frames import Json, Rows, Text, at

T = TypeVar("T")
Read = Callable[[Path], str]

_SYSTEM_FOLDERS = {"darwin": "/Library/Application Support/GeminiCli", "win32": "C:/ProgramData/gemini-cli"}
SYSTEM = Path(_SYSTEM_FOLDERS.get(sys.platform, "/etc/gemini-cli"))


class _HookCommand(Frame):
    name: Text = ""
    command: Text = ""


class _HookGroup(Frame):
    hooks: Rows[_HookCommand] = ()


class _McpServer(Frame):
    trust: Lenient[bool] = False


class _Sandbox(Frame):
    enabled: Lenient[bool] = False


@dataclass(frozen=True)
class Hook:
    event: str
    name: str
    """Its name, or else its command. Gemini's settings disable a hook by the same."""
    path: Path


class SettingsFile(CamelFrame):
    """One settings file. An extension's hooks file has the same `hooks`."""

    auth_type: Lenient[str | None] = at("security", "auth", "selectedType")
    enforced_auth_type: Lenient[str | None] = at("security", "auth", "enforcedType")
    folder_trust: Lenient[bool | None] = at("security", "folderTrust", "enabled")
    approval_mode: Lenient[str | None] = at("general", "defaultApprovalMode")
    sandbox: Lenient[bool | str | _Sandbox | None] = at("tools", "sandbox")
    hooks_enabled: Lenient[bool | None] = at("hooksConfig", "enabled")
    disabled_hooks: Rows[str] = at("hooksConfig", "disabled", default=())
    hooks: Lenient[dict[str, OnErrorOmit[tuple[OnErrorOmit[_HookGroup], ...]]]] = Field(default_factory=dict)
    mcp_servers: Lenient[dict[str, OnErrorOmit[_McpServer]]] = Field(default_factory=dict)
    allowed_mcp_servers: Lenient[tuple[str, ...] | None] = at("mcp", "allowed")
    excluded_mcp_servers: Rows[str] = at("mcp", "excluded", default=())
    allowed_tools: Lenient[tuple[str, ...] | None] = at("tools", "allowed")
    core_tools: Lenient[tuple[str, ...] | None] = at("tools", "core")
    ignore_files: Rows[str] = at("context", "fileFiltering", "customIgnoreFilePaths", default=())
    policy_paths: Rows[str] = ()
    admin_policy_paths: Rows[str] = ()

    def hooks_in(self, path: Path) -> Iterator[Hook]:
        for event, groups in self.hooks.items():
            for group in groups:
                yield from (Hook(event, hook.name or hook.command, path) for hook in group.hooks)


@dataclass(frozen=True)
class Settings:
    """All the settings files, merged as Gemini merges them."""

    folder: Path
    """The user's `.gemini`."""
    auth_type: str | None = None
    enforced_auth_type: str | None = None
    folder_trust: bool = True
    approval_mode: str | None = None
    sandbox: bool = False
    hooks_enabled: bool = True
    hooks: tuple[Hook, ...] = ()
    disabled_hooks: tuple[str, ...] = ()
    mcp_servers: tuple[str, ...] = ()
    trusted_mcp_servers: tuple[str, ...] = ()
    allowed_mcp_servers: tuple[str, ...] = ()
    excluded_mcp_servers: tuple[str, ...] = ()
    allowed_tools: tuple[str, ...] = ()
    core_tools: tuple[str, ...] | None = None
    ignore_files: tuple[str, ...] = ()
    policy_paths: tuple[str, ...] = ()
    admin_policy_paths: tuple[str, ...] = ()


def user_folder(env: Mapping[str, str]) -> Path:
    return Path(env.get("GEMINI_CLI_HOME") or home_in(env)) / ".gemini"


def read_settings(env: Mapping[str, str], workspace: Path | None = None, read: Read = read_text) -> Settings:
    folder = user_folder(env)
    system = Path(env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or SYSTEM / "settings.json")
    defaults = Path(env.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or system.with_name("system-defaults.json"))
    project = [workspace / ".gemini" / "settings.json"] if workspace else []
    strongest_first = (system, *project, folder / "settings.json", defaults)
    files = {path: SettingsFile.model_validate(read_json(path, read)) for path in strongest_first}

    def strongest(field: Callable[[SettingsFile], T | None]) -> T | None:
        return next((value for value in map(field, files.values()) if value is not None), None)

    sandbox = strongest(lambda file: file.sandbox)
    sandbox = env.get("GEMINI_SANDBOX", "").strip().lower() or sandbox
    servers = {name: server for file in reversed(files.values()) for name, server in file.mcp_servers.items()}
    return Settings(
        folder,
        auth_type=strongest(lambda file: file.auth_type),
        enforced_auth_type=strongest(lambda file: file.enforced_auth_type),
        folder_trust=strongest(lambda file: file.folder_trust) is not False,
        approval_mode=strongest(lambda file: file.approval_mode),
        sandbox=sandbox.enabled if isinstance(sandbox, _Sandbox) else sandbox not in (None, False, "0", "false"),
        hooks_enabled=strongest(lambda file: file.hooks_enabled) is not False,
        hooks=tuple(hook for path, file in files.items() for hook in file.hooks_in(path)),
        disabled_hooks=tuple(name for file in files.values() for name in file.disabled_hooks),
        mcp_servers=tuple(servers),
        trusted_mcp_servers=tuple(name for name, server in servers.items() if server.trust),
        allowed_mcp_servers=strongest(lambda file: file.allowed_mcp_servers) or (),
        excluded_mcp_servers=tuple(name for file in files.values() for name in file.excluded_mcp_servers),
        allowed_tools=strongest(lambda file: file.allowed_tools) or (),
        core_tools=strongest(lambda file: file.core_tools),
        ignore_files=tuple(path for file in files.values() for path in file.ignore_files),
        policy_paths=tuple(path for file in files.values() for path in file.policy_paths),
        admin_policy_paths=tuple(path for file in files.values() for path in file.admin_policy_paths),
    )


def read_json(path: Path, read: Read = read_text) -> Json:
    """A missing file is an empty one."""
    try:
        return parse_jsonc(read(path))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise ProviderError("other", f"Gemini's settings in {path} cannot be read: {error}") from None
