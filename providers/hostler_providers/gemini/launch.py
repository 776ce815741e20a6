"""Gemini's command line and environment, from the config. No I/O."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

from hostler import protocol as p
from hostler.sdk import Launch, ProviderError, Terminal, ignored, overridden, values_of, without_flags

from .config import GeminiConfig
from .login import API_KEY, auth_type
from .policy import copied_policy_path, edits_unasked, policy, policy_path
from .settings import Settings

Paths = Sequence[str | Path]

_NO_KEY = "none"
"""Stands in for the key of an endpoint that needs none, so that the user's Google key is not sent there."""
_CODE_OR_IMPORT = re.compile(r"(`++).*?\1|`+|(?<![^ \t\r\n])@(?=[./A-Za-z])", re.DOTALL)


def escape_imports(text: str) -> str:
    """Gemini replaces an `@path` outside backticks with that file, or with an error.

    A stray backtick is escaped too: it would pair with one in the next section and turn code there into prose.
    """
    return _CODE_OR_IMPORT.sub(
        lambda found: found[0] if found[1] else found[0].replace("@", "\\@").replace("`", "&#96;"), text
    )


def included_folders(launch: Launch[GeminiConfig]) -> list[Path]:
    context = launch.context
    skills = (skill.folder for skill in context.skills)
    return [context.document_path.parent, context.memory_dir, *skills, *context.directories]


def _approvals(launch: Launch[GeminiConfig], settings: Settings) -> tuple[str | None, Paths, Paths]:
    """The approval mode, the policies and the admin policies. Either list replaces what the user's settings name."""
    config = launch.config
    if launch.must_ask:
        named = values_of(launch.custom_args, "--approval-mode")
        is_plan = (config.mode or (named[-1] if named else settings.approval_mode)) == "plan"
        # The admin policies are among the copies, so the settings' list is replaced with a folder that has none.
        no_policies = [launch.scratch / "none"] if settings.admin_policy_paths else []
        return "plan" if is_plan else "default", [policy_path(launch), copied_policy_path(launch)], no_policies
    added = [*(config.policy or ()), *([policy_path(launch)] if policy(launch, settings) else ())]
    users = settings.policy_paths or [settings.folder / "policies"]
    return (
        "default" if edits_unasked(launch, settings) else config.mode,
        [*users, *added] if added else [],
        [*settings.admin_policy_paths, *config.admin_policy] if config.admin_policy else [],
    )


def _allowed_servers(launch: Launch[GeminiConfig], settings: Settings) -> list[str]:
    """The flag replaces both of the settings' lists. The app's tools must be on any list that is in force."""
    named = launch.config.allowed_mcp_server_names or []
    if not launch.app_tools:
        return named
    if named or values_of(launch.custom_args, "--allowed-mcp-server-names"):
        return [*named, p.APP_SERVER]
    kept = [name for name in settings.allowed_mcp_servers if name not in settings.excluded_mcp_servers]
    return [*kept, p.APP_SERVER] if settings.allowed_mcp_servers else []


def options(launch: Launch[GeminiConfig], settings: Settings) -> list[str]:
    """What ACP and the terminal UI share."""
    config, custom_args = launch.config, list(launch.custom_args)
    if launch.must_ask:
        valued = ("--approval-mode", "--policy", "--admin-policy", "--yolo")
        custom_args = without_flags(custom_args, bare=("-y",), valued=valued)
    mode, policies, admin_policies = _approvals(launch, settings)
    lists: dict[str, Paths] = {
        "include-directories": included_folders(launch),
        "policy": policies,
        "admin-policy": admin_policies,
        "allowed-mcp-server-names": _allowed_servers(launch, settings),
        "extensions": config.extensions or (),
    }
    argv = [f"--{flag}={value}" for flag, value in (("model", launch.model), ("approval-mode", mode)) if value]
    for flag, values in lists.items():
        for value in filter(str.strip, map(str, values)):
            if "," in value and "/" in value:
                raise ProviderError("other", f"Gemini splits --{flag} at commas, so it cannot be given {value}.")
            argv.append(f"--{flag}={value}")
    return [*argv, *(["--screen-reader"] if config.screen_reader else []), *custom_args]


def additions(launch: Launch[GeminiConfig], settings: Settings) -> dict[str, str]:
    """The variables to add, apart from a key."""
    # In a folder that it does not trust, Gemini drops instructions, MCP servers and the approval mode in silence.
    env = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_AUTH_OVERRIDE": auth_type(settings, launch.env)}
    if launch.api:
        env |= {"GEMINI_CLI_AUTH_OVERRIDE": API_KEY, "GOOGLE_GEMINI_BASE_URL": launch.api.root_url}
    # A relaunch costs a second, and loses the override, which Gemini takes out of its environment.
    return env | {"GEMINI_CLI_NO_RELAUNCH": "true"}


def environment(launch: Launch[GeminiConfig], settings: Settings) -> dict[str, str]:
    key = {"GEMINI_API_KEY": launch.api.key or _NO_KEY} if launch.api else {}
    return {**launch.env, **additions(launch, settings), **key}


def acp_argv(executable: str, launch: Launch[GeminiConfig], settings: Settings) -> list[str]:
    sandboxed = launch.config.sandbox or settings.sandbox or {"-s", "--sandbox"} & set(launch.custom_args)
    if sandboxed and not launch.isolated:
        raise ProviderError(
            "other",
            "Gemini's own sandbox cannot carry ACP, and hostler will not run the agent without it. Set isolation to "
            '{"type": "bubblewrap"}, or turn the sandbox off (provider_config.sandbox, --sandbox, GEMINI_SANDBOX, or '
            "tools.sandbox in Gemini's settings).",
        )
    argv = [executable, "--acp", *options(launch, settings)]
    return [*(arg for arg in argv if arg not in ("-s", "--sandbox")), "--no-sandbox"] if sandboxed else argv


def notices(launch: Launch[GeminiConfig]) -> list[p.Notice]:
    config, messages = launch.config, []
    if config.sandbox:
        messages.append("sandbox is ignored: hostler's isolation takes its place.")
    if config.yolo and config.mode != "yolo":
        messages.append(f"yolo is ignored: approval_mode is {config.mode}.")
    if config.mode == "plan" and launch.context.memory:
        messages.append("The memory is read-only: in the plan mode Gemini writes nothing but plans.")
    if config.output_format:
        messages.append("output_format is ignored: hostler talks to Gemini over ACP.")
    if config.experimental_acp is False:
        messages.append("experimental_acp is ignored: hostler always talks to Gemini over ACP.")
    return [*map(ignored, messages), *overridden("model", launch.model, launch.custom_args, "--model", "-m")]


def terminal(executable: str, launch: Launch[GeminiConfig], settings: Settings) -> Terminal:
    argv = [executable, *(["--sandbox"] if launch.config.sandbox else []), *options(launch, settings)]
    argv += ["--resume", launch.resume] if launch.resume else []
    env = additions(launch, settings)
    if (api := launch.api) and not api.key:
        env["GEMINI_API_KEY"] = _NO_KEY
    elif api and api.key_env and api.key_env != "GEMINI_API_KEY":
        if sys.platform == "win32":
            raise ProviderError("other", "On Windows, Gemini's terminal needs the endpoint's key in GEMINI_API_KEY.")
        argv = ["sh", "-c", 'GEMINI_API_KEY=$(printenv "$0") exec "$@"', api.key_env, *argv]
    return Terminal(argv, env)
