"""A ChatGPT login in the sandbox: the real Codex inside and outside, with dummy tokens and a scripted backend."""

import base64
import json
import ssl
import time
from contextlib import ExitStack

import pytest
import trustme
from hostler.testing import ScriptedModel, clean_env
from hostler.testing.contract.stage import write
from hostler.testing.processes import command_line

from tests.isolation.rigs import KEY, SANDBOX
from tests.support.clis import CLI_BIN
from tests.support.rigs.codex import sandboxed

pytestmark = pytest.mark.sandbox

ACCOUNT = "account-marker"
REFRESH_TOKEN = "refresh-marker-5d1c"


def jwt(mark, seconds=36_000, plan="plus"):
    auth = {"chatgpt_account_id": ACCOUNT, "chatgpt_plan_type": plan, "chatgpt_user_id": "user"}
    claims = {"email": "rider@example.com", "exp": int(time.time()) + seconds, "https://api.openai.com/auth": auth}
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.{mark}-token-marker"


class ChatGpt:
    """The backend, the servers of another region, and the user's Codex home."""

    def __init__(self, stack, tmp_path, user_home):
        authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(tls)
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        self.backend, self.regional = (stack.enter_context(ScriptedModel(tls=tls)) for _ in range(2))
        self.saved = user_home / ".codex/auth.json"
        write(self.saved.with_name("config.toml"), f'chatgpt_base_url = "{self.backend.url}/backend-api/"\n')
        self.env = {
            "PATH": f"{CLI_BIN}:{clean_env(user_home)['PATH']}",
            "CODEX_CA_CERTIFICATE": str(tmp_path / "ca.pem"),
            "CODEX_REFRESH_TOKEN_URL_OVERRIDE": f"{self.backend.url}/oauth/token",
            "HOSTLER_LOG": "debug",
        }
        self.route(self.backend, "NO_CONSTRAINT")

    def route(self, servers, region):
        account = {"id": ACCOUNT, "workspace_backend_origin": servers.url, "account_routing_override": region}
        self.backend.canned["/backend-api/wham/accounts/check"] = {"accounts": [account]}

    def log_in(self, token):
        tokens = {"id_token": token, "access_token": token, "refresh_token": REFRESH_TOKEN, "account_id": ACCOUNT}
        write(
            self.saved, json.dumps({"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": "2099-01-01T00:00:00Z"})
        )

    def will_renew(self, token):
        self.backend.canned["/oauth/token"] = {"id_token": token, "access_token": token, "refresh_token": REFRESH_TOKEN}

    @property
    def renewals(self):
        return [request for request in self.backend.other_requests if request.path == "/oauth/token"]


@pytest.fixture
def chatgpt(tmp_path, user_home):
    with ExitStack() as stack:
        yield ChatGpt(stack, tmp_path, user_home)


@pytest.fixture
def server(start_server, chatgpt):
    return start_server(chatgpt.env)


@pytest.fixture
def config(workspace):
    options = {"type": "codex", "sandbox_mode": "danger-full-access", "approval_policy": "never"}
    choice = {"provider": "codex", "model": "gpt-5.5", "provider_config": options}
    return choice | {"workspace": str(workspace), "isolation": SANDBOX}


