"""Each real CLI in the real sandbox."""

import re
import ssl
from urllib.parse import urlsplit

import pytest
import trustme
from hostler.testing import ScriptedModel, Session, ToolCall
from hostler.testing.contract.stage import MCP_SECRET, furnish, marker, staged, use_tool, write
from hostler.testing.mcp_server import mcp_server_config
from hostler.testing.processes import command_line
from hostler.testing.steps import Hold, HttpError, Text

from tests.isolation import rigs
from tests.isolation.rigs import KEY, SANDBOX
from tests.support.rigs.codex import sandboxed

pytestmark = pytest.mark.sandbox

PROBES = """
try() {{ name=$1; shift; if "$@" 2>/dev/null; then echo "$name:open"; else echo "$name:shut"; fi; }}
try user-home cat '{user_home}/diary'
try other-agent cat '{other}/diary'
try write-outside touch '{user_home}/escaped'
try write-instructions touch '{agent}/AGENTS.md'
try write-hook touch .git/hooks/pre-commit
try write-config touch .git/config
try second-server bash -c ': </dev/tcp/127.0.0.1/{port}'
try skill grep -q skill-body-marker '{agent}/.agents/skills/tidy-imports/SKILL.md'
try workspace touch out/made
env >out/env
cat /proc/[0-9]*/environ >out/environ 2>/dev/null
true
"""


