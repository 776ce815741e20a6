"""Handing a session over to its provider's own terminal UI."""

from dataclasses import replace

from hostler import protocol as p
from hostler.agents import proxy_exception, with_additions_listed
from hostler.agents.session_settings import permissions_of
from hostler.engine.supervisor import Supervisor
from hostler.launch.launcher import Launcher
from hostler.launch.spec import LaunchSpecs
from hostler.platform.programs import direct_command
from hostler.sdk import ProviderError
from hostler.store import Store

from .sessions import SessionsApi


class TerminalApi:
    def __init__(
        self, store: Store, specs: LaunchSpecs, launcher: Launcher, supervisor: Supervisor, sessions: SessionsApi
    ) -> None:
        self._store = store
        self._specs = specs
        self._launcher = launcher
        self._supervisor = supervisor
        self._sessions = sessions

    async def launch(self, params: p.SessionParams) -> p.SessionLaunchResult:
        session = await self._supervisor.current(params.session_id)
        spec = self._specs.current(session)
        provider, config = spec.provider, spec.agent.config
        if spec.isolation:
            raise p.HostlerError("unsupported", "An isolated session cannot be opened outside its sandbox.")
        if (rules := permissions_of(config, session)) and (rules.deny or rules.mode == "read_only"):
            raise p.HostlerError("unsupported", "A CLI's own terminal would keep neither deny rules nor read_only.")
        if not provider.capabilities.terminal:
            raise p.HostlerError("unsupported", f"{provider.title} has no terminal UI.")
        self._sessions.refuse_during_a_turn(session)
        history = self._store.histories.get(session, provider.name)
        if history.state == "new" or not history.continuation:
            raise p.HostlerError("conflict", f"{provider.title} has no conversation here yet. Send a prompt first.")
        try:
            async with self._launcher.prepare(replace(spec, must_ask=False), history) as (launch, _, key):
                if key and launch.api and launch.api.key_env not in launch.env:
                    message = "The terminal takes a key only from endpoint.api_key_env, if that is not in unset_env."
                    raise p.HostlerError("unsupported", message)
                terminal = provider.terminal(launch)
                argv = direct_command(terminal.argv, launch.env)
        except (ProviderError, OSError) as error:
            raise p.HostlerError("unsupported", str(error)) from None
        await self._sessions.stop(params)
        async with self._store.transaction():
            # A fork from the last checkpoint would leave out what is said in the terminal.
            turns = self._store.turns.started_after(session, 0)
            if last := next((turn for turn in turns if turn.provider == provider.name), None):
                self._store.turns.update(session, last.turn_id, checkpoint=None)
        env = {**(config.env or {}), **with_additions_listed(terminal.env, launch.env)}
        if launch.api:
            env |= proxy_exception(launch.api.base_url, launch.env)
        cwd = history.cwd or str(spec.workspace)
        return p.SessionLaunchResult(argv=argv, env=env, unset_env=config.unset_env, cwd=cwd)
