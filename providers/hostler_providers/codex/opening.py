"""Starts Codex and opens a new, resumed or forked thread in it."""

import hashlib
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from hostler import protocol as p
from hostler.sdk import (
    Continuation,
    ContinuationLost,
    Host,
    KeepAlive,
    Launch,
    ProviderError,
    Starting,
    background,
    home_in,
    ignored,
    repository_root,
)

from .arguments import Arguments, read_arguments
from .asking import cannot_ask, hook_settings, is_ours
from .config import CodexConfig
from .connection import Connection
from .conversation import CodexConversation
from .failures import ModelProviderChanged
from .launch import UserConfig, enabled_servers, loosened, notices, profile_name, server_argv, thread_params
from .replies import AccountReply, ConfigReply, Hook, HooksReply, ThreadReply
from .settings import Settings, merged, parse
from .translate import Translator

_NEW_INSTRUCTIONS = "These instructions replace the earlier ones on your persona, guidance and memory.\n\n"
_MODEL_APPROVES = "A model answers Codex's approvals in your place, as its approvals_reviewer setting says."


@asynccontextmanager
async def open_thread(executable: str, launch: Launch[CodexConfig], host: Host) -> AsyncIterator[CodexConversation]:
    config, arguments = launch.config, read_arguments(launch.custom_args)
    _refuse_early(launch)
    profile = read_profile(launch, arguments)
    host.emit(*notices(launch, arguments))
    has_rules = launch.must_ask and _has_command_rules(launch)
    if has_rules and launch.isolated:
        raise cannot_ask("in a sandbox it would run the commands that its rules files allow. Remove those files")
    argv = server_argv(executable, arguments, with_rules_hook=has_rules, api=launch.api)
    async with (
        launch.spawn(argv, env=launch.env, cwd=launch.workspace) as child,
        background() as tasks,
    ):
        codex = Connection(child.send)
        translator = Translator(ephemeral=bool(config.ephemeral), endpoint=launch.api.base_url if launch.api else None)
        conversation = CodexConversation(launch, codex, host, tasks, translator)
        async with codex.serving(child, conversation.on_frame):
            user = await _read_user_config(codex, launch.workspace, profile)
            params = thread_params(launch, arguments, user)
            await _require_login(codex, codex_home(launch.env), params, user)
            hooks = await _hooks(codex, launch)
            host.emit(*_untrusted_hooks(hooks))
            if launch.must_ask:
                params["config"] = merged(params["config"], hook_settings(hooks, has_rules=has_rules))
            if folders := [str(launch.context.skills_dir / skill.name) for skill in launch.context.skills]:
                await codex.call("skills/extraRoots/set", extraRoots=folders)

            translator.thread_id = launch.resume or ""
            if launch.resume:
                host.emit(*await codex.pause_goal(launch.resume))
            servers = enabled_servers(user, params)
            conversation.mcp_start.expected = [name for name in launch.mcp_servers if name in servers]
            if required := [name for name, server in servers.items() if server.get("required")]:
                host.emit(Starting(f"the MCP server {' or '.join(required)}"))
            opened = await _open(codex, launch, params)
            thread_id = translator.thread_id = opened.thread.id
            if launch.fork:
                host.emit(*await codex.pause_goal(thread_id))

            # The app server only warns about these two, and goes on.
            if error := translator.rules_error:
                raise ProviderError("other", f"Codex would run without your command rules. Correct them: {error}")
            if message := loosened(launch, arguments, user, opened):
                raise ProviderError("other", message)
            if launch.must_ask and (opened.approval_policy, opened.approvals_reviewer) != ("untrusted", "user"):
                raise cannot_ask("its requirements.toml does not let it ask you about each action")
            if opened.approval_policy != "never" and opened.approvals_reviewer != "user":
                host.emit(p.Notice(code="provider_warning", message=_MODEL_APPROVES))

            instructions = params["developerInstructions"]
            conversation.instructions_digest = await _update_instructions(codex, launch, thread_id, instructions)
            conversation.model = opened.model
            if opened.approval_policy == "untrusted" and not launch.must_ask:
                conversation.unasked_folder = launch.context.memory_dir
            host.emit(Continuation(thread_id), KeepAlive(bool(config.ephemeral)))
            yield conversation


def codex_home(env: Mapping[str, str]) -> Path:
    return Path(env.get("CODEX_HOME") or home_in(env) / ".codex")


def read_settings(launch: Launch[CodexConfig], path: Path) -> Settings:
    try:
        return parse(launch.read_text(path))
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise ProviderError("other", f"Cannot read the Codex config {path}: {reason}.") from None


