"""Builds the parts of one server, and hands each what it needs."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

import trio

from hostler.agents import Agents
from hostler.engine.applies import Applies
from hostler.engine.reverts import Reverts
from hostler.engine.runner import Runner
from hostler.engine.snapshots import Snapshots
from hostler.engine.supervisor import Supervisor
from hostler.engine.timeouts import Timeouts
from hostler.engine.worktrees import Worktrees
from hostler.history.indexer import Indexer
from hostler.history.purge import Purger
from hostler.json_schemas import SchemaChecker
from hostler.launch.launcher import Launcher
from hostler.launch.runtimes import SharedRuntimes
from hostler.launch.secrets import OF_ALL_SESSIONS
from hostler.launch.spec import LaunchSpecs
from hostler.sdk import Registry
from hostler.store import Store

from .adoption import AdoptionApi
from .agents import AgentsApi
from .editors import EditorsApi
from .events import EventsApi
from .feeds import Feeds
from .files import FilesApi
from .new_sessions import NewSessionsApi
from .providers import ProvidersApi
from .session_lists import SessionListsApi
from .session_settings import SettingsChecker
from .sessions import SessionsApi
from .table import Api
from .terminal import TerminalApi
from .turns import TurnsApi
from .undo import UndoApi
from .worktrees import WorktreesApi


class Host:
    def __init__(self, home: Path, tasks: trio.Nursery, *, is_worker: bool = False) -> None:
        """Call `end_turns` before `tasks` is cancelled, and `close` after."""
        timeouts = Timeouts()
        self.home = home
        self._tasks = tasks
        self._store = Store(home, OF_ALL_SESSIONS.find_in_json)
        self._registry = Registry()
        self._agents = Agents(home, self._store, self._registry)
        self._specs = LaunchSpecs(home, self._agents)
        self._schemas = SchemaChecker()
        self._launcher = Launcher(SharedRuntimes(tasks), self._schemas, timeouts.handshake)
        self._snapshots = Snapshots(home, self._store, tasks)
        self._reverts = Reverts(self._store, self._snapshots)
        self._worktrees = Worktrees(home, self._store, self._snapshots, self._launcher)
        self._purger = Purger(home, self._store, self._worktrees.purge)
        new_runner = partial(
            Runner,
            store=self._store,
            agents=self._agents,
            specs=self._specs,
            launcher=self._launcher,
            snapshots=self._snapshots,
            reverts=self._reverts,
            schemas=self._schemas,
            hooks=tasks,
            idle_seconds=timeouts.idle,
            in_worker=is_worker,
        )
        self._supervisor = Supervisor(self._store, self._agents, self._snapshots, tasks, new_runner)
        tasks.start_soon(self._store.run)
        tasks.start_soon(Indexer(self._store, self._agents).run)
        if not is_worker:  # A worker looks after its own session alone.
            for service in (self._supervisor, self._purger, self._snapshots, self._reverts):
                tasks.start_soon(service.run)

    @property
    def supervisor(self) -> Supervisor:
        return self._supervisor

    def connect(self, notify: Callable[[str, Any], None], has_room: Callable[[], Awaitable[None]]) -> Api:
        """One client's API. Its subscriptions go to `notify`, as fast as `has_room` allows."""
        store, agents, specs, supervisor = self._store, self._agents, self._specs, self._supervisor
        feeds = Feeds(store, agents, self._tasks, notify, has_room)
        settings = SettingsChecker(self._schemas, store.client_id)
        adoption = AdoptionApi(store, agents, specs, supervisor)
        new_sessions = NewSessionsApi(store, agents, specs, settings, supervisor, adoption, self._worktrees, feeds)
        sessions = SessionsApi(store, agents, specs, settings, supervisor, self._purger, self._worktrees, feeds)
        session_lists = SessionListsApi(store, agents, supervisor)
        applies = Applies(self._worktrees, self._snapshots, self._reverts)
        return Api(
            providers=ProvidersApi(self._registry, agents, store),
            agents=AgentsApi(self.home, agents, sessions),
            adoption=adoption,
            new_sessions=new_sessions,
            sessions=sessions,
            session_lists=session_lists,
            worktrees=WorktreesApi(store, specs, self._launcher, supervisor, self._worktrees, applies),
            terminal=TerminalApi(store, specs, self._launcher, supervisor, sessions),
            turns=TurnsApi(store, specs, self._schemas, supervisor, feeds),
            undo=UndoApi(store, agents, supervisor, self._snapshots, self._reverts),
            events=EventsApi(store, supervisor, feeds),
            files=FilesApi(self.home, store, agents),
            editors=EditorsApi(self.home, store, agents, specs, new_sessions, session_lists),
            feeds=feeds,
            client_id=store.client_id,
            check_store=store.database.check,
        )

    async def end_turns(self) -> None:
        await self._supervisor.close()
        self._store.database.stop_waiting_soon()

    def close(self) -> None:
        self._store.close()