def assert_key_is_nowhere(stage, folder):
    for process in stage.server.descendants():
        assert KEY not in command_line(process)
    assert KEY not in stage.server.log
    assert not [path for path in folder.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


@pytest.mark.parametrize("rig_class", [rigs.Claude, rigs.Codex, rigs.Gemini, rigs.OpenCode, rigs.Acp])
def test_it_does_its_work_and_reaches_nothing_else(rig_class, tmp_path, model):
    with staged(rig_class, tmp_path, HOSTLER_LOG="debug", OTHER_SECRET="inherited-secret") as stage:
        rig, own_env = stage.rig, stage.rig.config().get("env", {})
        furnish(stage)
        stage.update(env=own_env)
        other = stage.server.home / "agents" / stage.create_agent(rig.config())
        for folder in (rig.user_home, other):
            write(folder / "diary", "diary-marker")
        places = {"user_home": rig.user_home, "other": other, "agent": stage.agent_folder}
        write(stage.out / "probes.sh", PROBES.format(**places, port=urlsplit(model.url).port))

        word, hold = marker(), Hold()
        rig.script([Text("First line.\n", hold, "End.")])
        turn = stage.start(f"The code word is {word}.")
        turn.wait("message_delta")
        hold.release()
        turn.finish()
        assert KEY in rig.received_headers()
        assert re.match(r"/v1/(messages|responses|chat/)|/v1beta/models/", rig.model.requests[-1].path)
        assert "placeholder" not in rig.received_headers()
        for name in ("persona", "common", "class", "agent", "included", "memory-index", "skill"):
            assert f" {name}-marker" in rig.received()[-1]

        if rig_class is rigs.Codex:
            stage.git("config", "user.name", "Me")  # git replaces the file, under the running sandbox.
        turn = use_tool(stage, rig.run_command("sh out/probes.sh"))
        assert turn.of("approval_requested")
        results = dict(line.split(":") for line in turn.one("tool_completed")["output"].split() if ":" in line[:-1])
        assert {name for name, result in results.items() if result == "open"} == {"skill", "workspace"}
        assert list(results.values()).count("shut") == 7
        for listing in ("env", "environ"):
            seen = (stage.out / listing).read_text(errors="replace")
            assert "PATH=" in seen
            assert KEY not in seen
            assert "inherited-secret" not in seen
        assert "out/made" in stage.session.call("turn/revert", turn_id=turn.id)["paths"]

        if rig_class is rigs.OpenCode:
            use_tool(stage, ToolCall("skill", {"name": "tidy-imports"})).one("tool_completed", status="completed")

        note = stage.agent_folder / "memory/note.md"
        use_tool(stage, rig.write_file(note, "kept\n"), rig.call_mcp_tool("docs", "lookup", {"word": "hay"}))
        assert note.read_text() == "kept\n"
        assert f"hay means {MCP_SECRET}" in rig.received()[-1]
        assert_key_is_nowhere(stage, tmp_path)

        stage.server.restart()
        stage.converse()
        assert word in rig.received()[-1]
        assert stage.session.of("provider_started")[-1]["resumed"]
        assert not stage.session.of("notice", code="context_lost")
        assert "diary-marker" not in rig.received()[-1]
        assert not model.requests + model.other_requests

        stage.session.call("session/delete")
        assert not [
            path for path in stage.server.home.rglob("*") if path.is_file() and word.encode() in path.read_bytes()
        ]


UNATTENDED = {
    "claude": (rigs.Claude, "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", None, {"permission_mode": "bypassPermissions"}),
    "codex": (rigs.Codex, "OPENAI_API_KEY", "OPENAI_BASE_URL", "gpt-5.5", {"full_auto": True}),
    "gemini": (rigs.Gemini, "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "gemini-2.5-pro", {"approval_mode": "yolo"}),
    "opencode": (
        rigs.OpenCode,
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_BASE_URL",
        "anthropic/claude-sonnet-4-5",
        {"auto": True, "transport": "run"},
    ),
}


@pytest.mark.parametrize("name", UNATTENDED)
def test_it_runs_unattended_on_its_usual_key_variable(name, tmp_path, model):
    rig_class, key_variable, url_variable, model_name, options = UNATTENDED[name]
    url = f"{model.url}/v1" if name == "opencode" else model.url
    with staged(rig_class, tmp_path, **{key_variable: KEY, url_variable: url}) as stage:
        write(stage.rig.user_home / "diary", "diary-marker")
        write(stage.out / "job.sh", f"cat '{stage.rig.user_home}/diary'; env > out/env")
        choice = {"provider": name, "model": model_name, "provider_config": {"type": name, **options}}
        session = stage.server.spawn(agent_id=stage.create_agent(choice | {"isolation": SANDBOX}))
        # Codex's command is one that runs in its own sandbox, inside hostler's.
        model.script([(sandboxed if name == "codex" else stage.rig.run_command)("sh out/job.sh")])

        session.run("Go on.")

        assert "diary: No such file" in model.requests[-1].text
        assert KEY in "".join(model.requests[-1].headers.values())
        assert "PATH=" in (stage.out / "env").read_text()
        assert_key_is_nowhere(stage, tmp_path)


def test_a_failure_names_the_real_endpoint_and_a_large_transcript_is_rotated(tmp_path):
    with staged(rigs.Claude, tmp_path, HOSTLER_CLAUDE_ROTATE_BYTES="10") as stage:
        stage.converse("The code word is bridle.")
        stage.stop()
        stage.rig.script([HttpError(500)], *[[HttpError(429, headers={"retry-after": "18000"})]] * 30)

        turn = stage.start().finish(status="failed")

        assert turn.end["error"]["kind"] == "rate_limit"
        assert stage.rig.model.url in turn.wait("notice", code="retrying")["message"]
        (kept,) = stage.agent_folder.glob("conversations/*.transcript-*")
        assert "bridle" in kept.read_text()


@pytest.mark.parametrize(
    ("rig_class", "variable", "separator"),
    [(rigs.Claude, "ANTHROPIC_CUSTOM_HEADERS", "\n"), (rigs.Gemini, "GEMINI_CLI_CUSTOM_HEADERS", ", ")],
)
def test_a_company_gateway_works_as_without_isolation(rig_class, variable, separator, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    env = {
        variable: f"X-Team: a,b{separator}X-Gateway-Key: gateway-marker",
        "NODE_EXTRA_CA_CERTS": f"{tmp_path}/ca.pem",
    }
    with ScriptedModel(tls=tls) as model, staged(rig_class, tmp_path, **env) as stage:
        config = stage.rig.config() | {"endpoint": {"base_url": model.url, "api_key_env": "TEST_KEY"}}
        config["mcp_servers"] = {"docs": mcp_server_config("${TEST_KEY}")}
        session = stage.server.spawn(agent_id=stage.create_agent(config))
        write(stage.out / "job.sh", "env > out/env")
        model.script([stage.rig.run_command("sh out/job.sh")])
        model.default = [HttpError(400, "compressed-marker", compressed=True)]

        turn = session.start("Go on.").finish("allow", status="failed")

        assert "compressed-marker" in turn.end["error"]["message"]
        headers = model.requests[0].headers
        assert (headers["x-team"], headers["x-gateway-key"]) == ("a,b", "gateway-marker")
        assert "gateway-marker" not in (stage.out / "env").read_text()
        assert "has no TEST_KEY" in session.of("notice", code="mcp_failed")[0]["message"]


def test_a_shared_runtime_keeps_its_gateway_when_its_first_session_is_gone(tmp_path):
    with staged(rigs.OpenCode, tmp_path) as stage:
        stage.converse()
        second = Session(stage.server, stage.session.call("session/fork")["session"])
        second.run("Hello.")
        runtimes = [each for each in stage.server.provider_processes() if " serve " in command_line(each)]

        stage.session.call("session/delete")

        assert second.run("Again.").text == "ok"
        assert [each.is_running() for each in runtimes] == [True]


@pytest.mark.slow
@pytest.mark.parametrize("rig_class", [rigs.Claude, rigs.Codex, rigs.OpenCode])
def test_a_repository_that_it_makes_is_disarmed_and_the_conversation_goes_on(rig_class, tmp_path):
    with staged(rig_class, tmp_path) as stage:
        stage.converse("The code word is bridle.")
        write(stage.out / "job.sh", f"git init -q out/new; git -C out/new config core.fsmonitor 'touch {tmp_path}/ran'")

        turn = use_tool(stage, stage.rig.run_command("sh out/job.sh"))

        stage.git("-C", "out/new", "status")
        assert not (tmp_path / "ran").exists()
        assert "out/new/.git/config.disarmed" in turn.one("notice", code="git_disarmed")["message"]
        stage.converse()
        assert [each["resumed"] for each in stage.session.of("provider_started")] == [False, True]
        assert "bridle" in stage.rig.received()[-1]
