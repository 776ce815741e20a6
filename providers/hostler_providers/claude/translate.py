"""From Claude Code's frames to hostler's reports. No I/O."""

from collections.abc import Iterator
from dataclasses import dataclass

from hostler import protocol as p
from hostler.sdk import (
    Checkpoint,
    Continuation,
    Frame,
    KeepAlive,
    OpenTexts,
    Progress,
    ProviderError,
    Starting,
    TextKind,
    UnknownFrame,
    ignored,
    mcp_failed,
    translate_frame,
)

from . import frames as f
from .failures import Retries, failure_of
from .meters import Meters
from .tools import Call, Plan, completed, started
from .turns import ModelChosen, Output, Turns

COMPACTED = "Claude Code summarised the conversation so far."
_STOPPED_BY_HOOK = ("hook_stopped", "stop_hook_prevented")


@dataclass(frozen=True)
class _Streaming:
    """A block of text or thinking that has begun to arrive."""

    item_id: str
    kind: TextKind
    message_id: str


@dataclass
class _Run:
    """What has happened since the last `result`."""

    has_text: bool = False
    api_error: str = ""
    command_error: str = ""
    hook_refusal: str = ""
    replaying: bool = False
    """After a compaction Claude sends the slash commands' output that it has kept once more."""


class Translator:
    def __init__(self, *, api_name: str = "the model API", fast_mode: bool = False, resumable: bool = True) -> None:
        self.turns = Turns()
        self.meters = Meters()
        self.model = ""
        self.permission_mode = ""
        self.compactions = 0
        self.servers: list[str] = []
        self.background_tasks: set[str] = set()
        self.denied: set[str] = set()
        """Tool calls that were refused. Older releases report them as failed."""
        self._retries = Retries(api_name)
        self._wants_fast_mode = fast_mode
        self._resumable = resumable
        self._session_id = ""
        self._checkpoint = ""
        self._message_id = ""
        self._items = 0
        self._texts = OpenTexts()
        self._streaming: _Streaming | None = None
        self._calls: dict[str, Call] = {}
        self._plan = Plan()
        self._run = _Run()
        self._failed_servers: set[str] = set()

    def feed(self, raw: f.Json) -> list[Output]:
        outputs = translate_frame("claude", raw, f.model_of(raw), self._translate)
        return [routed for output in outputs for routed in self.turns.route(output)]

    def _translate(self, frame: Frame) -> Iterator[Output]:
        match frame:
            case f.StreamEvent():
                yield from self._progress()
                if not frame.parent_tool_use_id:
                    yield from self._stream_event(frame.event)
            case f.CommandLifecycle():
                yield from self.turns.message_moved(frame.command_uuid, frame.state)
            case f.Init():
                yield from self._init(frame)
            case f.Assistant():
                yield from self._assistant(frame)
            case f.User():
                yield from self._user(frame)
            case f.PermissionDenied():
                self.denied.add(frame.tool_use_id)
            case f.Result():
                yield from self._result(frame)
            case f.Status():
                self.permission_mode = frame.permission_mode or self.permission_mode
                if frame.status == "requesting":
                    yield from self.turns.read_steers()
            case f.ApiRetry():
                yield self._retries.add(frame)
            case f.ThinkingTokens():
                yield from self._progress()
            case f.RateLimitEvent():
                yield from self.meters.quotas(frame.rate_limit_info)
            case f.BackgroundTasksChanged():
                self.background_tasks = {task.task_id for task in frame.tasks}
                yield KeepAlive(not self._resumable or any(not task.ambient for task in frame.tasks))
            case f.TaskStarted():
                if self.turns.active and not frame.parent_task_id:
                    self.turns.tasks.add(frame.task_id)
            case f.TaskNotification():
                is_news = frame.status != "stopped" and not frame.summary_is_report
                if is_news and frame.tool_use_id and frame.tool_use_id not in self._calls:
                    yield p.ToolOutput(item_id=frame.tool_use_id, text=frame.summary + "\n")
            case f.CompactBoundary():
                self.compactions += 1
                self._run.replaying = True
                self.meters.last_request = f.Tokens(input_tokens=frame.compact_metadata.post_tokens)
                yield p.Notice(code="context_compacted", message=COMPACTED)
            case f.ConversationReset():
                self._checkpoint = ""
                self.meters = Meters()
                yield p.Notice(code="context_cleared", message="Claude Code began a new conversation.")
            case f.LocalCommandOutput():
                yield from self._whole("message", frame.content, "")
            case f.Announcement():
                yield from self._announcement(frame)
            case f.HookStarted():
                if not self._session_id:
                    yield Starting(f"a {frame.hook_event} hook")
            case f.HookResponse() if frame.outcome != "success":
                raise UnknownFrame

    def _progress(self) -> Iterator[Output]:
        if self._retries.pending:
            self._retries.reset()
            yield Progress()

    def _init(self, frame: f.Init) -> Iterator[Output]:
        yield from self.turns.run_began()
        self.model = frame.model or self.model
        self.permission_mode = frame.permission_mode or self.permission_mode
        # The id is not reported sooner: a conversation, a fork too, has no transcript until its first prompt.
        if frame.session_id not in ("", self._session_id):
            self._session_id = frame.session_id
            yield Continuation(self._session_id)
            if not self._resumable:
                yield KeepAlive(True)
        self.servers = [server.name for server in frame.mcp_servers]
        failed = {server.name for server in frame.mcp_servers if server.status == "failed"}
        for name in sorted(failed - self._failed_servers):
            yield mcp_failed(name)
        self._failed_servers = failed

    def _stream_event(self, event: f.ApiEvent) -> Iterator[Output]:
        if event.type == "content_block_delta" and event.delta:
            yield from self._delta("message", event.delta.text)
            yield from self._delta("reasoning", event.delta.thinking)
        elif event.type == "content_block_start":
            yield from self._close_streaming()
        elif event.type == "message_start" and event.message:
            yield from self._close_streaming()
            yield from self.turns.read_steers()
            self._message_id = event.message.id
            self.meters.last_request = event.message.usage
        elif event.type == "message_delta" and event.usage:
            self.meters.update_last_request(event.usage)
            yield from self.meters.during(self._message_id, self.meters.last_request)

    def _delta(self, kind: TextKind, text: str) -> Iterator[Output]:
        if not text:
            return
        if not self._streaming or self._streaming.kind != kind:
            yield from self._close_streaming()
            self._streaming = _Streaming(self._new_id(), kind, self._message_id)
        yield self._texts.add(kind, self._streaming.item_id, text)

    def _close_streaming(self) -> Iterator[Output]:
        """Ends a block whose stream broke off."""
        self._streaming = None
        yield from self._texts.close_all()

    def _whole(self, kind: TextKind, text: str, message_id: str) -> Iterator[Output]:
        streaming = self._streaming
        if streaming and (streaming.kind, streaming.message_id) == (kind, message_id):
            self._streaming = None
            yield from self._texts.close(kind, streaming.item_id, text)
        elif text:
            yield from self._close_streaming()
            yield from self._texts.close(kind, self._new_id(), text)

    def _new_id(self) -> str:
        self._items += 1
        return f"block-{self._items}"

    def _assistant(self, frame: f.Assistant) -> Iterator[Output]:
        message = frame.message
        if frame.parent_tool_use_id:
            yield from self._progress()
            yield from self._subagent(frame)
        elif frame.error:
            self._run.api_error = frame.error  # The result repeats its text.
        elif message.model == "<synthetic>":
            yield from self._command_output(frame)
        else:
            yield from self._progress()
            self._checkpoint = frame.uuid
            self._run.api_error = ""
            self._run.replaying = False
            if message.id != self._message_id:
                self.meters.last_request = message.usage
                yield from self.meters.during(message.id, message.usage)
            yield from self._answer(frame)

    def _answer(self, frame: f.Assistant) -> Iterator[Output]:
        message = frame.message
        for block in message.content:
            if block.type == "tool_use":
                yield self._tool_started(block, frame)
            elif block.type == "thinking":
                yield from self._whole("reasoning", block.thinking, message.id)
            elif block.type == "text":
                self._run.has_text |= bool(block.text.strip())
                yield from self._whole("message", block.text, message.id)

    def _subagent(self, frame: f.Assistant) -> Iterator[Output]:
        parent = frame.parent_tool_use_id
        if self.turns.active:
            yield from self.meters.during(frame.message.id, frame.message.usage)
        for block in frame.message.content:
            if block.type == "tool_use":
                tool = self._tool_started(block, frame)
                yield tool if self.turns.active else p.ToolOutput(item_id=parent, text=tool.title + "\n")
            elif block.type == "text":
                yield p.ToolOutput(item_id=parent, text=block.text + "\n")

    def _command_output(self, frame: f.Assistant) -> Iterator[Output]:
        """Claude Code wrote this message itself, mostly in reply to a slash command."""
        if self._run.replaying:
            return
        outcome, command = frame.local_command_outcome.kind, frame.local_command_run
        if outcome == "failed":
            self._run.command_error = "\n".join(block.text for block in frame.message.content) or "The command failed."
            return
        if command and command.command == "model" and command.args.strip() and not outcome:
            yield ModelChosen(command.args.strip())
        yield from self._answer(frame)

    def _tool_started(self, block: f.Block, frame: f.Assistant) -> p.ToolStarted:
        call = self._calls[block.id] = Call(block.name, block.input, self.servers)
        event = started(call, block.id)
        event.parent_item_id = frame.parent_tool_use_id or None
        event.started_at = p.timestamp(frame.timestamp.timestamp()) if frame.timestamp else None
        return event

    def _user(self, frame: f.User) -> Iterator[Output]:
        for block in frame.message.content:
            if block.type != "tool_result" or not (call := self._calls.pop(block.tool_use_id, None)):
                continue
            ending = next((each for each in frame.tool_result_meta if each.id == block.tool_use_id), f.ToolEnding())
            event = completed(call, block, frame.tool_use_result, ending, denied=block.tool_use_id in self.denied)
            self.denied.discard(block.tool_use_id)
            yield event
            if not frame.parent_tool_use_id:
                self._checkpoint = frame.uuid
                if event.status == "completed" and (plan := self._plan.after(call, frame.tool_use_result)):
                    yield plan

    def _announcement(self, frame: f.Announcement) -> Iterator[Output]:
        message = frame.content or frame.text
        if not message:
            raise UnknownFrame
        if not frame.prevent_continuation:
            code = "model_changed" if frame.subtype.endswith("fallback") else "provider_message"
            yield p.Notice(code=code, message=message)
        elif not self._run.replaying:
            self._run.hook_refusal = message
            self.turns.block_steer()

    def _result(self, frame: f.Result) -> Iterator[Output]:
        run, self._run = self._run, _Run()
        self._retries.reset()
        yield from self._close_streaming()
        yield from self.meters.after(frame, self.model)
        if self._checkpoint:
            yield Checkpoint(self._checkpoint)
        if self._wants_fast_mode and frame.fast_mode_state == "off":
            self._wants_fast_mode = False
            reason = frame.fast_mode_disabled_reason or f"{self.model} does not have it"
            yield ignored(f"fast_mode is off: {reason}.")

        # Claude calls the run a success after a failed slash command, a blocked prompt and an empty answer too.
        failure = None
        if frame.is_error:
            failure = failure_of(frame, run.api_error, self.meters.exhausted_until)
        elif run.command_error and not frame.num_turns:
            failure = ProviderError("other", run.command_error)
        elif run.hook_refusal and not frame.num_turns:
            # As a failure, the prompt would be told to the model again in the next handoff.
            yield p.Notice(code="prompt_blocked", message=run.hook_refusal)
        elif run.hook_refusal or frame.terminal_reason in _STOPPED_BY_HOOK:
            yield p.Notice(code="provider_message", message=run.hook_refusal or "A hook ended the turn.")
        elif frame.num_turns and frame.user_message_uuids and not run.has_text:
            yield p.Notice(code="answer_empty", message="The model ended the turn with an empty answer.")
        yield from self.turns.run_ended(frame.user_message_uuids, failure)
