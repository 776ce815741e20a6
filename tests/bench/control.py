"""What permissions and the app's tools cost, on Codex."""

from hostler.protocol import APP_SERVER
from hostler.testing.mcp_server import TOOL, mcp_server_config

from tests.bench.drivers import Hostler, event_type
from tests.bench.measure import Goal, interleave, row, timed
from tests.support.rigs.codex import CodexRig, sandboxed

COMMANDS = 10


def completed_tools(server, *calls):
    """A turn of these calls, each of which must succeed. It answers the calls of the app's tool."""
    server.place.rig.script(*([call] for call in calls))
    server.prompt()
    completed = 0
    while (type := event_type(message := server.read())) != "turn_completed":
        assert type != "approval_requested", message
        if type == "tool_requested":
            call = message["params"]["event"]
            output = f"{call['input']['word']} means hay"
            server.send("tool/respond", session_id=server.session_id, call_id=call["call_id"], output=output)
        elif type == "tool_completed":
            assert message["params"]["event"]["status"] == "completed", message
            completed += 1
    assert completed == len(calls)


def unattended(bench, **config):
    """Without Codex's own sandbox, which is off under `permissions` too and costs more than asking does."""
    options = {"type": "codex", "sandbox_mode": "danger-full-access", "approval_policy": "never"}
    return Hostler(bench.place().rigged(CodexRig)).spawn(provider_config=options, **config)


def allowed_commands(bench):
    permissions = {"mode": "ask", "allow": [{"type": "command", "prefix": "touch"}]}
    ours = Hostler(bench.place().rigged(CodexRig)).spawn(permissions=permissions)
    calls = [sandboxed(f"touch file{number}.txt") for number in range(COMMANDS)]
    samplers = (timed(completed_tools, server, *calls) for server in (ours, unattended(bench)))
    work = f"A turn of {COMMANDS} commands that a rule allows"
    yield row(work, "the same turn, unasked", Goal(1.3, or_more=10 * COMMANDS), interleave(*samplers, 15, pause=0.1))


def app_tool(bench):
    ours, peer = unattended(bench), unattended(bench, mcp_servers={"docs": mcp_server_config("hay")})
    tool = {"name": TOOL["name"], "description": TOOL["description"], "input_schema": TOOL["inputSchema"]}
    ours.call("session/update", session_id=ours.session_id, patch={"tools": [tool]})
    samplers = (
        timed(completed_tools, server, server.place.rig.call_mcp_tool(name, TOOL["name"], {"word": "bale"}))
        for server, name in ((ours, APP_SERVER), (peer, "docs"))
    )
    pairs = interleave(*samplers, 60, warm_up=5, pause=0.1)
    yield row("A turn with one call of the app's tool", "the same tool on a stdio MCP server", Goal(or_more=10), pairs)


BENCHMARKS = [allowed_commands, app_tool]
