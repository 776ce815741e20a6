"""Search, the conversations from the terminal, and /compact."""

import json
import re
import subprocess

import pytest
from hostler import protocol as p
from hostler.testing import Text
from playwright.sync_api import expect

from tests.support.detached import workers
from tests.support.puppet import play, say, stall, transcripts

pytestmark = pytest.mark.vscode


def say_900_messages(agent):
    for n in range(900):
        text = "Long ago, and far from here, we chose the <b>saddle</b>." if n == 40 else f"Message {n}"
        agent.emit(p.MessageCompleted(item_id=str(n), text=text))


def hold_in_terminal(env, title, folder):
    rows = [{"text": title, "time": 1e9}, {"type": "message_completed", "item_id": "m", "text": "Said in a terminal"}]
    transcripts(env).mkdir(exist_ok=True)
    (transcripts(env) / f"{folder.name}.json").write_text(
        json.dumps({"title": title, "workspace": str(folder), "rows": rows})
    )


def test_old_conversations_are_found_read_and_continued(open_window, puppet, server, workspace, tmp_path):
    older, newer = puppet("Older"), puppet("Newer saddle")
    newer.run(play(say, "Nothing of the kind"))
    older.run(play(say_900_messages))
    for session in older, newer:
        session.call("session/stop")
        session.call("session/update", patch={"detached": True})
    hold_in_terminal(server.env, "Shoe the mare", workspace)
    hold_in_terminal(server.env, "In another folder", tmp_path)
    window = open_window()
    window.show_sidebar()
    rows = window.sidebar.get_by_role("treeitem")
    expect(rows).to_contain_text(["Left in", "Older", "Newer saddle", "From the terminal"])

    window.command("hostler: Search Sessions…")
    window.picker.locator("input[type=text]").fill('"stirrup" OR (')
    expect(window.sidebar).to_contain_text("No matches for")
    window.type_in_picker("SADDLE", "The sidebar shows the matches")
    expect(rows).to_have_count(3)
    rows.filter(has_text="<b>saddle</b>").click()
    chat = window.chat()
    expect(chat.locator(".match")).to_contain_text("we chose the <b>saddle</b>")
    expect(chat.locator(".match")).to_be_in_viewport()
    window.look("search")

    window.command("hostler: Clear Search")
    window.row("From the terminal").click()
    expect(rows.last).to_contain_text(re.compile("Shoe the mare.*Left"))
    expect(rows).to_have_count(5)
    window.look("terminal")
    window.row("Shoe the mare").click()
    chat = window.chat(having=".prompt-text:text('Shoe the mare')")
    expect(chat.messages).to_have_text("Said in a terminal")
    expect(rows.last).to_have_text("No other conversations")
    assert not workers(server.home)

    chat.composer.press_sequentially("/comp")
    expect(chat.frame.get_by_role("option")).to_contain_text("/compact")
    chat.composer.press("Tab")
    expect(chat.composer).to_have_value("/compact ")
    chat.composer.press_sequentially("Keep the shoes")
    chat.composer.press("Enter")
    expect(chat.frame.get_by_role("note").filter(has=chat.locator(".codicon-fold"))).to_be_visible()
    expect(chat.finished).to_have_count(2)
    window.look("compact")

    # The adopted session was not detached until it was used.
    chat.send(play(stall))
    expect(chat.messages.last).to_have_text("stalled")
    window.reload()
    expect(window.chat().locator(".turn-running")).to_contain_text("stalled")
    window.tab("Older").click()
    expect(window.chat(having=".earlier").messages.last).to_have_text("Message 899")
    assert len(workers(server.home)) == 1


@pytest.mark.slow
def test_a_new_user_goes_on_with_a_conversation_of_codex(codex, open_window, server_env, workspace):
    codex.script([Text("Oats, twice a day.")], [Text("And hay.")])
    command = [codex.executable, "exec", "--skip-git-repo-check", "What does the mare eat?"]
    subprocess.run(command, cwd=workspace, env=server_env, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    window = open_window()
    window.show_sidebar()
    window.look("welcome")
    window.sidebar.get_by_role("button", name="Show Terminal Conversations").click()
    window.row("What does the mare eat?").click()
    chat = window.chat()
    expect(chat.messages).to_have_text("Oats, twice a day.")
    chat.send("What else?")
    expect(chat.messages.last).to_have_text("And hay.")
    assert "Oats, twice a day." in json.dumps(codex.model.requests[-1].body)
