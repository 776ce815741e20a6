"""`hostler acp`, driven by the official SDK's client."""

import base64
import json
from contextlib import closing

import pytest
from acp import schema
from hostler import protocol as p
from hostler import sdk
from hostler.testing import Session
from hostler.testing.mcp_server import mcp_server_config
from hostler.testing.steps import Text

from tests.faces.acp_client import AcpClient, check_shape, text_of
from tests.support.docs import examples
from tests.support.puppet import ask_to_send_mail, fail, play, plug_in, stall

CONVERSATION = ("user_message_chunk", "agent_message_chunk", "agent_thought_chunk")


@pytest.fixture
def with_agent(server, start_acp, mock_config):
    def start(initialize=None, fields=None, **options):
        server.call("agent/create", config=mock_config(**options) | {"name": "helper", **(fields or {})})
        return start_acp("--agent", "helper", **(initialize or {}))

    return start


@pytest.fixture
def on_puppet(start_acp, tmp_path):
    return lambda **initialize: start_acp("--provider", "left", env=plug_in(tmp_path / "plug-in"), **initialize)


def embedded(**resource):
    return schema.EmbeddedResourceContentBlock(resource=resource)


def test_the_schema_check_refuses_what_the_sdk_would_forgive():
    update = {"sessionUpdate": "tool_call", "toolCallId": "1", "title": "t", "kind": "command"}
    with pytest.raises((AssertionError, ValueError)):
        check_shape("session/update", {"sessionId": "s", "update": update})


def test_a_turn_shows_everything_and_a_load_replays_it(with_agent, start_acp, workspace):
    client = with_agent(scenario="tour")
    session_id = client.new(workspace)
    assert "I fixed the **typo**" in (answer := client.ask(session_id, "Fix a\u2028typo"))
    assert "> This is the mock" in answer
    assert text_of(client.updates("agent_thought_chunk")).startswith("The greeting has a typo.")
    assert [entry["status"] for entry in client.updates("plan")[-1]["entries"]] == ["completed", "completed"]
    assert client.updates("usage_update") == [{"sessionUpdate": "usage_update", "used": 24_000, "size": 200_000}]
    assert client.updates("session_info_update")[0]["title"] == "Fix a typo"
    assert client.updates("user_message_chunk") == []
    diff = {
        "type": "diff",
        "path": str(workspace / "greet.py"),
        "oldText": 'def greet(name):\n    return f"Helo, {name}!"\n',
        "newText": 'def greet(name):\n    return f"Hello, {name}!"\n',
    }
    [permission] = client.sent("session/request_permission")
    assert permission["toolCall"]["content"] == [diff]
    assert [option["kind"] for option in permission["options"]] == ["allow_once", "allow_always", "reject_once"]
    assert [call["kind"] for call in client.updates("tool_call")] == ["execute", "edit"]
    ends = {update["toolCallId"]: update for update in client.updates("tool_call_update")}
    tests, edit = ends.values()
    assert (tests["status"], tests["rawOutput"]) == ("failed", {"exit_code": 1})
    assert (edit["status"], edit["content"]) == ("completed", [diff])

    later = start_acp()
    [listed] = later.run(later.agent.list_sessions(cwd=str(workspace))).sessions
    assert (listed.session_id, listed.title) == (session_id, "Fix a typo")
    assert later.run(later.agent.list_sessions(cwd=str(workspace.parent))).sessions == []
    later.run(later.agent.load_session(cwd=str(workspace), session_id=session_id))
    assert text_of(later.updates("user_message_chunk")) == "Fix a\u2028typo"
    assert text_of(later.updates("agent_message_chunk")) == answer
    assert {update["toolCallId"]: update for update in later.updates("tool_call_update")} == ends
    assert later.sent("session/request_permission") == []
    commands = later.wait(lambda: later.updates("available_commands_update"))
    assert [command["name"] for command in commands[0]["availableCommands"]] == ["clear", "compact"]


def test_the_agents_skills_are_offered_as_commands(start_acp, server, workspace):
    skill = server.home / "common/.agents/skills/tidy/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: tidy\ndescription: Tidy the imports.\n---\nRun ruff.\n")
    client = start_acp("--provider", "mock")
    client.new(workspace)
    offered = client.wait(lambda: client.updates("available_commands_update"))[0]["availableCommands"]
    assert offered[-1] == {"name": "tidy", "description": "Tidy the imports."}


