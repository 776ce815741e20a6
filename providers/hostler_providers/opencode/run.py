"""The `run` transport: one headless process for each turn."""

import base64
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import trio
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
    Retry,
    background,
)

from .config import OpenCodeConfig
from .errors import (
    LONG_WAIT_SECONDS,
    START_TRIES,
    is_unreachable,
    is_used_up,
    lost_database_race,
    retry_kind,
    unreachable,
)
from .launch import Setup
from .parts import Parts
from .runtime import start_runtime
from .sessions import lost, no_work, open_session
from .translate_run import RunTranslator

_EXIT_SECONDS = 1
"""A process that outlasts a failed model call by this long is going to try again."""


@asynccontextmanager
async def open_headless(
    launch: Launch[OpenCodeConfig], setup: Setup, host: Host, capabilities: p.Capabilities
) -> AsyncIterator[Conversation]:
    session_id = launch.resume
    if launch.fork:
        # `opencode run --fork` cannot leave out the later turns.
        async with start_runtime(launch, setup) as runtime:
            session_id = (await open_session(runtime, launch, setup))["id"]
        host.emit(Continuation(session_id))
    conversation = HeadlessConversation(launch, setup, host, session_id)
    conversation.model = setup.model
    conversation.capabilities = capabilities.model_copy(
        update={"approvals": False, "questions": False, "steering": False}
    )
    yield conversation


class HeadlessConversation(Conversation):
    def __init__(self, launch: Launch[OpenCodeConfig], setup: Setup, host: Host, session_id: str | None) -> None:
        self._launch, self._setup, self._host = launch, setup, host
        self._session_id = session_id
        self._unproven = bool(launch.resume)
        self._heard = trio.Event()

    async def run(self, prompt: Prompt) -> None:
        for _ in range(START_TRIES):
            turn, ended = await self._run_process(prompt)
            if turn.calls or turn.parts.worked or not lost_database_race(ended):
                break
        if turn.session_missing and self._session_id:
            raise lost(self._session_id)
        if turn.error:
            generic = turn.logged_cause and turn.error.error.message.startswith("Unexpected server error")
            raise ProviderError("other", f"OpenCode failed: {turn.logged_cause}") if generic else turn.error
        # It exits with 1 also after an overflow that it has recovered from.
        # The code is unknown while what it left running, such as an MCP server, is slow to end.
        code = ended.error.exit_code
        if not (code == 0 or (code == 1 and turn.compacted) or (code is None and turn.answered)):
            raise ended
        if self._unproven and not turn.parts.worked:
            raise no_work()
        self._unproven = False

    async def _run_process(self, prompt: Prompt) -> tuple[RunTranslator, ProviderError]:
        launch, setup = self._launch, self._setup
        turn = RunTranslator(self._session_id, Parts(setup.mcp_servers, setup.context_window))
        try:
            with TemporaryDirectory(dir=launch.scratch) as folder:
                files = [_save(image, Path(folder), number) for number, image in enumerate(prompt.images, 1)]
                argv = setup.run_argv(self._session_id, files)
                async with launch.spawn(argv, env=setup.env, cwd=launch.workspace) as child, background() as tasks:
                    self._follow_log(child, turn)
                    tasks.start_soon(self._watch, child, turn)
                    # OpenCode refuses a prompt with no text.
                    tasks.start_soon(
                        child.send_last, (prompt.joined if prompt.joined.strip() else "(no text)").encode()
                    )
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
            self._heard.set()

    def _follow_log(self, child: Child, turn: RunTranslator) -> None:
        lines = LineFraming(1024 * 1024)

        def receive(data: bytes) -> None:
            for line in lines.feed(data):
                if isinstance(line, bytes):
                    self._host.emit(*turn.log(line.decode(errors="replace")))
            self._heard.set()

        child.on_stderr = receive

    async def _watch(self, child: Child, turn: RunTranslator) -> None:
        """Ends a turn that never begins, or whose next try is far off. OpenCode does not say how far."""

        async def stays(state: tuple[int, str | None], seconds: float) -> bool:
            with trio.move_on_after(seconds):
                while (turn.calls, turn.failed_call) == state:
                    self._heard = trio.Event()
                    await self._heard.wait()
                return False
            return True

        if await stays((0, None), self._launch.handshake_seconds) and not turn.started:
            message = f"OpenCode did not start in {self._launch.handshake_seconds:g} s."
            raise ProviderError("protocol", message, stderr_tail=child.stderr_tail)
        while True:
            state = turn.calls, turn.failed_call
            cause = turn.failed_call
            if turn.loop.error:
                raise turn.loop.error
            if cause and self._launch.api and is_unreachable(cause):
                raise unreachable(self._launch.api.base_url, cause)
            if await stays(state, _EXIT_SECONDS if cause else math.inf) and cause:
                self._host.emit(Retry(retry_kind(cause), cause))
                if is_used_up(cause) or await stays(state, LONG_WAIT_SECONDS):
                    raise ProviderError("rate_limit", cause)


def _save(image: p.ImageInput, folder: Path, number: int) -> Path:
    file = folder / f"image-{number}.{image.media_type.removeprefix('image/')}"
    file.write_bytes(base64.b64decode(image.data + "=="))
    return file
