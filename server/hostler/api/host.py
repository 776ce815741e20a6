"""Builds the parts of one server, and hands each what it needs."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

import trio

from hostler.agents import Agents
from hostler.engine.runner import Runner
from hostler.engine.supervisor import Supervisor
from hostler.engine.timeouts import Timeouts
from hostler.history.purge import Purger
from hostler.launch.launcher import Launcher
from hostler.launch.runtimes import SharedRuntimes
from hostler.launch.spec import LaunchSpecs
from hostler.sdk import Registry
from hostler.store import Store

from .agents import AgentsApi
from .events import EventsApi
from .feeds import Feeds
from .files import FilesApi
from .providers import ProvidersApi
from .sessions import SessionsApi
from .table import Api
from .terminal import TerminalApi
from .turns import TurnsApi
from .undo import UndoApi


class Host:
    def __init__(self, home: Path, tasks: trio.Nursery) -> None:
        """Call `end_turns` before `tasks` is cancelled, and `close` after."""
        timeouts = Timeouts()
        self.home = home
        self._tasks = tasks
        self.store = Store(home)
        self._registry = Registry()
        self.agents = Agents(home, self.store, self._registry)
        self.specs = LaunchSpecs(home, self.agents)
        self._launcher = Launcher(SharedRuntimes(tasks), timeouts.handshake)
        self._purger = Purger(home, self.store)
        new_runner = partial(
            Runner,
            store=self.store,
            agents=self.agents,
            specs=self.specs,
            launcher=self._launcher,
            hooks=tasks,
            idle_seconds=timeouts.idle,
        )
        self._supervisor = Supervisor(self.store, self.agents, tasks, new_runner)
        for service in (self.store, self._supervisor, self._purger):
            tasks.start_soon(service.run)

    def connect(self, notify: Callable[[str, Any], None], has_room: Callable[[], Awaitable[None]]) -> Api:
        """One client's API. Its subscriptions go to `notify`, as fast as `has_room` allows."""
        store, agents, specs, supervisor = self.store, self.agents, self.specs, self._supervisor
        feeds = Feeds(store, agents, self._tasks, notify, has_room)
        sessions = SessionsApi(store, agents, specs, supervisor, self._purger, feeds)
        return Api(
            providers=ProvidersApi(self._registry, agents),
            agents=AgentsApi(self.home, agents, sessions),
            sessions=sessions,
            terminal=TerminalApi(store, specs, self._launcher, supervisor, sessions),
            turns=TurnsApi(store, specs, supervisor, feeds),
            undo=UndoApi(self.home, store, supervisor),
            events=EventsApi(store, supervisor, feeds),
            files=FilesApi(self.home, store, agents),
            feeds=feeds,
            check_store=store.database.check,
        )

    async def end_turns(self) -> None:
        await self._supervisor.close()

    def close(self) -> None:
        self.store.close()