def test_a_conversation_goes_on_over_serve_and_back(start_acp, server, workspace):
    client = start_acp("--provider", "mock")
    session_id = client.new(workspace)
    assert client.ask(session_id, "one") == "echo: one"
    client.run(client.agent.close_session(session_id=session_id))
    assert client.error(client.prompting(session_id, "closed")).code == -32002

    session = Session(server, server.call("session/resume", session_id=session_id, after_seq=0)["session"])
    assert session.run("two").text == "echo: two"
    assert [event["text"] for event in session.of("message_completed")] == ["echo: one", "echo: two"]
    assert session.of("provider_started")[-1]["resumed"]

    client.received.clear()
    client.run(client.agent.resume_session(cwd=str(workspace), session_id=session_id))
    session.run("three")
    client.wait(lambda: text_of(client.updates(*CONVERSATION)) == "threeecho: three")
    assert client.ask(session_id, "four") == "echo: four"
    client.run(client.agent.delete_session(session_id=session_id))
    assert session.error("session/read")["data"]["type"] == "not_found"
    for unknown in (session_id, "never-was"):
        assert client.run(client.agent.delete_session(session_id=unknown)) == schema.DeleteSessionResponse()


def test_the_folders_own_agent_is_used_also_through_a_link(start_acp, server, mock_config, workspace, tmp_path):
    own = server.call("agent/create", config=mock_config() | {"name": workspace.name})["agent"]
    (link := tmp_path / "link").symlink_to(workspace)
    client = start_acp("--model", "large")
    session = server.call("session/read", session_id=client.new(link))["session"]
    assert (session["agent_id"], session["provider"], session["model"]) == (own["agent_id"], "mock", "large")
    assert [each.cwd for each in client.run(client.agent.list_sessions(cwd=str(link))).sessions] == [str(link)]


def test_picking_a_model_does_not_pin_the_provider(with_agent, server, workspace):
    client = with_agent()
    session_id = client.new(workspace)
    client.run(client.agent.set_config_option(session_id=session_id, config_id="model", value="mock/large"))
    assert server.call("session/read", session_id=session_id)["session"]["override"] == {"model": "large"}


def test_a_load_in_the_middle_of_a_turn_loses_and_repeats_nothing(start_acp, server, mock_config, workspace):
    client, words = start_acp(), " ".join(map(str, range(200)))
    session = server.spawn(mock_config(delay_ms=10))
    turn = session.start(words)
    turn.wait("message_delta")
    client.run(client.agent.load_session(cwd=str(workspace), session_id=session.id))
    turn.finish()
    client.ask(session.id, "end")
    assert text_of(client.updates("agent_message_chunk")) == f"echo: {words}echo: end"


def test_permissions(with_agent, server, workspace):
    client = with_agent(scenario="approval")
    session_id = client.new(workspace)
    for client.decision, answer in (("Deny", "denied"), (None, "denied"), ("Allow", "allowed")):
        assert client.ask(session_id, "go") == answer
    assert [update["status"] for update in client.updates("tool_call_update")] == ["failed", "failed", "completed"]

    client.decision = "wait"
    prompt = client.start(client.prompting(session_id, "go"))
    client.wait(lambda: len(client.sent("session/request_permission")) == 4)
    client.run(client.agent.cancel(session_id=session_id))
    assert client.run(prompt).stop_reason == "cancelled"

    prompt = client.start(client.prompting(session_id, "go"))
    client.wait(lambda: len(client.sent("session/request_permission")) == 5)
    [pending] = server.call("session/read", session_id=session_id)["pending_approvals"]
    server.call("approval/respond", session_id=session_id, approval_id=pending["approval_id"], decision="allow")
    assert client.run(prompt).stop_reason == "end_turn"
    asked = [message["id"] for message in client.received if message.get("method") == "session/request_permission"]
    client.wait(lambda: client.sent("$/cancel_request") == [{"requestId": id} for id in asked[3:]])

    client.decision = "Allow for this session"
    assert [client.ask(session_id, "go") for _ in range(2)] == ["allowed", "allowed"]
    assert len(client.sent("session/request_permission")) == 6


def test_an_approval_shows_a_tools_input(on_puppet, workspace):
    client = on_puppet()
    client.ask(client.new(workspace), play(ask_to_send_mail))
    [permission] = client.sent("session/request_permission")
    [shown] = permission["toolCall"]["content"]
    assert shown["content"]["text"] == '```\n{\n  "to": "Zoë"\n}\n```'


