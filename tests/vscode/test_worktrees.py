"""Compare Providers, and the chat of a session in a worktree."""

import re
import subprocess

import pytest
from hostler import protocol as p
from hostler import sdk
from hostler.testing import eventually
from playwright.sync_api import expect

from tests.support.detached import workers
from tests.support.puppet import play, stall, write

pytestmark = pytest.mark.vscode

MINUS = "\N{MINUS SIGN}"


def git(folder, *args):
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@b", *args]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def greet(workspace):
    """The one source file of a repository."""
    (workspace / "greet.py").write_text('print("Helo")\n')
    (workspace / ".gitignore").write_text(".env\n")
    (workspace / ".env").write_text("COLOUR=blue\n")
    for args in ("init", "-q"), ("add", "."), ("commit", "-qm", "First"):
        git(workspace, *args)
    return workspace / "greet.py"


def sessions(server):
    return {session["provider"]: session for session in server.call("session/list")["sessions"]}


async def race(agent, go_on):
    """Left mends the greeting, and Right gets it wrong and then asks."""
    agent.emit(p.ToolStarted(item_id="t", kind="command", title="make greeting"))
    await agent.wait_for_file(go_on)
    is_left = agent.launch.config.type == "left"
    write(agent, {"greet.py": 'print("Hello")\n', "notes.md": "Mended\n"} if is_left else {"greet.py": 'print("Hi")\n'})
    agent.emit(p.ToolCompleted(item_id="t", status="completed"))
    agent.emit(p.Usage(input_tokens=1200, output_tokens=30, cost_usd=0.25 if is_left else None))
    if not is_left:
        await agent.host.ask(sdk.Ask("other", "Is that all?"))
    agent.say("See [the file](greet.py).")


@pytest.mark.slow
def test_a_comparison_outlasts_the_window_and_its_best_result_is_applied(open_window, server, greet, tmp_path):
    def row(title):
        return page.get_by_role("row").filter(has=page.get_by_role("rowheader", name=title))

    def button(name):
        return page.get_by_role("button", name=name, exact=True)

    window = open_window()
    window.command("hostler: Compare Providers")
    page = window.view(".task-form")
    page.get_by_label("Task").fill(play(race, go_on := tmp_path / "go on"))
    page.get_by_label("Left").check()
    expect(button("Start")).to_be_disabled()
    page.get_by_label("Right").check()
    page.get_by_label("Check", exact=True).fill("cat greet.py; grep -q Hello greet.py")
    window.look("compare-form")
    button("Start").click()
    for title in "Left", "Right":
        expect(row(title)).to_contain_text(re.compile("Working.*make greeting"))
        expect(button(f"Apply {title}")).to_be_disabled()
    assert [agent["is_folder_agent"] for agent in server.call("agent/list")["agents"]] == [True]
    window.look("compare-working")

    with window.away():
        go_on.touch()
        expected = {"left": "idle", "right": "waiting"}
        eventually(lambda: {name: each["status"] for name, each in sessions(server).items()} == expected)
    expect(window.notifications).to_contain_text(re.compile("While you were away: “Right.*answer. “Left.*” finished"))
    page = window.view("table")
    expect(row("Left")).to_contain_text(re.compile(rf"Completed.*Passed.*2 files \+2 {MINUS}1.*1.2k in, 30 out\$0.25"))
    expect(row("Right")).to_contain_text("Needs your answer")
    window.look("compare-return")
    window.command("Notifications: Clear All Notifications")
    button("Answer Right").click()
    window.chat().button("Allow").click()
    expect(row("Right")).to_contain_text(re.compile(r"Completed.*Failed \(1\).*1 file"))
    button("Output of the check for Right").click()
    expect(page.locator("pre.output")).to_have_text('print("Hi")')
    expect(page.locator(".diff-added")).to_contain_text(["Hello", "Hi", "Mended"])
    window.look("compare-results")
    button("Compare greet.py of Left with Right").click()
    left, right = window.diff_editor()
    expect(left).to_contain_text("Hello")
    expect(right).to_contain_text("Hi")

    window.tab("Compare Providers").click()
    greet.write_text('print("Mine")\n')
    button("Apply Left").click()
    window.confirm("Apply")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("Nothing was applied.*greet.py"))
    assert sessions(server).keys() == {"left", "right"}
    assert not greet.with_name("notes.md").exists()

    greet.write_text('print("Helo")\n')
    button("Apply Left").click()
    window.confirm("Apply")
    expect(page.get_by_role("status")).to_have_text("Applied 2 files from Left.")
    expect(row("Right")).to_contain_text("Discarded")
    assert greet.read_text() == 'print("Hello")\n'
    assert sessions(server).keys() == {"left"}
    eventually(lambda: len(workers(server.home)) == 1, "the worker of Right to end")
    window.look("compare-applied")
    button("Undo").click()
    window.confirm("Revert")
    expect(page.get_by_role("status")).to_have_text("The apply is undone.")
    assert greet.read_text() == 'print("Helo")\n'

    button("Open the chat of Left").click()
    chat = window.chat(having=".message a")
    expect(chat.locator(".worktree")).to_contain_text(f"Worktree: 2 files+2 {MINUS}1not applied")
    chat.frame.get_by_role("link", name="the file").click()
    expect(window.page.locator(".monaco-editor.focused .view-lines")).to_contain_text("Hello")
    window.focus_chat("Left: ")
    window.command("hostler: Delete Session…")
    window.confirm("Delete")
    expect(window.dialog).to_contain_text(re.compile(r"not applied.*greet.py\s*notes.md", re.S))
    window.confirm("Discard and Delete")
    eventually(lambda: not sessions(server) and not workers(server.home), "the session and its worker to end")


