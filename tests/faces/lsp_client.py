"""A bare LSP client on a real `hostler lsp`. It answers a request only when the test has said how."""

import itertools
import json
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import unquote, urlsplit

from hostler.testing import clean_env
from hostler.testing.waiting import PATIENCE_SECONDS
from lsprotocol import converters, types

CAPABLE = {
    "window": {"workDoneProgress": True, "showDocument": {"support": True}},
    "textDocument": {"codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}}},
}
CONVERTER = converters.get_converter()


def span(start_line, start_column, end_line, end_column):
    return {
        "start": {"line": start_line, "character": start_column},
        "end": {"line": end_line, "character": end_column},
    }


class LspClient:
    def __init__(self, user_home, env=None):
        self.received = []
        self.replies = {
            "window/workDoneProgress/create": {"result": None},
            "window/showDocument": {"result": {"success": True}},
        }
        self._ids = itertools.count(1)
        self._taken = set()
        self._news = threading.Condition()
        self.process = subprocess.Popen(
            [sys.executable, "-m", "hostler", "lsp"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=clean_env(user_home) | (env or {}),
            cwd=user_home,
        )
        threading.Thread(target=self._read, daemon=True).start()

    def initialize(self, folders, options, capabilities=CAPABLE, **params):
        folders = [{"uri": folder.as_uri(), "name": folder.name} for folder in folders]
        self.info = self.call(
            "initialize", capabilities=capabilities, workspaceFolders=folders, initializationOptions=options, **params
        )
        self.notify("initialized")
        return self

    def write(self, data):
        with self._news:
            self.process.stdin.write(data)
            self.process.stdin.flush()

    def post(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

    def notify(self, method, /, **params):
        self.post(method=method, params=params)

    def respond(self, method, params):
        self.post(id=(id := next(self._ids)), method=method, params=params)
        return self.wait(lambda message: "method" not in message and message["id"] == id)

    def call(self, method, /, **params):
        response = self.respond(method, params)
        assert "result" in response, response
        return response["result"]

    def error(self, method, /, **params):
        return self.respond(method, params)["error"]

    def command(self, name, *arguments):
        return self.call("workspace/executeCommand", command=f"hostler.{name}", arguments=arguments)

    def command_error(self, name, *arguments):
        return self.error("workspace/executeCommand", command=f"hostler.{name}", arguments=arguments)

    def open(self, uri, text):
        self.notify("textDocument/didOpen", textDocument={"uri": uri, "languageId": "", "version": 0, "text": text})

    def actions(self, uri, range, **context):
        context = {"diagnostics": [], **context}
        actions = self.call("textDocument/codeAction", textDocument={"uri": uri}, range=range, context=context)
        return {action["title"]: action for action in actions}

    def run_action(self, action):
        return self.call("workspace/executeCommand", **action["command"])

    def wait(self, matches):
        """The oldest matching message that no earlier wait has returned."""

        def find():
            return [n for n, message in enumerate(self.received) if n not in self._taken and matches(message)]

        with self._news:
            assert self._news.wait_for(find, PATIENCE_SECONDS), self.received[-10:]
            self._taken.add(index := find()[0])
            return self.received[index]

    def next(self, method):
        return self.wait(lambda message: message.get("method") == method)

    def message(self):
        return self.next("window/showMessage")["params"]["message"]

    def answer(self):
        return Path(unquote(urlsplit(self.next("window/showDocument")["params"]["uri"]).path)).read_text()

    def choose(self, title):
        request = self.next("window/showMessageRequest")
        assert title is None or {"title": title} in request["params"]["actions"]
        self.post(id=request["id"], result=title and {"title": title})
        return request["params"]

    def events(self, session_id, type):
        events = self.call("hostler/events/read", session_id=session_id, after_seq=0)["events"]
        return [entry["event"] for entry in events if entry["event"]["type"] == type]

    def close(self):
        if self.process.poll() is None:
            with self._news:
                self.replies.clear()
                self.process.stdin.close()
            assert self.process.wait(30) == 0
        for message in self.received:
            if message.get("method") in types.METHOD_TO_TYPES:
                CONVERTER.structure(message, types.METHOD_TO_TYPES[message["method"]][0])

    def _read(self):
        with self.process.stdout as stream:
            while header := stream.readline():
                stream.readline()
                message = json.loads(stream.read(int(header.split(b":")[1])))
                with self._news:
                    if reply := self.replies.get(message.get("method")):
                        self.post(id=message["id"], **reply)
                    self.received.append(message)
                    self._news.notify_all()