def test_cancelling_a_prompts_request_ends_that_turn_alone(on_puppet, server, workspace):
    client = on_puppet()
    session_id = client.new(workspace)
    first = client.start(client.prompting(session_id, play(stall)))
    second = client.start(client.prompting(session_id, play(lambda agent: agent.say("next"))))
    client.wait(lambda: client.updates("agent_message_chunk"))
    first.cancel()  # The SDK sends `$/cancel_request`.
    assert client.run(second).stop_reason == "end_turn"
    events = [entry["event"] for entry in server.journal(session_id)]
    assert [event["status"] for event in events if event["type"] == "turn_completed"] == ["interrupted", "completed"]
    assert [message["error"]["code"] for message in client.received if "error" in message] == [-32800]


def test_a_cancel_right_behind_its_prompt_ends_it(with_agent, workspace):
    client = with_agent(delay_ms=3_600_000)
    session_id = client.new(workspace)
    prompt = client.start(client.prompting(session_id, "slow"))
    client.start(client.agent.cancel(session_id=session_id))
    assert client.run(prompt).stop_reason == "cancelled"


def test_a_refused_login_is_not_an_invitation_to_authenticate(on_puppet, workspace):
    client = on_puppet()
    error = client.error(client.prompting(client.new(workspace), play(fail, "auth", "Run `left login`.")))
    assert (error.code, error.data["kind"]) == (-32603, "auth")
    assert "Run `left login`." in str(error)


async def ask_three_questions(agent):
    options = [p.QuestionOption(label="Red", description="Warm"), p.QuestionOption(label="Blue")]
    questions = [
        p.Question(id="one", text="Which colour?", options=options),
        p.Question(id="many", text="Which colours?", options=options, multiple=True),
        p.Question(id="free", text="Why?", options=[]),
    ]
    answer = await agent.host.ask(sdk.Ask("question", "Colours", questions=questions))
    agent.say(json.dumps([answer.decision, dict(answer.answers)]))


def test_questions_are_a_form_where_the_client_has_forms(on_puppet, workspace):
    forms = schema.ElicitationCapabilities(form=schema.ElicitationFormCapabilities())
    client = on_puppet(client_capabilities=schema.ClientCapabilities(elicitation=forms))
    session_id = client.new(workspace)

    def outcome(reply):
        client.form_reply = reply
        return json.loads(client.ask(session_id, play(ask_three_questions)))

    def accept(**content):
        return schema.AcceptElicitationResponse(action="accept", content=content)

    filled = accept(question_0="Red", question_1=["Red", "Blue"], question_1_other="Green", question_2="Taste")
    assert outcome(filled) == ["allow", {"one": ["Red"], "many": ["Red", "Blue", "Green"], "free": ["Taste"]}]
    fields = client.sent("elicitation/create")[0]["requestedSchema"]["properties"]
    options = [{"const": "Red", "title": "Red", "description": "Warm"}, {"const": "Blue", "title": "Blue"}]
    assert fields["question_0"] == {"type": "string", "title": "Which colour?", "oneOf": options}
    assert fields["question_1"] == {"type": "array", "title": "Which colours?", "items": {"anyOf": options}}
    assert outcome(accept(question_0="Red", question_0_other="Pink", question_2=" ")) == ["allow", {"one": ["Pink"]}]
    assert outcome(accept()) == outcome(schema.DeclineElicitationResponse(action="decline")) == ["deny", {}]
    assert client.sent("session/request_permission") == []


def test_a_question_with_no_options_is_denied_where_the_client_has_no_forms(on_puppet, workspace):
    client = on_puppet()
    assert json.loads(client.ask(client.new(workspace), play(ask_three_questions))) == ["deny", {}]
    assert client.sent("elicitation/create") == []