@pytest.mark.slow
def test_a_session_in_a_worktree_is_set_up_applied_and_made_a_branch(open_window, server, greet, workspace):
    def opened():
        return window.page.locator(".monaco-editor.focused")

    config = {"name": "Mender", "workspace": str(workspace), "provider": "left", "worktree": {"copy_ignored": [".env"]}}
    agent_id = server.call("agent/create", config=config)["agent"]["agent_id"]
    window = open_window()
    window.show_sidebar()
    window.row_menu("Mender", "Edit Agent")
    form = window.view("form")
    expect(form.get_by_role("group", name="Ignored files to copy 1").get_by_role("textbox")).to_have_value(".env")
    form.get_by_label("Set-up command").fill("cat .env")
    window.look("worktree-form")
    form.get_by_role("button", name="Save").click()
    expect(window.tab("Agent: Mender")).to_have_count(0)
    saved = server.call("config/read", agent_id=agent_id)["agent"]["config"]
    assert saved["worktree"] == {"copy_ignored": [".env"], "setup": "cat .env"}

    window.open_file("greet.py")
    window.command("hostler: New Session in a Worktree")
    window.pick("Mender")
    chat = window.chat()
    bar = chat.locator(".worktree")
    expect(chat.log).to_contain_text("COLOUR=blue")
    expect(bar).to_have_text("Worktree: no changes")
    expect(window.row("New session")).to_contain_text("worktree")
    window.look("worktree-new")
    chat.send(play(write, {"greet.py": 'print("Hello")\n'}))
    expect(bar).to_contain_text("1 file")
    assert greet.read_text() == 'print("Helo")\n'
    (session,) = sessions(server).values()

    chat.button(re.compile("^Worktree: ")).click()
    chat.button("Show the worktree's changes to greet.py").click()
    before, after = window.diff_editor()
    expect(before).to_contain_text("Helo")
    expect(after).to_contain_text("Hello")
    window.look("worktree-changes")
    chat.button("Open greet.py").click()
    expect(opened()).to_have_attribute("data-uri", re.compile("/worktrees/"))

    # Lines that are selected in the user's own file travel as text, under the name of the worktree's copy.
    window.page.locator(".tabs-container").get_by_role("tab").first.click()
    expect(opened().locator(".view-lines")).to_contain_text("Helo")
    window.page.keyboard.press("Control+a")
    chat.button("Attach greet.py:1").click()
    chat.send("Like this")
    expect(chat.finished).to_have_count(2)
    prompts = [each["event"] for each in server.journal(session["session_id"]) if "input" in each["event"]]
    assert prompts[-1]["input"][1].items() >= {"path": "greet.py", "text": 'print("Helo")\n'}.items()

    chat.button("Apply").click()
    card = chat.locator(".changes").last
    expect(card).to_contain_text("1 file applied")
    expect(bar).not_to_contain_text("not applied")
    assert greet.read_text() == 'print("Hello")\n'
    card.get_by_role("button", name="Open greet.py").click()
    expect(opened()).to_have_attribute("data-uri", re.compile("space/greet.py"))
    window.look("worktree-applied")
    card.get_by_role("button", name="Revert", exact=True).click()
    window.confirm("Revert")
    expect(bar).to_contain_text("not applied")
    assert greet.read_text() == 'print("Helo")\n'

    window.row_menu("Mender", "Delete Agent…")
    window.confirm("Delete")
    expect(window.dialog).to_contain_text(re.compile("not applied.*greet.py", re.S))
    window.look("worktree-discard")
    window.confirm("Cancel")
    chat.button("Apply as Branch…").click()
    window.type_in_picker("mended", "new branch")
    expect(window.notifications).to_contain_text("Made the branch mended")
    assert git(workspace, "show", "mended:greet.py") == 'print("Hello")\n'
    assert greet.read_text() == 'print("Helo")\n'
    window.row_menu("Mender", "Delete Agent…")
    window.confirm("Delete")
    expect(window.row("Mender")).to_have_count(0)


