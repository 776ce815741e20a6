"""Shakes hands with a new Claude Code, and sees that it runs with the settings that the user chose."""

import re
from contextlib import suppress
from pathlib import Path

from hostler import protocol as p
from hostler.sdk import Host, Launch, ProviderError, Starting, ignored

from .config import ClaudeConfig
from .control import InitializeReply, SettingsError, SettingsReply, UsageReply
from .conversation import ClaudeConversation
from .disk import SavedModel, holds_restrictions
from .frames import Json
from .launch import mcp_servers, names_mode, settings_path

_FULL_PROTOCOL = (2, 1, 358)
"""The oldest release that is known to take MCP servers in `initialize` and to report each turn's own usage."""


async def start(claude: ClaudeConversation, launch: Launch[ClaudeConfig], host: Host, initialize: Json) -> None:
    hello = await claude.initialize(initialize)
    _list_commands(claude, hello)
    settings = await _settings(claude)
    for error in settings.errors:
        _report_settings_error(launch, host, error)
    if launch.must_ask and _is_bare(launch, settings):
        message = "Claude Code skips the hook that permissions need under --bare or CLAUDE_CODE_SIMPLE. Remove that."
        raise ProviderError("other", message)
    await _set_permission_mode(claude, launch, host, hello, settings)
    if await _restore_model(claude, launch, host, settings):
        settings = await _settings(claude)
    claude.model = settings.applied.model or None
    choices = (each for each in hello.models if claude.model in (each.value, each.resolved_model))
    claude.efforts = next((each.supported_effort_levels for each in choices), None)
    if launch.effort and settings.applied.effort != launch.effort:
        effort = settings.applied.effort or "no effort level"
        host.emit(ignored(f"effort {launch.effort} is not used: {claude.model} runs with {effort}."))
    if tuple(map(int, re.findall(r"\d+", hello.claude_code_version))) < _FULL_PROTOCOL:
        await _set_up_older_release(claude, launch, host)
    elif launch.has_cost_limit:
        await _read_totals(claude)


def _list_commands(claude: ClaudeConversation, hello: InitializeReply) -> None:
    """The agent's skills come as a plug-in, so Claude puts a prefix before their names. A user need not type it."""
    names, commands = {command.name for command in hello.commands}, []
    for command in hello.commands:
        name = command.name.removeprefix("hostler:")
        is_skill = name != command.name
        if name in names:
            name = command.name
        elif is_skill:
            claude.skill_names[name] = command.name
        if not name.startswith("_"):
            description = command.description.removeprefix("(hostler) ") or None
            commands.append(p.SlashCommand(name=name, description=description, is_skill=is_skill or None))
    claude.commands = commands


async def _settings(claude: ClaudeConversation) -> SettingsReply:
    return SettingsReply.model_validate(await claude.request("get_settings"))


def _is_bare(launch: Launch[ClaudeConfig], settings: SettingsReply) -> bool:
    values = (str(env.get("CLAUDE_CODE_SIMPLE", "")) for env in (launch.env, settings.effective.env))
    return "--bare" in launch.custom_args or any(each.strip().lower() in ("1", "true", "yes", "on") for each in values)


def _report_settings_error(launch: Launch[ClaudeConfig], host: Host, error: SettingsError) -> None:
    """Without a terminal, Claude skips a whole settings file that has one bad value, and says nothing."""
    path = Path(error.file)
    source = "the --settings of custom_args" if path == settings_path(launch) else error.file
    fault = f"{error.path}: {error.message}" if error.path else error.message
    if holds_restrictions(launch, path):
        message = f"Claude Code would run without the restrictions in {source}, which is invalid ({fault}). Correct it."
        raise ProviderError("other", message)
    host.emit(ignored(f"Claude Code found an error in {source} ({fault})."))


async def _set_permission_mode(
    claude: ClaudeConversation,
    launch: Launch[ClaudeConfig],
    host: Host,
    hello: InitializeReply,
    settings: SettingsReply,
) -> None:
    mode, wanted = hello.current_permission_mode, launch.config.permission_mode
    if not (names_mode(launch) or settings.effective.permissions.default_mode):
        if mode != "default":  # Claude's own default can be to let a model approve.
            await claude.request("set_permission_mode", mode="default")
    elif wanted and mode != wanted.replace("manual", "default"):
        message = f"Claude Code runs in the permission mode {mode}, not {wanted}."
        if mode != "default" or wanted in ("plan", "dontAsk"):
            raise ProviderError("other", f"{message} Check custom_args and your Claude settings.")
        host.emit(ignored(message))


async def _restore_model(
    claude: ClaudeConversation, launch: Launch[ClaudeConfig], host: Host, settings: SettingsReply
) -> bool:
    """Returns whether it changed the model."""
    saved = SavedModel(launch)
    saved.record_start()
    if chosen := saved.chosen:
        try:
            await claude.request("set_model", model=chosen)
            return True
        except ProviderError as error:
            saved.forget_choice()
            host.emit(ignored(f"`/model {chosen}` no longer holds. {error}"))
    if not saved.is_stale:
        return False
    await claude.request("set_model", model=launch.env.get("ANTHROPIC_MODEL") or settings.effective.model or "default")
    return True


async def _set_up_older_release(claude: ClaudeConversation, launch: Launch[ClaudeConfig], host: Host) -> None:
    if launch.mcp_servers:
        host.emit(Starting(f"the MCP servers {', '.join(launch.mcp_servers)}"))
        # Unlike `initialize`, this request expands no `${NAME}`, so nothing is escaped.
        await claude.request("mcp_set_servers", servers=mcp_servers(launch))
    await _read_totals(claude)


async def _read_totals(claude: ClaudeConversation) -> None:
    """A resumed conversation's totals do not begin at zero."""
    with suppress(ProviderError):
        reply = UsageReply.model_validate(await claude.request("get_usage", skip_behaviors=True))
        claude.translator.meters.totals = reply.session.model_usage