def test_modes(with_agent, server, workspace):
    client = with_agent(scenario="approval")
    opened = client.run(client.agent.new_session(cwd=str(workspace)))
    session_id, offered = opened.session_id, ["default", "read_only", "ask", "edit", "full"]
    assert (opened.modes.current_mode_id, [mode.id for mode in opened.modes.available_modes]) == ("default", offered)
    assert [option.value for option in opened.config_options[1].options] == offered

    client.run(client.agent.set_session_mode(session_id=session_id, mode_id="read_only"))
    assert client.updates("config_option_update")[-1]["configOptions"][1]["currentValue"] == "read_only"
    assert client.ask(session_id, "go").endswith("denied")

    def pick(mode):
        return client.agent.set_config_option(session_id=session_id, config_id="mode", value=mode)

    assert client.run(pick("full")).config_options[1].current_value == "full"
    assert client.updates("current_mode_update")[-1]["currentModeId"] == "full"
    assert client.ask(session_id, "go") == "allowed"
    assert client.sent("session/request_permission") == []
    client.run(pick("default"))
    assert client.ask(session_id, "go") == "allowed"
    assert len(client.sent("session/request_permission")) == 1

    permissions = {"mode": "ask", "deny": [{"type": "web"}]}
    server.call("session/update", session_id=session_id, patch={"permissions": permissions})
    assert "There are: read_only, ask, edit, full." in str(client.error(pick("default")))
    client.run(pick("edit"))
    assert server.call("session/read", session_id=session_id)["session"]["permissions"] == permissions | {
        "mode": "edit"
    }


def test_a_load_asks_again_for_an_open_approval(start_acp, server, mock_config, workspace):
    session = server.spawn(mock_config(scenario="approval"))
    session.start("go").wait("approval_requested")
    client = start_acp()
    client.run(client.agent.load_session(cwd=str(workspace), session_id=session.id))
    client.wait(lambda: text_of(client.updates("agent_message_chunk")) == "allowed")


def test_it_exits_with_prompts_open_on_a_session_that_another_server_runs(user_home, server, mock_config, workspace):
    session = server.spawn(mock_config(delay_ms=3_600_000))
    with closing(AcpClient(user_home)) as client:
        client.run(client.agent.initialize(protocol_version=1))
        client.run(client.agent.resume_session(cwd=str(workspace), session_id=session.id))
        client.start(client.prompting(session.id, "slow"))
        client.wait(lambda: session.of("turn_started"))
    assert [message["result"] for message in client.received if "result" in message][-1] == {"stopReason": "cancelled"}


def test_a_prompt_ends_when_another_server_deletes_its_session(start_acp, server, mock_config, workspace):
    session, client = server.spawn(mock_config(delay_ms=3_600_000)), start_acp()
    client.run(client.agent.resume_session(cwd=str(workspace), session_id=session.id))
    prompt = client.start(client.prompting(session.id, "slow"))
    client.wait(lambda: session.of("turn_started"))
    session.call("session/delete")
    assert client.run(prompt).stop_reason == "cancelled"


def test_attachments(start_acp, server, workspace):
    client, file = start_acp("--provider", "mock"), workspace / "é #1.py"
    session_id = client.new(workspace)
    client.ask(
        session_id,
        "look",
        schema.ImageContentBlock(data="aGk=", mime_type="image/png"),
        embedded(uri=f"{file.as_uri()}#L2:3", text="unsaved"),
        embedded(uri="file:///a.gif", blob="aGk=", mimeType="image/gif"),
        embedded(uri="untitled:1", blob=base64.b64encode("é".encode()).decode()),
        schema.ResourceContentBlock(name="folder", uri=workspace.as_uri()),
    )
    [input] = [entry["event"]["input"] for entry in server.journal(session_id) if "input" in entry["event"]]
    assert input == [
        {"type": "text", "text": "look"},
        {"type": "image", "media_type": "image/png", "data": "aGk="},
        {"type": "file", "path": f"{file}#L2:3", "text": "unsaved"},
        {"type": "image", "media_type": "image/gif", "data": "aGk="},
        {"type": "file", "path": "untitled:1", "text": "é"},
        {"type": "text", "text": str(workspace)},
    ]
    assert "begins a new conversation" in client.ask(session_id, "/clear")


def test_a_fallback_moves_the_picker(with_agent, workspace):
    notices = schema.ClientCapabilities(session=schema.ClientSessionCapabilities(notices=schema.NoticeCapabilities()))
    fallbacks = [{"provider": "mock", "model": "spare"}]
    client = with_agent({"client_capabilities": notices}, {"fallbacks": fallbacks}, scenario="rate_limit")
    assert client.ask(client.new(workspace), "hi") == "echo: hi"
    assert client.updates("notice")[0]["title"].endswith("Going on with Mock (spare).")
    assert client.updates("config_option_update")[-1]["configOptions"][0]["currentValue"] == "mock/spare"


