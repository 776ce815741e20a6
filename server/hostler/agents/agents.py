"""The agents of one home."""

import hashlib
import itertools
import json
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import trio

from hostler import protocol as p
from hostler.sdk import Provider, Registry
from hostler.store import AgentRecord, SessionRecord, Store

from . import folders, wardian
from .choice import Choice, Json, overridden, provider_name
from .default_provider import save_default_provider, saved_default_provider
from .environment import environment
from .lookup import folder_agent, folder_name, follows_default, real_folder, with_own_folder
from .overrides import after_provider_change, switched
from .patch import patched, without_conversation, without_env
from .session_settings import joined, limits_of, permissions_of
from .validation import Checker


class Agents:
    """Each method either does all that it says or raises HostlerError and changes nothing."""

    def __init__(self, home: Path, store: Store, registry: Registry) -> None:
        self._home = home
        self._store = store
        self._registry = registry

    def validate(self, raw: Any) -> list[p.Problem]:
        checker = Checker(self._registry)
        checker.agent(self._with_default(raw))
        return checker.problems

    async def create(self, raw: Any) -> p.Agent:
        return await self._add(AgentRecord(_new_id(), self._checked(raw)))

    def draft(self, raw: Any) -> p.Agent:
        """An agent that is not stored, for the checks that come before `for_spawn`."""
        return self._agent(AgentRecord(_new_id(), self._checked(raw)))

    def for_spawn(self, raw: Any) -> p.Agent:
        """The agent that an earlier spawn made from an equal config, else a new one. Needs a transaction."""
        config = self._checked(raw)
        key = hashlib.sha256(json.dumps(config, sort_keys=True).encode()).hexdigest()
        found = self._store.agents.find(key)
        # An app may spawn with one config for many users.
        private = {} if "name" in config else {"memory": False}
        record = with_own_folder(self._store, found or AgentRecord(_new_id(), private | config, spawn_key=key))
        if record != found:
            self._store.agents.put(record)
        return self._agent(record)

    async def of_folder(self, workspace: str) -> p.Agent | None:
        record = await folder_agent(self._store, workspace)
        return self._agent(record) if record else None

    async def spawn_in_folder(self, workspace: str, params: p.SessionSpawnParams) -> p.SessionSpawnParams:
        """The same spawn with the id of the folder's own agent, or with the config that makes that agent."""
        if agent := await self.of_folder(workspace):
            return params.model_copy(update={"workspace": None, "agent_id": agent.agent_id})
        real = real_folder(workspace)
        config: Json = {"workspace": real, "name": folder_name(real)}
        override: Any = params.override
        if isinstance(override, dict) and not saved_default_provider(self._home):
            # The first session's provider becomes the agent's, so that session follows the agent like any other.
            override = dict(override)
            config["provider"] = override.pop("provider", None)
        return params.model_copy(update={"workspace": None, "config": config, "override": override})

    async def set_default_provider(self, name: str) -> Sequence[str]:
        """Returns the ids of the agents that followed the old default, and have moved."""
        self._registry.get(name)
        async with self._store.transaction():
            old = None
            with suppress(p.HostlerError):
                old = saved_default_provider(self._home)
            moved = [
                self._update(record, {"provider": name}).agent_id
                for record in filter(follows_default, self._store.agents.all())
                if record.config["provider"] != name and old in (None, record.config["provider"])
            ]
            save_default_provider(self._home, name)
        await self._store.database.sync()
        return moved

    def make_folder(self, agent_id: str) -> None:
        """Call it last in a spawn, since a refusal rolls back the store but removes no folder."""
        try:
            self._folder(agent_id).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise _no_folder(error) from None

    def read(self, agent_id: str) -> p.Agent:
        return self._agent(self._record(agent_id))

    def describe(self, session: SessionRecord) -> p.Session:
        """A session as a client sees it, with the permissions and limits that are in force."""
        config, last_seq = self.read(session.agent_id).config, self._store.mailbox.last_seq(session.key)
        in_force = {"permissions": permissions_of(config, session), "limits": limits_of(config, session)}
        return p.Session.model_validate(
            {**vars(session), **in_force, "detached": session.detached or None, "last_seq": last_seq}
        )

    async def update(self, agent_id: str, patch: Json) -> p.Agent:
        async with self._store.transaction():
            record = self._update(self._record(agent_id), patch)
        await self._store.database.sync()
        return self._agent(record)

    def allow(self, agent_id: str, rules: Sequence[p.Rule]) -> None:
        """Needs a transaction. Adds to the agent's `allow` rules."""
        own = self.read(agent_id).config.permissions or p.Permissions()
        patch = p.Permissions(allow=joined(own.allow, [*rules]))
        self._update(self._record(agent_id), {"permissions": patch.to_wire()})

    def _update(self, old: AgentRecord, patch: Json) -> AgentRecord:
        config = self._patched(old.config, patch)
        # A spawn must get the config that it asks for. A new name or a `/clear` does not change that.
        unnamed = [self._without_conversation(each) | {"name": None} for each in (old.config, config)]
        spawn_key = old.spawn_key if unnamed[0] == unnamed[1] else None
        origin = old.origin and old.origin | {"changed": True}
        new = with_own_folder(self._store, replace(old, config=config, origin=origin, spawn_key=spawn_key))
        self._store.agents.put(new)
        if config["provider"] != old.config["provider"]:
            self._move_overrides(self._agent(old))
        return new

    def _move_overrides(self, old: p.Agent) -> None:
        for session in self._store.sessions.newest(agent_id=old.agent_id):
            if session.override:
                self._store.sessions.update(session, override=after_provider_change(session.override, old.config))

    async def forget_conversation(self, agent_id: str, provider: Provider[Any], continuation: str) -> None:
        """After a `/clear`: takes out of the agent's config what would bring that conversation back."""
        config = self.read(agent_id).config
        if provider.name == config.provider:
            with suppress(p.HostlerError):
                own = self.resolve(config).config
                old, new = (one.model_dump(mode="json") for one in (own, provider.cleared(own, continuation)))
                if changed := {name: value for name, value in new.items() if value != old[name]}:
                    await self.update(agent_id, {"provider_config": changed})

    async def clone(self, agent_id: str, patch: Json | None = None) -> p.Agent:
        source = self._record(agent_id)
        config = without_env(self._without_conversation(source.config), (source.origin or {}).get("adopted_env", {}))
        if "name" in config:
            taken = {record.config.get("name") for record in self._store.agents.all()}
            names = (f"{config['name']}-copy" + (f"-{n}" if n > 1 else "") for n in itertools.count(1))
            config["name"] = next(name for name in names if name not in taken)
        config = self._patched(config, patch or {})
        origin = source.origin and {
            "entry": source.origin["entry"] | {"system_include_directories": None},
            "changed": True,
        }
        return await self._add(AgentRecord(_new_id(), config, origin), like=agent_id)

    async def delete(self, agent_id: str) -> None:
        self._record(agent_id)
        workspaces = [record.config["workspace"] for record in self._store.agents.all()]
        async with self._store.transaction():
            self._store.agents.delete(agent_id)
        await trio.to_thread.run_sync(folders.remove_agent_folder, self._folder(agent_id), workspaces)
        for generated in ("run", "state"):
            await trio.to_thread.run_sync(folders.remove, self._home / generated / agent_id)

    async def import_file(self, path: str | Path) -> p.ConfigImportResult:
        records, problems = await wardian.import_state(path, self._home, self._store, self._registry)
        return p.ConfigImportResult(agents=[self._agent(record) for record in records], problems=problems)

    def export(self, agent_ids: Sequence[str] | None = None) -> list[Json]:
        records = self._store.agents.all() if agent_ids is None else map(self._record, dict.fromkeys(agent_ids))
        flat = wardian.flat_keys(self._registry)
        return [wardian.export_entry(record, flat, self._store.histories.latest_continuation) for record in records]

    def check_override(self, config: p.AgentConfig, raw: Any) -> p.ProviderChoice | None:
        """An override that names no provider follows the agent's."""
        if raw is None:
            return None
        checker = Checker(self._registry)
        override = checker.override(raw, config)
        checker.settle()
        if len(override["provider_config"]) == 1 and raw.get("provider_config") is None:
            del override["provider_config"]
        if not provider_name(raw.get("provider"), ""):
            del override["provider"]
        return p.ProviderChoice.model_validate(override) if override else None

    def switch_override(self, config: p.AgentConfig, session: SessionRecord, raw: Any) -> p.ProviderChoice | None:
        return self.check_override(config, switched(config, session, raw) if isinstance(raw, dict) else raw)

    def resolve(self, config: p.AgentConfig, override: p.ProviderChoice | None = None) -> Choice:
        return self.resolve_fallback(overridden(config, override))

    def choice_of(self, config: p.AgentConfig, session: SessionRecord, fallback: int | None) -> Choice:
        if fallback is None:
            return self.resolve(config, session.override)
        return self.resolve_fallback((config.fallbacks or [])[fallback])

    def resolve_fallback(self, fallback: p.ProviderChoice) -> Choice:
        provider = self._registry.get(provider_name(fallback.provider))
        # Checked again: an import is lenient, and the agent under an override may have changed.
        checker = Checker(self._registry)
        config = checker.options(provider, fallback.provider_config or {"type": provider.name}, fallback.custom_args)
        checker.settle()
        assert config
        return Choice.of(provider, config, fallback)

    def installed_providers(self, agent_id: str) -> dict[str, str]:
        """The title of each provider that this agent can switch to. No CLI is run to find out."""
        config, titles = self.read(agent_id).config, {}
        for name in self._registry.names:
            with suppress(p.HostlerError):
                choice = self.resolve(config, p.ProviderChoice(provider=name))
                choice.provider.executable(choice.config, environment(config))
                titles[name] = choice.provider.title
        return titles

    def providers(self) -> Iterator[Provider[Any]]:
        """Each is loaded when it is reached. One that fails to load is left out."""
        return filter(None, map(self._provider, self._registry.names))

    def _with_default(self, raw: Any) -> Any:
        """Fills in the saved default provider where a config names none."""
        if isinstance(raw, dict) and (raw.get("provider") is None or not str(raw["provider"]).strip()):
            return raw | {"provider": saved_default_provider(self._home)}
        return raw

    def _patched(self, config: Json, patch: Json) -> Json:
        return self._checked(patched(config, self._with_default(patch) if "provider" in patch else patch), config)

    def _checked(self, raw: Any, before: Json | None = None) -> Json:
        checker = Checker(self._registry)
        config = checker.agent(self._with_default(raw), before)
        checker.settle()
        return config

    def _without_conversation(self, config: Json) -> Json:
        detached = without_conversation(config, self._provider(config["provider"]))
        if "fallbacks" in detached:
            detached["fallbacks"] = [self._without_conversation(fallback) for fallback in detached["fallbacks"]]
        return detached

    def _provider(self, name: str) -> Provider[Any] | None:
        with suppress(p.HostlerError):
            return self._registry.get(name)
        return None

    async def _add(self, record: AgentRecord, like: str | None = None) -> p.Agent:
        folder = self._folder(record.agent_id)
        try:
            self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(parents=True)
            if like:
                await trio.to_thread.run_sync(folders.copy_identity, self._folder(like), folder)
            async with self._store.transaction():
                record = with_own_folder(self._store, record)
                self._store.agents.put(record)
        except BaseException as error:
            folders.remove(folder)
            if isinstance(error, OSError):
                raise _no_folder(error) from None
            raise
        await self._store.database.sync()
        return self._agent(record)

    def _record(self, agent_id: str) -> AgentRecord:
        if record := self._store.agents.get(agent_id):
            return record
        message = "There is no such agent. It may have been deleted, so choose another or create a new one."
        raise p.HostlerError("not_found", message, agent_id=agent_id[:100])

    def _folder(self, agent_id: str) -> Path:
        return self._home / "agents" / agent_id

    def _agent(self, record: AgentRecord) -> p.Agent:
        return p.Agent(
            agent_id=record.agent_id,
            config=p.AgentConfig.model_validate(record.config),
            folder=str(self._folder(record.agent_id)),
            is_folder_agent=record.own_folder is not None,
            follows_default=follows_default(record),
        )

    # Last, because its name hides the built-in from the annotations after it.
    def list(self) -> list[p.Agent]:
        return [self._agent(record) for record in self._store.agents.all()]


def _no_folder(error: OSError) -> p.HostlerError:
    return p.HostlerError.unwritable("Cannot make the agent's folder", error)


def _new_id() -> str:
    return str(uuid.uuid4())