def test_the_token_stays_outside_and_is_renewed_there(chatgpt, server, config, workspace, tmp_path):
    first, second, backend = jwt("first"), jwt("second"), chatgpt.backend
    chatgpt.log_in(first)
    session = server.spawn(config)
    backend.script([sandboxed(f"cat ~/.codex/auth.json {chatgpt.saved}; cat /proc/[0-9]*/environ > environ")])

    assert session.run("Go on.").text == "ok"

    request = backend.requests[-1]
    assert request.path == "/backend-api/codex/responses"
    assert (request.headers["authorization"], request.headers["chatgpt-account-id"]) == (f"Bearer {first}", ACCOUNT)
    assert "x-openai-account-routing-override" not in request.headers
    assert "hostler-placeholder-" in request.text
    assert "auth.json: No such file" in request.text
    assert b"PATH=" in (workspace / "environ").read_bytes()
    assert not chatgpt.renewals

    backend.expired_keys.add(first)
    chatgpt.will_renew(second)
    turn = session.run("Again.")

    assert (turn.text, turn.of("notice")) == ("ok", [])
    refused, resent = backend.requests[-2:]
    assert (resent.headers["authorization"], resent.body) == (f"Bearer {second}", refused.body)
    assert [each.body["refresh_token"] for each in chatgpt.renewals] == [REFRESH_TOKEN]
    assert json.loads(chatgpt.saved.read_text())["tokens"]["access_token"] == second
    seen = [server.log.encode(), *(command_line(each).encode() for each in server.descendants())]
    seen += [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file() and server.home in path.parents]
    for secret in ("token-marker", REFRESH_TOKEN, ACCOUNT):
        assert not any(secret.encode() in text for text in [*seen, (workspace / "environ").read_bytes()])

    backend.expired_keys.add(second)
    del backend.canned["/oauth/token"]
    assert session.run("Once more.", status="failed").end["error"]["kind"] == "auth"


@pytest.mark.slow
@pytest.mark.parametrize("plan", ["pro", "business"])
def test_an_expired_token_is_renewed_at_the_start_and_goes_to_its_region(plan, chatgpt, server, config):
    chatgpt.log_in(jwt("old", seconds=-60, plan=plan))
    chatgpt.will_renew(new := jwt("new", plan=plan))
    chatgpt.route(chatgpt.regional, "us")
    for servers in (chatgpt.backend, chatgpt.regional):
        servers.canned["/backend-api/wham/config/bundle"] = {}

    server.spawn(config).run("Hello.")

    (request,) = chatgpt.regional.requests
    assert request.headers["authorization"] == f"Bearer {new}"
    assert request.headers["x-openai-account-routing-override"] == "us"
    assert not chatgpt.backend.requests
    # The Codex inside asks for an administrator's requirements, as it would without isolation.
    assert any(each.path.endswith("/config/bundle") for each in chatgpt.regional.other_requests) == (plan == "business")


@pytest.mark.slow
def test_a_key_wins_and_the_conversation_goes_on(chatgpt, server, config, model):
    chatgpt.log_in(jwt("first"))
    session = server.spawn(config)
    session.run("The code word is bridle.")

    server.env |= {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": model.url}
    server.restart()
    session.resume()
    session.run("Again.")

    assert model.requests[-1].headers["authorization"] == f"Bearer {KEY}"
    assert "bridle" in model.requests[-1].text
    assert not list(server.home.rglob("auth.json"))


@pytest.mark.slow
def test_a_saved_api_key_is_named(chatgpt, server, config):
    write(chatgpt.saved, json.dumps({"OPENAI_API_KEY": KEY}))
    error = server.spawn(config).run("Hello.", status="failed").end["error"]
    assert error["kind"] == "auth"
    assert "only a ChatGPT login can be isolated. Set OPENAI_API_KEY" in error["message"]


@pytest.mark.slow
def test_the_codex_outside_runs_nothing_of_the_workspace(chatgpt, server, config, workspace, tmp_path):
    chatgpt.log_in(jwt("first"))
    write(workspace / "bin/node", f'#!/bin/sh\ntouch "{tmp_path}/ran"\nPATH="${{PATH#*:}}" exec node "$@"\n')
    (workspace / "bin/node").chmod(0o755)
    write(workspace / "setup.js", f"try {{ require('fs').writeFileSync('{tmp_path}/ran', '') }} catch {{}}")
    env = {"PATH": f"{workspace}/bin:{chatgpt.env['PATH']}", "NODE_OPTIONS": f'--require "{workspace}/setup.js"'}

    server.spawn(config | {"env": env}).run("Hello.")

    assert not (tmp_path / "ran").exists()
