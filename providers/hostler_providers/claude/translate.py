"""From Claude Code's frames to hostler's reports. No I/O."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from hostler import protocol as p
from hostler.sdk import Checkpoint, Continuation, KeepAlive, ignored

from .failures import failure_of, retry_of
from .frames import Frame, Json
from .tools import Call, Plan, completed
from .turns import Output, Turns

# Frames that repeat what others say, or that only a spinner would use.
_QUIET = {
    *("keep_alive", "tool_progress", "tool_use_summary", "thinking_tokens", "permission_denied", "commands_changed"),
    *("session_state_changed", "task_progress", "task_updated", "hook_started", "hook_progress"),
    "elicitation_complete",
}
_FILL = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")


@dataclass
class _Streamed:
    """A block of text or thinking that has begun to arrive."""

    id: str
    kind: str
    message_id: str
    parts: list[str] = field(default_factory=list)


class Translator:
    def __init__(self, *, api_name: str = "the model API", fast_mode: bool = False, resumable: bool = True) -> None:
        self.turns = Turns()
        self.model = ""
        self.permission_mode = ""
        self.background_tasks: set[str] = set()
        self._api_name = api_name
        self._wants_fast_mode = fast_mode
        self._resumable = resumable
        self._session_id = ""
        self._checkpoint = ""
        self._message_id = ""
        self._items = 0
        self._streamed: _Streamed | None = None
        self._calls: dict[str, Call] = {}
        self._plan = Plan()
        self._fill: Json = {}
        self._api_error = ""
        self._resets_at: float | None = None
        self._failed_servers: set[str] = set()

    def feed(self, raw: Json) -> list[Output]:
        return [routed for output in self._read(Frame(raw)) for routed in self.turns.route(output)]

    def _read(self, frame: Frame) -> Iterator[Output]:
        match frame.text("subtype") if frame.text("type") == "system" else frame.text("type"):
            case "stream_event":
                if not frame.text("parent_tool_use_id"):
                    yield from self._stream_event(frame["event"])
            case "command_lifecycle":
                yield from self.turns.message_moved(frame.text("command_uuid"), frame.text("state"))
            case "init":
                yield from self._init(frame)
            case "assistant":
                yield from self._assistant(frame)
            case "user":
                yield from self._user(frame)
            case "result":
                yield from self._result(frame)
            case "status":
                self.permission_mode = frame.text("permissionMode") or self.permission_mode
            case "api_retry":
                yield retry_of(frame, self._api_name)
            case "rate_limit_event":
                yield from self._quotas(frame["rate_limit_info"])
            case "background_tasks_changed":
                tasks = frame.rows("tasks")
                self.background_tasks = {task.text("task_id") for task in tasks}
                yield KeepAlive(not self._resumable or any(not task.flag("ambient") for task in tasks))
            case "task_started":
                if self.turns.active and not frame.text("parent_task_id"):
                    self.turns.tasks.add(frame.text("task_id"))
            case "task_notification":
                is_news = frame.text("status") != "stopped" and not frame.flag("summary_is_report")
                if is_news and (item_id := frame.text("tool_use_id")) and item_id not in self._calls:
                    yield p.ToolOutput(item_id=item_id, text=frame.text("summary") + "\n")
            case "compact_boundary":
                self._fill = {"input_tokens": frame["compact_metadata"].count("post_tokens")}
                yield p.Notice(code="context_compacted", message="Claude Code summarised the conversation so far.")
            case "conversation_reset":
                self._checkpoint, self._fill = "", {}
                yield p.Notice(code="context_cleared", message="Claude Code began a new conversation.")
            case "local_command_output":
                yield from self._whole("text", frame.text("content"), "")
            case "informational" | "notification" | "model_fallback" | "model_refusal_fallback" as name if message := (
                frame.text("content") or frame.text("text")
            ):
                yield p.Notice(
                    code="model_changed" if name.endswith("fallback") else "provider_message", message=message
                )
            case "hook_response" if frame.text("outcome") == "success":
                pass
            case name if name not in _QUIET:
                yield p.ProviderEvent(provider="claude", payload=frame.raw)

    def _init(self, frame: Frame) -> Iterator[Output]:
        yield from self.turns.run_began()
        self.model = frame.text("model") or self.model
        self.permission_mode = frame.text("permissionMode") or self.permission_mode
        # Not sooner: a conversation, a fork too, has no transcript until its first prompt.
        if frame.text("session_id") not in ("", self._session_id):
            self._session_id = frame.text("session_id")
            yield Continuation(self._session_id)
            if not self._resumable:
                yield KeepAlive(True)
        failed = {row.text("name") for row in frame.rows("mcp_servers") if row.text("status") == "failed"}
        for name in sorted(failed - self._failed_servers):
            yield p.Notice(code="mcp_failed", message=f"Claude Code could not start or reach the MCP server {name}.")
        self._failed_servers = failed

    def _stream_event(self, event: Frame) -> Iterator[Output]:
        match event.text("type"):
            case "content_block_delta":
                kind = event["delta"].text("type").removesuffix("_delta")
                if kind in ("text", "thinking") and (text := event["delta"].text(kind)):
                    if not self._streamed or self._streamed.kind != kind:
                        yield from self._close_streamed()
                        self._streamed = _Streamed(self._new_id(), kind, self._message_id)
                    self._streamed.parts.append(text)
                    yield (p.MessageDelta if kind == "text" else p.ReasoningDelta)(item_id=self._streamed.id, text=text)
            case "message_start":
                yield from self._close_streamed()
                self._message_id, self._fill = event["message"].text("id"), dict(event["message"]["usage"].raw)
            case "content_block_start":
                yield from self._close_streamed()
            case "message_delta":
                self._fill |= {key: count for key in _FILL if (count := event["usage"].count(key))}

    def _close_streamed(self) -> Iterator[Output]:
        """Ends a block whose stream broke off."""
        if streamed := self._streamed:
            self._streamed = None
            yield _completed(streamed.kind, streamed.id, "".join(streamed.parts))

    def _whole(self, kind: str, text: str, message_id: str) -> Iterator[Output]:
        if (streamed := self._streamed) and (streamed.kind, streamed.message_id) == (kind, message_id):
            self._streamed = None
            yield _completed(kind, streamed.id, text)
        elif text:
            yield from self._close_streamed()
            yield _completed(kind, self._new_id(), text)

    def _new_id(self) -> str:
        self._items += 1
        return f"block-{self._items}"

    def _assistant(self, frame: Frame) -> Iterator[Output]:
        message, parent = frame["message"], frame.text("parent_tool_use_id")
        if not parent and frame.text("error"):
            self._api_error = frame.text("error")  # The result repeats its text.
            return
        if not parent and message.text("model") != "<synthetic>":
            self._checkpoint, self._api_error = frame.text("uuid"), ""
            if message.text("id") != self._message_id:
                self._fill = dict(message["usage"].raw)
        for block in message.rows("content"):
            kind = block.text("type")
            if kind == "tool_use":
                call = self._calls[block.text("id")] = Call(block.text("name"), block["input"])
                if parent and not self.turns.active:
                    yield p.ToolOutput(item_id=parent, text=call.title + "\n")
                else:
                    yield p.ToolStarted(
                        item_id=block.text("id"),
                        kind=call.kind,
                        title=call.title,
                        input=call.input.raw,
                        parent_item_id=parent or None,
                    )
            elif kind == "text" and parent:
                yield p.ToolOutput(item_id=parent, text=block.text("text") + "\n")
            elif kind in ("text", "thinking") and not parent:
                yield from self._whole(kind, block.text(kind), message.text("id"))

    def _user(self, frame: Frame) -> Iterator[Output]:
        for block in frame["message"].rows("content"):
            if block.text("type") != "tool_result" or not (call := self._calls.pop(block.text("tool_use_id"), None)):
                continue
            yield (event := completed(call, block, frame))
            if not frame.text("parent_tool_use_id"):
                self._checkpoint = frame.text("uuid")
                if event.status == "completed" and (plan := self._plan.after(call, frame["tool_use_result"])):
                    yield plan

    def _quotas(self, info: Frame) -> Iterator[Output]:
        self._resets_at = info.number("resetsAt") or None if info.text("status") == "rejected" else None
        windows = info["unifiedWindows"]
        quotas = [
            p.Quota(
                name=name,
                used_percent=round(windows[name].number("utilization") * 100, 2),
                resets_at=p.timestamp(resets) if (resets := windows[name].number("resetsAt")) else None,
            )
            for name in windows.raw
        ]
        if quotas:
            yield p.LimitsUpdated(quotas=quotas)

    def _result(self, frame: Frame) -> Iterator[Output]:
        yield from self._close_streamed()
        by_model = frame["model_usage_since_last_result"]
        for used in (by_model[name] for name in by_model.raw):
            yield p.Usage(
                input_tokens=used.count("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"),
                cached_input_tokens=used.count("cacheReadInputTokens"),
                output_tokens=used.count("outputTokens"),
                # For a model that it does not know, such as a local one, Claude makes a price up.
                cost_usd=None if used.text("costBasis") == "unknown" else used.number("costUSD"),
            )
        # The last request's tokens are the context's fill, and cost no round trip as `get_context_usage` does.
        if fill := Frame(self._fill).count(*_FILL):
            window = frame["modelUsage"][self.model].count("contextWindow")
            yield p.LimitsUpdated(context_used=fill, context_window=window or None)
        if self._checkpoint:
            yield Checkpoint(self._checkpoint)
        if self._wants_fast_mode and frame.text("fast_mode_state") == "off":
            self._wants_fast_mode = False
            reason = frame.text("fast_mode_disabled_reason") or f"{self.model} does not have it"
            yield ignored(f"fast_mode is off: {reason}.")
        failure = failure_of(frame, self._api_error, self._resets_at) if frame.flag("is_error") else None
        self._api_error = ""
        yield from self.turns.run_ended(frame.texts("user_message_uuids"), failure)


def _completed(kind: str, item_id: str, text: str) -> Output:
    return (p.MessageCompleted if kind == "text" else p.ReasoningCompleted)(item_id=item_id, text=text)
