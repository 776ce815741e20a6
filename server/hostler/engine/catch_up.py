"""Brings a session's journal up to date with its CLIs' terminals, for a request that is about to use it."""

import trio

from hostler import protocol as p
from hostler.agents import Agents
from hostler.launch.spec import LaunchSpecs
from hostler.store import Command, SessionRecord, Store

from .past_turns import PastTurns, Source, sources_of

_RUNNER_SECONDS = 20


class CatchUp:
    """A transcript that cannot be read is left for the runner, which tries again and gives the notice."""

    def __init__(self, store: Store, agents: Agents) -> None:
        self._store = store
        self._agents = agents
        self._specs = LaunchSpecs(store.home, agents)

    async def if_stopped(self, session_id: str) -> None:
        store, session = self._store, self._store.sessions.get(session_id)
        if session.status != "stopped" or not await self._is_behind(session):
            return
        if store.mailbox.lock(session.key):
            try:
                # Another server may have run the session, or died in it, during the look.
                if (session := store.sessions.get(session_id)).status == "stopped":
                    past = self._past(session)
                    for source in self._sources(session):
                        await past.add_from(source)
            finally:
                store.mailbox.unlock(session.key)

    async def now(self, session_id: str) -> None:
        """An idle runner is asked to do it, since its provider has to start again. A running turn began with it."""
        store, is_asked = self._store, False
        with trio.move_on_after(_RUNNER_SECONDS):
            while (session := store.sessions.get(session_id)).status != "stopped":
                appended = store.mailbox.next_append(session.key)
                if not await self._is_behind(session):
                    return
                if not is_asked:
                    is_asked = True
                    async with store.transaction():
                        store.mailbox.post(session.key, Command("switch"))
                await appended.wait()
        await self.if_stopped(session_id)

    async def _is_behind(self, session: SessionRecord) -> bool:
        last = self._store.turns.last_started(session)
        if last and last.state == "done":
            past = self._past(session)
            for source in self._sources(session):
                if await past.has_more(source):
                    return True
        return False

    def _past(self, session: SessionRecord) -> PastTurns:
        return PastTurns(self._store, session, self._agents.read(session.agent_id))

    def _sources(self, session: SessionRecord) -> list[Source]:
        try:
            return sources_of(self._store, self._agents, self._specs.current(session))
        except p.HostlerError:
            return []  # The session cannot run as it is set up, and its next turn says why.
