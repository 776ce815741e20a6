"""The files that a start reads and writes."""

import glob
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from hostler.sdk import Launch, ProviderError, home_in, link_or_copy, remove_tree, values_of

from .config import ClaudeConfig
from .control import Settings
from .frames import Json
from .launch import Command, Custom, settings_path, skills_link

ROTATE_BYTES = 32 * 1024 * 1024
_ROTATE_VARIABLE = "HOSTLER_CLAUDE_ROTATE_BYTES"
_SETTINGS_NAMES = ("settings.json", "settings.local.json")
_RESTRICTION = re.compile(r'"(deny|ask|defaultMode|hooks|sandbox|denied\w+|disable\w+)"')


def read_custom(launch: Launch[ClaudeConfig]) -> Custom:
    def read(path: str) -> str:
        return launch.read_text(launch.workspace / path)

    args = launch.custom_args
    settings: Json = {}
    try:
        for value in values_of(args, "--settings")[-1:]:
            settings = json.loads(value if value.lstrip().startswith("{") else read(value))
            if not isinstance(settings, dict):
                raise ValueError("the settings are not a JSON object")
        files = [read(path) for path in values_of(args, "--append-system-prompt-file")]
    except (OSError, ValueError) as error:
        message = f"Cannot read the --settings or --append-system-prompt-file of custom_args: {error}"
        raise ProviderError("other", message) from None
    instructions = [*values_of(args, "--append-system-prompt"), *files]
    return Custom(settings, instructions, [Settings.model_validate(settings), *_settings_files(launch)])


def write_files(launch: Launch[ClaudeConfig], command: Command) -> None:
    link = skills_link(launch)
    link.parent.mkdir(parents=True, exist_ok=True)
    remove_tree(link)
    link_or_copy(link, launch.context.skills_dir)
    for path, text in command.files.items():
        path.touch(0o600)
        path.write_text(text, encoding="utf-8", newline="")


class SavedModel:
    """Claude resumes with the model that last answered. This remembers when that is the wrong one."""

    def __init__(self, launch: Launch[ClaudeConfig]) -> None:
        self._launch = launch
        self._chosen = launch.scratch / "claude-model-chosen"
        self._was_configured = launch.scratch / "claude-model-named"

    @property
    def chosen(self) -> str | None:
        """What the user last gave `/model`, unless the config names a model."""
        if self._is_configured or not self._chosen.exists():
            return None
        return self._chosen.read_text(encoding="utf-8")

    @property
    def is_stale(self) -> bool:
        """Whether the conversation's last model came from a config that no longer names it."""
        launch = self._launch
        return not self._is_configured and bool(launch.fork or (launch.resume and self._was_configured.exists()))

    def record_start(self) -> None:
        if self._is_configured:
            self._was_configured.touch()
            self.forget_choice()

    def choose(self, name: str) -> None:
        self._chosen.write_text(name, encoding="utf-8")

    def forget_choice(self) -> None:
        self._chosen.unlink(missing_ok=True)

    @property
    def _is_configured(self) -> bool:
        return bool(self._launch.model or values_of(self._launch.custom_args, "--model"))


def holds_restrictions(launch: Launch[ClaudeConfig], path: Path) -> bool:
    """Whether a settings file that Claude has refused limits the agent. It is searched, since it may not be JSON."""
    if path == settings_path(launch):
        return True
    if path.name not in _SETTINGS_NAMES:
        return False
    try:
        return bool(_RESTRICTION.search(launch.read_text(path)))
    except (OSError, ValueError):
        return True


def oversized_transcript(launch: Launch[ClaudeConfig]) -> Path | None:
    limit = launch.env.get(_ROTATE_VARIABLE) or str(ROTATE_BYTES)
    if not limit.isdecimal():
        raise ProviderError("other", f"{_ROTATE_VARIABLE} must be a number of bytes, not {limit!r}.")
    if not launch.resume or os.sep in launch.resume:
        return None
    transcripts = config_dir(launch.env).glob(f"projects/*/{glob.escape(launch.resume)}.jsonl")
    return next((path for path in transcripts if path.stat().st_size > int(limit)), None)


def plans_dir(launch: Launch[ClaudeConfig]) -> Path:
    """Where Claude drafts a plan in plan mode."""
    return config_dir(launch.env) / "plans"


def _settings_files(launch: Launch[ClaudeConfig]) -> Iterator[Settings]:
    project = launch.workspace / ".claude"
    for path in (config_dir(launch.env) / "settings.json", *(project / name for name in _SETTINGS_NAMES)):
        with suppress(OSError, ValueError):  # Claude itself reports a file that is broken.
            yield Settings.model_validate_json(launch.read_text(path))


def config_dir(env: Mapping[str, str]) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or home_in(env) / ".claude")
