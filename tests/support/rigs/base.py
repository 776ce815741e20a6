"""What the rigs of the real CLIs share."""

import os
from typing import ClassVar

from hostler.testing import ModelRig, clean_env

from tests.support.clis import CLI_BIN, cli_path
from tests.support.model import ScriptedModel


class CliRig(ModelRig):
    """A pinned CLI on the server's PATH, and a scripted model at `self.model.url` to point it at."""

    cli: ClassVar[str]

    def __init__(self, user_home):
        super().__init__(user_home)
        self.executable = cli_path(self.cli)
        self.model = ScriptedModel()

    def env(self):
        return {"PATH": os.pathsep.join([str(CLI_BIN), clean_env(self.user_home)["PATH"]])}

    def close(self):
        self.model.close()

    def script(self, *replies):
        self.model.script(*replies)

    def received(self):
        return [request.text for request in self.model.requests]

    def received_headers(self):
        return "\n".join(self.model.requests[-1].headers.values())

    def received_effort(self):
        body = self.model.requests[-1].body
        return body.get("reasoning_effort") or (body.get("reasoning") or body.get("output_config") or {}).get("effort")
