"""`hostler lsp`, driven in raw JSON."""

import subprocess
import sys

import psutil
import pytest
from hostler import protocol as p
from hostler.protocol import METHODS
from hostler.testing import Session
from hostler.testing.processes import expect_gone
from hostler.testing.steps import Text

from tests.faces.lsp_client import CAPABLE, span
from tests.support.puppet import ask_to_send_mail, play, plug_in, write

START = span(0, 0, 0, 0)


def mock(**options):
    return {"provider": "mock", "provider_config": {"type": "mock", **options}}


@pytest.fixture
def on_mock(start_lsp, workspace):
    return lambda capabilities=CAPABLE, **options: start_lsp().initialize([workspace], mock(**options), capabilities)


def attachments(client, started):
    return client.events(started["session_id"], "user_message")[-1]["input"][1:]


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def progress(client):
    return [message["params"]["value"] for message in client.received if message.get("method") == "$/progress"]


def test_an_older_editor_with_a_root_path_and_blank_settings(start_lsp, workspace):
    client = start_lsp().initialize([], {"provider": "mock", "agent": "", "model": ""}, rootPath=str(workspace))
    session = client.call("hostler/session/read", session_id=client.command("ask", "hi")["session_id"])["session"]
    assert (session["workspace"], client.answer()) == (str(workspace), "echo: hi\n")


def test_a_fix_carries_the_unsaved_buffer_the_range_and_the_diagnostic(on_mock, workspace):
    client, file = on_mock(), workspace / "café #1.py"
    file.write_text("one\ntwo\nthree\n")
    client.open(uri := file.as_uri(), file.read_text())
    assert attachments(client, client.command("explain", {"uri": uri, "range": span(1, 0, 2, 0)})) == [
        {"type": "file", "path": str(file), "text": "one\ntwo\nthree\n", "range": {"start_line": 2, "end_line": 2}}
    ]
    assert client.answer() == "echo: Explain the attached code. Change no file.\n"

    change = {"range": span(1, 0, 1, 3), "text": "x = @/etc/hosts"}
    client.notify("textDocument/didChange", textDocument={"uri": uri, "version": 1}, contentChanges=[change])
    near = {"range": span(1, 4, 1, 15), "message": "bad\nname", "severity": 1, "source": "lint", "code": 7}
    far = {"range": span(2, 0, 2, 1), "message": "elsewhere"}
    [action] = client.actions(uri, span(1, 0, 1, 0), diagnostics=[near, far], only=["quickfix"]).values()
    assert (action["title"], action["diagnostics"]) == ("hostler: Fix: bad name", [near])
    text = "one\nx = @/etc/hosts\nthree\n"
    assert attachments(client, client.run_action(action)) == [
        {"type": "file", "path": str(file), "text": text, "range": {"start_line": 2, "end_line": 2}},
        {"type": "file", "path": str(file), "text": text},
        {"type": "file", "path": f"{file} (selection)", "text": "@/etc/hosts"},
        {"type": "file", "path": f"{file} (diagnostics)", "text": "line 2: error: bad\nname (lint 7)"},
    ]
    assert client.answer() == "echo: Fix the attached diagnostics.\n"

    client.notify("textDocument/didClose", textDocument={"uri": uri})
    assert attachments(client, client.command("explain", uri)) == [{"type": "file", "path": str(file)}]


def test_values_from_a_later_lsp_and_malformed_diagnostics_do_not_fail_an_action(on_mock, workspace):
    client, uri = on_mock(), (workspace / "a.py").as_uri()
    client.open(uri, "a\n")
    later = {"range": span(0, 0, 0, 1), "message": "new", "severity": 9, "tags": [1, 99]}
    malformed = {"range": span(0, 0, 0, -1), "message": "broken"}
    [action] = client.actions(uri, START, diagnostics=[malformed, later], only=["quickfix"], triggerKind=9).values()
    assert action["diagnostics"] == [later]
    assert attachments(client, client.run_action(action))[-1]["text"] == "line 1: problem: new"
    started = client.command("fix", {"uri": uri, "diagnostics": [malformed, later]})
    assert attachments(client, started)[-1]["text"] == "line 1: problem: new"


