"""The Python client, on a real server."""

import sys

import anyio
import pytest
from hostler import protocol as p
from hostler.client import Disconnected
from hostler.rpc import RpcError

from tests.client.support import kill_server, on_both_loops


def scripted(*replies):
    """A server command that answers each request with the next of `replies`, and then exits with 3."""
    script = "import sys\nfor reply in sys.argv[1:]: sys.stdin.readline(); print(reply, flush=True)\nsys.exit(3)"
    limits = '{"max_message_bytes":1,"max_nesting":1,"max_queued_turns":1,"max_tool_output_bytes":1}'
    hello = '{"id":1,"result":{"server_info":{"name":"x","version":"9"},"protocol_version":1,"home":"/","methods":[],'
    return [sys.executable, "-c", script, f'Welcome!\n{hello}"limits":{limits}}}}}', *replies]


@on_both_loops
async def test_a_turn_streams_as_typed_events(open_client, workspace):
    async with open_client() as client:
        spawned = await client.session_spawn(config=p.AgentConfig(workspace=str(workspace), provider="mock"))
        await client.turn_start(session_id=spawned.session.session_id, input=[p.TextInput(text="hello there")])
        text = ""
        async for entry in client.notifications:
            if isinstance(entry.event, p.MessageDelta):
                text += entry.event.text
            elif isinstance(entry.event, p.TurnCompleted):
                break
    assert text == "echo: hello there"


@on_both_loops
async def test_home_and_watch_reach_the_server(open_client, mock_config, tmp_path):
    async with open_client(home=tmp_path / "other home", watch=True) as client:
        assert client.info.home == str(tmp_path / "other home")
        agent = (await client.agent_create(config=mock_config())).agent
        assert await anext(client.notifications) == p.AgentChanged(agent_id=agent.agent_id, agent=agent)


@on_both_loops
async def test_a_null_in_a_patch_is_sent(open_client, mock_config):
    async with open_client() as client:
        agent = (await client.agent_create(config=mock_config() | {"name": "x"})).agent
        assert (await client.config_update(agent_id=agent.agent_id, patch={"name": None})).agent.config.name is None


@on_both_loops
async def test_refusals_are_typed(open_client, mock_config):
    async with open_client() as client:
        with pytest.raises(p.HostlerError) as refusal:
            await client.agent_create(config=mock_config() | {"modle": "x"})
        assert [problem.path for problem in refusal.value.data.problems] == ["/modle"]
        with pytest.raises(RpcError, match="Method not found: later/thing"):
            await client.call(p.Method("later/thing", p.Empty, p.Empty, ""), p.Empty())
        with pytest.raises(p.HostlerError, match="larger than the limit"):
            await client.turn_start(session_id="x", input=[p.TextInput(text="x" * p.MAX_MESSAGE_BYTES)])
        assert (await client.agent_list()).agents == []


@on_both_loops
async def test_a_cancelled_call_costs_no_other(open_client):
    async with open_client() as client:
        with anyio.move_on_after(0):
            await client.agent_list()
        assert (await client.session_list()).sessions == []


@on_both_loops
async def test_a_module_in_the_current_folder_is_not_imported(open_client, workspace, monkeypatch):
    (workspace / "trio.py").write_text("raise SystemExit(7)")
    monkeypatch.chdir(workspace)
    async with open_client() as client:
        assert client.info.server_info.name == "hostler"


@on_both_loops
async def test_a_command_that_cannot_start_is_named(open_client):
    with pytest.raises(Disconnected, match="Cannot start `no-such-server serve`"):
        async with open_client(["no-such-server", "serve"]):
            pass


@on_both_loops
async def test_a_later_servers_news_passes_and_its_end_is_reported(open_client):
    event = '{"session_id":"s","seq":1,"time":"t","more":1,"event":{"type":"later","x":1}}'
    reply = '{"id":2,"error":{"code":-32050,"message":"No.","data":{"type":"later"}}}'
    news = f'{{"method":"later/news"}}\n{{"method":"session/event","params":{event}}}'
    async with open_client(scripted(f"{news}\n{reply}"), restart_delays=()) as client:
        with pytest.raises(p.HostlerError) as refusal:
            await client.agent_list()
        assert refusal.value.data.type == "later"
        assert (await anext(client.notifications)).event == p.Unknown(type="later", x=1)
        with pytest.raises(Disconnected, match="exited with code 3"):
            await anext(client.notifications)
        with pytest.raises(Disconnected):
            await client.agent_list()


@on_both_loops
async def test_the_callers_own_exception_leaves_the_block_as_it_is(open_client):
    with pytest.raises(KeyError):
        async with open_client() as client:
            raise KeyError
    with pytest.raises(Disconnected, match="The connection is closed"):
        await client.agent_list()


@on_both_loops
async def test_a_server_that_dies_is_replaced_and_its_queue_goes_on(open_client, mock_config):
    async with open_client() as client:
        session_id = (await client.session_spawn(config=mock_config(scenario="approval"))).session.session_id
        for text in ("first", "queued"):
            await client.turn_start(session_id=session_id, input=[p.TextInput(text=text)])
        while (first := (await anext(client.notifications)).event).type != "approval_requested":
            pass
        kill_server()
        with pytest.raises(Disconnected, match="exited with code -9"):
            async for _ in client.notifications:
                pass
        while (second := (await anext(client.notifications)).event).type != "approval_requested":
            pass
        assert (await client.session_read(session_id=session_id)).pending_approvals == [second] != [first]


@on_both_loops
async def test_it_gives_up_on_a_server_that_cannot_start_again(open_client, tmp_path):
    once = f"mkdir '{tmp_path}/ran' 2>/dev/null || exit 7; exec '{sys.executable}' -m hostler serve"
    async with open_client(["sh", "-c", once], restart_delays=[0, 0]) as client:
        kill_server()
        with pytest.raises(Disconnected):
            await anext(client.notifications)
        with pytest.raises(Disconnected, match="exited with code 7"):
            await client.agent_list()


@on_both_loops
async def test_a_server_that_was_shut_down_is_not_replaced(open_client):
    async with open_client() as client:
        await client.shutdown()
        for _ in range(2):
            with pytest.raises(Disconnected, match="exited with code 0"):
                await anext(client.notifications)
