import pytest
from hostler.testing import Server, Text, eventually
from playwright.sync_api import expect

from tests.cli.test_remote import Host
from tests.support.detached import end_workers
from tests.support.rigs.codex import CodexRig

pytestmark = pytest.mark.vscode


@pytest.fixture
def host(hostler, tmp_path):
    host = Host(tmp_path / "host", hostler)
    host.start()
    yield host
    host.stop()
    end_workers(host.home / ".hostler")


@pytest.fixture
def codex(host):
    """Codex as the host's user has it."""
    rig = CodexRig(host.home)
    rig.configure(f'projects."{host.workspace}".trust_level = "trusted"')
    rig.script([rig.write_file(host.workspace / "far.txt", "made over there")], [Text("Said over there.")])
    yield rig
    rig.close()


@pytest.mark.slow
def test_over_ssh_files_travel_in_the_protocol_and_a_drop_loses_nothing(host, codex, open_window, workspace):
    (workspace / "local.txt").write_text("only here\n")
    window = open_window({"hostler.serverCommand": host.command})
    window.open_file("local.txt")
    window.command("hostler: Take the Tour")
    window.type_in_picker(str(host.workspace), "on the server")
    chat = window.chat()

    chat.button("Open in the diff editor").click()
    before, after = window.diff_editor()
    expect(before).to_contain_text("Helo")
    chat.button("Allow").click()
    expect(chat.frame.get_by_role("img", name="Generated image")).to_have_js_property("naturalWidth", 160)
    expect(chat.finished).to_have_count(1)

    chat.button("Attach a file").click()
    window.pick("local.txt")
    expect(chat.locator(".chip.attached")).to_have_text("local.txt")
    host.stop()
    expect(chat.frame.get_by_role("status")).to_contain_text("Reconnecting")
    chat.send("Again")
    chat.composer.fill("And more")
    eventually(lambda: "Again\\nAnd more" in window.editor.drafts(), "both unsent messages to be stored")
    window.look("reconnecting")
    host.start()
    expect(chat.button("Allow")).to_be_visible()
    expect(chat.prompts).to_have_count(2)
    expect(chat.composer).to_have_value("And more")
    eventually(lambda: window.editor.drafts() == '"And more"', "the sent message to leave the draft")
    with Server(host.home) as beside:
        journal = beside.journal(beside.call("session/list")["sessions"][0]["session_id"])
    sent = [entry["event"]["input"] for entry in journal if entry["event"]["type"] == "user_message"]
    assert sent[1][1] == {"type": "file", "path": "local.txt", "text": "only here\n"}

    with Server(host.home) as beside:
        options = {"type": "codex", "executable": str(codex.executable)}
        session = beside.spawn({"workspace": str(host.workspace), "provider": "codex", "provider_config": options})
        session.run("Go far", "allow")
        session.call("session/stop")
    (host.workspace / "far.txt").unlink()
    window.open_chat("Go far")
    window.chat(having=".changed-file").button("Show the changes to far.txt").click()
    expect(after).to_contain_text("made over there")
    window.focus_chat("Go far")
    window.command("hostler: Open in Terminal")
    window.expect_codex_to_show("Said over there.")
