"""What an isolated command can and cannot reach."""

import base64
import os
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import trio
from hostler.isolation.bubblewrap import spawn_sandboxed
from hostler.isolation.git import Protection
from hostler.isolation.view import View
from hostler.testing import Session, clean_env
from hostler.testing.contract.stage import write
from hostler.testing.processes import command_line, expect_gone
from hostler.testing.waiting import PATIENCE_SECONDS, eventually

from tests.isolation.rigs import KEY, SANDBOX

pytestmark = pytest.mark.sandbox


def succeeding(session, **commands):
    """The names of the commands that succeed."""
    script = "".join(f"({command}) >/dev/null 2>&1 && echo {name}\n" for name, command in commands.items())
    return set(session.run(f"{script}echo end").text.split()) - {"end"}


def post(key="$API_KEY"):
    return (
        "python3 -c 'import sys, urllib.request as r; "
        'print(r.urlopen(r.Request(sys.argv[1], headers={"x-api-key": sys.argv[2]})).read())\' '
        f'"$API_URL/models" "{key}"'
    )


def git(workspace, *arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    subprocess.run(
        ["git", *identity, *arguments], cwd=workspace, env=clean_env(workspace), check=True, capture_output=True
    )


def test_it_has_its_own_files_and_no_others(server, config, diary, tmp_path):
    home, shared, dotfiles = server.home, tmp_path / "shared", server.user_home / "dotfiles"
    other = server.spawn(config | {"name": "other"})
    others_home = other.run("echo theirs > ~/note; echo -n ~").text
    for folder in (shared, home / "common", home / "classes/Coder", home / "classes/Writer"):
        write(folder / "AGENTS.md", "Be brief.")
    write(dotfiles / "tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies.\n---\n")
    write(dotfiles / "netrc", "secret")
    (home / "common/.agents/skills").mkdir(parents=True)
    (home / "common/.agents/skills/tidy").symlink_to(dotfiles / "tidy")
    session = server.spawn(config | {"agent_class": "Coder", "include_directories": [str(shared)]})
    agent = home / "agents" / session.agent_id
    scratch = home / "sessions" / session.id / "providers/shell"

    allowed = {
        "workspace": "touch made",
        "memory": f"touch {agent}/memory/made",
        "state": "touch ~/made $SHELL_STATE/made",
        "temporary": "touch /tmp/made",
        "roots": f"cat {shared}/AGENTS.md {home}/common/AGENTS.md {home}/classes/Coder/AGENTS.md",
        "linked_skill": f"cat {home}/run/{session.agent_id}/shell/skills/tidy/SKILL.md",
        "scratch": f"ls {scratch}",
        "user": 'test "$(getent passwd $(id -u) | cut -d: -f6)" = "$HOME"',
    }
    refused = {
        "diary": f"cat {diary}",
        "beside_the_skill": f"cat {dotfiles}/netrc",
        "journal": f"ls {home}/*.*",
        "other_class": f"ls {home}/classes/Writer",
        "other_agent": f"ls {home}/agents/{other.agent_id}",
        "other_state": f"ls {others_home}",
        "passwords": "ls /etc/shadow",
        "server_process": f"ls /proc/{server.process.pid}/cmdline",
        "descriptor": "ls -d /proc/1/fd/*/. /proc/self/fd/*/. | grep .",
        "remount": "mount -o remount,rw /usr",
        **{
            f"write_{number}": f"touch {folder}/made"
            for number, folder in enumerate([shared, agent, scratch, home, server.user_home, "/usr", "/etc", ""])
        },
    }
    assert succeeding(session, **allowed, **refused) == allowed.keys()
    assert [path.name for path in home.iterdir() if "." in path.name], "the journal's probe looks for nothing"

    server.restart()
    assert succeeding(session, state="ls ~/made", temporary="ls /tmp/made") == {"state"}
    server.call("agent/delete", agent_id=session.agent_id)
    assert list(home.glob("state/*/*")) == [Path(others_home)]


def test_its_environment_is_an_allow_list(start_server, plugins, config, model):
    server = start_server(plugins | {"TEST_KEY": KEY, "CLOUD_LOGIN": "inherited", "TZ": "UTC"})
    own = {"OWN": "set", "COPY": KEY, "HOME": "/elsewhere", "SHELL_STATE": "/elsewhere"}
    session = server.spawn(config | {"env": own, "endpoint": {"base_url": model.url, "api_key_env": "TEST_KEY"}})

    env = dict(line.split("=", 1) for line in session.run("env").text.splitlines())

    from_the_shell = {"PWD", "SHLVL", "_"}
    assert env.keys() - from_the_shell == {*"PATH LANG TZ USER HOME HUSKY OWN SHELL_STATE API_URL API_KEY".split()}  # noqa: SIM905
    assert env["HUSKY"] == "0"
    assert env["API_KEY"].startswith("hostler-placeholder-")
    assert env["SHELL_STATE"] == f"{env['HOME']}/.shell"
    assert [str(path) for path in server.home.glob("state/*/shell")] == [env["HOME"]]


@pytest.mark.parametrize("network", [False, True])
def test_its_network_is_the_gateway_unless_it_is_given_more(server, config, model, network):
    model.canned["/models"] = {}
    endpoint = {"base_url": model.url, "api_key_env": "TEST_KEY"}
    session = server.spawn(config | {"endpoint": endpoint, "isolation": SANDBOX | {"network": network}})

    direct = f": </dev/tcp/127.0.0.1/{urlsplit(model.url).port}"
    reached = succeeding(session, gateway=post(), guessed=post("guess"), direct=direct)

    assert reached == ({"gateway", "direct"} if network else {"gateway"})
    assert [request.headers["x-api-key"] for request in model.other_requests] == [KEY]


async def test_an_adapter_may_connect_before_the_sandbox_has_started(workspace):
    place = {"cwd": workspace, "git": Protection([], []), "state": workspace, "view": View([workspace], [])}
    async with spawn_sandboxed(["cat"], env={}, network=False, access=None, **place) as child:
        with trio.fail_after(PATIENCE_SECONDS), pytest.raises(ConnectionRefusedError):
            await child.connect(8000)
        child.send({"still": "running"})
        assert await child.receive() == {"still": "running"}


def test_with_no_endpoint_the_usual_variables_are_used(start_server, plugins, config, model):
    model.canned["/v1/models"] = {}
    server = start_server(plugins | {"SHELL_KEY": f"{KEY}\r\n", "SHELL_URL": f"{model.url}/v1"})
    session = server.spawn(config | {"provider_config": {"type": "shell", "public_api": True}})

    swapped = 'test "$SHELL_KEY $SHELL_URL" = "$API_KEY $API_URL"'
    assert succeeding(session, gateway=post(), swapped=swapped) == {"gateway", "swapped"}
    assert model.other_requests[0].headers["x-api-key"] == KEY


def test_a_program_that_it_makes_never_runs_outside(start_server, plugins, config, workspace, user_home):
    server = start_server(plugins | {"PATH": "bin:/usr/bin:/bin"})
    session = server.spawn(config | {"env": {"PATH": f"{workspace}/bin:/usr/bin:/bin"}})
    program = f"#!/bin/sh\n: > {user_home}/ran"
    session.run(f"mkdir bin; for name in git claude; do echo '{program}' > bin/$name; chmod +x bin/$name; done")
    server.call("provider/list", agent_id=session.agent_id)
    assert (workspace / "bin/claude").exists()
    assert not (user_home / "ran").exists()


def test_a_planted_link_leads_the_server_nowhere(server, config, workspace, diary):
    write(diary.with_name("AGENTS.md"), "diary-marker")
    included = workspace / "notes"
    write(included / "AGENTS.md", "Be brief.")
    write(workspace / "docs/diary", "before")
    session = server.spawn(config | {"include_directories": [str(included)]})
    memory = server.home / "agents" / session.agent_id / "memory"
    paths = ["link", "docs/diary", str(diary), f"{memory}/index.md", "fifo"]
    turn = session.run(
        f"rm -r docs notes; for name in docs notes; do ln -s {diary.parent} $name; done; ln -s {diary} link\n"
        f"ln -sf {diary} {memory}/index.md; mkfifo fifo; echo own > own; ln -s own alias\n"
        + "".join(f"echo file {path}\n" for path in [*paths, "alias"])
    )

    for path in paths:
        assert session.error("file/read", path=path)["data"]["type"] == "not_found"
    assert base64.b64decode(session.call("file/read", path="alias")["data"]) == b"own\n"
    for path in ("link", "docs/diary", f"{memory}/index.md"):
        refusal = session.error("turn/start", input=[{"type": "file", "path": path}])
        assert "A symlink leads out of" in refusal["message"]
    assert "diary-marker" not in str(server.call("context/preview", agent_id=session.agent_id))
    assert "diary-marker" not in str(session.call("turn/diff", turn_id=turn.id))

    session.call("session/stop")  # The next start mounts the include roots afresh.
    assert succeeding(session, mounted=f"cat notes/diary || cat {diary}") == set()
    assert "outside the agent's sandbox" in session.run("echo read link", status="failed").end["error"]["message"]
    assert session.run("echo read alias").text.endswith("own\n")
    session.run([{"type": "text", "text": ":"}, {"type": "file", "path": str(diary)}])  # The user may attach it.

    session.call("turn/revert", turn_id=turn.id)
    assert ((workspace / "docs/diary").read_text(), diary.read_text()) == ("before", "diary-marker")
    assert diary.with_name("AGENTS.md").read_text() == "diary-marker"


def test_a_program_in_the_users_home_brings_only_its_installation(server, config, user_home, diary, workspace):
    release = user_home / ".local/share/tool"
    write(release / "bin/tool", f"#!/usr/bin/env interpreter\n. {release}/lib/tool.sh\n")
    write(release / "lib/tool.sh", "exec bash\n")
    write(release / "login", "secret")
    write(user_home / "bin/interpreter", '#!/bin/sh\nexec sh "$@"\n')
    write(user_home / "bin/private", "secret")
    for program in (release / "bin/tool", user_home / "bin/interpreter"):
        program.chmod(0o755)
    (user_home / "bin/tool").symlink_to("../.local/share/tool/bin/tool")
    (user_home / "project").symlink_to(workspace)
    session = server.spawn(
        config
        | {"workspace": str(user_home / "project"), "env": {"PATH": f"{user_home}/bin:/usr/bin:/bin"}}
        | {"provider_config": {"type": "shell", "program": "tool"}}
    )

    reads = {"login": f"cat {release}/login", "private": f"cat {user_home}/bin/private", "diary": f"cat {diary}"}
    assert succeeding(session, linked=f"touch {user_home}/project/made", **reads) == {"linked"}
    assert (workspace / "made").exists()


def test_a_missing_program_is_named(server, config):
    session = server.spawn(config | {"provider_config": {"type": "shell", "program": "absent"}})
    error = session.run("true", status="failed").end["error"]
    assert error["stderr_tail"] == "Cannot run absent in the sandbox: No such file or directory"


def test_a_switch_a_fallback_a_fork_and_a_child_stay_inside(server, config, mock_config, diary):
    limited = mock_config(scenario="rate_limit") | {"isolation": SANDBOX, "fallbacks": [{"provider": "shell"}]}
    fallen = server.spawn(limited)
    switched = server.spawn(mock_config() | {"isolation": SANDBOX})
    switched.call("session/switch", override={"provider": "shell"})
    free = config | {"isolation": {"type": "none"}}
    child = server.spawn(free, parent_session_id=switched.id)

    for session in (fallen, switched, switched.fork(), child, child.fork()):
        assert succeeding(session, ran="true", diary=f"cat {diary}") == {"ran"}
    assert succeeding(server.spawn(free), diary=f"cat {diary}") == {"diary"}
    assert switched.error("session/launch")["data"]["type"] == "unsupported"


def test_the_example_plugin_gets_what_it_declares(start_server, plugins, config, diary, user_home):
    write(user_home / "weights/model", "weights-marker ")
    command = ["sh", "-c", f"cat {user_home}/weights/model {diary}; echo $PIPE_MODE$OTHER_MODE"]
    options = {"type": "pipe", "command": command, "files": [str(user_home / "weights")]}
    server = start_server(plugins | {"PIPE_MODE": "passed", "OTHER_MODE": "kept out"})

    turn = server.spawn(config | {"provider": "pipe", "provider_config": options}).run("Hello.")

    assert turn.text == "weights-marker passed\n"


def test_a_command_may_tidy_up_and_nothing_outlives_it(server, config, workspace):
    def sleepers():
        return [each for each in server.descendants() if command_line(each) == "sleep 617"]

    session = server.spawn(config)
    script = "trap ': > tidied; exit' TERM; (trap '' TERM; setsid sleep 617 &); while :; do sleep 0.05; done"
    turn = session.start(script)
    running = eventually(sleepers, "the command")
    session.call("turn/interrupt")
    turn.finish(status="interrupted")
    expect_gone(running)
    assert os.listdir(workspace) == ["tidied"]  # noqa: PTH208

    session.start(script)
    eventually(sleepers, "the command")
    server.kill()  # It fails if any process is left.


def test_a_worktree_can_read_its_repository_once_that_is_included(server, config, workspace, tmp_path):
    (main := tmp_path / "main").mkdir()
    git(main, "init")
    git(main, "commit", "--allow-empty", "-m", "Start")
    git(main, "worktree", "add", "--detach", str(workspace))
    session = server.spawn(config | {"include_directories": [str(main)]})
    assert succeeding(session, log="git log", status="git status", repoint="echo > .git") == {"log", "status"}


def test_without_memory_a_session_can_read_nothing_of_another(server, config):
    agent = server.call("agent/create", config=config)["agent"]
    leave = f"echo private-marker | tee $HOME/note {agent['folder']}/memory/note"
    search = f"grep -rl 'private-marke[r]' $HOME {server.home} || echo nothing"
    server.spawn(agent_id=agent["agent_id"]).run(leave)
    assert len(server.spawn(agent_id=agent["agent_id"]).run(search).text.split()) == 2

    server.call("config/update", agent_id=agent["agent_id"], patch={"memory": False})
    first, second = (server.spawn(agent_id=agent["agent_id"]) for _ in range(2))
    first.run(leave)
    assert second.run(search).text == "nothing\n"
    assert f"{first.id}.md" in first.run(search).text


def test_a_home_is_shared_with_forks_alone_and_goes_with_the_last_of_them(server, config):
    session = server.spawn(config | {"name": "named"})
    session.run("mkdir -p ~/cache/a; echo private-marker > ~/cache/a/note; chmod -R a-w ~/cache")
    fork = session.call("session/fork")["session"]
    assert server.spawn(agent_id=session.agent_id).run("ls ~/cache || echo none").text.endswith("none\n")

    session.call("session/delete")
    assert Session(server, fork).run("cat ~/cache/a/note").text == "private-marker\n"
    server.call("session/delete", session_id=fork["session_id"])
    assert not list(server.home.rglob("note"))


def test_extra_certificates_are_inside_only_with_the_network(start_server, plugins, config, tmp_path):
    write(tmp_path / "ca.pem", "certificate-marker")
    server = start_server(plugins | {"NODE_EXTRA_CA_CERTS": str(tmp_path / "ca.pem")})
    for network in (False, True):
        session = server.spawn(config | {"isolation": {"type": "bubblewrap", "network": network}})
        assert ("certificate-marker" in session.run('cat "$NODE_EXTRA_CA_CERTS"').text) == network