def test_bad_input(user_home, server, mock_config, workspace, tmp_path):
    server.call("agent/create", config=mock_config(scenario="rate_limit") | {"name": "helper"})
    with closing(AcpClient(user_home, "--agent", "helper")) as client:
        agent = client.agent
        assert client.error(agent.new_session(cwd=str(workspace))).code == -32600
        assert client.run(agent.initialize(protocol_version=7)).protocol_version == 1
        assert client.error(agent.authenticate(method_id="none")).code == -32601
        assert client.error(agent.new_session(cwd="relative")).code == -32602
        assert f"works in {workspace}" in str(client.error(agent.new_session(cwd=str(tmp_path / "other"))))
        assert client.error(agent.load_session(cwd=str(workspace), session_id="nope")).code == -32002
        server_without_url = schema.HttpMcpServer(name="web", url="nowhere", headers=[])
        error = client.error(agent.new_session(cwd=str(workspace), mcp_servers=[server_without_url]))
        assert "/mcp_servers/web/url" in str(error)
        session_id = client.new(workspace)
        assert client.error(client.prompting(session_id)).code == -32602
        assert (
            client.error(
                client.prompting(session_id, schema.AudioContentBlock(data="aGk=", mime_type="audio/wav"))
            ).code
            == -32602
        )
        assert (
            client.error(client.prompting(session_id, schema.ImageContentBlock(data="?", mime_type="image/png"))).code
            == -32602
        )
        error = client.error(agent.set_config_option(session_id=session_id, config_id="model", value="codexx/x"))
        assert "Unknown provider: codexx" in str(error)
        error = client.error(client.prompting(session_id, "hi"))
        assert (str(error), error.data["kind"]) == ("The mock's quota is used up.", "rate_limit")


def test_the_picker_switches_to_a_real_cli_which_gets_the_clients_mcp_servers(codex, start_acp, workspace, user_home):
    (user_home / ".hostler").mkdir(mode=0o700)
    (user_home / ".hostler/default-provider").write_text("mock\n")
    (user_home / "bin").mkdir()
    (user_home / "bin/codex").symlink_to(codex.executable)
    [zed] = examples("editors.md")
    assert zed["agent_servers"]["hostler"] == {"type": "custom", "command": "hostler", "args": ["acp"]}
    client = start_acp(env={"PATH": f"{user_home}/bin:{codex.env()['PATH'].split(':', 1)[1]}"})
    config = mcp_server_config("mcp-secret-value")
    variables = [schema.EnvVariable(name=name, value=value) for name, value in config["env"].items()]
    mcp = schema.McpServerStdio(name="My docs", command=config["command"], args=config["args"], env=variables)
    session = client.run(client.agent.new_session(cwd=str(workspace), mcp_servers=[mcp]))
    assert session.config_options[0].current_value == "mock"
    client.ask(session.session_id, "The code word is quince.")

    def offered():
        results = [message.get("result") or message.get("params", {}).get("update") for message in client.received]
        picker = [each["configOptions"][0] for each in results if each and "configOptions" in each][-1]
        return [option["value"] for group in picker["options"] for option in group["options"]]

    client.wait(lambda: "codex/gpt-5.5" in offered())
    assert {value.split("/")[0] for value in offered()} == {"mock", "codex"}
    switch = client.agent.set_config_option(session_id=session.session_id, config_id="model", value="codex/gpt-5.5")
    assert client.run(switch).config_options[0].current_value == "codex/gpt-5.5"

    client.ask(session.session_id, "Start.")
    for file in (user_home / ".hostler").rglob("*"):
        assert not file.is_file() or b"mcp-secret-value" not in file.read_bytes()
    codex.script(
        [codex.call_mcp_tool("My_docs", "lookup", {"word": "pear"})],
        [codex.write_file(workspace / "new.txt", "hello")],
        [Text("Do", "ne.")],
    )
    assert client.ask(session.session_id, "Go on.").endswith("Done.")
    assert "quince" in codex.received()[0]
    assert "pear means mcp-secret-value" in codex.received()[2]
    assert (workspace / "new.txt").read_text() == "hello\n"
    diff = {"type": "diff", "path": str(workspace / "new.txt"), "oldText": None, "newText": "hello\n"}
    assert client.updates("tool_call_update")[-1]["content"][0] == diff

    client.decision = "Blue"
    codex.script([codex.ask_question("Which colour?", ["Red", "Blue"])])
    client.ask(session.session_id, "Ask me.")
    assert '["Blue"]' in codex.received()[-1]
