"""The server that the extension carries: the install, what can go wrong in it, and upgrades."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from hostler.testing import Hold, Text, clean_env, eventually
from hostler.testing.processes import command_line, kill_all
from playwright.sync_api import expect

from tests.support.clis import REPOSITORY
from tests.vscode.editor import Editor

pytestmark = pytest.mark.vscode

EXTENSION = REPOSITORY / "clients/vscode"
WHEELHOUSE = REPOSITORY / ".tools/wheelhouse"

INSTALL = """
const { Installer } = require(process.argv[1]);
const installer = new Installer(process.argv[2], process.argv[3], () => {});
installer.install(console.log, new AbortController().signal).then(
  ({ folder }) => console.log(folder), ({ message }) => console.log(message));
"""


def configure_pip(home, *lines):
    """The only places where it looks for packages."""
    (folder := home / ".config/pip").mkdir(parents=True, exist_ok=True)
    (folder / "pip.conf").write_text("\n".join(["[global]", "extra-index-url =", *lines]))


def use_wheelhouse(home):
    assert WHEELHOUSE.exists(), "the wheels are missing: run `make test-vscode`"
    configure_pip(home, "no-index = true", f"find-links = {WHEELHOUSE}")


def use_index(home, listener):
    configure_pip(home, "find-links =", "timeout = 600", f"index-url = http://127.0.0.1:{listener.getsockname()[1]}")


@pytest.fixture(scope="module")
def installer(tmp_path_factory):
    """The installer alone, for Node."""
    bundle = tmp_path_factory.mktemp("installer") / "installer.js"
    options = ["--bundle", "--platform=node", f"--outfile={bundle}", "--log-level=error"]
    subprocess.run(
        [EXTENSION / "node_modules/.bin/esbuild", EXTENSION / "src/server/installer.ts", *options], check=True
    )
    return bundle


@pytest.fixture
def start_install(installer, user_home, tmp_path):
    """As one window would, with only `tmp_path/bin` on its PATH."""
    (tmp_path / "bin").mkdir()
    argv = [shutil.which("node"), "-e", INSTALL, installer, EXTENSION / "bundled", tmp_path / "my sërvers"]
    env = clean_env(user_home) | {"PATH": str(tmp_path / "bin")}
    return lambda: psutil.Popen(argv, env=env, stdout=subprocess.PIPE, text=True)


def outcome(install):
    return install.communicate()[0].splitlines()[-1]


def test_what_python_lacks_is_named(start_install, tmp_path):
    def add_python(name, script):
        (program := tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)

    def describing(minor, has_venv):
        return f"echo '{json.dumps({'path': f'/py{minor}', 'minor': minor, 'hasVenv': has_venv})}'"

    add_python("python", "echo Get Python from the store >&2; exit 9")
    assert outcome(start_install()).startswith("No Python was found")
    add_python("python3", describing(9, True))
    assert outcome(start_install()).startswith("Python 3.9, at `/py9`, is too old. Install Python 3.11 or later")
    add_python("python3.12", describing(12, False))
    assert outcome(start_install()).endswith("run `sudo apt install python3.12-venv`.")
    assert list((tmp_path / "my sërvers").iterdir()) == []


@pytest.mark.slow
def test_after_an_install_that_was_cut_off_two_windows_share_one(start_install, user_home, tmp_path):
    (tmp_path / "bin/python3").symlink_to(sys.executable)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        use_index(user_home, silent)
        cut_off = start_install()
        with silent.accept()[0]:
            kill_all([cut_off, *cut_off.children(recursive=True)])
            cut_off.communicate()
    (half_made,) = (tmp_path / "my sërvers").iterdir()

    use_wheelhouse(user_home)
    first, second = start_install(), start_install()
    folder = Path(outcome(first))
    assert Path(outcome(second)) == folder
    assert set(folder.parent.iterdir()) == {folder, half_made}
    frozen = subprocess.check_output(
        [folder / "bin/python", "-m", "pip", "freeze"], env=clean_env(user_home), text=True
    )
    installed = {line.lower().replace("_", "-").replace(".", "-") for line in frozen.split() if "==" in line}
    assert len(installed) > 20
    assert installed <= set((REPOSITORY / "constraints.txt").read_text().replace(".", "-").split())


@pytest.fixture
def editor(user_home, codex):
    """A new user's editor, whose login shell has Python and Codex on its PATH, and no hostler."""
    (user_home / "bin/python3").symlink_to(os.path.realpath(sys.executable))
    (user_home / ".profile").write_text(f'PATH="{user_home}/bin:$PATH"\n')
    editor = Editor(user_home)
    yield editor
    editor.close()


