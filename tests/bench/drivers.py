"""The leanest clients that will do, so that neither side pays for its client."""

import itertools
import json
import subprocess
import sys
from contextlib import closing

import psutil
from hostler.testing import clean_env
from hostler.testing.processes import is_alive

HOSTLER = [sys.executable, "-m", "hostler"]


class Place:
    """A private HOME, and a workspace of 20 files."""

    def __init__(self, folder, stack):
        self.stack = stack
        self.user_home, self.workspace = folder / "home", folder / "work"
        self.user_home.mkdir(parents=True)
        self.workspace.mkdir()
        for number in range(20):
            (self.workspace / f"file{number}.txt").write_text(f"{number}\n")
        self.env = clean_env(self.user_home)
        self.config = {"workspace": str(self.workspace), "provider": "mock"}

    def rigged(self, rig):
        self.rig = self.stack.enter_context(closing(rig(self.user_home)))
        # The tests turn off Bun's optimiser and collector, which no user does.
        self.env |= {name: value for name, value in self.rig.env().items() if not name.startswith("BUN_")}
        self.config |= self.rig.config()
        return self


class Bench:
    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        self._numbers = itertools.count()

    def place(self):
        return Place(self.folder / str(next(self._numbers)), self.stack)


class Pipe:
    """A process that speaks one JSON message a line."""

    def __init__(self, place, *argv):
        self.place = place
        self.process = subprocess.Popen(
            argv,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=place.env,
            cwd=place.workspace,
        )
        self._ids = itertools.count(1)
        place.stack.callback(self.close)

    def write(self, body):
        self.process.stdin.write(body + b"\n")

    def read(self):
        return json.loads(self.process.stdout.readline())

    def post(self, **message):
        self.write(json.dumps(message).encode())
        self.process.stdin.flush()

    def send(self, method, /, **params):
        self.post(jsonrpc="2.0", id=(id := next(self._ids)), method=method, params=params)
        return id

    def until(self, matches):
        while not matches(message := self.read()):
            pass
        return message

    def call(self, method, /, **params):
        id = self.send(method, **params)
        reply = self.until(lambda message: message.get("id") == id and "method" not in message)
        assert "result" in reply, reply
        return reply["result"]

    def family(self):
        process = psutil.Process(self.process.pid)
        return [process, *process.children(recursive=True)]

    def close(self):
        if self.process.poll() is None:
            family = self.family()
            self.process.stdin.close()
            for process in filter(is_alive, psutil.wait_procs(family, timeout=3)[1]):
                process.kill()
        self.process.stdout.close()


def event_type(message):
    return message["params"]["event"]["type"] if message.get("method") == "session/event" else None


class Hostler(Pipe):
    def __init__(self, place):
        super().__init__(place, *HOSTLER, "serve")
        self.call("initialize")

    def spawn(self, **config):
        self.session_id = self.call("session/spawn", config=self.place.config | config)["session"]["session_id"]
        return self

    def until_event(self, type):
        return self.until(lambda message: event_type(message) == type)["params"]["event"]

    def prompt(self, text="hi", session_id=None):
        self.send("turn/start", session_id=session_id or self.session_id, input=[{"type": "text", "text": text}])

    def turn(self, text="hi"):
        self.prompt(text)
        end = self.until_event("turn_completed")
        assert end["status"] == "completed", end


class CodexServer(Pipe):
    def __init__(self, place):
        super().__init__(place, place.rig.executable, "app-server")
        self.call("initialize", clientInfo={"name": "bench", "version": "1"})
        self.post(method="initialized")

    def spawn(self, instructions, sandbox="read-only"):
        options = {"cwd": str(self.place.workspace), "sandbox": sandbox, "approvalPolicy": "on-request"}
        self.thread_id = self.call("thread/start", developerInstructions=instructions, **options)["thread"]["id"]
        return self

    def turn(self):
        self.send("turn/start", threadId=self.thread_id, input=[{"type": "text", "text": "hi"}])
        end = self.until(lambda message: message.get("method") == "turn/completed")
        assert end["params"]["turn"]["status"] == "completed", end


class ClaudeStream(Pipe):
    def __init__(self, place):
        formats = ["--input-format", "stream-json", "--output-format", "stream-json"]
        super().__init__(place, place.rig.executable, "-p", *formats, "--verbose", "--include-partial-messages")

    def turn(self):
        self.post(type="user", message={"role": "user", "content": "hi"})
        end = self.until(lambda message: message["type"] == "result")
        assert not end["is_error"], end


class AcpAgent(Pipe):
    def __init__(self, place, *argv):
        super().__init__(place, *argv)
        self.call("initialize", protocolVersion=1, clientCapabilities={})
        self.session_id = self.call("session/new", cwd=str(place.workspace), mcpServers=[])["sessionId"]

    def turn(self):
        end = self.call("session/prompt", sessionId=self.session_id, prompt=[{"type": "text", "text": "hi"}])
        assert end["stopReason"] == "end_turn", end


class LspFace(Pipe):
    def __init__(self, place):
        super().__init__(place, *HOSTLER, "lsp")
        capabilities = {"window": {"workDoneProgress": True, "showDocument": {"support": True}}}
        options = {"rootUri": place.workspace.as_uri(), "initializationOptions": {"provider": "mock"}}
        self.call("initialize", capabilities=capabilities, **options)

    def write(self, body):
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

    def read(self):
        length = int(self.process.stdout.readline().split(b":")[1])
        message = json.loads(self.process.stdout.read(len(b"\r\n") + length))
        if "id" in message and "method" in message:
            self.post(id=message["id"], result={"success": True})
        return message

    def turn(self):
        self.send("workspace/executeCommand", command="hostler.ask", arguments=["hi"])
        self.until(lambda message: message.get("method") == "window/showDocument")
