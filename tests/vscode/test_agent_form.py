import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.vscode


def test_creating_and_editing_an_agent(open_window, server, workspace):
    def config():
        (agent,) = server.call("agent/list")["agents"]
        return agent["config"]

    def field(label):
        return form.get_by_label(label, exact=True)

    window = open_window()
    window.command("hostler: New Agent…")
    form = window.view("form")
    field("Name").fill("Reviewer")
    field("Provider").select_option("Codex (not installed)")
    field("Model").fill("gpt-5.5")
    field("Sandbox mode").select_option("workspace-write")
    window.look("codex")
    field("Provider").select_option("Mock")
    expect(field("Sandbox mode")).to_have_count(0)
    expect(field("Model")).to_have_value("")

    field("Delay (ms)").fill("-1")
    field("Workspace").fill("/nowhere")
    form.get_by_text("Instructions, skills and memory", exact=True).click()
    field("More folders").fill("/srv\nrelative")
    form.get_by_text("Instructions, skills and memory", exact=True).click()
    form.get_by_role("button", name="Create Agent").click()
    for label, problem in ("Workspace", "not an existing folder"), ("Delay (ms)", "0"), ("More folders", "Line 2"):
        expect(form.locator(".field").filter(has=field(label)).locator(".problem")).to_contain_text(problem)
        expect(field(label)).to_have_attribute("aria-invalid", "true")
    expect(field("Workspace")).to_be_focused()
    assert server.call("agent/list")["agents"] == []
    window.look("problems")

    field("Workspace").fill(str(workspace))
    field("Delay (ms)").fill("5")
    field("More folders").fill("")
    field("Memory").select_option("Off")
    window.look("memory")
    form.get_by_text("Permissions and limits", exact=True).click()
    field("Deny").fill('[{"type": "command"}]')
    expect(field("Deny")).to_have_attribute("aria-invalid", "true")
    field("Mode").select_option("edit")
    field("Deny").fill('[{"type": "command", "prefix": "touch"}]')
    form.get_by_role("group", name="Limits").get_by_label("Tool calls").fill("40")
    field("Scenario").select_option("approval")
    expect(form.locator(".problem")).to_have_count(0)
    field("Deny").scroll_into_view_if_needed()
    window.look("permissions")
    form.get_by_text("Tools", exact=True).click()
    field("Add to MCP servers").click()
    card = form.get_by_role("group", name="MCP servers 1")
    card.get_by_label("Name", exact=True).fill("docs")
    card.get_by_label("Command", exact=True).fill("docs-mcp")
    card.get_by_label("Timeout (seconds)").fill("90")
    card.get_by_label("Variables").fill("QUERY=a=b\n\n")
    expect(form.locator(".problem")).to_have_count(0)
    window.look("tools")
    form.get_by_role("button", name="Create Agent").click()
    expect(window.chat().locator(".greeting")).to_contain_text("Reviewer")
    window.chat().send("Tidy up")
    expect(window.chat().frame.get_by_role("note")).to_have_text("Refused by the rule command touch: touch mock.txt")
    window.look("refusal")
    tools = {"docs": {"type": "stdio", "command": "docs-mcp", "env": {"QUERY": "a=b"}, "timeout_seconds": 90}}
    common = {"name": "Reviewer", "workspace": str(workspace), "limits": {"tool_calls": 40}}
    common["permissions"] = {"mode": "edit", "deny": [{"type": "command", "prefix": "touch"}]}
    options = {"type": "mock", "scenario": "approval", "delay_ms": 5}
    assert config() == common | {"provider": "mock", "provider_config": options, "mcp_servers": tools, "memory": False}

    window.command("hostler: Edit Agent")
    form = window.view("form")
    expect(field("Delay (ms)")).to_have_value("5")
    field("Remove").click()
    field("Memory").select_option("Default (On)")
    field("Provider").select_option("Left")  # A plug-in, of which the extension knows nothing.
    field("Script").fill("say('hello')")
    form.get_by_text("When the provider fails").click()
    field("Add a fallback").click()
    form.get_by_role("group", name="Fallback 1").get_by_label("Provider", exact=True).select_option("Mock")
    window.look("edit")
    (agent,) = server.call("agent/list")["agents"]
    server.call("config/update", agent_id=agent["agent_id"], patch=(meanwhile := {"env": {"SET": "elsewhere"}}))
    window.reload()
    form = window.view("form")
    expect(field("Script").first).to_have_value("say('hello')")

    form.get_by_role("button", name="Persona").click()
    expect(window.page.locator('.monaco-editor.focused[data-uri$="prepend.md"]')).to_be_visible()
    window.page.keyboard.type("Be terse.")
    window.page.keyboard.press("Control+s")
    expect(window.page.locator(".tab.dirty")).to_have_count(0)
    server.call("config/update", agent_id=agent["agent_id"], patch={"memory": None})
    server.spawn(agent_id=agent["agent_id"]).run("The first session with memory makes its files")
    for link, words in ("Memory", "Nothing is recorded"), ("Preview context", "Be terse."):
        window.tab("Agent: Reviewer").click()
        form.get_by_role("button", name=link).click()
        expect(window.page.locator(".monaco-editor.focused .view-lines")).to_contain_text(words)
    window.look("context")

    window.tab("Agent: Reviewer").click()
    form.get_by_role("button", name="Save").click()
    expect(window.tab("Agent: Reviewer")).to_have_count(0)
    options = {"type": "left", "script": "say('hello')"}
    fallbacks = [{"provider": "mock", "provider_config": {"type": "mock"}}]
    assert config() == common | meanwhile | {"provider": "left", "provider_config": options, "fallbacks": fallbacks}
