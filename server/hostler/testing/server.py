"""Drives a real `hostler serve` process from a synchronous test, in raw JSON."""

import contextlib
import itertools
import json
import os
import shutil
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, Self, TypeVar

import psutil

from hostler.platform.environment import system_variables
from hostler.testing.processes import command_line, expect_gone, is_alive
from hostler.testing.promises import Json, check_promises, open_turns
from hostler.testing.session import Session
from hostler.testing.traffic import check_traffic
from hostler.testing.waiting import PATIENCE_SECONDS, eventually

T = TypeVar("T")

_CURSOR_METHODS = {"session/resume", "events/subscribe", "events/unsubscribe"}


def clean_env(user_home: Path) -> dict[str, str]:
    """An environment with none of the developer's logins, keys or settings."""
    tools = [str(Path(path).parent) for name in ("node", "git") if (path := shutil.which(name))]
    env = {"HOME": str(user_home), "LANG": "C.UTF-8", "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}
    if sys.platform == "win32":
        tools += [str(Path(path).parent) for name in ("pwsh", "powershell", "cmd") if (path := shutil.which(name))]
        env |= system_variables() | {"USERPROFILE": str(user_home)}
        env |= {"APPDATA": str(user_home / "AppData/Roaming"), "LOCALAPPDATA": str(user_home / "AppData/Local")}
    else:
        tools += ["/usr/bin", "/bin"]
        env["SHELL"] = "/bin/bash"
    if sys.platform == "darwin":
        env["TERM"] = "dumb"  # Without one the server would ask the login shell for its PATH.
    return env | {"PATH": os.pathsep.join(dict.fromkeys(tools))}


class RpcError(Exception):
    def __init__(self, error: Json) -> None:
        super().__init__(json.dumps(error))
        self.error = error


class Server:
    """An initialized server whose home is by default `user_home/.hostler`. Closing it checks all that it said."""

    launcher: Sequence[str] = ()
    """A command that sets something up and then executes the server in its own place, such as `nsenter`."""

    def __init__(
        self, user_home: Path, env: Mapping[str, str] | None = None, *, home: Path | None = None, **initialize: Any
    ) -> None:
        self.user_home = user_home
        self.home = home or user_home / ".hostler"
        plugins = {name: value for name, value in os.environ.items() if name == "PYTHONPATH"}
        self.env = clean_env(user_home) | plugins | dict(env or {})
        self.notifications: list[Json] = []
        self._initialize = initialize
        self._ids = itertools.count(1)
        self._methods: dict[int, str] = {}
        self._responses: dict[int, Json] = {}
        self._entries: dict[str, dict[int, Json]] = defaultdict(dict)
        self._log: list[str] = []
        self._faults: list[str] = []
        self._news = threading.Condition()
        self.start()

    def start(self) -> None:
        command = [*self.launcher, sys.executable, "-m", "hostler", "serve", "--home", str(self.home)]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=self.env, cwd=self.user_home)
        assert self.process.stdin
        self._stdin = self.process.stdin
        self._ended = False
        self._cursors: dict[str, int] = {}
        self._readers = [
            threading.Thread(target=self._read_messages, args=(self.process.stdout,), daemon=True),
            threading.Thread(target=self._read_log, args=(self.process.stderr,), daemon=True),
        ]
        for reader in self._readers:
            reader.start()
        self.info = self.call("initialize", **self._initialize)

    def send(self, method: str, /, **params: Any) -> int:
        """Send a request without waiting. Returns the id to give to `result`."""
        request_id = next(self._ids)
        self._methods[request_id] = method
        request = {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}
        self._stdin.write(json.dumps(request).encode() + b"\n")
        self._stdin.flush()
        return request_id

    def result(self, request_id: int) -> Any:
        response = self.wait(lambda: self._responses.get(request_id), f"the answer to {self._methods[request_id]}")
        if "error" in response:
            raise RpcError(response["error"])
        return response["result"]

    def call(self, method: str, /, **params: Any) -> Any:
        return self.result(self.send(method, **params))

    def error(self, method: str, /, **params: Any) -> Json:
        """The error object of a call that must fail."""
        try:
            result = self.call(method, **params)
        except RpcError as failure:
            return failure.error
        raise AssertionError(f"{method} did not fail: {result}")

    def spawn(self, config: Mapping[str, Any] | None = None, /, **params: Any) -> Session:
        if config is not None:
            params["config"] = config
        return Session(self, self.call("session/spawn", **params)["session"])

    def wait(self, check: Callable[[], T | None], what: str = "the condition") -> T:
        """Call `check` after each message from the server until it returns something true, and return that."""
        with self._news:
            self._news.wait_for(lambda: check() or self._ended, PATIENCE_SECONDS)
            if found := check():
                return found
            reason = "the server exited while waiting" if self._ended else "gave up waiting"
            recent = "\n".join(f"{each['params']!r:.400}" for each in self.notifications[-15:])
        raise AssertionError(f"{reason} for {what}\nlast notifications:\n{recent}\nlog:\n{self.log[-4000:]}")

    def entries(self, session_id: str) -> list[Json]:
        with self._news:
            return [entry for _, entry in sorted(self._entries[session_id].items())]

    def journal(self, session_id: str) -> list[Json]:
        """Everything that `events/read` has for the session."""
        journal: list[Json] = []
        while True:
            page = self.call("events/read", session_id=session_id, after_seq=journal[-1]["seq"] if journal else 0)
            journal += page["events"]
            if not page["has_more"]:
                return journal

    @property
    def log(self) -> str:
        return "".join(self._log)

    def descendants(self) -> list[psutil.Process]:
        return psutil.Process(self.process.pid).children(recursive=True)

    def provider_processes(self) -> list[psutil.Process]:
        """The providers' CLIs and all that they run, without the reapers that hostler puts above them."""
        reapers = [process for process in self.descendants() if "reaper.py" in command_line(process)]
        found: list[psutil.Process] = []
        for reaper in reapers:
            with contextlib.suppress(psutil.NoSuchProcess):
                found += [each for each in reaper.children(recursive=True) if each not in found]
        return [process for process in found if is_alive(process) and process not in reapers]

    def stop(self) -> None:
        """Close its stdin. It must exit 0 and leave no process."""
        assert self._end(self._stdin.close) == 0, self.log

    def terminate(self) -> None:
        """SIGTERM. It must exit 0 and leave no process."""
        assert self._end(self.process.terminate) == 0, self.log

    def kill(self) -> None:
        """SIGKILL. It must leave no process."""
        self._end(self.process.kill)

    def restart(self) -> None:
        """Stop it if it runs, and start another on the same home, with `env` as it is now."""
        if self.process.poll() is None:
            self.stop()
        self.start()

    def close(self) -> None:
        """Check the stream's promises for each session that it streamed, and all traffic against the schema."""
        try:
            if self._entries and self.process.poll() is not None:
                self.start()
            for session_id in list(self._entries):
                self._check_session(session_id)
        finally:
            if self.process.poll() is None:
                self.stop()
            print(self.log, end="", file=sys.stderr)
        assert not self._faults
        check_traffic([(self._methods[key], each) for key, each in self._responses.items()], self.notifications)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _check_session(self, session_id: str) -> None:
        live = self.entries(session_id)
        try:
            journal = self.journal(session_id)
        except RpcError as failure:
            if failure.error.get("data", {}).get("type") == "not_found":  # The test deleted it.
                return
            raise
        if open_turns(journal):
            self.call("session/stop", session_id=session_id)
            eventually(lambda: not open_turns(self.journal(session_id)), "session/stop to end every turn")
            journal = self.journal(session_id)
        check_promises(journal)
        for entry in live:
            assert journal[entry["seq"] - 1 : entry["seq"]] == [entry], "the replay differs from the live stream"

    def _end(self, how: Callable[[], None]) -> int:
        descendants = self.descendants() if self.process.poll() is None else []
        how()
        try:
            return self.process.wait(PATIENCE_SECONDS)
        finally:
            self.process.kill()
            with contextlib.suppress(BrokenPipeError):
                self._stdin.close()
            expect_gone(descendants)
            for reader in self._readers:
                reader.join(PATIENCE_SECONDS)

    def _read_log(self, stream: IO[bytes]) -> None:
        with stream:
            for line in stream:
                self._log.append(line.decode(errors="replace"))

    def _read_messages(self, stream: IO[bytes]) -> None:
        with stream:
            for line in stream:
                if not line.endswith(b"\n"):  # Cut short by a kill.
                    break
                with self._news:
                    try:
                        self._receive(json.loads(line))
                    except (ValueError, KeyError, TypeError):
                        self._faults.append(f"not a message of the protocol: {line[:400]!r}")
                    self._news.notify_all()
        with self._news:
            self._ended = True
            self._news.notify_all()

    def _receive(self, message: Json) -> None:
        if "id" in message:
            if self._methods[message["id"]] in _CURSOR_METHODS:
                self._cursors.clear()
            elif self._methods[message["id"]] == "session/spawn" and "result" in message:
                self._cursors.pop(message["result"]["session"]["session_id"], None)  # It may be adopted again.
            self._responses[message["id"]] = message
            return
        self.notifications.append(message)
        if message["method"] == "session/event":
            entry = message["params"]
            session_id, seq = entry["session_id"], entry["seq"]
            if seq != self._cursors.get(session_id, seq - 1) + 1:
                self._faults.append(f"seq {seq} came after {self._cursors[session_id]}")
            if self._entries[session_id].setdefault(seq, entry) != entry:
                self._faults.append(f"seq {seq} came twice, with different contents")
            self._cursors[session_id] = seq
