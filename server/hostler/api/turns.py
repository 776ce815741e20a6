"""Prompts, steers, interrupts and answers."""

from contextlib import suppress

import trio

from hostler import protocol as p
from hostler.engine import commands
from hostler.engine.supervisor import Supervisor
from hostler.engine.truncate import MAX_EVENT_BYTES
from hostler.json_schemas import SchemaChecker
from hostler.launch.prompts import prompt_of
from hostler.launch.secrets import learn_config
from hostler.launch.spec import LaunchSpec, LaunchSpecs
from hostler.rpc.codec import to_bytes
from hostler.store import SessionRecord, Store
from hostler.text import compact_instructions

from .feeds import Feeds
from .slash_commands import command_name, commands_of, unknown_command

_START_SECONDS = 30


class TurnsApi:
    def __init__(
        self, store: Store, specs: LaunchSpecs, schemas: SchemaChecker, supervisor: Supervisor, feeds: Feeds
    ) -> None:
        self._schemas = schemas
        self._store = store
        self._specs = specs
        self._supervisor = supervisor
        self._feeds = feeds

    async def start(self, params: p.TurnStartParams) -> p.TurnStartResult:
        schema = params.output_schema
        if schema is not None and (problems := await self._schemas.schema_problems(schema, "/output_schema")):
            raise p.HostlerError.invalid_config(problems)
        if schema is not None and compact_instructions(params.input) is not None:
            raise p.HostlerError.invalid_config([p.Problem(path="/output_schema", message="/compact has no answer")])
        await self._check_command(params)
        prompt = p.UserMessage(input=params.input, output_schema=schema)
        session = await self._ready_for(params.session_id, prompt, params.idempotency_key)
        async with self._store.transaction():
            turn_id = commands.queue(self._store, session, prompt, params.idempotency_key)
        await self._sync(session, turn_id)
        return p.TurnStartResult(turn_id=turn_id)

    async def commands(self, params: p.SessionParams) -> p.SessionCommandsResult:
        spec = self._specs.current(self._store.sessions.get(params.session_id))
        return p.SessionCommandsResult(commands=await commands_of(self._store, spec))

    async def _check_command(self, params: p.TurnSteerParams) -> None:
        if not params.check_command or (name := command_name(params.input)) is None:
            return
        spec = self._specs.current(self._store.sessions.get(params.session_id))
        known = [command.name for command in await commands_of(self._store, spec)]
        if name not in known and spec.provider.capabilities.slash_commands:
            await self._let_provider_start(spec)
            known = [command.name for command in await commands_of(self._store, spec)]
        if name not in known:
            raise unknown_command(name, known)

    async def _let_provider_start(self, spec: LaunchSpec) -> None:
        """Only a provider that has started once has named its commands."""
        store, session = self._store, spec.session
        if store.reports.get(session, spec.provider.name).started:
            return
        await self._supervisor.ensure_running(session)
        with trio.move_on_after(_START_SECONDS):
            while not store.reports.get(session, spec.provider.name).started:
                appended = store.mailbox.next_append(session.key)
                if store.sessions.get(session.session_id).status not in ("stopped", "starting"):
                    return
                await appended.wait()

    async def compact(self, params: p.SessionCompactParams) -> p.TurnStartResult:
        command = p.TextInput(text=f"/compact {params.instructions or ''}".strip())
        return await self.start(p.TurnStartParams(session_id=params.session_id, input=[command]))

    async def steer(self, params: p.TurnSteerParams) -> p.TurnSteerResult:
        await self._check_command(params)
        await self._supervisor.let_turn_begin(params.session_id)
        session = await self._ready_for(params.session_id, p.UserMessage(input=params.input))
        async with self._store.transaction():
            result = commands.steer(self._store, session, params.input)
        await self._sync(session, result.turn_id)
        return result

    async def interrupt(self, params: p.TurnInterruptParams) -> p.Empty:
        session = await self._supervisor.current(params.session_id)
        async with self._store.transaction():
            commands.interrupt(self._store, session, params.turn_id)
        return p.Empty()

    async def respond_to_tool_call(self, params: p.ToolRespondParams) -> p.Empty:
        if (params.output is None) == (params.error is None):
            raise p.HostlerError.invalid_config([p.Problem(path="", message="Give either output or error.")])
        output = [p.TextInput(text=params.output)] if isinstance(params.output, str) else params.output
        resolved = p.ToolResolved.model_validate({"call_id": params.call_id, "output": output, "error": params.error})
        _check_size(resolved, "output")
        session = await self._supervisor.current(params.session_id)
        async with self._store.transaction():
            commands.answer_tool_call(self._store, session, resolved)
        return p.Empty()

    async def _ready_for(
        self, session_id: str, prompt: p.UserMessage, idempotency_key: str | None = None
    ) -> SessionRecord:
        """Every check comes before the prompt is stored, so one that is refused never runs."""
        session = await self._supervisor.current(session_id)
        if idempotency_key is None or not self._store.turns.with_key(session, idempotency_key):
            spec = self._specs.current(session)
            prompt_of(prompt.input, spec, accepted=False)
            if session.title is None:
                learn_config(spec.agent.config)
            _check_size(prompt, "input")
        self._store.disk_reserve.keep()
        self._feeds.subscribe(session, None)
        await self._supervisor.ensure_running(session)
        return session

    async def _sync(self, session: SessionRecord, turn_id: str) -> None:
        """The runner starts the turn during this wait. A turn whose prompt is refused after all is interrupted."""
        try:
            with trio.CancelScope(shield=True):  # The prompt is stored, so it is too late to cancel the request.
                # An idle worker may have exited just before the prompt was stored.
                if (now := self._store.sessions.find(session.session_id)) and now.detached and now.should_run:
                    await self._supervisor.ensure_running(now)
                await self._store.database.sync()
        except p.HostlerError:
            with suppress(p.HostlerError):
                await self.interrupt(p.TurnInterruptParams(session_id=session.session_id, turn_id=turn_id))
            raise


def _check_size(event: p.Event, noun: str) -> None:
    if len(to_bytes(event.to_json())) > MAX_EVENT_BYTES:
        raise p.HostlerError("too_large", f"As an event, the {noun} would be over {MAX_EVENT_BYTES} bytes.")
