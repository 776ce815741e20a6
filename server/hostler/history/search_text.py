"""The text by which a title or an event can be found. The index and the snippets have nothing else."""

import logging

from hostler import protocol as p
from hostler.agents import Agents
from hostler.launch.secrets import OF_ALL_SESSIONS, learn_config
from hostler.store import Entry, Store
from hostler.text import cut, text_of

log = logging.getLogger(__name__)

SEARCHED_TYPES = ("user_message", "message_completed", "tool_started", "file", "turn_completed")
# An event's tokens are written in one transaction, for which other writers wait.
_MAX_BYTES = 1024 * 1024


class SearchText:
    """It reads each agent's secrets once, so make one for each job."""

    def __init__(self, store: Store, agents: Agents) -> None:
        self._store = store
        self._agents = agents
        self._learnt: set[str] = set()

    def of_title(self, agent_id: str, title: str | None) -> str:
        return self._masked(agent_id, title or "")

    def of_event(self, agent_id: str, entry: Entry) -> str:
        if entry.type == "user_message":
            entry = self._store.prompt_masks.masked(entry)
        try:
            parts = _parts(entry.event)
        except p.HostlerError as error:
            log.warning("The search leaves out an event: %s", error)
            return ""
        return cut(self._masked(agent_id, "\n".join(parts)), _MAX_BYTES)

    def _masked(self, agent_id: str, text: str) -> str:
        if agent_id not in self._learnt:
            learn_config(self._agents.read(agent_id).config)
            self._learnt.add(agent_id)
        return OF_ALL_SESSIONS.mask(text)


def _parts(event: p.Event) -> list[str]:
    match event:
        case p.UserMessage():
            return [text_of(event.input), *(part.path for part in event.input if isinstance(part, p.FileInput))]
        case p.MessageCompleted():
            return [event.text]
        case p.ToolStarted():
            command = (event.input or {}).get("command")
            details = [*([command] if isinstance(command, str) else []), *(event.paths or ())]
            return [event.title, *(detail for detail in details if detail not in event.title)]
        case p.FileMade():
            return [event.path]
        case p.TurnCompleted():
            return event.changed_paths or []
    return []