def read_profile(launch: Launch[CodexConfig], arguments: Arguments) -> Settings:
    """`codex app-server` takes no profile, so its keys go in with the thread's own."""
    name = profile_name(launch.config, arguments)
    return read_settings(launch, codex_home(launch.env) / f"{name}.config.toml") if name else {}


def _refuse_early(launch: Launch[CodexConfig]) -> None:
    if launch.source in (launch.config.cleared_provider_sessions or ()):
        raise ContinuationLost("The Codex conversation was cleared.", launch.source)
    if launch.config.skip_git_repo_check is False and repository_root(launch.workspace) is None:
        message = f"{launch.workspace} is not in a git repository. Run `git init`, or unset skip_git_repo_check."
        raise ProviderError("other", message)


async def _read_user_config(codex: Connection, workspace: Path, profile: Settings) -> UserConfig:
    reply = await codex.query(ConfigReply, "config/read", cwd=str(workspace))
    origins = {key: origin.name.type for key, origin in reply.origins.items()}
    return UserConfig(merged(reply.config), origins, profile)


async def _require_login(codex: Connection, home: Path, params: dict[str, Any], user: UserConfig) -> None:
    """Without a login Codex would only find out from OpenAI's answer."""
    has_own_url = "openai_base_url" in merged(user.settings, params["config"])
    # With a ChatGPT login the request goes over the network, so it is skipped where it can be, and may fail.
    if params["modelProvider"] != "openai" or has_own_url or (home / "auth.json").exists():
        return
    try:
        login = await codex.query(AccountReply, "account/read")
    except ProviderError:
        return
    if not login.account:
        message = "Codex is not logged in. Run `codex login`, or give the agent an endpoint and its key."
        raise ProviderError("auth", message)


def _has_command_rules(launch: Launch[CodexConfig]) -> bool:
    # A sandbox has the workspace, but nothing above it.
    projects = (launch.workspace, *(() if launch.isolated else launch.workspace.parents))
    folders = [codex_home(launch.env), Path("/etc/codex"), *(project / ".codex" for project in projects)]
    return any(any(folder.glob("rules/*.rules")) for folder in folders)


async def _hooks(codex: Connection, launch: Launch[CodexConfig]) -> list[Hook]:
    try:
        folders = (await codex.query(HooksReply, "hooks/list", cwds=[str(launch.workspace)])).data
    except ProviderError:
        return []
    return [hook for folder in folders for hook in folder.hooks]


def _untrusted_hooks(hooks: list[Hook]) -> list[p.Notice]:
    """Codex's terminal UI asks the user to review these. The app server skips them without a word."""
    skipped = [hook for hook in hooks if hook.enabled and not hook.is_trusted and not is_ours(hook)]
    names = [f"{hook.event_name} in {hook.source_path}" for hook in skipped]
    message = f"Codex skips these hooks until you trust them with /hooks in its terminal UI: {', '.join(names)}."
    return [ignored(message)] if names else []


async def _open(codex: Connection, launch: Launch[CodexConfig], params: dict[str, Any]) -> ThreadReply:
    ephemeral = bool(launch.config.ephemeral)
    if not launch.source:
        return await codex.query(ThreadReply, "thread/start", ephemeral=ephemeral, **params)
    params = {**params, "threadId": launch.source, "excludeTurns": True, "cwd": str(launch.workspace)}
    # A resumed thread would go on being saved. And only a fork can take its history to another endpoint.
    if not (launch.fork or ephemeral):
        with suppress(ModelProviderChanged):
            return await codex.query(ThreadReply, "thread/resume", **params)
    last_turn_id, _ = _checkpoint(launch)
    params |= {"lastTurnId": last_turn_id or None, "ephemeral": ephemeral, "deferGoalContinuation": not ephemeral}
    return await codex.query(ThreadReply, "thread/fork", **params)


async def _update_instructions(codex: Connection, launch: Launch[CodexConfig], thread_id: str, text: str) -> str:
    """Codex shows an old thread its new instructions only after a compaction. Returns their digest."""
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    saved = launch.scratch / "codex-instructions"
    _, known = _checkpoint(launch)
    if not launch.fork and saved.exists():
        known = saved.read_text(encoding="utf-8").removeprefix(f"{launch.resume} ")
    if launch.source and known != digest:
        await codex.inject(thread_id, "developer", _NEW_INSTRUCTIONS + text)
    saved.write_text(f"{thread_id} {digest}", encoding="utf-8")
    return digest


def _checkpoint(launch: Launch[CodexConfig]) -> tuple[str, str]:
    """The last turn that a fork keeps, and the digest of the instructions at that turn. Both may be empty."""
    mark = launch.fork.checkpoint if launch.fork else None
    turn_id, _, digest = (mark or "").partition(" ")
    return turn_id, digest
