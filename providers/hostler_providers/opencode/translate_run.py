"""The output and the log of `opencode run` as reports. Nothing here does I/O."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from hostler import protocol as p
from hostler.sdk import Checkpoint, Continuation, ProviderError, Report

from .errors import failure
from .parts import MISSHAPEN, Parts
from .summaries import SummaryLoop, summarised
from .user_config import Json

_REFUSAL = re.compile(r"permission requested: (.*); auto-rejecting", re.DOTALL)
_LOG_FIELD = re.compile(r'([\w.]+)=(?:"((?:[^"\\]|\\.)*)"|(\S*))')


def _logged_at(fields: dict[str, str]) -> float:
    with suppress(ValueError):
        return datetime.fromisoformat(fields["timestamp"]).timestamp()
    return time.time()


class RunTranslator:
    """Follows one `opencode run`. Its retries, and the cause of some failures, are only in its log."""

    def __init__(self, session_id: str | None, parts: Parts) -> None:
        parts.new_turn()
        self.session_id = session_id
        self.parts = parts
        self.error: ProviderError | None = None
        self.failed_call: str | None = None
        """Why the last model call failed, until the next one begins."""
        self._failed_at = 0.0
        self.calls = 0
        self.started = False
        self.answered = False
        """Its last output was the end of a reply that asks for no more."""
        self.compacted = False
        self.logged_cause: str | None = None
        self.session_missing = False
        self.loop = SummaryLoop()
        self._call_times: list[tuple[float, bool]] = []  # when each began, and whether it is for a summary
        self._refused: list[str] = []
        self._unfinished_refusal = ""

    def feed(self, frame: Json) -> list[Report]:
        reports: list[Report] = []
        try:
            reports.extend(self._translate(frame))
        except MISSHAPEN:
            reports.append(p.ProviderEvent(provider="opencode", payload=frame))
        return reports

    def _translate(self, frame: Json) -> Iterator[Report]:
        if self.session_id is None and isinstance(session_id := frame["sessionID"], str):
            self.session_id = session_id
            yield Continuation(session_id)
        self.started = True
        self.answered = frame["type"] == "step_finish" and frame["part"].get("reason") == "stop"
        # The log may have been read ahead of the output.
        if self.failed_call and frame["timestamp"] / 1000 >= self._failed_at:
            self.failed_call = None
        if frame["type"] == "error":
            self.error = self.error or failure(frame["error"])
        elif frame["type"] in ("step_start", "step_finish", "text", "reasoning", "tool_use"):
            if self.error and self.error.error.kind == "context_window":
                self.error, self.compacted = None, True
            yield from self._part(frame["part"])
        else:
            yield p.ProviderEvent(provider="opencode", payload=frame)
        if frame["type"] in ("step_start", "error"):
            yield Checkpoint(str(int(frame["timestamp"])))

    def _part(self, part: Json) -> Iterator[Report]:
        """The output has a summary, and OpenCode's own "continue" after it, as if they were part of the answer."""
        if part.get("synthetic"):
            return
        began = part.get("time", {}).get("start", 0) / 1000
        if not next((is_summary for at, is_summary in reversed(self._call_times) if at <= began), False):
            yield from self.parts.update(part)
        elif part["type"] == "text":
            yield summarised()

    def log(self, line: str) -> list[Report]:
        if not line.startswith("timestamp="):
            self._warning(line)
            return []
        self.started = True
        fields = {key: quoted.replace('\\"', '"') or bare for key, quoted, bare in _LOG_FIELD.findall(line)}
        if fields.get("message") == "failed":
            self.logged_cause = fields.get("error", "").removeprefix("Error: ")
        elif fields.get("small") == "false":
            if fields.get("message") == "stream error":
                self.failed_call = fields.get("error.error", "The model call failed.").removeprefix("AI_APICallError: ")
                self._failed_at = _logged_at(fields)
            elif fields.get("message") == "stream":
                return list(self._call(fields))
        return []

    def _call(self, fields: dict[str, str]) -> Iterator[Report]:
        session_id, is_summary = fields.get("session.id", ""), fields.get("agent") == "compaction"
        self.calls, self.failed_call = self.calls + 1, None
        self.loop.note(session_id, self.calls, is_summary=is_summary)
        # The output names the session only once the model has begun to answer.
        if self.session_id is None and fields.get("mode") != "subagent" and session_id:
            self.session_id = session_id
            yield Continuation(session_id)
        if session_id == self.session_id:
            self._call_times.append((_logged_at(fields), is_summary))

    def _warning(self, line: str) -> None:
        if "permission requested: " in line or self._unfinished_refusal:
            # A command may have several lines.
            self._unfinished_refusal += line + "\n"
            if refusal := _REFUSAL.search(self._unfinished_refusal) if line.endswith("auto-rejecting") else None:
                self._refused.append(refusal[1])
                self._unfinished_refusal = ""
        elif line.endswith("Session not found"):
            self.session_missing = True

    def refusals(self) -> list[Report]:
        if not self._refused:
            return []
        message = (
            f"The run transport cannot ask, so it refused: {'; '.join(self._refused)}. "
            "Use the serve transport, set `auto`, or allow these in OpenCode's config."
        )
        return [p.Notice(code="calls_refused", message=message)]