def test_prompts_sent_together_share_one_session_and_keep_their_order(on_mock):
    client = on_mock()
    for word in ("one", "two", "three"):
        client.post(id=word, method="workspace/executeCommand", params={"command": "hostler.ask", "arguments": [word]})
    assert {client.answer() for _ in range(3)} == {"echo: one\n", "echo: two\n", "echo: three\n"}
    [session] = client.call("hostler/session/list")["sessions"]
    prompts = client.events(session["session_id"], "user_message")
    assert [prompt["input"][0]["text"] for prompt in prompts] == ["one", "two", "three"]


@pytest.mark.parametrize(
    ("offered", "chosen", "column"),
    [(None, "utf-16", 5), (["utf-7", "utf-8", "utf-16"], "utf-8", 10), (["utf-32"], "utf-32", 4)],
)
def test_columns_are_in_the_agreed_encoding(on_mock, offered, chosen, column):
    client = on_mock({"general": {"positionEncodings": offered}})
    assert client.info["capabilities"]["positionEncoding"] == chosen
    client.open("untitled:Untitled-1", "a\x0cb\r\n😀\u2028é=old;\r\n")
    change = {"range": span(1, column, 1, column + 3), "text": "word"}
    document = {"uri": "untitled:Untitled-1", "version": 1}
    client.notify("textDocument/didChange", textDocument=document, contentChanges=[change])
    started = client.command("explain", {"uri": document["uri"], "range": span(1, column, 1, column + 4)})
    lines, _, selection = attachments(client, started)
    assert lines == {
        "type": "file",
        "path": "untitled:Untitled-1",
        "text": "a\x0cb\r\n😀\u2028é=word;\r\n",
        "range": {"start_line": 2, "end_line": 2},
    }
    assert selection["text"] == "word"


def test_listing_actions_touches_no_disk_and_starts_nothing(on_mock, user_home, workspace):
    client, uri = on_mock(), (workspace / "absent.py").as_uri()
    assert {"hostler: Explain", "hostler: Do what the selection says"} < client.actions(uri, span(0, 0, 0, 4)).keys()
    assert client.actions(uri, START, triggerKind=2) == {}
    assert client.actions(uri, START, only=["source.organizeImports"]) == {}
    assert list(user_home.iterdir()) == psutil.Process(client.process.pid).children() == []


def test_a_client_with_no_capabilities_gets_its_answer(on_mock, workspace):
    client, uri = on_mock({}), (workspace / "empty.py").as_uri()
    client.open(uri, "")
    client.call("workspace/executeCommand", **client.actions(uri, START)["hostler: Explain"])
    assert client.message() == "echo: Explain the attached code. Change no file."
    assert {message["method"] for message in client.received if "method" in message} == {"window/showMessage"}


def test_a_client_that_fails_at_what_it_offered_gets_its_answer(on_mock):
    client = on_mock()
    del client.replies["window/workDoneProgress/create"]
    for reply in ({"result": {"success": False}}, {"error": {"code": -32603, "message": "no"}}):
        client.replies["window/showDocument"] = reply
        client.command("ask", "hi")
        assert client.message() == "echo: hi"


def test_approvals(on_mock, workspace):
    client = on_mock(scenario="approval")
    for title, answer in (("Allow", "allowed\n"), ("Deny", "denied\n"), (None, "denied\n")):
        client.command("ask", "go")
        assert client.choose(title)["message"] == "Run `touch mock.txt`?"
        assert client.answer() == answer

    client.replies["window/showMessageRequest"] = {"error": {"code": -32603, "message": "broken"}}
    client.command("ask", "go")
    assert client.answer() == "denied\n"

    client.replies["window/showMessageRequest"] = {"error": {"code": -32601, "message": "unknown"}}
    client.command("ask", "go")
    assert "waits for a code action" in client.message()
    allow = client.actions(workspace.as_uri(), START)["hostler: Allow: Run `touch mock.txt`?"]
    client.run_action(allow)
    assert client.answer() == "allowed\n"
    assert client.error("workspace/executeCommand", **allow["command"])["data"]["type"] == "already_resolved"


