import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from hostler.testing import clean_env
from hostler.testing.waiting import PATIENCE_SECONDS
from playwright.sync_api import expect, sync_playwright

from tests.support.detached import end_workers
from tests.support.puppet import plug_in
from tests.support.rigs.codex import CodexRig
from tests.vscode.editor import Editor
from tests.vscode.window import Window

PATIENCE_MS = float(os.environ.get("HOSTLER_TEST_PATIENCE", PATIENCE_SECONDS)) * 1000


@pytest.fixture(scope="session")
def editor(tmp_path_factory):
    editor = Editor(tmp_path_factory.mktemp("editor"))
    yield editor
    editor.close()


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    """One profile for all windows, so that the workbench's code is fetched and compiled once."""
    chromium = shutil.which("chromium")
    assert chromium, "Chromium is missing: apt install chromium"
    home = tmp_path_factory.mktemp("browser")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            home / "profile",
            executable_path=chromium,
            env=clean_env(home),
            args=["--disable-gpu"],
            viewport={"width": 1360, "height": 850},
            permissions=["clipboard-read", "clipboard-write"],
            color_scheme="dark",
        )
        context.set_default_timeout(PATIENCE_MS)
        yield context
        context.close()


@pytest.fixture
def server_env(tmp_path, user_home):
    """The environment of the extension's server, which has the puppet plug-ins."""
    return clean_env(user_home) | plug_in(tmp_path / "plug-ins")


@pytest.fixture
def server(start_server, server_env):
    """A second server on the same home, as another window would have."""
    return start_server(server_env)


@pytest.fixture
def codex(user_home, server_env):
    """The real Codex on a scripted model. No other CLI is on the PATH."""
    rig = CodexRig(user_home)
    (bin := user_home / "bin").mkdir()
    (bin / "codex").symlink_to(rig.executable.resolve())
    server_env["PATH"] = f"{bin}:{server_env['PATH']}"
    yield rig
    rig.close()


@pytest.fixture
def hostler():
    return str(Path(sys.executable).with_name("hostler"))


@pytest.fixture
def open_window(editor, browser, server_env, user_home, workspace, hostler, tmp_path):
    """Opens the workspace: `open_window(settings)`. The window's last look is kept as window.png in `tmp_path`."""
    page = browser.new_page()

    def open_window(settings=None):
        variables = shlex.join(f"{name}={value}" for name, value in server_env.items())
        (program := tmp_path / "hostler").write_text(f'#!/bin/sh\nexec env {variables} {shlex.quote(hostler)} "$@"\n')
        program.chmod(0o755)
        editor.configure({"hostler.serverCommand": shlex.join([str(program), "serve"])} | (settings or {}))
        return Window(page, editor, workspace)

    yield open_window
    page.screenshot(path=tmp_path / "window.png")
    page.close()
    editor.end_windows()
    end_workers(user_home / ".hostler")


@pytest.fixture
def puppet(server, workspace):
    """Makes a stopped session of the provider that runs what `play` makes."""

    def puppet(title, **options):
        options = {"type": "left", **options}
        session = server.spawn({"workspace": str(workspace), "provider": "left", "provider_config": options})
        session.call("session/rename", title=title)
        session.call("session/stop")
        return session

    return puppet
