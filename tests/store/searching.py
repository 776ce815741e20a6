"""A store with its search, in the test's own process."""

from uuid import uuid4

from hostler import protocol as p
from hostler.agents import Agents
from hostler.history.search import search
from hostler.sdk import Registry
from hostler.store import SessionRecord, Store, TurnRecord


def prompt(text):
    return p.UserMessage(input=[p.TextInput(text=text)])


def answer(text):
    return p.MessageCompleted(item_id="m", text=text)


class Home:
    def __init__(self, folder, **options):
        self.folder = folder
        self.store = Store(folder / "home", **options)
        self.agents = Agents(self.store.home, self.store, Registry())
        self._agent = None

    async def add(self, *events, **fields):
        """A session with one turn."""
        self._agent = self._agent or await self.agents.create({"workspace": str(self.folder), "provider": "mock"})
        async with self.store.transaction():
            session = self.store.sessions.add(SessionRecord(agent_id=self._agent.agent_id, **fields))
        await self.turn(session, *events)
        return session

    async def turn(self, session, *events, at=None):
        turn_id = f"turn_{uuid4().hex}"
        async with self.store.transaction():
            self.store.turns.add(
                TurnRecord(session.key, turn_id, "queued", self.store.mailbox.last_seq(session.key) + 1)
            )
            self.store.record_all(session, [(turn_id, event) for event in events], at=at)

    async def delete(self, session):
        async with self.store.transaction():
            self.store.sessions.delete(session)
        await self.store.erase(session.key)

    async def search(self, query):
        """Every page."""
        matches, before = [], None
        while True:
            page = await search(self.store, self.agents, query, before, None, None)
            matches += page.matches
            if not page.next_cursor:
                return matches
            before = int(page.next_cursor)

    def close(self):
        self.store.close()
