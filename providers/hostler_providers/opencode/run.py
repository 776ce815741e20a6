"""The `run` transport: one headless process for each turn."""

import base64
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from hostler import protocol as p
from hostler.sdk import (
    Child,
    Continuation,
    Conversation,
    Host,
    Launch,
    LineFraming,
    Prompt,
    ProviderError,
    Starting,
    background,
)

from .calls import Calls
from .config import OpenCodeConfig
from .errors import START_TRIES, lost_database_race
from .launch import Setup
from .npm_wait import start_env
from .parts import Parts
from .runtime import start_runtime
from .sessions import gave_no_answer, lost, open_session
from .translate_run import RunTranslator


@asynccontextmanager
async def open_headless(
    launch: Launch[OpenCodeConfig], setup: Setup, host: Host, capabilities: p.Capabilities
) -> AsyncIterator[Conversation]:
    session_id = launch.resume
    if launch.fork:
        # `opencode run --fork` cannot leave out the later turns.
        host.emit(Starting(setup.start_waits_for))
        async with start_runtime(launch, setup) as runtime:
            session_id = (await open_session(runtime, launch, setup)).id
        host.emit(Continuation(session_id))
    conversation = HeadlessConversation(launch, setup, host, session_id)
    conversation.model = setup.model
    # It does not report what a subagent uses, so it cannot keep to a limit.
    lacking = ("approvals", "questions", "steering", "permissions", "token_limit", "cost_limit", "native_compact")
    conversation.capabilities = capabilities.model_copy(update=dict.fromkeys((*lacking, "slash_commands"), False))
    yield conversation


class HeadlessConversation(Conversation):
    def __init__(self, launch: Launch[OpenCodeConfig], setup: Setup, host: Host, session_id: str | None) -> None:
        self._launch, self._setup, self._host = launch, setup, host
        self._session_id = session_id
        self._just_resumed = bool(launch.resume)

    async def run(self, prompt: Prompt) -> None:
        for _ in range(START_TRIES):
            turn, ended = await self._run_process(prompt)
            if turn.calls or turn.parts.has_output or not lost_database_race(ended):
                break
        if turn.session_missing and self._session_id:
            raise lost(self._session_id)
        if turn.error:
            generic = turn.logged_cause and turn.error.error.message.startswith("Unexpected server error")
            raise ProviderError("other", f"OpenCode failed: {turn.logged_cause}") if generic else turn.error
        # OpenCode also exits with 1 after an overflow that it has recovered from.
        # The code is None while a child of OpenCode, such as an MCP server, is slow to end.
        code = ended.error.exit_code
        if not (code == 0 or (code == 1 and turn.compacted) or (code is None and turn.answered)):
            raise ended
        if self._just_resumed and not turn.parts.has_output:
            raise gave_no_answer()
        self._just_resumed = False
        self._host.emit(*turn.parts.end_turn())

    async def _run_process(self, prompt: Prompt) -> tuple[RunTranslator, ProviderError]:
        launch, setup = self._launch, self._setup
        parts = Parts(Calls(launch.workspace, setup.mcp_servers), setup.context_window)
        turn = RunTranslator(self._session_id, parts, endpoint=setup.endpoint, has_plugin=setup.has_plugin)
        text = prompt.joined if prompt.joined.strip() else "(no text)"  # OpenCode refuses a blank prompt.
        self._host.emit(Starting(setup.start_waits_for))
        try:
            with TemporaryDirectory(dir=launch.scratch) as folder, start_env(setup, isolated=launch.isolated) as env:
                files = [_save(image, Path(folder), number) for number, image in enumerate(prompt.images, 1)]
                argv = setup.run_argv(self._session_id, files)
                async with launch.spawn(argv, env=env, cwd=launch.workspace) as child, background() as tasks:
                    self._follow_log(child, turn)
                    tasks.start_soon(child.send_last, text.encode())
                    ended = await self._follow_output(child, turn)
        finally:
            self._session_id = turn.session_id
            self._host.emit(*turn.refusals())
        return turn, ended

    async def _follow_output(self, child: Child, turn: RunTranslator) -> ProviderError:
        while True:
            try:
                frame = await child.receive()
            except ProviderError as ended:
                if ended.error.kind != "provider_exited":
                    raise
                return ended
            self._host.emit(*turn.feed(frame))
            if turn.summary_loop.error:
                raise turn.summary_loop.error

    def _follow_log(self, child: Child, turn: RunTranslator) -> None:
        lines = LineFraming(1024 * 1024)

        def receive(data: bytes) -> None:
            for line in lines.feed(data):
                if isinstance(line, bytes):
                    self._host.emit(*turn.log(line.decode(errors="replace")))

        child.on_stderr = receive


def _save(image: p.ImageInput, folder: Path, number: int) -> Path:
    file = folder / f"image-{number}.{image.media_type.removeprefix('image/')}"
    file.write_bytes(base64.b64decode(image.data + "=="))
    return file