def test_a_turn_is_progress_that_can_be_cancelled(on_mock, workspace):
    client = on_mock(delay_ms=3_600_000)
    client.command("ask", "slow")
    begin = client.next("$/progress")["params"]
    assert (begin["value"]["kind"], begin["value"]["cancellable"]) == ("begin", True)
    client.notify("window/workDoneProgress/cancel", token=begin["token"])
    assert client.message() == "Interrupted."
    assert progress(client)[-1] == {"kind": "end", "message": "Interrupted"}
    assert "hostler: Interrupt" not in client.actions(workspace.as_uri(), START)

    client.command("ask", "slow")
    client.command("interrupt")
    assert client.message() == "Interrupted."

    client.command("ask", "slow")
    client.command("new")
    assert client.message() == "Started a new session with mock."
    client.run_action(client.actions(workspace.as_uri(), START)["hostler: Interrupt"])
    assert client.message() == "Interrupted."


def test_each_folder_keeps_its_session(start_lsp, server, workspace, tmp_path):
    (inner := workspace / "inner").mkdir()

    def session_of(client, folder):
        client.open(uri := (folder / "a.py").as_uri(), "a")
        session_id = client.command("explain", uri)["session_id"]
        client.answer()
        return session_id

    client = start_lsp().initialize([workspace], mock())
    added = {"added": [{"uri": inner.as_uri(), "name": "inner"}], "removed": []}
    client.notify("workspace/didChangeWorkspaceFolders", event=added)
    first, second = session_of(client, workspace), session_of(client, inner)
    assert session_of(client, tmp_path / "library") == second != first
    third = client.command("new", inner.as_uri())["session_id"]
    client.close()

    elsewhere = server.spawn(mock() | {"workspace": str(workspace)})
    elsewhere.run("Begun elsewhere")
    client = start_lsp().initialize([workspace, inner], mock())
    assert session_of(client, inner) == third != second
    assert session_of(client, workspace) == first
    client.command("resume")
    client.choose(f"Begun elsewhere ({elsewhere.id[:8]})")
    assert client.message() == "Resumed the session with mock."
    elsewhere.run("Not for the editor")
    client.command("ask", "For the editor")
    assert client.answer() == "echo: For the editor\n"

    elsewhere.call("session/delete")
    assert session_of(client, workspace) not in (first, elsewhere.id)


def test_an_approval_shows_a_tools_input(on_puppet):
    on_puppet.command("ask", play(ask_to_send_mail))
    assert on_puppet.choose("Deny")["message"] == 'mail: send\n{\n  "to": "Zoë"\n}'


def test_a_prompt_behind_another_windows_approval_asks_for_it(on_mock, server, mock_config):
    client, session = on_mock(), server.spawn(mock_config(scenario="approval"))
    client.command("resume", session.id)
    client.call("hostler/events/subscribe", session_id=session.id)
    session.start("theirs")
    while client.next("hostler/session/event")["params"]["event"]["type"] != "approval_requested":
        pass
    client.command("ask", "ours")
    client.choose("Deny")
    client.choose("Allow")
    assert client.answer() == "allowed\n"


def test_the_user_is_told_of_a_steer_that_was_not_delivered(on_mock, server, mock_config):
    client, session = on_mock(), server.spawn(mock_config(delay_ms=3_600_000))
    client.command("resume", session.id)
    client.message()
    client.command("ask", "slow")
    session.steer("keep the database")
    session.call("turn/interrupt")
    assert client.message().splitlines() == [
        "The model was not given this message. Send it again if it still applies.",
        "keep the database",
    ]


def test_a_turn_ends_when_another_server_deletes_its_session(on_mock, server, mock_config, workspace):
    client, session = on_mock(), server.spawn(mock_config(delay_ms=3_600_000))
    client.command("resume", session.id)
    assert client.message() == "Resumed the session with mock."
    client.command("ask", "slow")
    session.call("session/delete")
    assert client.message() == "Interrupted."
    assert "hostler: Interrupt" not in client.actions(workspace.as_uri(), START)


def test_an_agents_sessions_are_offered_in_a_folder_below_its_workspace(start_lsp, server, mock_config, workspace):
    (inner := workspace / "inner").mkdir()
    session = server.spawn(mock_config() | {"name": "helper"})
    session.run("Earlier")
    client = start_lsp().initialize([inner], {"agent": "helper"})
    client.command("resume")
    client.choose(f"Earlier ({session.id[:8]})")
    assert client.message() == "Resumed the session with mock."


