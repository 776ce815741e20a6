import re

import pytest
from playwright.sync_api import expect

from tests.support.rigs.acp import AcpRig
from tests.vscode.form import Form

pytestmark = pytest.mark.vscode

THREE_LINES = "Be terse.\nName the file.\nNever guess."


@pytest.fixture
def stored(server):
    def stored():
        (agent,) = server.call("agent/list")["agents"]
        return agent["config"]

    return stored


def create(server, workspace, **config):
    config = {"name": "Reviewer", "workspace": str(workspace), **config}
    return server.call("agent/create", config=config)["agent"]["agent_id"]


def edit(window, name="Reviewer"):
    window.command("hostler: Edit Agent")
    window.pick(name)
    return Form(window)


def save(form):
    form.button("Save").click()
    expect(form.window.tab("Agent: ")).to_have_count(0)


def test_what_is_typed_is_stored_and_no_edit_is_lost(open_window, server, stored, workspace):
    options = {"type": "claude", "tools": ["Read"], "max_turns": 9}
    agent_id = create(server, workspace, provider="claude", model="opus", effort="low", provider_config=options)
    window = open_window()
    form = edit(window)
    field = form.field
    sections = form.frame.locator("summary")
    expect(sections.first).to_have_text("Permissions")
    expect(sections.last).to_have_text("Advanced")
    expect(form.frame.locator(".field > label").last).to_have_text("Executable")

    form.paste(field("Append system prompt"), THREE_LINES)
    expect(field("Append system prompt")).to_have_value(THREE_LINES)
    field("Append system prompt").press("Enter")
    field("Tools").select_option("None")
    field("Provider").press("ArrowUp")
    expect(field("Model")).to_have_value("")
    field("Provider").press("ArrowDown")
    expect(field("Model")).to_have_value("opus")
    expect(field("Tools")).to_have_value("None")

    field("First words", form.add("Deny")).fill("git push")
    expect(form.problems).to_contain_text("Choose a mode")
    form.frame.get_by_role("radio", name=re.compile("^Edit")).check()
    form.toggle("Tools")
    web = form.add("MCP servers")
    field("Name", web).fill("web")
    field("Transport", web).select_option("HTTP")
    field("URL", web).fill("http://127.0.0.1:1/mcp")
    form.paste(field("Name", form.add("Headers", web)), "Authorization: Basic dXNlcjpwdw==")
    expect(field("Value", web)).to_have_value("Basic dXNlcjpwdw==")
    field("Transport", web).press("ArrowUp")
    field("Transport", web).press("ArrowDown")
    local = form.add("MCP servers")
    field("Name", local).fill("local")
    field("Command", local).fill("docs-mcp")
    form.add("Arguments", local)
    window.page.keyboard.type("--prefix\n\n a b ")
    variable = form.add("Variables", local)
    field("Name", variable).fill("KEY")
    field("Value", variable).fill("one\ntwo")

    window.tab("Agent: Reviewer").click(button="middle")
    expect(window.notifications).to_contain_text("Your edits are kept")
    window.notifications.get_by_role("button", name="Open Again").click()
    form = Form(window)
    expect(form.field("Append system prompt")).to_have_value(THREE_LINES + "\n")
    server.call("config/update", agent_id=agent_id, patch=(meanwhile := {"env": {"SET": "elsewhere"}}))
    expect(form.footer).to_contain_text("changed elsewhere: Variables.")
    save(form)
    servers = {
        "web": {"type": "http", "url": "http://127.0.0.1:1/mcp", "headers": {"Authorization": "Basic dXNlcjpwdw=="}},
        "local": {
            "type": "stdio",
            "command": "docs-mcp",
            "args": ["--prefix", "", " a b "],
            "env": {"KEY": "one\ntwo"},
        },
    }
    assert stored() == meanwhile | {
        "name": "Reviewer",
        "workspace": str(workspace),
        "provider": "claude",
        "model": "opus",
        "effort": "low",
        "provider_config": options | {"tools": [], "append_system_prompt": THREE_LINES + "\n"},
        "permissions": {"mode": "edit", "deny": [{"type": "command", "prefix": "git push"}]},
        "mcp_servers": servers,
    }

    form = edit(window)
    server.call("config/update", agent_id=agent_id, patch={"provider": "codex"})
    expect(form.footer).to_contain_text("changed elsewhere: Provider, Model.")
    form.field("Model").fill("sonnet")
    expect(form.footer).to_contain_text("conflicts with your edits")
    expect(form.button("Save")).to_be_disabled()
    form.field("Name").first.fill("Mine")
    form.button("Keep Theirs").click()
    expect(form.field("Provider")).to_have_value(re.compile("^Codex"))
    expect(form.field("Model")).to_have_value("")

    server.call("agent/delete", agent_id=agent_id)
    expect(form.footer.get_by_role("status")).to_have_text(re.compile("^This agent has been deleted"))
    form.field("Provider").select_option("Mock")
    form.button("Create Agent").click()
    expect(window.chat().locator(".greeting")).to_contain_text("Mine")
    assert stored()["mcp_servers"] == servers


