"""Runs a user's shell command where a session's provider runs: in its folder, environment and sandbox."""

from dataclasses import replace

from hostler import protocol as p
from hostler.platform.programs import shell_command
from hostler.sdk import ProviderError
from hostler.store import ProviderHistory
from hostler.text import cut

from .launcher import Launcher
from .secrets import OF_ALL_SESSIONS, learn_config
from .spec import LaunchSpec

_KEPT_BYTES = 4 * p.MAX_TOOL_OUTPUT_BYTES  # Of each end. The cut that is shown lies well away from the first one.


async def run_command(launcher: Launcher, spec: LaunchSpec, command: str) -> p.SessionCheckResult:
    """All that the command starts ends with it, or with the caller's cancellation."""
    learn_config(spec.agent.config)
    kept, dropped = bytearray(), 0

    def keep(data: bytes | bytearray) -> None:
        nonlocal dropped
        kept.extend(data)
        dropped += max(0, len(kept) - 2 * _KEPT_BYTES)
        del kept[_KEPT_BYTES:-_KEPT_BYTES]

    try:
        async with (
            launcher.prepare(replace(spec, tools=[]), ProviderHistory()) as (launch, _, key),
            launch.spawn(shell_command(command, launch.env), env=launch.env, cwd=launch.workspace) as child,
        ):
            child.on_stderr = keep
            OF_ALL_SESSIONS.learn(launch.env, key)
            await child.send_last(b"")
            async for data in child.stdout:
                keep(data)
            exit_code = await child.wait()
    except ProviderError as error:
        raise p.HostlerError("unsupported", f"Cannot run the command. {error}") from None
    output = kept.decode(errors="replace")
    return p.SessionCheckResult(exit_code=exit_code, output=cut(OF_ALL_SESSIONS.mask(output), cut_before=dropped))
