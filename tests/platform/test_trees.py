"""Nothing outlives a provider or its owner. On Linux these also run the way that macOS has to take."""

import os
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest
from hostler.sdk import ProviderError, spawn
from hostler.testing.processes import expect_gone, is_alive

SLEEPER = "import os, time; os.write(1, b'%d\\n' % os.getpid()); time.sleep(600)"
# It leaves a grandchild that has no parent, in a group and a session of its own.
ESCAPING = f"""
import subprocess, sys
away = {{"creationflags": 0x208}} if sys.platform == "win32" else {{"start_new_session": True}}
leave = "import subprocess, sys; subprocess.Popen([sys.executable, '-Sc', sys.argv[1]], stdout=1, **%r)" % away
subprocess.run([sys.executable, "-Sc", leave, {SLEEPER!r}], stdout=1, **away)
sys.stdin.readline()
"""
OWNER = """
import os, sys, trio
from hostler.platform.process_tree import open_process_tree
if sys.argv[1] == "tracked":
    sys.modules["hostler.platform.posix.tree"].CAN_ADOPT_ORPHANS = False
async def main():
    async with open_process_tree([sys.executable, "-Sc", sys.argv[2]], env=os.environ, cwd=os.sep) as (process, _):
        os.write(1, await process.stdout.receive_some() + b"\\n")
        await trio.sleep_forever()
trio.run(main)
"""


@pytest.fixture(params=["native", "tracked"] if sys.platform == "linux" else ["native"])
def way(request):
    if request.param == "tracked":
        request.getfixturevalue("as_macos")
    return request.param


def python(code, *args, cwd, env=os.environ):
    return spawn([sys.executable, "-Sc", code, *args], env=env, cwd=cwd)


async def test_an_escaped_command_ends_with_the_block_and_no_other_does(way, tmp_path):
    async with python(ESCAPING, cwd=tmp_path) as neighbour:
        bystander = psutil.Process(int(await neighbour.receive_line()))
        async with python(ESCAPING, cwd=tmp_path) as child:
            escaped = psutil.Process(int(await child.receive_line()))
        assert not is_alive(escaped)
        assert is_alive(bystander)


async def test_an_escaped_command_ends_when_the_provider_exits(way, tmp_path):
    async with python(ESCAPING + "sys.exit(7)", cwd=tmp_path) as child:
        escaped = psutil.Process(int(await child.receive_line()))
        child.send("exit")
        assert await child.wait() == 7
        expect_gone([escaped])


@pytest.mark.skipif(sys.platform == "win32", reason="it has no reaper")
async def test_a_server_with_over_1024_open_files_still_owns_its_provider(tmp_path):
    resource = pytest.importorskip("resource")
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as files:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))
        files.callback(resource.setrlimit, resource.RLIMIT_NOFILE, (soft, hard))
        for _ in range(1024):
            files.callback(os.close, os.open(os.devnull, os.O_RDONLY))
        async with python(ESCAPING + "sys.exit(7)", cwd=tmp_path) as child:
            escaped = psutil.Process(int(await child.receive_line()))
            child.send("exit")
            assert await child.wait() == 7
            expect_gone([escaped])


def test_an_escaped_command_ends_when_the_owner_is_killed(way):
    with subprocess.Popen([sys.executable, "-c", OWNER, way, ESCAPING], stdout=subprocess.PIPE) as owner:
        try:
            tree = [psutil.Process(int(owner.stdout.readline())), *psutil.Process(owner.pid).children(recursive=True)]
        finally:
            owner.kill()
    expect_gone(tree)


async def test_a_command_with_no_environment_is_known_by_its_parent_or_its_session(as_macos, tmp_path):
    code = f"""
import os, subprocess, sys, time
sleeper = [sys.executable, "-Sc", {SLEEPER!r}]
subprocess.Popen(sleeper, env={{}}, start_new_session=True)
if os.fork() == 0:
    subprocess.Popen(sleeper, env={{}}, process_group=0)
    os._exit(0)
time.sleep(600)
"""
    async with python(code, cwd=tmp_path) as child:
        hidden = [psutil.Process(int(await child.receive_line())) for _ in range(2)]
    assert not any(map(is_alive, hidden))


async def test_bytes_and_arguments_arrive_unchanged_and_stderr_comes_first(tmp_path):
    words = ['a "b" \\', "%PATH% & ^ | $HOME", "", "é\n😀"]
    code = """
import json, os, sys
os.write(2, b"news")
os.write(1, json.dumps([sys.argv[1:], sys.stdin.buffer.read().hex()]).encode().join([b'{"got":', b"}\\r\\n"]))
"""
    async with python(code, *words, cwd=tmp_path) as child:
        heard = []
        child.on_stderr = heard.append
        await child.send_last(b"\r\n\x1a\n")
        assert await child.receive() == {"got": [words, "0d0a1a0a"]}
        assert heard == [b"news"]


async def test_much_stderr_does_not_stall_a_child(tmp_path):
    async with python("import sys; sys.stderr.write('x' * 1_000_000 + 'end')", cwd=tmp_path) as child:
        assert await child.wait() == 0
        assert child.stderr_tail.endswith("xend")


async def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(ProviderError) as failure:
        async with spawn(["no-such-program"], env=os.environ, cwd=tmp_path) as child:
            await child.receive()
    assert "no-such-program" in f"{failure.value} {failure.value.error.stderr_tail}"


def test_a_command_that_the_reaper_has_seen_stays_known_without_its_parent(as_macos, monkeypatch):
    from hostler.platform.posix import reaper

    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(sys, "path", [*sys.path])
    tracked, pipe = reaper._Tracked(os.sep), subprocess.PIPE
    code = "import subprocess, sys; subprocess.Popen(sys.argv[1:], start_new_session=True); input()"
    command = [sys.executable, "-Sc", code, sys.executable, "-Sc", SLEEPER]
    with subprocess.Popen(command, env={}, stdin=pipe, stdout=pipe, start_new_session=True) as parent:
        orphan = psutil.Process(int(parent.stdout.readline()))
        tracked.look()
        parent.stdin.write(b"\n")
    try:
        assert orphan.pid in tracked.remaining(parent.pid, has_children=False)
    finally:
        orphan.kill()