@pytest.mark.slow
def test_a_new_agent_with_every_shared_field(open_window, server, stored, workspace):
    window = open_window()
    form = Form(window, "New Agent…")
    field = form.field
    expect(field("Name")).to_be_focused()
    field("Name").fill("Reviewer")
    field("Provider").select_option("Mock")
    field("Delay (ms)").fill("-1")
    field("Workspace").fill("/nowhere")
    form.toggle("Instructions, skills and memory")
    form.paste(form.add("More folders").get_by_role("textbox"), "/srv\n\nrelative\n")
    relative = form.group("More folders 3").get_by_role("textbox", include_hidden=True)
    expect(relative).to_have_value("relative")
    form.toggle("Instructions, skills and memory")
    form.button("Create Agent").click()
    for box, problem in (field("Workspace"), "not an existing"), (field("Delay (ms)"), "0"), (relative, "absolute"):
        expect(box).to_have_attribute("aria-invalid", "true")
        expect(box).to_have_accessible_description(re.compile(problem))
    expect(field("Workspace")).to_be_focused()
    window.look("problems")

    field("Workspace").fill(str(workspace))
    field("Delay (ms)").fill("5")
    field("Scenario").select_option("approval")
    form.group("More folders 3").get_by_role("button", name="Remove").click()
    field("Memory").select_option("Off")
    field("Skills").select_option("None")
    form.frame.get_by_role("radio", name=re.compile("^Ask")).check()
    field("First words", form.add("Deny")).fill("touch")
    for kind, label, text in ("Edit files", "Path", "docs/*.md"), ("Use a tool", "Server", "docs"):
        rule = form.add("Allow")
        field("Kind", rule).select_option(kind)
        field(label, rule).fill(text)
    field("Kind", form.add("Allow")).select_option("Use the web")
    form.toggle("Isolation and limits")
    field("Isolation").select_option("Bubblewrap sandbox")
    field("Network").select_option("On")
    field("Isolation").select_option("None")
    field("Tool calls").fill("40")
    form.toggle("Worktrees")
    form.add("Ignored files to copy").get_by_role("textbox").fill(".env")
    field("Set-up command").fill("npm ci\nmake")
    form.toggle("When the provider fails")
    field("Provider", form.add("Fallbacks")).select_option("Left")
    form.toggle("Environment")
    form.add("Hidden variables").get_by_role("textbox").fill("TOKEN")
    form.paste(field("Name", form.add("Variables")), "QUERY=a=b\nEMPTY=\nQUERY=again")
    # Earlier problems stay until typing pauses. A list waits for them to go, where a single text would fail at once.
    expect(form.problems).to_have_text(["This name is used twice."])
    form.toggle("Environment")
    form.button("Create Agent").click()
    expect(field("Name", form.group("Variables 3"))).to_be_focused()
    assert server.call("agent/list")["agents"] == []
    form.group("Variables 3").get_by_role("button", name="Remove").click()
    expect(form.problems).to_have_count(0)
    form.button("Create Agent").click()

    chat = window.chat()
    expect(chat.locator(".greeting")).to_contain_text("Reviewer")
    chat.send("Tidy up")
    expect(chat.frame.get_by_role("note")).to_have_text(re.compile("^Refused by the rule .* touch: touch mock.txt$"))
    allow = [{"type": "edit", "path": "docs/*.md"}, {"type": "tool", "server": "docs"}, {"type": "web"}]
    assert stored() == {
        "name": "Reviewer",
        "workspace": str(workspace),
        "provider": "mock",
        "provider_config": {"type": "mock", "scenario": "approval", "delay_ms": 5},
        "permissions": {"mode": "ask", "allow": allow, "deny": [{"type": "command", "prefix": "touch"}]},
        "limits": {"tool_calls": 40},
        "include_directories": ["/srv"],
        "skills": [],
        "memory": False,
        "worktree": {"copy_ignored": [".env"], "setup": "npm ci\nmake"},
        "fallbacks": [{"provider": "left", "provider_config": {"type": "left"}}],
        "env": {"QUERY": "a=b", "EMPTY": ""},
        "unset_env": ["TOKEN"],
    }


