"""Any agent that speaks the Agent Client Protocol."""

import os
import shutil
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from hostler import protocol as p
from hostler.sdk import Conversation, Host, InstructionSpec, Launch, Provider

from .config import AcpConfig
from .conversation import AcpConversation
from .launch import CAPABILITIES
from .translate import Translator


class Acp(Provider[AcpConfig]):
    name = "acp"
    title = "ACP agent"
    config_model = AcpConfig
    capabilities = CAPABILITIES
    instructions = InstructionSpec(byte_cap=256 * 1024, lists_skills=True)

    def executable(self, config: AcpConfig, env: Mapping[str, str]) -> str:
        if not config.command:
            problem = 'Set provider_config.command to the command that starts the agent, such as ["opencode", "acp"].'
        elif found := shutil.which(os.path.expanduser(config.command[0]), path=env.get("PATH")):  # noqa: PTH111
            return str(Path(found).absolute())
        else:
            problem = (
                f"The ACP agent {config.command[0]!r} is not an executable file, nor on PATH. Install it, or correct "
                "provider_config.command, which has one item for each argument."
            )
        raise p.HostlerError("provider_not_installed", problem)

    async def version(self, config: AcpConfig, env: Mapping[str, str]) -> None:
        """The program may be `npx` or `python`, whose version says nothing about the agent."""

    def open(self, launch: Launch[AcpConfig], host: Host) -> AbstractAsyncContextManager[Conversation]:
        config = launch.config
        argv = [self.executable(config, launch.env), *(config.command or [])[1:], *launch.custom_args]
        choices = {"mode": config.mode, "model": launch.model, "effort": launch.effort}
        return AcpConversation.open(argv, launch, host, Translator(self.name, resumed=bool(launch.resume)), choices)
