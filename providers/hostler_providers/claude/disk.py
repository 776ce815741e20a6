"""The files that a start reads and writes."""

import glob
import io
import json
import os
from contextlib import suppress
from pathlib import Path

from hostler.sdk import Launch, ProviderError, home_in, values_of

from .config import ClaudeConfig
from .frames import Frame, Json
from .launch import Command, Custom, skills_link

ROTATE_BYTES = 32 * 1024 * 1024
_ROTATE_VARIABLE = "HOSTLER_CLAUDE_ROTATE_BYTES"
_DIFF_BYTES = 4 * 1024 * 1024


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
    return Custom(settings, [*values_of(args, "--append-system-prompt"), *files])


def write_files(launch: Launch[ClaudeConfig], command: Command) -> None:
    link = skills_link(launch)
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(launch.context.skills_dir)
    for path, text in command.files.items():
        path.touch(0o600)
        path.write_text(text, encoding="utf-8")


def has_stale_model(launch: Launch[ClaudeConfig]) -> bool:
    """Claude resumes with its last model. That is right after `/model`, but not if the config has stopped naming it."""
    named_before = launch.scratch / "claude-model-named"
    if launch.model or values_of(launch.custom_args, "--model"):
        named_before.touch()
        return False
    return bool(launch.fork or (launch.resume and named_before.exists()))


def has_default_mode(launch: Launch[ClaudeConfig], custom: Custom) -> bool:
    project = launch.workspace / ".claude"
    found = [custom.settings]
    for path in (_config_dir(launch) / "settings.json", project / "settings.json", project / "settings.local.json"):
        with suppress(OSError, ValueError):
            found.append(json.loads(path.read_text(encoding="utf-8-sig")))
    return any(Frame(settings)["permissions"].text("defaultMode") for settings in found)


def oversized_transcript(launch: Launch[ClaudeConfig]) -> Path | None:
    limit = launch.env.get(_ROTATE_VARIABLE) or str(ROTATE_BYTES)
    if not limit.isdecimal():
        raise ProviderError("other", f"{_ROTATE_VARIABLE} must be a number of bytes, not {limit!r}.")
    if not launch.resume or os.sep in launch.resume:
        return None
    transcripts = _config_dir(launch).glob(f"projects/*/{glob.escape(launch.resume)}.jsonl")
    return next((path for path in transcripts if path.stat().st_size > int(limit)), None)


def text_before_edit(launch: Launch[ClaudeConfig], path: Path) -> str | None:
    """None if there is no such file. Raises OSError or ValueError for one that cannot be shown in a diff."""
    if not path.exists():
        return None
    if not path.is_file() or path.stat().st_size > _DIFF_BYTES:
        raise ValueError(f"{path} is not a small file")
    with io.TextIOWrapper(launch.open(path), encoding="utf-8") as file:
        return file.read(_DIFF_BYTES)


def _config_dir(launch: Launch[ClaudeConfig]) -> Path:
    return Path(launch.env.get("CLAUDE_CONFIG_DIR") or home_in(launch.env) / ".claude")
