from base64 import b64encode

import pytest
from hostler import protocol as p
from hostler.launch.secrets import Secrets

from tests.support.puppet import play, plug_in

TOKEN = "tok_4f1c9a7e-5b3d8c2a"
RANDOM = "Zk4f1c9a7e5b3d8c2a6e0fQx"


def masks(value, env=None, server=None):
    secrets = Secrets()
    secrets.learn(env or {}, None, {"docs": server} if server else {})
    return value not in secrets.mask(f"It is {value}.")


@pytest.mark.parametrize(
    ("name", "value", "masked"),
    [
        ("OPENAI_API_KEY", "only-plain-words-here", True),
        ("DB_PASSWORD", "correct horse battery staple", True),
        ("STRIPE_KEY", TOKEN, True),
        ("SSH_KEY", "qzkxwvbnmlkjhgfdsapoiuyt", True),
        ("MAPS_KEY", "AIzaSyDkQwErTbNmXcVlPoHg", True),
        ("GITHUB_PAT", TOKEN, True),
        ("SONAR_PROJECT_KEY", "payments-service", False),
        ("SONAR_PROJECT_KEY", "com.example:PaymentsService_v2", False),
        ("CACHE_KEY", "node-modules-2026-linux-x64", False),
        ("PRIVATE_KEY", "~/.ssh/id_ed25519_work", False),
        ("COMPAT", TOKEN, False),
        ("API_KEY", "ollama", False),
    ],
)
def test_a_variable_is_masked_by_its_name_and_its_look(name, value, masked):
    assert masks(value, {name: value}) == masked


@pytest.mark.parametrize(
    ("value", "fields"),
    [
        (TOKEN, {"env": {"GITHUB_TOKEN": TOKEN}}),
        (RANDOM, {"env": {"ANY_NAME": RANDOM}}),
        (TOKEN, {"env": {"HEADERS": f'{{"Authorization": "Bearer {TOKEN}"}}'}}),
        (TOKEN, {"args": ["--api-key", TOKEN]}),
        (TOKEN, {"args": [f"--token={TOKEN}"]}),
        (TOKEN, {"args": ["--header", f"X-Api-Key: {TOKEN}"]}),
        (TOKEN, {"args": [f"postgres://me:{TOKEN}@db/shop"]}),
        (TOKEN, {"url": "https://docs.example/mcp", "headers": {"Authorization": f"Bearer {TOKEN}"}}),
        (TOKEN, {"url": "https://docs.example/mcp", "headers": {"X-Auth": TOKEN}}),
        (TOKEN, {"url": f"https://docs.example/mcp?v=1&apiKey={TOKEN}&w=2"}),
        (RANDOM, {"url": f"https://docs.example/s/{RANDOM}/mcp"}),
    ],
)
def test_a_token_of_an_mcp_server_is_masked(value, fields):
    server = p.HttpMcpServer(**fields) if "url" in fields else p.StdioMcpServer(command="npx", **fields)
    assert masks(value, server=server)


@pytest.mark.parametrize(
    "value",
    ["@modelcontextprotocol/server-filesystem", f"/srv/{RANDOM}", "https://docs.example/reference", "a" * 900_000],
    ids=["package", "path", "url", "long"],
)
def test_the_rest_of_an_mcp_server_is_not(value):
    server = p.StdioMcpServer(command="npx", args=["-y", value], env={"SETTING": value})
    assert not masks(value[:100], server=server)


def test_a_secret_that_contains_another_is_masked_whole():
    secrets = Secrets()
    secrets.learn({"A_TOKEN": TOKEN, "B_TOKEN": f"{TOKEN}:and-the-rest"}, None)
    assert secrets.mask(f"{TOKEN}:and-the-rest") == "[redacted]"


def test_a_folder_that_is_named_like_a_project_key_still_works(start_server, workspace, tmp_path):
    server = start_server(plug_in(tmp_path / "plug-ins") | {"SONAR_PROJECT_KEY": "payments-service"})
    (workspace / "payments-service").mkdir()

    def edit(agent):
        (agent.workspace / "payments-service/a.txt").write_text("new")
        agent.say("rm -r payments-service")

    session = server.spawn({"workspace": str(workspace), "provider": "left"})
    turn = session.run(play(edit))
    assert turn.text == "rm -r payments-service"
    [path] = turn.end["changed_paths"]
    assert session.call("turn/file", turn_id=turn.id, path=path)["after"] == b64encode(b"new").decode()
