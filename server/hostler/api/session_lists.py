"""Finding sessions: listing and searching them, and summing what they used."""

import re
from itertools import islice

import trio

from hostler import protocol as p
from hostler.agents import Agents
from hostler.engine.supervisor import Supervisor
from hostler.history.search import search
from hostler.launch.secrets import OF_ALL_SESSIONS, learn_config
from hostler.platform.paths import is_absolute, real_path
from hostler.store import Entry, Store
from hostler.text import text_of

_PROMPTS = 200
_PROMPT_CHARS = 20_000
_POSITION = re.compile(r"(?P<number>[0-9]{1,18})")
_TIME_AND_KEY = re.compile(rf"(?P<time>[0-9TZ:.-]{{24}})/{_POSITION.pattern}")


class SessionListsApi:
    def __init__(self, store: Store, agents: Agents, supervisor: Supervisor) -> None:
        self._store = store
        self._agents = agents
        self._supervisor = supervisor

    async def search(self, params: p.SessionSearchParams) -> p.SessionSearchResult:
        cursor = _read_cursor(params.cursor, _POSITION, "session/search")
        workspaces = await self._check_filters(params.agent_id, params.workspace)
        before = int(cursor["number"]) if cursor else None
        return await search(self._store, self._agents, params.query, before, params.agent_id, workspaces)

    async def prompts(self, params: p.SessionPromptsParams) -> p.SessionPromptsResult:
        store, found = self._store, dict[str, None]()
        workspaces = await self._same_folders(params.workspace)
        for session in store.sessions.last_used(_PROMPTS, None, workspaces=workspaces):
            learn_config(self._agents.read(session.agent_id).config)
            for prompt in islice(store.mailbox.newest_prompts(session.key), _PROMPTS):
                if text := self._harmless_text(prompt):
                    found[text] = None
                await trio.lowlevel.checkpoint()  # A prompt may hold megabytes of images.
            if len(found) >= _PROMPTS:
                break
        return p.SessionPromptsResult(prompts=[*found][:_PROMPTS])

    def _harmless_text(self, prompt: Entry) -> str:
        """Empty if it is too long to recall, or holds a key that any server has known."""
        text = text_of(prompt.event_as(p.UserMessage).input)
        if len(text) > _PROMPT_CHARS or self._store.prompt_masks.masked(prompt) != prompt:
            return ""
        return text if OF_ALL_SESSIONS.mask(text) == text else ""

    async def usage(self, params: p.UsageReadParams) -> p.UsageReadResult:
        return p.UsageReadResult(totals=await self._store.usage.totals(params.since))

    async def _check_filters(self, agent_id: str | None, workspace: str | None) -> list[str] | None:
        """Returns the workspaces to keep to."""
        if agent_id is not None:
            self._agents.read(agent_id)
        return None if workspace is None else await self._same_folders(workspace)

    async def _same_folders(self, workspace: str) -> list[str]:
        """Each stored workspace that is this folder, under whatever symlink."""
        stored = self._store.sessions.workspaces()

        def compare() -> list[str]:
            real = real_path(workspace) if is_absolute(workspace) else None
            return [one for one in stored if real_path(one) == real]

        return await trio.to_thread.run_sync(compare, abandon_on_cancel=True)

    # Last, because its name hides the built-in from the annotations after it.
    async def list(self, params: p.SessionListParams) -> p.SessionListResult:
        cursor = _read_cursor(params.cursor, _TIME_AND_KEY if params.by_last_use else _POSITION, "session/list")
        workspaces = await self._check_filters(params.agent_id, params.workspace)
        await self._supervisor.recover_abandoned()
        limit, table = min(params.limit or 100, 1000), self._store.sessions
        if params.by_last_use:
            used_before = (cursor["time"], int(cursor["number"])) if cursor else None
            found = table.last_used(limit + 1, used_before, agent_id=params.agent_id, workspaces=workspaces)
        else:
            before = int(cursor["number"]) if cursor else None
            found = table.newest(limit + 1, before, agent_id=params.agent_id, workspaces=workspaces)
        next_cursor = None
        if len(found) > limit:
            last = found[limit - 1]
            next_cursor = f"{last.used_at}/{last.key}" if params.by_last_use else str(last.key)
        sessions = [self._agents.describe(session) for session in found[:limit]]
        return p.SessionListResult(sessions=sessions, next_cursor=next_cursor)


def _read_cursor(cursor: str | None, form: re.Pattern[str], method: str) -> re.Match[str] | None:
    if cursor is None:
        return None
    if found := form.fullmatch(cursor):
        return found
    raise p.HostlerError("not_found", f"That cursor is not one that {method} gave.")
