"""A real code-server with the built extension installed."""

import http.client
import json
import shutil
import socket
import subprocess
from contextlib import suppress

import psutil
from hostler.testing import clean_env, eventually
from hostler.testing.processes import command_line, kill_all

from tests.support.clis import REPOSITORY

VSIX = REPOSITORY / "clients/vscode/hostler.vsix"
BIN = REPOSITORY / ".tools/code-server/bin"

# These keep pop-ups, downloads and other extensions out of a test. None may change how a picker, an editor or a web
# view behaves. Auto save is off as on the desktop, and the terminal draws text that a test can read.
QUIET = {
    "chat.disableAIFeatures": True,
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "git.enabled": False,
    "security.workspace.trust.enabled": False,
    "security.workspace.trust.startupPrompt": "never",
    "terminal.integrated.gpuAcceleration": "off",
    "remote.autoForwardPorts": False,
    "workbench.colorTheme": "Dark Modern",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
    "workbench.tips.enabled": False,
}


class Editor:
    def __init__(self, folder):
        assert VSIX.exists() and BIN.exists(), "the extension or code-server is missing: run `make test-vscode`"
        self.home = folder
        self._data = folder / "data"
        self._storage = self._data / "User/globalStorage/hostler.hostler"
        env = clean_env(folder)
        env["PATH"] = f"{BIN}:{env['PATH']}"
        command = [BIN / "code-server", "--extensions-dir", folder / "extensions", "--user-data-dir", self._data]
        subprocess.run([*command, "--install-extension", VSIX], env=env, check=True, capture_output=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}"
        options = ["--auth", "none", "--bind-addr", f"127.0.0.1:{self._port}", "--ignore-last-opened"]
        options += ["--disable-telemetry", "--disable-update-check"]
        with (folder / "log").open("w") as log:
            self._process = psutil.Popen([*command, *options], env=env, stdout=log, stderr=log)
        eventually(self._answers, "code-server")

    def configure(self, settings):
        """Replaces the user's settings. Those of machine scope are read from a file of their own.

        A value of None leaves that setting at its default.
        """
        chosen = {name: value for name, value in (QUIET | settings).items() if value is not None}
        for scope in "User", "Machine":
            (self._data / scope).mkdir(exist_ok=True)
            (self._data / scope / "settings.json").write_text(json.dumps(chosen))

    def processes(self):
        return self._process.children(recursive=True)

    def servers(self):
        """The server commands that the extension runs."""
        children = [child for host in self._extension_hosts() for child in host.children()]
        return [child for child in children if " serve" in command_line(child)]

    def drafts(self):
        with suppress(FileNotFoundError):  # One was removed meanwhile.
            return "".join(path.read_text() for path in self._storage.glob("drafts/*.json"))
        return ""

    def end_windows(self):
        """code-server keeps a closed window's processes for hours, in case it comes back."""
        for host in self._extension_hosts():
            with suppress(psutil.NoSuchProcess):
                kill_all([*host.children(recursive=True), host])
        shutil.rmtree(self._storage, ignore_errors=True)

    def close(self):
        kill_all([*self.processes(), self._process])
        self._process.wait()

    def _extension_hosts(self):
        return [each for each in self.processes() if "type=extensionHost" in command_line(each)]

    def _answers(self):
        assert self._process.poll() is None, (self.home / "log").read_text()
        connection = http.client.HTTPConnection("127.0.0.1", self._port)
        with suppress(OSError):
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200
        return False
