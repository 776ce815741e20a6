"""`hostler completion`, in the real shells."""

import shutil
from pathlib import Path

import pytest

from tests.cli.terminal import Terminal

SHELLS = {
    "bash": (["--norc"], 'eval "$(hostler completion bash)"'),
    "zsh": (["-f"], 'autoload -U compinit; compinit -uD; eval "$(hostler completion zsh)"'),
    "fish": (["--no-config"], "set fish_autosuggestion_enabled 0; hostler completion fish | source"),
}


@pytest.mark.parametrize("name", ["bash", *(pytest.param(name, marks=pytest.mark.slow) for name in ("zsh", "fish"))])
def test_tab_completes_commands_options_and_their_values(user, server, mock_config, workspace, name):
    assert shutil.which(name), f"{name} is missing: apt install {name}"
    session = server.spawn(mock_config())
    session.call("session/rename", title="$(touch ran) `touch ran`: \x1b[2J")
    (workspace / "my notes.md").touch()
    options, set_up = SHELLS[name]
    env = user.env | {"PATH": f"{Path(user.program).parent}:{user.env['PATH']}"}
    shell = Terminal([name, *options], env, workspace)
    user.cleanup.callback(shell.close)
    shell.press(f"{set_up}; echo set''up\r")
    shell.sees("setup")

    line = ""
    for typed, completed in [
        ("hostler ru", "hostler run"),
        ("--prov", " --provider"),
        ("mo", " mock"),
        ("--file my", r" --file my\ notes.md"),
        (f"--resume {session.id[:2]}", f" --resume {session.id[:8]}"),
    ]:
        shell.press(f"{typed}\t")
        line += completed
        shell.awaits(line)
    assert not (workspace / "ran").exists()
