"""Turns Wardian's entries into agents. An invalid value is dropped, and a damaged entry is skipped."""

import json
import os
import uuid
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from hostler.platform.paths import is_absolute
from hostler.protocol import HostlerError, Problem
from hostler.protocol.errors import pointer
from hostler.sdk import Legacy, Provider, Registry
from hostler.store import AgentRecord

from ..choice import Json, provider_name, split_args
from ..folders import IMPORTED_WORKSPACE
from ..patch import declared
from ..validation import MAX_CONFIG_BYTES, NOT_A_NAME, Checker, custom_args_fault, is_folder_name, options_of
from .export import OWN_FIELDS, OWN_KEY, RUNTIME_ONLY
from .home import WardianHome
from .options import is_set, load_options

# No real agent is this deep, and a response that carries one stays within the protocol's nesting limit.
_MAX_DEPTH = 50
_DIFFERENCES = {
    ("debug", True): "Has no effect here. Pass the CLI's own debug flag in custom_args",
    ("session_persistence", "fresh"): "Has no effect here: a session always resumes. Spawn a new one to start afresh",
    ("conversation_logging", "disabled"): "Has no effect here: every exchange is journalled and archived",
}


class _Damaged(Exception):
    """Its arguments are a path within the entry, and why the entry cannot be used."""


def flat_keys(registry: Registry) -> dict[str, str]:
    """Each provider's legacy top-level keys, with its name."""
    keys: dict[str, str] = {}
    for name in registry.names:
        with suppress(HostlerError):
            keys |= {mark.flat: name for mark in declared(registry.get(name), Legacy).values() if mark.flat}
    return keys


def load_state(
    state: list[Any], wardian: WardianHome, home: Path, registry: Registry
) -> tuple[list["Loaded"], list[Problem]]:
    """The agents that can be used, and a problem for each of the rest."""
    agents, problems, flat = [], [], flat_keys(registry)
    duplicates: Counter[str] = Counter()
    for position, entry in enumerate(state):
        try:
            text = _canonical_json(entry)
            duplicates[text] += 1
            # An entry with no id gets the same one at each import, so that a second import skips it.
            derived_id = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{duplicates[text]}{text}"))
            agents.append(Loaded(f"/{position}", entry, derived_id, wardian, home, registry, flat))
        except _Damaged as damage:
            path, reason = damage.args
            problems.append(Problem(path=f"/{position}{path}", message=f"The agent is skipped. {reason}"))
    return agents, problems


def _canonical_json(entry: Any) -> str:
    if not isinstance(entry, dict):
        raise _Damaged("", "It is not an object")
    level: list[Any] = [entry]
    for _ in range(_MAX_DEPTH):
        containers = [node.values() if isinstance(node, dict) else node for node in level]
        level = [inner for each in containers for inner in each if isinstance(inner, dict | list)]
        if not level:
            break
    else:
        raise _Damaged("", f"It is nested over {_MAX_DEPTH} deep")
    try:
        text = json.dumps(entry, sort_keys=True, ensure_ascii=False, allow_nan=False)
        size = len(text.encode())
    except ValueError:
        raise _Damaged("", "It holds a number or a character that JSON does not allow") from None
    if size > MAX_CONFIG_BYTES:
        raise _Damaged("", f"It is larger than {MAX_CONFIG_BYTES} bytes")
    return text


