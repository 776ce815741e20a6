"""What each real CLI makes of the environment that the server gives it."""

import json
import re

import pytest
from hostler.testing import Proxy, Server
from hostler.testing.contract.stage import staged, write
from hostler.testing.mcp_server import mcp_server_config
from hostler.testing.processes import command_line

from tests.support.puppet import play, plug_in
from tests.support.rigs.claude import ClaudeRig
from tests.support.rigs.codex import CodexRig
from tests.support.rigs.gemini import GeminiRig
from tests.support.rigs.opencode import OpenCodeRig

TOKEN, HEADER, KEY = "tok_4f1c9a7e-5b3d8c2a", "Zk4f1c9a7e5b3d8c2a6e0fQx", "sk-outer-9a7e5b3d8c2a6e0f"


def say_environment(agent):
    (agent.workspace / "inner.json").write_text(json.dumps(dict(agent.launch.env)))


@pytest.mark.parametrize("rig_class", [ClaudeRig, CodexRig, GeminiRig, OpenCodeRig])
class TestEnvironment:
    def test_variables_in_mcp_servers_are_expanded_once_and_masked(self, rig_class, tmp_path, mcp_url):
        with staged(rig_class, tmp_path, VAULT_A=TOKEN, VAULT_B=HEADER, BASE=mcp_url.removesuffix("/mcp")) as stage:
            rig, local = stage.rig, mcp_server_config("${VAULT_A}")
            # The shell gets the argument as $0, and passes it on as the secret.
            script = 'MCP_SECRET="$0" exec "$@"'
            by_argument = ["-c", script, "${WORD}-$${WORD}", local["command"], *local["args"]]
            servers = {
                "token": local,
                "literal": mcp_server_config("${WORD}-$${WORD}-$WORD"),
                "argument": {"command": "sh", "args": by_argument},
                "remote": {"url": "${BASE}/mcp", "headers": {"x-secret": "Bearer ${VAULT_B} $${WORD}"}},
                "unset": mcp_server_config("${MISSING}"),
            }
            stage.update(mcp_servers=servers, env={"WORD": "hay"})
            rig.script(*([rig.call_mcp_tool(name, "lookup", {"word": name})] for name in list(servers)[:-1]))

            stage.start().finish("allow")

            seen = rig.received()[-1]
            assert f"token means {TOKEN}" in seen
            assert "literal means hay-${WORD}-$WORD" in seen
            assert "argument means hay-${WORD}" in seen
            assert f"remote means Bearer {HEADER} ${{WORD}}" in seen
            [notice] = stage.session.of("notice", code="mcp_failed")
            assert "has no MISSING" in notice["message"]
            journal = json.dumps(stage.session.journal())
            assert "token means [redacted]" in journal
            for text in (journal, stage.server.log, *map(command_line, stage.server.descendants())):
                assert TOKEN not in text and HEADER not in text

    def test_an_endpoint_passes_the_proxy_by_and_does_not_reach_an_inner_hostler(self, rig_class, tmp_path, model):
        with Proxy(model) as proxy, staged(rig_class, tmp_path, TEST_KEY=KEY, HTTP_PROXY=proxy.url) as stage:
            rig, config = stage.rig, stage.rig.endpoint_config() | {"env": {"http_proxy": proxy.url}}
            config["unset_env"] = [*config.get("unset_env", ()), "TEST_KEY"]
            config["mcp_servers"] = {"outer": mcp_server_config("outer-marker")}
            write(stage.out / "job.sh", "env -0 > out/env")
            rig.script([rig.run_command("sh out/job.sh")])

            stage.server.spawn(agent_id=stage.create_agent(config)).start("Go on.").finish("allow")

            assert len(rig.received()) == 2
            assert not [target for target in proxy.targets if "127.0.0.1" in target]

        shell = dict(entry.split("=", 1) for entry in (stage.out / "env").read_text().split("\0")[:-1])
        with Server(rig.user_home, shell | plug_in(tmp_path / "plug-ins")) as inner:
            inner.spawn({"workspace": str(stage.out), "provider": "left"}).run(play(say_environment))
        given = json.loads((stage.out / "inner.json").read_text())
        changed = {name: value for name, value in given.items() if stage.server.env.get(name) != value}
        outers = re.compile("|".join(map(re.escape, [KEY, rig.model.url, "outer-marker", str(stage.server.home)])))
        assert {name: value for name, value in changed.items() if outers.search(value)} == {}
        assert not [
            name
            for name in changed
            if re.match("HOSTLER_|OPENCODE_(CONFIG|SERVER)|GEMINI_CLI_(AUTH|TRUST)|ANTHROPIC_", name)
        ]
