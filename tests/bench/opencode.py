"""OpenCode driven directly, in its two ways."""

import json
import re
import subprocess
from http.client import HTTPConnection

from tests.bench.drivers import Pipe


class OpenCodeServer(Pipe):
    def __init__(self, place):
        super().__init__(place, place.rig.executable, "serve", "--hostname", "127.0.0.1", "--port", "0")
        while not (listening := re.search(rb"listening on http://\S+:(\d+)", line := self.process.stdout.readline())):
            assert line, "OpenCode exited"
        self._port = int(listening[1])
        self._session_id = json.load(self._request("POST", "/session", {"title": "bench"}))["id"]
        self._events = self._request("GET", "/event")

    def _request(self, method, path, body=None):
        connection = HTTPConnection("127.0.0.1", self._port)
        connection.request(method, path, body and json.dumps(body), {"content-type": "application/json"})
        return connection.getresponse()

    def turn(self):
        prompt = {"parts": [{"type": "text", "text": "hi"}]}
        self._request("POST", f"/session/{self._session_id}/prompt_async", prompt).close()
        for awaited in (b'"step-finish"', b'"session.idle"'):
            next(line for line in self._events if awaited in line)


class OpenCodeRuns:
    def __init__(self, place):
        self._place, self._options = place, ["--title", "bench"]

    def turn(self):
        argv = [self._place.rig.executable, "run", "--format", "json", *self._options]
        options = {"env": self._place.env, "cwd": self._place.workspace, "capture_output": True, "check": True}
        output = subprocess.run(argv, input=b"hi", **options).stdout
        self._options = ["--session", json.loads(output.splitlines()[0])["sessionID"]]
