"""Records home/ from the real CLI, and from the oldest one, which `make test-oldest` installs.

Usage: scripts/loopback-only .venv/bin/python -m tests.providers.codex.record_transcripts
"""

import json
import shutil
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from hostler.testing import Hold, HttpError, RawItem, Reasoning, Text, clean_env
from hostler.testing.contract.stage import png, write
from hostler.testing.mcp_server import mcp_server_config

from tests.providers.recording import ENTER, ESCAPE, Typist, as_lines, rows_of, run_headless
from tests.support.clis import REPOSITORY
from tests.support.rigs.codex import CodexRig, patch, sandboxed

HOME = Path(__file__).with_name("home")
OLDEST = REPOSITORY / ".tools/oldest/node_modules/.bin/codex"


def will_use_tools(rig, work):
    write(work / "old.txt", "one\ntwo\n")
    write(work / "gone.txt", "bye\n")
    (work / "horse.png").write_bytes(png(4))
    edits = ["*** Add File: a.txt", "+one", "*** Delete File: gone.txt", "*** Update File: old.txt", "@@", "-one", "+1"]
    search = {
        "type": "web_search_call",
        "id": "ws",
        "status": "completed",
        "action": {"type": "search", "query": "oats"},
    }
    rig.script(
        [Reasoning("Hm."), Text("First this."), sandboxed("echo out; exit 3")],
        [patch(*edits)],
        [rig.call_mcp_tool("docs", "lookup", {"word": "bay"})],
        [rig.read_image(work / "horse.png")],
        [RawItem(search), Text("All done.")],
    )


class AppServer:
    def __init__(self, process):
        self._process = process
        self.call("initialize", clientInfo={"name": "recorder", "version": "1"}, capabilities={"experimentalApi": True})

    def call(self, method, **params):
        print(json.dumps({"id": 1, "method": method, "params": params}), file=self._process.stdin, flush=True)
        reply = next(frame for frame in map(json.loads, self._process.stdout) if frame.get("id") == 1)
        assert "result" in reply, reply
        return reply["result"]

    def turn(self, thread, method, **params):
        self.call(method, threadId=thread, **params)
        for frame in map(json.loads, self._process.stdout):
            if frame.get("method") == "turn/completed" and frame["params"]["threadId"] == thread:
                return

    def say(self, thread, text):
        self.turn(thread, "turn/start", input=[{"type": "text", "text": text}])


@contextmanager
def app_server(executable, rig, work):
    env, pipe = clean_env(rig.user_home) | rig.env(), subprocess.PIPE
    with subprocess.Popen([executable, "app-server"], env=env, cwd=work, stdin=pipe, stdout=pipe, text=True) as process:
        yield AppServer(process)


def legacy_thread(rig, work):
    with app_server(OLDEST, rig, work) as codex:
        thread = codex.call("thread/start", historyMode="legacy")["thread"]["id"]
        will_use_tools(rig, work)
        codex.say(thread, "Use the old tools.")
        codex.turn(thread, "thread/compact/start")
        codex.say(thread, "A wrong turn.")
        codex.call("thread/rollback", threadId=thread, numTurns=1)
        codex.say(thread, "Kept.")
    return thread


def fork_and_delegate(rig, work, legacy):
    with app_server(rig.executable, rig, work) as codex:
        codex.say(codex.call("thread/fork", threadId=legacy)["thread"]["id"], "In the old fork.")
        thread = codex.call("thread/start")["thread"]["id"]
        rig.will_delegate()
        codex.say(thread, "Delegate.")
        fork = codex.call("thread/fork", threadId=thread, cwd=str(work.with_name("other")))["thread"]["id"]
        codex.say(thread, "Not in the fork.")
        codex.say(fork, "In the fork.")


def chat(rig, ui):
    ui.sees("scripted-model")
    for prompt, answer in (("First words.", "Answer one."), ("Second words.", "Answer two.")):
        ui.asks(prompt, answer)
        ui.asks("A wrong turn.", "Answer lost.")
        ui.keys(ESCAPE, ESCAPE, ENTER)
    ui.types("!echo sh$((1+1))", sees="sh2")
    ui.types("/rename Stable work", sees="Stable work")
    rig.script([Text("The summary.")])
    ui.types("/compact", sees="ompacted")
    rig.script([hold := Hold(), Text("Before the steer.")], [Text("Answer three.")])
    ui.types("After that.", sees="After that.")
    ui.types("And a steer.", sees="And a steer.")
    hold.release()
    ui.sees("Answer three.")
    rig.script([HttpError(400, "Malformed.")])
    ui.types("Fail now.", sees="Malformed")


def save(home):
    """Shorter rows move the offset at which a rollout leaves its base."""
    shutil.rmtree(HOME, ignore_errors=True)
    saved = {}
    for path in sorted(home.glob(".codex/sessions/*/*/*/*.jsonl"), key=lambda path: path.stem[-36:]):
        rows = saved[path.stem[-36:]] = rows_of(path, home)
        for row in rows:
            if row["type"] in ("world_state", "turn_context", "token_usage_record"):
                row["payload"] = {}
        if base := rows[0]["payload"].get("history_base"):
            kept = [row for row in saved[base["thread_id"]] if row["ordinal"] < base["end_ordinal_exclusive"]]
            base["end_byte_offset"] = len(as_lines(kept))
        write(HOME / path.relative_to(home / ".codex"), as_lines(rows))
    shutil.copy(home / ".codex/session_index.jsonl", HOME)


def main():
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        work, docs = home / "project", mcp_server_config("")
        write(work / "AGENTS.md", "Speak softly.")
        (home / "other").mkdir()
        with closing(CodexRig(home)) as rig:
            server = f"command = {json.dumps(docs['command'])}, args = {json.dumps(docs['args'])}, required = true"
            rig.configure(
                'sandbox_mode = "danger-full-access"\napproval_policy = "never"\ncheck_for_update_on_startup = false\n'
                f'projects."{work}".trust_level = "trusted"\nmcp_servers.docs = {{{server}}}'
            )
            fork_and_delegate(rig, work, legacy_thread(rig, work))
            title = [Text('{"title": "A title"}')]
            rig.model.route = lambda request: title if request.body.get("text", {}).get("format") else None
            will_use_tools(rig, work)
            run_headless(rig, work, "exec", "--skip-git-repo-check", "Use the tools.")
            with closing(Typist(rig, work, "--no-daemon", "--model", "scripted-model")) as ui:
                chat(rig, ui)
                ui.quit()
        save(home)


if __name__ == "__main__":
    main()
