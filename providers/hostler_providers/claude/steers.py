"""The steers that Claude has been sent, and has not given to the model."""

import glob

from hostler.sdk import ContinuationLost, Launch, Prompt

from .config import ClaudeConfig
from .disk import config_dir


class UnreadSteers:
    """One that joins a turn has a mark on disk, which outlasts a crash."""

    def __init__(self, launch: Launch[ClaudeConfig]) -> None:
        self._launch = launch
        self._marks = launch.scratch / "claude-unread-steers"
        self._prompts: dict[str, Prompt] = {}

    def add(self, message_id: str, prompt: Prompt, *, joins: bool) -> None:
        if joins:
            self._marks.mkdir(exist_ok=True)
            (self._marks / message_id).touch()
        self._prompts[message_id] = prompt

    def pop(self, message_id: str) -> Prompt | None:
        (self._marks / message_id).unlink(missing_ok=True)
        return self._prompts.pop(message_id, None)

    def clear(self) -> None:
        for mark in list(self._marks.glob("*")):
            mark.unlink(missing_ok=True)
        self._prompts.clear()

    def check_transcript(self) -> None:
        """When hostler dies, Claude can take a steer in before it is ended. The user is told that it was not sent."""
        ids = [mark.name for mark in self._marks.glob("*")]
        has_one = bool(ids) and self._transcript_has(ids)
        self.clear()
        if has_one:
            raise ContinuationLost("Claude Code's conversation holds a message that was reported as not delivered.")

    def _transcript_has(self, ids: list[str]) -> bool:
        launch = self._launch
        fields = [f'"{name}":"{id}"'.encode() for id in ids for name in ("uuid", "source_uuid")]
        for path in config_dir(launch.env).glob(f"projects/*/{glob.escape(launch.resume or '')}.jsonl"):
            with launch.open(path) as rows:
                if any(field in row for row in rows for field in fields):
                    return True
        return False