def look_everywhere(window, setup, name, settings=None):
    """Keeps screenshots of the Setup page: light and dark, narrow and wide."""
    for theme in "Light", "Dark":
        window.editor.configure({"workbench.colorTheme": f"{theme} Modern"} | (settings or {}))
        expect(setup.locator("body")).to_have_class(re.compile(f"vscode-{theme.lower()}"))
        for width in 640, 1360:
            window.page.set_viewport_size({"width": width, "height": 850})
            fits = (
                "body => body.scrollWidth === body.clientWidth && (body.clientWidth < 500) === "
                + str(width < 1000).lower()
            )
            eventually(lambda fits=fits: setup.locator("body").evaluate(fits), "the page to fit")
            window.look(f"setup-{name}-{theme.lower()}-{width}")


@pytest.mark.slow
def test_one_install_and_an_upgrade_beside_a_running_turn(open_window, editor, codex, user_home, workspace):
    def environments():
        return set(user_home.glob("data/User/globalStorage/hostler.hostler/servers/*"))

    window = open_window({"hostler.serverCommand": ""})
    window.show_sidebar()
    window.sidebar.get_by_role("button", name="Set Up hostler").click()
    setup = window.view("text=Set up hostler")
    card = setup.get_by_role("region", name="Server")
    expect(card).to_contain_text("Not installed yet")
    look_everywhere(window, setup, "offer")
    assert not environments()

    with socket.create_server(("127.0.0.1", 0)) as index:
        use_index(user_home, index)
        card.get_by_role("button", name="Install Server").click()
        expect(card.get_by_role("status")).to_contain_text("Downloading")
        look_everywhere(window, setup, "installing")
        card.get_by_role("button", name="Cancel").click()
        expect(card).to_contain_text("Not installed yet")
        eventually(lambda: not environments(), "the cancelled install to be removed")
        assert not [each for each in editor.processes() if " pip " in command_line(each)]
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        use_index(user_home, refusing)
        card.get_by_role("button", name="Install Server").click()
        expect(card.get_by_role("alert")).to_contain_text("Check the network")
        expect(card).to_contain_text("Connection refused")
    look_everywhere(window, setup, "failed")

    use_wheelhouse(user_home)
    card.get_by_role("button", name="Try Again").click()
    expect(card).to_contain_text("Installed by the extension")
    expect(setup.get_by_role("button", name="New Session: Codex")).to_be_visible()
    look_everywhere(window, setup, "ready")
    (old,) = environments()

    codex.configure(f'projects."{workspace}".trust_level = "trusted"')
    codex.script([hold := Hold(), Text("Outlived the upgrade.")])
    setup.get_by_role("button", name="New Session: Codex").click()
    window.chat().send("Take your time")
    eventually(codex.received, "the turn to reach the model")
    (constraints,) = user_home.glob("extensions/hostler.hostler-*/bundled/constraints.txt")
    constraints.write_text(constraints.read_text() + "# The next release.\n")
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        use_index(user_home, refusing)
        window.reload()
    assert [each.cmdline()[0] for each in editor.servers()] == [str(old / "bin/python")]
    window.notifications.get_by_role("button", name="Show Why").click()
    card = window.view("text=Set up hostler").get_by_role("region", name="Server")
    expect(card.get_by_role("alert")).to_contain_text("Check the network")
    window.look("upgrade-failed")

    use_wheelhouse(user_home)
    card.get_by_role("button", name="Try Again").click()
    expect(card).to_contain_text("Installed by the extension")
    window.tab("Take your time").click()
    (new,) = environments() - {old}
    assert [each.cmdline()[0] for each in editor.servers()] == [str(new / "bin/python")]
    hold.release()
    chat = window.chat()
    expect(chat.messages).to_have_text("Outlived the upgrade.")
    expect(chat.finished).to_have_count(1)
    assert (old / "complete").exists()

    window.focus_chat("Take your time")
    window.command("hostler: Open in Terminal")  # This stops the session, and so its worker.
    window.expect_codex_to_show("Outlived the upgrade.")
    eventually(
        lambda: not any(psutil.pid_exists(int(each.name)) for each in old.glob("users/*")), "the old worker's end"
    )
    window.command("hostler: Restart Server")
    eventually(lambda: environments() == {new}, "the old environment to be removed")

    window.command("hostler: Open Setup")
    setup = window.view("text=Set up hostler")
    (on_path := user_home / "bin/hostler").symlink_to(Path(sys.executable).with_name("hostler"))
    window.command("hostler: Restart Server")
    expect(setup.get_by_role("region", name="Server")).to_contain_text(f"Runs as {on_path} serve")
    setup.get_by_role("button", name="Set Command…").click()
    box = window.page.get_by_role("textbox", name="hostler.serverCommand")
    box.fill("/no/such/hostler serve")
    box.press("Enter")
    expect(setup.get_by_role("region", name="Server")).to_contain_text("There is no /no/such/hostler.")
    window.page.locator(".monaco-modal-editor-block").click(position={"x": 5, "y": 400})
    window.command("View: Close Editors in Other Groups")
    look_everywhere(window, setup, "stopped", {"hostler.serverCommand": "/no/such/hostler serve"})
