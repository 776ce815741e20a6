"""A session's provider, model, mode and effort: what is on offer, and changing them."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from hostler import protocol as p
from hostler.client import Client

from .errors import Failure
from .providers import list_providers, state_of
from .screen import screen

DEFAULT = "default"
_MODES = {
    "read_only": "Reads and searches, and refuses the rest",
    "ask": "Asks before each edit and command",
    "edit": "Edits the workspace, and asks about the rest",
    "full": "Does everything without asking",
}


class Option(NamedTuple):
    label: str
    description: str = ""


Choose = Callable[[str, Sequence[Option], int | None], Awaitable[int | None]]
"""Takes a title, the options and the index of the present one. Gives the index of the chosen one, if any."""


async def list_options(title: str, options: Sequence[Option], present: int | None) -> None:
    """The `Choose` of a script, where nobody can."""
    width = max((len(option.label) for option in options), default=0)
    for index, option in enumerate(options):
        screen.out(
            ("cyan", "* " if index == present else "  "), f"{option.label:{width}}  {option.description}".rstrip()
        )


async def switch(client: Client, session_id: str, provider: str | None, model: str | None) -> p.Session:
    override = p.ProviderChoice(provider=provider, model=model)
    return (await client.session_switch(session_id=session_id, override=override)).session


class Choices:
    """Each method asks the user if it is given no value."""

    def __init__(self, client: Client, session_id: str, choose: Choose) -> None:
        self._client = client
        self._session_id = session_id
        self._choose = choose

    async def provider(self, name: str | None = None, model: str | None = None) -> None:
        if name is None:
            session = (await self._client.session_read(session_id=self._session_id)).session
            options = []
            for info in await list_providers(self._client, session.agent_id):
                options.append(Option(info.name, f"{info.title}: {state_of(info)[1]}"))
            name = await self._ask("Provider", options, session.provider)
        if name:
            await switch(self._client, self._session_id, name, model)

    async def model(self, name: str | None = None) -> None:
        if name is None:
            session = (await self._client.session_read(session_id=self._session_id)).session
            models = (await self._client.provider_models(provider=session.provider, agent_id=session.agent_id)).models
            options = {DEFAULT: "The agent's model, or else the CLI's"}
            options |= {
                one.id: one.name if one.name and one.name != one.id else "" for one in models if one.id != DEFAULT
            }
            options.setdefault(session.model or DEFAULT, "")
            name = await self._ask("Model", [Option(*pair) for pair in options.items()], session.model)
        if name:
            await self._update({"model": None if name.lower() == DEFAULT else name})

    async def mode(self, name: str | None = None) -> None:
        status = await self._status_with("modes")
        options = [Option(mode, _MODES.get(mode, "")) for mode in status.modes]
        options.append(Option(DEFAULT, f"The agent's: {status.default_mode or 'the CLI decides by its own settings'}"))
        if name := await self._one_of("Mode", options, status.mode, name):
            await self._update({"permissions": {"mode": None if name == DEFAULT else name}})

    async def effort(self, name: str | None = None) -> None:
        status = await self._status_with("efforts")
        options = [*map(Option, status.efforts), Option(DEFAULT, "The agent's effort, or else the CLI's")]
        if name := await self._one_of("Effort", options, status.effort, name):
            await self._update({"effort": None if name == DEFAULT else name})

    async def next_mode(self) -> None:
        """`full` is left out: a key that is pressed once too often must not lift every check."""
        status = await self._status_with("modes")
        modes = [mode for mode in status.modes if mode != "full"]
        await self.mode(_after(status.mode, modes) if status.mode in modes or "ask" not in modes else "ask")

    async def next_effort(self) -> None:
        status = await self._status_with("efforts")
        await self.effort(_after(status.effort, status.efforts))

    async def _status_with(self, offer: str) -> p.SessionStatusResult:
        status = await self._client.session_status(session_id=self._session_id)
        if not getattr(status, offer):
            raise Failure(f"{status.provider_title} has no {offer} to choose from here.")
        return status

    async def _one_of(self, title: str, options: list[Option], present: str | None, typed: str | None) -> str | None:
        if typed is None:
            return await self._ask(title, options, present)
        labels = [option.label for option in options]
        if (label := typed.lower().replace("-", "_")) not in labels:
            raise Failure(f"There is no {title.lower()} {typed!r}. Use one of: {', '.join(labels)}.")
        return label

    async def _ask(self, title: str, options: list[Option], present: str | None) -> str | None:
        labels = [option.label for option in options]
        index = labels.index(present or DEFAULT) if (present or DEFAULT) in labels else None
        chosen = await self._choose(title, options, index)
        return None if chosen is None or chosen == index else labels[chosen]

    async def _update(self, patch: dict[str, object]) -> None:
        await self._client.session_update(session_id=self._session_id, patch=patch)


def _after(present: str | None, values: Sequence[str]) -> str:
    return values[(values.index(present) + 1) % len(values)] if present in values else values[0]