class Loaded:
    """One entry of a state file as an agent, with the problems that were found in it."""

    def __init__(
        self,
        at: str,
        entry: Json,
        derived_id: str,
        wardian: WardianHome,
        home: Path,
        registry: Registry,
        flat: dict[str, str],
    ) -> None:
        self.at = at
        self.problems: list[Problem] = []
        self.own_workspace: Path | None = None
        """The workspace to make, if the entry names no absolute folder."""
        self._entry = entry
        self._registry = registry

        agent_id = self._text("session_id", skip_if_invalid=True) or derived_id
        if not is_folder_name(agent_id):
            raise _Damaged("/session_id", NOT_A_NAME)
        name = provider_name(self._text("provider", skip_if_invalid=True))
        config: Json = self._shared(home / "agents" / agent_id) | {"provider": name}
        self._config = config
        origin: Json = {"entry": {key: value for key, value in entry.items() if key != RUNTIME_ONLY}}
        try:
            provider = registry.get(name)
        except HostlerError as error:
            self._report("/provider", f"The agent is kept as it is, and cannot be spawned. {error.message}")
            nested = entry.get("provider_config")
            matches = isinstance(nested, dict) and provider_name(nested.get("type"), "") == name
            config["provider_config"] = (entry["provider_config"] if matches else {}) | {"type": name}
            if nested is not None and not matches:
                self._report("/provider_config", f"Dropped: it is not an object whose type is {name}")
            self._own_fields()
        else:
            self._own_fields()
            origin |= {"provider": name} | self._options(provider, flat, wardian.path / "agents" / agent_id)
        for (key, value), difference in _DIFFERENCES.items():
            if entry.get(key) == value:
                self._report(pointer(key), difference)

        self.continuation = self._text("resume_session")
        if self.continuation and self.continuation.startswith("-"):
            self._report("/resume_session", "Dropped: a CLI would take it for a flag")
            self.continuation = None
        self.record = AgentRecord(agent_id, config, origin)
        self.roots = ["common", f"agents/{agent_id}"]
        if "agent_class" in config:
            self.roots.append(f"classes/{config['agent_class']}")

    def _report(self, path: str, message: str) -> None:
        self.problems.append(Problem(path=self.at + path, message=message))

    def _text(self, key: str, *, skip_if_invalid: bool = False) -> str | None:
        value = self._entry.get(key)
        if value is None or (isinstance(value, str) and "\0" not in value):
            return (value or "").strip() or None
        if skip_if_invalid:
            raise _Damaged(pointer(key), "This must be a string, with no NUL character")
        self._report(pointer(key), "Dropped: it must be a string, with no NUL character")
        return None

    def _shared(self, agent_folder: Path) -> Json:
        config = {
            "workspace": self._workspace(agent_folder),
            "name": self._text("session_name"),
            "agent_class": self._text("agent_class"),
            "model": self._text("model"),
            "custom_args": self._text("custom_args"),
            "include_directories": self._include_directories(),
        }
        if isinstance(agent_class := config["agent_class"], str) and not is_folder_name(agent_class):
            self._report("/agent_class", f"Dropped. {NOT_A_NAME}")
            del config["agent_class"]
        if isinstance(args := config["custom_args"], str) and (fault := custom_args_fault(args)):
            self._report("/custom_args", f"Dropped. {fault}")
            del config["custom_args"]
        return {key: value for key, value in config.items() if value}

    def _workspace(self, agent_folder: Path) -> str:
        folder = os.path.expanduser(self._text("folder", skip_if_invalid=True) or "")  # noqa: PTH111 (keeps an unknown ~user)
        if not is_absolute(folder):
            self.own_workspace = agent_folder / IMPORTED_WORKSPACE
            fault = "Is not an absolute path" if folder else "Is empty"
            self._report("/folder", f"{fault}, so the agent works in {self.own_workspace}")
            return str(self.own_workspace)
        if not os.path.isdir(folder):  # noqa: PTH112 (never raises)
            self._report("/folder", f"{folder} does not exist here. Create it, or change the agent's workspace")
        return str(Path(folder))

    def _include_directories(self) -> list[str]:
        listed = self._entry.get("include_directories")
        if not isinstance(listed, list):
            if listed is not None:
                self._report("/include_directories", "Dropped: it must be a list")
            return []
        kept = []
        for n, each in enumerate(listed):
            folder = os.path.expanduser(each.strip()) if isinstance(each, str) and "\0" not in each else ""  # noqa: PTH111
            if is_absolute(folder):
                kept.append(folder)
            elif is_set(each):
                self._report(f"/include_directories/{n}", "Dropped: it must be an absolute path")
        return kept

    def _options(self, provider: Provider[Any], flat: dict[str, str], their_folder: Path) -> Json:
        """Fills in the provider's part of the config. Returns what export and clones need to know of it."""
        config = self._config
        options = load_options(self._entry, provider, flat, self._report)
        config["provider_config"] = options_of(options.config) if options.config else {"type": provider.name}
        if options.effort:
            config["effort"] = options.effort
        if options.config is None:
            return {"unknown_options": options.unknown}
        for problem in provider.check(options.config, split_args(config.get("custom_args"))):
            path = options.paths.get(problem.path.removeprefix("/provider_config/"), problem.path)
            self._report(path, f"The agent cannot start until this is put right: {problem.message}")
        try:
            adoption = provider.adopt(options.config, their_folder)
        except OSError as error:
            raise _Damaged("", f"Its folder in Wardian's home cannot be read: {error}") from None
        if adoption.env:
            config["env"] = {**adoption.env, **config.get("env", {})}
        for name, difference in adoption.differences.items():
            self._report(options.paths.get(name, pointer("provider_config", name)), difference)
        return {"unknown_options": options.unknown, "adopted_env": dict(adoption.env)}

    def _own_fields(self) -> None:
        """Reads the fields that another hostler exported. They are checked strictly, since they may be restrictions."""
        if (own := self._entry.get(OWN_KEY)) is None:
            return
        if not isinstance(own, dict):
            raise _Damaged(pointer(OWN_KEY), "This must be an object")
        base = {key: self._config[key] for key in ("workspace", "provider")}
        checker = Checker(self._registry)
        checked = checker.agent({key: own[key] for key in OWN_FIELDS if key in own} | base, before=base)
        for problem in checker.problems:
            if not problem.path.startswith("/provider_config"):
                raise _Damaged(pointer(OWN_KEY) + problem.path, problem.message)
        self._config |= {key: checked[key] for key in OWN_FIELDS if key in checked}
