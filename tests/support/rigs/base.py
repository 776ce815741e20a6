"""What the rigs of the real CLIs share."""

import os
from typing import ClassVar

from hostler.testing import ScriptedRig, clean_env

from tests.support.clis import CLI_BIN, cli_path


class CliRig(ScriptedRig):
    """A pinned CLI on the server's PATH."""

    cli: ClassVar[str]

    def __init__(self, user_home):
        self.executable = cli_path(self.cli)
        super().__init__(user_home)

    def env(self):
        return {"PATH": os.pathsep.join([str(CLI_BIN), clean_env(self.user_home)["PATH"]])}