@pytest.mark.slow
def test_edits_outlast_a_reload_and_the_links_open_the_agents_files(open_window, server, stored, workspace):
    agent_id = create(server, workspace, provider="mock", model="old")
    server.spawn(agent_id=agent_id).run("The first session makes the memory's files")
    window = open_window()
    form = edit(window)
    form.field("Provider").select_option("Left")  # A plug-in, of which the extension knows nothing.
    form.field("Script").fill("say('hello')")
    server.call("config/update", agent_id=agent_id, patch={"model": "new", "memory": True})
    expect(form.footer).to_contain_text("conflicts with your edits")
    window.reload()
    form = Form(window)
    expect(form.field("Script")).to_have_value("say('hello')")
    form.button("Keep Mine").click()

    for link, file, words in ("Persona", "prepend.md", "Be terse."), ("Instructions", "AGENTS.md", "Use tabs."):
        window.tab("Agent: Reviewer").click()
        form.button(link).click()
        expect(window.page.locator(f'.monaco-editor.focused[data-uri$="{file}"]')).to_be_visible()
        window.page.keyboard.type(words)
        expect(window.page.locator(".tab.dirty")).to_have_count(1)
        window.page.keyboard.press("Control+s")
        expect(window.page.locator(".tab.dirty")).to_have_count(0)
    for link, words in ("Memory", r"Nothing\sis\srecorded"), ("Preview context", r"Be\sterse.*Use\stabs"):
        window.tab("Agent: Reviewer").click()
        form.button(link).click()
        expect(window.page.locator(".monaco-editor.focused .view-lines")).to_contain_text(re.compile(words))

    window.tab("Agent: Reviewer").click()
    save(form)
    left = {"provider": "left", "provider_config": {"type": "left", "script": "say('hello')"}}
    assert stored() == left | {"name": "Reviewer", "workspace": str(workspace), "memory": True}


@pytest.mark.slow
def test_an_acp_command_that_is_pasted_as_a_list_runs(open_window, server_env, user_home, request):
    rig = AcpRig(user_home)
    request.addfinalizer(rig.close)
    server_env.update(rig.env())
    answer = rig.will_answer("Hello")
    window = open_window()
    form = Form(window, "New Agent…")
    form.field("Provider").select_option("ACP agent")
    form.paste(form.group("Command 1").get_by_role("textbox"), '["opencode", "acp"]')
    expect(form.group("Command 2").get_by_role("textbox")).to_have_value("acp")
    window.look("acp")
    form.button("Create Agent").click()
    chat = window.chat()
    chat.send("Hello")
    expect(chat.messages).to_have_text(answer)
