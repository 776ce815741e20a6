"""Finds the titles and events that have a query's words."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

import trio

from hostler import protocol as p
from hostler.agents import Agents
from hostler.store import TITLE_SEQ, Hit, Store

from .indexer import Indexer
from .search_text import SearchText
from .words import Query

_PAGE = 50
_MAX_HITS = 1000
_END = 2**63 - 1


async def search(
    store: Store, agents: Agents, text: str, before: int | None, agent_id: str | None, workspaces: list[str] | None
) -> p.SessionSearchResult:
    """The newest session's matches come first: its title, then its events from the last back."""
    query, texts = Query(text), SearchText(store, agents)
    if not query.terms:
        return p.SessionSearchResult(matches=[])
    matches, cursor = list[p.SearchMatch](), None
    async with aclosing(_hits(store, agents, query, before or _END, agent_id, workspaces)) as hits:
        async for hit in hits:
            if (snippet := query.snippet(_text_of(store, texts, hit))) is None:
                continue
            if len(matches) == _PAGE:
                cursor = str(hit.position + 1)
                break
            seq = 0 if hit.seq == TITLE_SEQ else hit.seq
            matches.append(p.SearchMatch(session_id=hit.session_id, seq=seq, snippet=snippet))
    return p.SessionSearchResult(matches=matches, next_cursor=cursor)


async def _hits(
    store: Store, agents: Agents, query: Query, before: int, agent_id: str | None, workspaces: list[str] | None
) -> AsyncGenerator[Hit, None]:
    limit = _PAGE + 1
    while True:
        resets = store.search.resets()
        await Indexer(store, agents).catch_up()
        hits = await store.search.find(
            query.terms, before=before, limit=limit, agent_id=agent_id, workspaces=workspaces
        )
        if resets != store.search.resets():
            continue
        for hit in hits:
            await trio.lowlevel.checkpoint()
            yield hit
        if len(hits) < limit:
            return
        before, limit = hits[-1].position, min(4 * limit, _MAX_HITS)


def _text_of(store: Store, texts: SearchText, hit: Hit) -> str:
    if (session := store.sessions.find(hit.session_id)) is None:  # It has been deleted since the index was read.
        return ""
    if hit.seq == TITLE_SEQ:
        return texts.of_title(session.agent_id, session.title)
    return "".join(
        texts.of_event(session.agent_id, one) for one in store.mailbox.entries(session.key, hit.seq, hit.seq)
    )