@pytest.mark.slow
def test_a_set_up_that_fails_or_hangs_leaves_nothing_and_a_comparison_is_stopped(open_window, server, greet, workspace):
    def set_up(command):
        server.call("config/update", agent_id=first.agent_id, patch={"worktree": {"setup": command}})

    def row(title):
        return page.get_by_role("row").filter(has=page.get_by_role("rowheader", name=title))

    first = server.spawn(workspace=str(workspace), override={"provider": "left"})
    first.call("session/delete")
    set_up(f"touch {(began := workspace.with_name('began'))}; sleep 600")
    window = open_window()
    window.command("hostler: New Session in a Worktree")
    window.pick("Left")
    eventually(began.exists)
    window.notifications.get_by_role("button", name="Cancel").click()
    eventually(lambda: not any((server.home / "worktrees").iterdir()), "the worktree to be removed")

    set_up("echo No registry; exit 7")
    window.command("hostler: Compare Providers")
    page = window.view(".task-form")
    page.get_by_label("Task").fill(play(stall))
    for title in "Left", "Right":
        page.get_by_label(title).check()
    page.get_by_label("Permissions").select_option("full")
    page.get_by_role("button", name="Start").click()
    for title in "Left", "Right":
        expect(row(title)).to_contain_text(re.compile("Not started.*code 7.*No registry", re.S))
    window.look("compare-failed")
    assert not sessions(server)

    set_up(None)
    page.get_by_role("button", name="Try Left again").click()
    expect(row("Left")).to_contain_text(re.compile("Working.*stalled"))
    assert sessions(server)["left"]["permissions"] == {"mode": "full"}
    page.get_by_role("button", name="Stop All").click()
    expect(row("Left")).to_contain_text(re.compile("Interrupted.*0 files"))
    page.get_by_role("button", name="Discard All…").click()
    window.confirm("Discard")
    expect(page.get_by_label("Task")).to_have_value(play(stall))
    assert not sessions(server)
