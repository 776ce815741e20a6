"""The output and the log of `opencode run` as reports. Nothing here does I/O."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from hostler import protocol as p
from hostler.sdk import Checkpoint, Continuation, Progress, ProviderError, Report, Retry, is_used_up, translate_frame

from . import frames
from .errors import failure, retry, retry_of
from .parts import Parts
from .plugin import APPROVAL_MARK
from .summaries import SummaryLoop, summarised

_REFUSAL = re.compile(r"permission requested: (.*); auto-rejecting", re.DOTALL)
_LOG_FIELD = re.compile(r'([\w.]+)=(?:"((?:[^"\\]|\\.)*)"|(\S*))')


def _logged_at(fields: dict[str, str]) -> float:
    with suppress(ValueError):
        return datetime.fromisoformat(fields["timestamp"]).timestamp()
    return time.time()


class RunTranslator:
    """Follows one `opencode run`. Its model calls, and the cause of some failures, are only in its log."""

    def __init__(
        self, session_id: str | None, parts: Parts, *, endpoint: str | None = None, has_plugin: bool = True
    ) -> None:
        self.session_id = session_id
        self.parts = parts
        self.error: ProviderError | None = None
        self.calls = 0
        self.answered = False
        """The last output ended a reply that needs no further step."""
        self.compacted = False
        self.logged_cause: str | None = None
        self.session_missing = False
        self.summary_loop = SummaryLoop()
        self._endpoint = endpoint
        self._has_plugin = has_plugin
        self._call_times: list[tuple[float, bool]] = []  # when each began, and whether it is for a summary
        self._summaries: set[str] = set()
        self._refused: list[str] = []
        self._unfinished_refusal = ""

    def feed(self, raw: frames.Json) -> list[Report]:
        return translate_frame("opencode", raw, frames.RUN_LINES.get(str(raw.get("type"))), self._translate)

    def _translate(self, line: frames.Model) -> Iterator[Report]:
        if isinstance(line, frames.OutputLine):
            yield from self._found_session(line.session_id)
        match line:
            case frames.PartLine(part=part):
                self.answered = isinstance(part, frames.StepFinish) and part.reason in ("stop", "length")
                if self.error and self.error.error.kind == "context_window":
                    self.error, self.compacted = None, True
                if isinstance(part, frames.StepStart):
                    self.parts.step_began_ms = line.timestamp
                    yield Checkpoint(str(line.timestamp))
                yield from self._part(part)
            case frames.PartUpdated() if line.session_id == self.session_id:
                yield from self._part(line.part)
            case frames.ErrorLine():
                self.answered = False
                self.error = self.error or failure(line.error, self._endpoint)
                yield Checkpoint(str(line.timestamp))
            case frames.SessionStatus():
                yield retry_of(line.status, self._endpoint)
            case frames.ModelAnswering():
                yield Progress()

    def _found_session(self, session_id: str) -> Iterator[Report]:
        if self.session_id is None and session_id:
            self.session_id = session_id
            yield Continuation(session_id)

    def _part(self, part: frames.Part) -> Iterator[Report]:
        """The output has a summary, and OpenCode's own "continue" after it, as if they were part of the answer."""
        if not isinstance(part, frames.TextPart):
            yield from self.parts.update(part)
        elif part.synthetic:
            return
        elif not self._is_summary(part):
            yield from self.parts.update(part)
        elif part.type == "text" and part.id not in self._summaries:
            self._summaries.add(part.id)
            yield summarised()

    def _is_summary(self, part: frames.TextPart) -> bool:
        earlier_calls = [is_summary for began, is_summary in self._call_times if began <= part.start_ms / 1000]
        return bool(earlier_calls) and earlier_calls[-1]

    def log(self, line: str) -> list[Report]:
        if not line.startswith("timestamp="):
            self._warning(line)
            return []
        fields = {key: quoted.replace('\\"', '"') or bare for key, quoted, bare in _LOG_FIELD.findall(line)}
        match fields:
            case {"message": "failed", "error": cause}:
                self.logged_cause = cause.removeprefix("Error: ")
            case {"message": "stream", "small": "false"}:
                return list(self._call(fields))
            case {"message": "stream error", "small": "false", "error.error": cause} if not self._has_plugin:
                return [self._logged_retry(cause.removeprefix("AI_APICallError: "))]
        return []

    def _logged_retry(self, cause: str) -> Retry:
        """The log does not say when the next try comes. After a used-up quota it may be hours away."""
        return replace(retry(cause, None, self._endpoint), futile=is_used_up(None, cause))

    def _call(self, fields: dict[str, str]) -> Iterator[Report]:
        session_id, is_summary = fields.get("session.id", ""), fields.get("agent") == "compaction"
        self.calls += 1
        if self.calls == 1:
            yield Progress()  # The start is over.
        self.summary_loop.add_call(session_id, self.calls, is_summary=is_summary)
        # The output names the session only once the model has begun to answer.
        if fields.get("mode") != "subagent":
            yield from self._found_session(session_id)
        if session_id == self.session_id:
            self._call_times.append((_logged_at(fields), is_summary))

    def _warning(self, line: str) -> None:
        if "permission requested: " in line or self._unfinished_refusal:
            # A command may have several lines.
            self._unfinished_refusal += line + "\n"
            if line.endswith("auto-rejecting") and (refusal := _REFUSAL.search(self._unfinished_refusal)):
                self._refused.append(refusal[1].replace(APPROVAL_MARK.rstrip("; "), "a statement with no program"))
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
