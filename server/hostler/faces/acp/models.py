"""The model picker: every model of every provider, as one config option."""

import logging

import trio

from hostler import protocol as p

from ..editor import Editor, Json, choice_of

log = logging.getLogger(__name__)


class ModelPicker:
    """One agent's choices. The CLIs take seconds to list their models, and `complete` is set when all have."""

    def __init__(self, editor: Editor, agent_id: str) -> None:
        self.complete = trio.Event()
        self._editor = editor
        self._agent_id = agent_id
        self._titles = editor.api.editors.installed_providers(agent_id)
        self._models: dict[str, list[p.ModelInfo]] = {}
        editor.connection.tasks.start_soon(self._list_all)

    def config_option(self, session: p.Session) -> Json:
        groups = []
        for provider, title in ({session.provider: session.provider} | self._titles).items():
            names = {provider: title}
            for model in self._models.get(provider, ()):
                names[f"{provider}/{model.id}"] = f"{title}: {model.name or model.id}"
            if provider == session.provider:
                names.setdefault(choice_of(session), f"{title}: {session.model}")
            options = [{"value": value, "name": name} for value, name in names.items()]
            groups.append({"group": provider, "name": title, "options": options})
        picker = {"id": "model", "name": "Model", "category": "model", "type": "select"}
        return {**picker, "currentValue": choice_of(session), "options": groups}

    async def _list_all(self) -> None:
        async with trio.open_nursery() as tasks:
            for provider in self._titles:
                tasks.start_soon(self._list, provider)
        self.complete.set()

    async def _list(self, provider: str) -> None:
        params = p.ProviderModelsParams(provider=provider, agent_id=self._agent_id)
        try:
            self._models[provider] = (await self._editor.api.providers.models(params)).models
        except p.HostlerError as error:
            log.info("The picker has only the default model of %s. %s", provider, error.message)
