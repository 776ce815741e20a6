"""Functions as tools, typed answers, and `hostler.run`."""

import asyncio
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from datetime import date
from functools import partial
from typing import Annotated

import anyio
import hostler
import psutil
import pytest
from hostler import protocol as p
from hostler.client import RpcError, TurnFailed
from hostler.testing import clean_env
from hostler.testing.processes import expect_gone
from pydantic import BaseModel, Field, field_validator

from tests.client.support import kill_server, on_both_loops
from tests.support.puppet import play, plug_in, say


async def call_tools(agent, *calls):
    """Calls each `(name, input)` over MCP, as a CLI would, and says the results."""
    server, results = agent.launch.mcp_servers[p.APP_SERVER], []
    env = {**agent.launch.env, **(server.env or {})}
    async with agent.launch.spawn([server.command, *server.args], env=env, cwd=agent.workspace) as mcp:
        for id, (name, input) in enumerate(calls):
            mcp.send({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": name, "arguments": input}})
            results.append((await mcp.receive())["result"])
    agent.say(json.dumps(results))


def texts(result):
    return [(bool(each.get("isError")), each["content"][0].get("text")) for each in json.loads(result.text)]


class Report(BaseModel):
    due: date
    late: bool

    @field_validator("due")
    @classmethod
    def in_this_century(cls, due):
        if due.year < 2000:
            raise ValueError("That is too long ago")
        return due


def due_date(order: Annotated[str, Field(description="Such as A1")], after: date = date(2020, 1, 1)) -> Report:
    """When an order is due."""
    return Report(due=after.replace(day=2), late=order == "A1")


@on_both_loops
async def test_typed_functions_are_tools(open_client, workspace):
    async def chart() -> p.ImageInput:
        return p.ImageInput(media_type="image/png", data="aGk=")

    def broken():
        raise LookupError("No such order")

    def huge():
        return "x" * p.MAX_MESSAGE_BYTES

    def greet(greeting, name: str):
        return f"{greeting}, {name}"

    async with open_client() as client:
        tools = [due_date, broken, huge, partial(greet, "Hello"), chart]
        session = await client.spawn(provider="left", workspace=workspace, tools=tools)
        spec = session.info.tools[0]
        assert (spec.name, spec.description, spec.input_schema["required"]) == ("due_date", due_date.__doc__, ["order"])
        assert spec.input_schema["properties"]["order"]["description"] == "Such as A1"
        calls = [("due_date", {"order": "A1", "after": "2030-05-01"}), ("broken", {}), ("huge", {})]
        result = await session.run(play(call_tools, *calls, ("greet", {"name": "é"}), ("chart", {})))
    assert texts(result)[:4] == [
        (False, '{"due":"2030-05-02","late":true}'),
        (True, "LookupError: No such order"),
        (True, f"The request is larger than the limit of {p.MAX_MESSAGE_BYTES} bytes."),
        (False, "Hello, é"),
    ]
    assert json.loads(result.text)[4]["content"] == [{"type": "image", "mimeType": "image/png", "data": "aGk="}]


async def test_an_error_that_is_too_large_to_send_still_ends_the_call(open_client, workspace):
    def fetch():
        raise OSError("x" * p.MAX_MESSAGE_BYTES)

    async with open_client() as client:
        session = await client.spawn(provider="left", workspace=workspace, tools=[fetch])
        result = await session.run(play(call_tools, ("fetch", {})))
    assert texts(result) == [(True, f"The request is larger than the limit of {p.MAX_MESSAGE_BYTES} bytes.")]


async def test_the_model_neither_sees_nor_replaces_what_partial_binds(open_client, workspace):
    def order(customer: str, due: date, log: threading.Event):
        return f"{customer}, {due.year}"

    async def search(customer: str, **filters: str):
        return f"{customer}, {filters}"

    tools = [partial(order, customer="alice", log=threading.Event()), partial(search, customer="alice")]
    async with open_client() as client:
        session = await client.spawn(provider="left", workspace=workspace, tools=tools)
        assert [list(tool.input_schema["properties"]) for tool in session.info.tools] == [["due"], []]
        due = {"due": "2030-05-01"}
        calls = [("order", due), ("search", {"customer": "bob", "size": "M"}), ("order", due | {"customer": "bob"})]
        *answered, (is_refused, _) = texts(await session.run(play(call_tools, *calls)))
    assert answered == [(False, "alice, 2030"), (False, "alice, {'size': 'M'}")]
    assert is_refused


async def test_a_function_that_cannot_be_a_tool_is_refused_before_anything_runs(open_client, workspace):
    def total(*numbers: int):
        return sum(numbers)

    async with open_client() as client:
        with pytest.raises(TypeError, match="total must have names"):
            await client.spawn(provider="left", workspace=workspace, tools=[total])
        with pytest.raises(TypeError, match="<lambda>"):
            await client.spawn(provider="left", workspace=workspace, tools=[lambda: 1])
        assert (await client.session_list()).sessions == []


@on_both_loops
async def test_an_interrupt_cancels_the_running_tool(open_client, workspace):
    cancelled = anyio.Event()

    async def wait():
        try:
            await session.interrupt()
            await anyio.sleep_forever()
        finally:
            cancelled.set()

    async with open_client() as client:
        session = await client.spawn(provider="left", workspace=workspace, tools=[wait])
        with pytest.raises(TurnFailed, match="interrupted"):
            await session.run(play(call_tools, ("wait", {})))
        await cancelled.wait()


async def test_only_the_client_that_last_gave_the_tools_runs_them_also_on_its_next_server(open_client, workspace):
    ran = []

    def tool_of(owner):
        def who():
            ran.append(owner)
            return owner

        return who

    async with open_client() as first, open_client() as second:
        session = await first.spawn(provider="left", workspace=workspace, tools=[tool_of("first")])
        prompt = play(call_tools, ("who", {}))
        assert texts(await session.run(prompt)) == [(False, "first")]
        resumed = await second.resume(session.id, tools=[tool_of("second")])
        assert texts(await session.run(prompt)) == [(False, "second")]
        kill_server()
        assert texts(await resumed.run(prompt)) == [(False, "second")]
    assert ran == ["first", "second", "second"]


async def test_typed_answers(open_client, workspace):
    async with open_client() as client:
        session = await client.spawn(provider="left", workspace=workspace)
        answer = play(say, '{"due": "2030-05-02", "late": false}')
        assert (await session.run(answer, output=Report)).output == Report(due=date(2030, 5, 2), late=False)
        assert (await session.run(answer, output={"type": "object"})).output == {"due": "2030-05-02", "late": False}
        assert (await session.run(play(say, "[1, 2]"), output=list[int])).output == [1, 2]
        for wrong, cause in (('{"due": "1999-01-01", "late": true}', "too long ago"), ("No JSON.", "")):
            with pytest.raises(TurnFailed, match=cause or None) as failed:
                await session.run(play(say, wrong), output=Report)
            assert failed.value.kind == "invalid_output"


@pytest.fixture
def user_env(user_home, tmp_path, monkeypatch):
    env = clean_env(user_home) | plug_in(tmp_path / "plug-in")
    for name in os.environ.keys() - env.keys() - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    return env


def test_run_calls_tools_in_the_callers_thread_even_inside_an_event_loop(user_env, workspace):
    def thread():
        return threading.current_thread().name

    async def notebook_cell():
        return hostler.run(play(call_tools, ("thread", {})), provider="left", workspace=workspace, tools=[thread])

    assert texts(asyncio.run(notebook_cell())) == [(False, threading.current_thread().name)]
    with pytest.raises(p.HostlerError, match="Unknown provider: lefty"):
        hostler.run("hi", provider="lefty", workspace=workspace)


def test_under_run_a_tool_that_finds_no_next_item_fails_like_any_other(user_env, workspace):
    def first_order():
        return next(iter([]))

    result = hostler.run(
        play(call_tools, ("first_order", {})), provider="left", workspace=workspace, tools=[first_order]
    )
    [(is_error, text)] = texts(result)
    assert is_error and "StopIteration" in text


def test_a_failed_turn_can_cross_to_another_process(user_env, workspace):
    with pytest.raises(TurnFailed) as failed:
        hostler.run(
            "go", provider="mock", provider_config={"type": "mock", "scenario": "rate_limit"}, workspace=workspace
        )
    copy = pickle.loads(pickle.dumps(failed.value))
    assert (copy.kind, str(copy), copy.result) == ("rate_limit", "The mock's quota is used up.", failed.value.result)


@pytest.mark.parametrize("error", [p.HostlerError("conflict", "No.", paths=["a"]), RpcError(-32602, "No.", {"a": 1})])
def test_a_refusal_can_cross_to_another_process(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (type(error), "No.", vars(error))


def test_ctrl_c_in_run_interrupts_the_turn_and_ends_the_server(user_env, server, workspace):
    program = (
        "import hostler, time\n"
        "def decide(request): print(flush=True); time.sleep(600)\n"
        "options = {'type': 'mock', 'scenario': 'approval'}\n"
        "hostler.run('go', provider='mock', provider_config=options, on_approval=decide)"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], cwd=workspace, process_group=0, **pipes) as process:
        process.stdout.readline()
        children = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)
        assert process.stderr.read().endswith(b"\nKeyboardInterrupt\n")
    expect_gone(children)
    [session] = server.call("session/list")["sessions"]
    events = [entry["event"] for entry in server.journal(session["session_id"])]
    assert [event["status"] for event in events if event["type"] == "turn_completed"] == ["interrupted"]


def test_importing_hostler_loads_no_client():
    code = "import sys, hostler; sys.exit(bool({'anyio', 'pydantic', 'trio'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
