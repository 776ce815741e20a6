"""Real editors on the configs in docs/editors.md, as they stand."""

import json
import re
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest
from hostler import protocol as p
from hostler.testing import clean_env
from hostler.testing.processes import expect_gone
from hostler.testing.steps import Text
from hostler.testing.waiting import PATIENCE_SECONDS, eventually

from tests.cli.terminal import Terminal
from tests.support.clis import REPOSITORY
from tests.support.puppet import play, plug_in

pytestmark = pytest.mark.editors

EDITORS = REPOSITORY / ".tools/editors/bin"
ESCAPE = "\x1b[27u"  # A bare escape before another key would be read as Alt.


@pytest.fixture
def env(user_home, codex):
    """A user who has saved both configs, with `hostler`, `ruff` and `codex` on the PATH."""
    page = (REPOSITORY / "docs/editors.md").read_text(encoding="utf-8")
    for language, file in (("lua", "nvim/init.lua"), ("toml", "helix/languages.toml")):
        [config] = re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)
        (path := user_home / ".config" / file).parent.mkdir(parents=True)
        path.write_text(config, encoding="utf-8")
    (user_home / ".hostler").mkdir(mode=0o700)
    return clean_env(user_home) | {"PATH": f"{Path(sys.executable).parent}:{codex.env()['PATH']}"}


def set_up(user_home, provider):
    (user_home / ".hostler/default-provider").write_text(provider)


def run_neovim(env, workspace, tmp_path):
    """It ends by SIGKILL, which the server must not outlive."""
    (workspace / "café.py").write_text("saved = 1\n")
    report, script = tmp_path / "report.json", Path(__file__).with_name("neovim.lua")
    command = [EDITORS / "nvim", "--headless", "-S", script, "-c", "cquit"]
    neovim = subprocess.run(command, env=env | {"REPORT": str(report)}, cwd=workspace, stdin=subprocess.DEVNULL)
    assert neovim.returncode == -signal.SIGKILL
    seen = json.loads(report.read_text())
    with suppress(psutil.NoSuchProcess):
        server = psutil.Process(seen["server"])
        expect_gone([server, *server.children(recursive=True)])
    return seen


def test_neovim_on_the_mock(env, user_home, workspace, tmp_path):
    set_up(user_home, "mock")
    seen = run_neovim(env, workspace, tmp_path)
    assert set(seen["answers"]) == {"echo: Fix the attached diagnostics.", "echo: What is on this line?"}


def test_neovim_on_a_real_cli(env, codex, user_home, workspace, tmp_path):
    set_up(user_home, "codex")
    codex.script([codex.run_command("touch made.txt")], [Text("Fixed.")], [Text("An assignment.")])
    seen = run_neovim(env, workspace, tmp_path)
    assert set(seen["answers"]) == {"Fixed.\n\nChanged files:\n- made.txt", "An assignment."}
    assert "touch made.txt" in seen["prompts"][1]
    first, _, last = codex.received()
    assert 'saved = 1\nprint("😀", unsaved_name)\n' in first
    assert "```\nunsaved_name\n```" in first
    assert "line 2: error: Undefined name (linter)" in first
    assert "lines 1-1 of" in last


def test_neovim_reports_a_save_and_reloads_after_a_revert(env, user_home, workspace, tmp_path):
    async def command(agent):
        agent.emit(p.ToolStarted(item_id="1", kind="command", title="make"))
        await agent.wait_for_file("../go on")
        (agent.workspace / "a.py").write_text("changed = 1\n")
        agent.emit(p.ToolCompleted(item_id="1", status="completed"))

    set_up(user_home, "left")
    (workspace / "a.py").write_text("saved = 1\n")
    env = env | plug_in(tmp_path / "plug-in") | {"PROMPT": play(command)}
    attached = "autocmd LspAttach *.py echo 'attached to' expand('%')"
    with closing(Terminal([EDITORS / "nvim", "-n", "--cmd", attached, "a.py"], env, workspace)) as neovim:

        def run(lua):
            neovim.press(f":lua local c = vim.lsp.get_clients()[1]; {lua}\r")

        neovim.sees("attached to a.py")
        run("c:exec_cmd({command='hostler.ask', arguments={vim.env.PROMPT}})")
        neovim.sees("make")
        neovim.press(":split mine.py\r")
        neovim.sees("attached to mine.py")
        neovim.press(f"imine = 1{ESCAPE}:w\r")
        eventually((workspace / "mine.py").exists, "the save")
        run("c:request_sync('hostler/agent/list'); vim.fn.writefile({}, '../go on')")
        neovim.sees("changed = 1")
        neovim.sees("Changed files:")
        run("c:exec_cmd({command='hostler.revert'})")
        neovim.sees("saved = 1")
    assert (workspace / "mine.py").read_text() == "mine = 1\n"


def test_helix_on_a_real_cli(env, codex, user_home, workspace):
    set_up(user_home, "codex")
    (workspace / "a.py").write_text("\n")
    (workspace / ".helix").mkdir()  # Or Helix takes any folder above that has a `.git` for the root.
    codex.script([codex.run_command("touch made.txt")], [Text("Now fixed.")], [Text("It is not slow.")])
    deadline = time.monotonic() + PATIENCE_SECONDS
    with closing(Terminal([EDITORS / "hx", "a.py"], env, workspace)) as helix:

        def pick(title):
            while True:  # Ruff may be ready long before hostler is.
                helix.press(" a")
                helix.sees("Ruff")
                if title in helix.text:
                    break
                assert time.monotonic() < deadline, helix.text
                helix.press(ESCAPE)
                helix.wait(lambda: "Ruff" not in helix.text, "closed menu")
                time.sleep(0.2)
            menu = [line for line in helix.text.split("\n") if re.search(r"(hostler|Ruff)(:| \()", line)]
            helix.press("\x1b[B" * next(n for n, line in enumerate(menu) if title in line) + "\r")

        def leave_split():
            helix.press(":q\r")
            helix.wait(lambda: "│" not in helix.text, "one view")

        helix.sees("NOR")
        helix.press(f"iunsaved_name{ESCAPE}")
        helix.sees("●")
        helix.press("x")
        pick("hostler: Fix: Undefined name")
        helix.sees("hostler waits for a code action")
        assert "touch made.txt" in helix.text
        leave_split()
        pick("hostler: Allow:")
        helix.sees("Now fixed.")
        assert (workspace / "made.txt").exists()
        assert "Undefined name `unsaved_name`" in codex.received()[0]
        leave_split()
        helix.press(':lsp-workspace-command hostler.ask "why is this slow?"\r')
        helix.sees("It is not slow.")
        processes = psutil.Process(helix.process.pid).children(recursive=True)
        helix.press(":qa!\r")
        assert helix.exit_code() == 0
    expect_gone(processes)