def test_a_setting_of_the_wrong_type_is_named(start_lsp, workspace):
    client = start_lsp().initialize([workspace], {"provider": ["mock"]})
    assert "/provider: Input should be a valid string" in client.command_error("ask", "hi")["message"]


def test_an_agent_by_name_and_a_switch(start_lsp, server, mock_config, workspace):
    agent = server.call("agent/create", config=mock_config(scenario="rate_limit") | {"name": "helper"})["agent"]
    client = start_lsp().initialize([workspace], {"agent": "helper", "model": "small"})
    session_id = client.command("ask", "hi")["session_id"]
    assert client.next("window/showMessage")["params"] == {"type": 1, "message": "The mock's quota is used up."}
    session = Session(server, server.call("session/read", session_id=session_id)["session"])
    assert (session.agent_id, session.info["model"]) == (agent["agent_id"], "small")
    client.command("switch", "mock/large")
    assert client.message() == "Going on with mock/large."
    client.command("switch")
    assert client.choose("Mock")["actions"] == [{"title": "Mock"}, {"title": "Cancel"}]
    assert client.message() == "Going on with mock."


@pytest.fixture
def on_puppet(start_lsp, workspace, tmp_path):
    return start_lsp(plug_in(tmp_path / "plug-in")).initialize([workspace], {"provider": "left"})


def test_revert_and_redo_walk_through_the_turns_that_changed_files(on_puppet, workspace):
    client = on_puppet
    for prompt in (play(write, {"a": "1"}), play(write, {"b": "2"}), "Only talk."):
        client.command("ask", prompt)
        client.answer()
    actions = client.actions(workspace.as_uri(), START)
    revert, redo = actions["hostler: Revert the last turn"], actions["hostler: Redo what was reverted"]
    for action, message, files in [
        (revert, "Reverted b.", ["a"]),
        (revert, "Reverted a.", []),
        (redo, "Reapplied a.", ["a"]),
    ]:
        client.run_action(action)
        assert (client.message(), names_in(workspace)) == (message, files)
    (workspace / "a").write_text("the user's")
    error = client.command_error("revert")
    assert (error["data"], error["message"]) == ({"type": "conflict", "paths": ["a"]}, client.message())


def test_a_revert_shows_what_it_left(on_puppet, workspace):
    def commit(agent):
        (agent.workspace / "a").write_text("1")
        identity = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
        subprocess.run(["git", *identity, "commit", "-qm", "a", "--allow-empty"], cwd=agent.workspace, check=True)

    subprocess.run(["git", "init", "-q"], cwd=workspace, check=True)
    on_puppet.command("ask", play(commit))
    on_puppet.answer()
    [left] = on_puppet.command("revert")["not_reverted"]
    assert on_puppet.answer() == f"Reverted a.\n\nLeft as it is:\n- {left['reason']}\n"


def test_what_the_editor_saves_during_a_command_is_not_the_turns(on_puppet, workspace):
    async def long_command(agent):
        agent.emit(p.ToolStarted(item_id="1", kind="command", title="make"))
        (agent.workspace / "built").write_text("1")
        await agent.wait_for_file("../go on")
        agent.emit(p.ToolCompleted(item_id="1", status="completed"))

    client = on_puppet
    capabilities = client.info["capabilities"]
    assert capabilities["textDocumentSync"]["save"]
    assert capabilities["workspace"]["fileOperations"].keys() == {"didCreate", "didRename", "didDelete"}
    uris = {name: (workspace / name).as_uri() for name in ("é saved", "created", "old", "new", "deleted")}
    for name in ("old", "deleted"):
        (workspace / name).write_text("before")
    client.command("ask", play(long_command))
    client.wait(lambda message: message.get("method") == "$/progress" and "make" in str(message))

    for name in ("é saved", "created"):
        (workspace / name).write_text("mine")
    (workspace / "old").rename(workspace / "new")
    (workspace / "deleted").unlink()
    client.call("textDocument/didSave", textDocument={"uri": uris["é saved"]})
    client.call("textDocument/didSave", textDocument={"uri": "untitled:1"})
    client.call("workspace/didCreateFiles", files=[{"uri": uris["created"]}])
    client.call("workspace/didRenameFiles", files=[{"oldUri": uris["old"], "newUri": uris["new"]}])
    client.call("workspace/didDeleteFiles", files=[{"uri": uris["deleted"]}])
    (workspace.parent / "go on").touch()
    assert client.answer() == "Changed files:\n- built\n"
    client.command("revert")
    assert names_in(workspace) == ["created", "new", "é saved"]


