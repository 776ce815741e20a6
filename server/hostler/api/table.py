"""Joins each row of the method table to its handler. mypy checks that their params and results agree."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from hostler import protocol as p

from .adoption import AdoptionApi
from .agents import AgentsApi
from .editors import EditorsApi
from .events import EventsApi, Serialized
from .feeds import Feeds
from .files import FilesApi
from .new_sessions import NewSessionsApi
from .providers import ProvidersApi
from .session_lists import SessionListsApi
from .sessions import SessionsApi
from .terminal import TerminalApi
from .turns import TurnsApi
from .undo import UndoApi
from .worktrees import WorktreesApi

__all__ = ["Api", "Serialized"]

A = TypeVar("A", bound=p.Model)
R = TypeVar("R", bound=p.Model)
Handler = Callable[[Any], Awaitable[p.Model | Serialized[Any]]]


@dataclass(frozen=True)
class Api:
    providers: ProvidersApi
    agents: AgentsApi
    adoption: AdoptionApi
    new_sessions: NewSessionsApi
    sessions: SessionsApi
    session_lists: SessionListsApi
    worktrees: WorktreesApi
    terminal: TerminalApi
    turns: TurnsApi
    undo: UndoApi
    events: EventsApi
    files: FilesApi
    editors: EditorsApi
    feeds: Feeds
    client_id: str
    check_store: Callable[[], None]

    def handlers(self) -> dict[str, Handler]:
        """By wire name. `initialize` and `shutdown` belong to the connection."""
        methods, handlers = p.Methods, dict[str, Handler]()

        def bind(method: p.Method[Any, A, R], handler: Callable[[A], Awaitable[R | Serialized[R]]]) -> None:
            async def handle(params: A) -> R | Serialized[R]:
                try:
                    return await handler(params)
                except (TypeError, ValueError, LookupError, AttributeError):
                    self.check_store()  # A damaged store is the likelier cause, and has a better message.
                    raise

            handlers[method.name] = handle

        bind(methods.provider_list, self.providers.list)
        bind(methods.provider_models, self.providers.models)
        bind(methods.provider_sessions, self.providers.sessions)
        bind(methods.settings_read, self.agents.read_settings)
        bind(methods.settings_update, self.agents.update_settings)
        bind(methods.agent_create, self.agents.create)
        bind(methods.agent_list, self.agents.list)
        bind(methods.agent_find, self.agents.find)
        bind(methods.agent_delete, self.agents.delete)
        bind(methods.agent_clone, self.agents.clone)
        bind(methods.config_read, self.agents.read)
        bind(methods.config_update, self.agents.update)
        bind(methods.config_validate, self.agents.validate)
        bind(methods.config_import, self.adoption.import_file)
        bind(methods.config_export, self.agents.export)
        bind(methods.context_preview, self.agents.preview)
        bind(methods.session_spawn, self.new_sessions.spawn)
        bind(methods.session_resume, self.sessions.resume)
        bind(methods.session_read, self.sessions.read)
        bind(methods.session_status, self.sessions.status)
        bind(methods.session_commands, self.turns.commands)
        bind(methods.session_readable, self.sessions.readable)
        bind(methods.session_rename, self.sessions.rename)
        bind(methods.session_update, self.sessions.update)
        bind(methods.session_list, self.session_lists.list)
        bind(methods.session_search, self.session_lists.search)
        bind(methods.session_prompts, self.session_lists.prompts)
        bind(methods.session_compact, self.turns.compact)
        bind(methods.session_switch, self.sessions.switch)
        bind(methods.session_fork, self.new_sessions.fork)
        bind(methods.session_stop, self.sessions.stop)
        bind(methods.session_delete, self.sessions.delete)
        bind(methods.session_launch, self.terminal.launch)
        bind(methods.session_diff, self.worktrees.diff)
        bind(methods.session_file, self.worktrees.file)
        bind(methods.session_check, self.worktrees.check)
        bind(methods.session_apply, self.worktrees.apply)
        bind(methods.usage_read, self.session_lists.usage)
        bind(methods.turn_start, self.turns.start)
        bind(methods.turn_steer, self.turns.steer)
        bind(methods.turn_interrupt, self.turns.interrupt)
        bind(methods.approval_respond, self.sessions.respond)
        bind(methods.tool_respond, self.turns.respond_to_tool_call)
        bind(methods.turn_diff, self.undo.diff)
        bind(methods.turn_file, self.undo.file)
        bind(methods.turn_revert, self.undo.revert)
        bind(methods.turn_reapply, self.undo.reapply)
        bind(methods.workspace_saved, self.undo.saved)
        bind(methods.events_subscribe, self.events.subscribe)
        bind(methods.events_unsubscribe, self.events.unsubscribe)
        bind(methods.events_read, self.events.read)
        bind(methods.file_read, self.files.read)
        return handlers