def test_native_methods_and_their_events(on_mock, mock_config):
    client = on_mock()
    session_id = client.call("hostler/session/spawn", config=mock_config())["session"]["session_id"]
    assert client.call("hostler/initialize", watch=True)["methods"] == list(METHODS)
    assert client.error("hostler/initialize")["data"]["type"] == "already_initialized"
    client.call("hostler/turn/start", session_id=session_id, input=[{"type": "text", "text": "hi"}])
    while (event := client.next("hostler/session/event")["params"]["event"])["type"] != "message_completed":
        pass
    assert event["text"] == "echo: hi"
    assert client.next("hostler/session/changed")["params"]["session_id"] == session_id
    assert {client.error(f"hostler/{name}", unheard_of=1)["code"] for name in METHODS} == {-32602}
    assert progress(client) == []


def test_bad_input_and_the_lifecycle(start_lsp, workspace):
    client = start_lsp()
    for method in ("workspace/executeCommand", "hostler/agent/list", "textDocument/hover", "shutdown"):
        assert client.error(method)["code"] == -32002
    assert client.error("initialize", capabilities={}, initializationOptions="mock")["code"] == -32602
    client.write(b"Content-Length: many\r\n\r\n")
    assert client.wait(lambda message: message.get("id", 0) is None)["error"]["code"] == -32700

    future = {"workspace": {"symbol": {"symbolKind": {"valueSet": [999]}}}}
    client.initialize([workspace], {"provider": "codexx"}, future)
    assert client.error("initialize", capabilities={})["code"] == -32600
    assert client.error("textDocument/hover")["code"] == -32601
    assert client.error("textDocument/codeAction", range=3)["code"] == -32602
    for command, *arguments in (
        ["nope"],
        ["ask"],
        ["ask", " "],
        ["ask", 1],
        ["ask", {"promt": "hi"}],
        ["explain"],
        ["explain", "untitled:closed"],
        ["explain", {"uri": "file:///a", "range": span(-1, 0, 0, 0)}],
    ):
        error = client.command_error(command, *arguments)
        assert (error["code"], error["message"]) == (-32602, client.message())
    assert "Unknown provider: codexx" in client.command_error("ask", "hi")["message"]
    assert client.command_error("revert")["message"] == "This folder has no session yet."

    assert client.call("shutdown") is None
    assert client.error("hostler/agent/list")["code"] == -32600
    client.notify("exit")
    assert client.process.wait(30) == 0


def test_exit_without_shutdown_is_a_failure(start_lsp):
    client = start_lsp()
    client.notify("exit")
    assert client.process.wait(30) == 1


def test_a_real_cli_edits_is_reverted_and_dies_with_the_editor(codex, start_lsp, workspace):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as editor:
        client = start_lsp(codex.env()).initialize([workspace], {"provider": "codex"}, processId=editor.pid)
        client.open(uri := (workspace / "a.py").as_uri(), "unsaved = 1\n")
        codex.script([codex.write_file(workspace / "new.txt", "hello")], [Text("I wrote it.")])
        client.command("ask", {"prompt": "Write a file.", "uri": uri})
        assert "+hello" in client.choose("Allow")["message"]
        assert client.answer() == "I wrote it.\n\nChanged files:\n- new.txt\n"
        assert "unsaved = 1" in codex.received()[0]
        assert client.command("revert")["paths"] == ["new.txt"]
        assert list(workspace.iterdir()) == []

        codex.will_ask()
        client.command("ask", "Again.")
        client.next("window/showMessageRequest")
        server = psutil.Process(client.process.pid)
        processes = server.children(recursive=True)
        assert processes
    expect_gone([server, *processes])


def test_serve_imports_neither_library():
    code = "import sys, hostler.cli.serve, hostler.cli.acp; sys.exit(bool({'lsprotocol', 'pygls'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
