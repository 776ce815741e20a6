"""What an app gives and gets: its own tools, and typed answers."""

from hostler.protocol import APP_SERVER, ProviderChoice
from hostler.testing.contract.stage import IMAGE, ModelStage, marker
from hostler.testing.promises import Json
from hostler.testing.session import Session, Turn
from hostler.testing.steps import Text

ORDER_STATUS = {
    "name": "order_status",
    "description": "Says where an order is.",
    "input_schema": {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]},
}
COUNT = {
    "type": "object",
    "properties": {"count": {"type": "integer"}},
    "required": ["count"],
    "additionalProperties": False,
}


def start_calls(stage: ModelStage, session: Session, *orders: object) -> Turn:
    stage.rig.script(*([stage.rig.call_mcp_tool(APP_SERVER, "order_status", {"order": order})] for order in orders))
    return session.start("Where is my order?")


def next_call(turn: Turn, order: str) -> Json:
    """The request for this order. No approval may come before it."""

    def found() -> list[Json]:
        return turn.of("tool_requested", input={"order": order}) or turn.unanswered or turn.of("turn_completed")

    request = turn.session.server.wait(found, "the tool's call")[0]
    assert (request["type"], request.get("name")) == ("tool_requested", "order_status"), turn
    return request


def expect_the_tool_to_work(stage: ModelStage, session: Session) -> None:
    order, status = marker(), marker()
    turn = start_calls(stage, session, order)
    session.call("tool/respond", call_id=next_call(turn, order)["call_id"], output=status)
    turn.finish()
    assert status in stage.rig.received()[-1]


class AppToolTests:
    def test_the_apps_tool_is_called_unasked_also_after_a_resume(self, scripted: ModelStage) -> None:
        scripted.needs("tools", "mcp")
        status, problem = marker(), marker()
        strictest = {"permissions": {"mode": "read_only"}} if scripted.has("permissions") else {}
        with scripted.another_session(tools=[ORDER_STATUS], **strictest) as session:
            turn = start_calls(scripted, session, ["unfit"], "A1", "A2", "A3")
            request = next_call(turn, "A1")
            assert session.call("session/read")["pending_tool_calls"] == [request]
            output = [{"type": "text", "text": status}, *([IMAGE] if scripted.has("images") else [])]
            session.call("tool/respond", call_id=request["call_id"], output=output)
            session.call("tool/respond", call_id=next_call(turn, "A2")["call_id"], error=problem)
            next_call(turn, "A3")
            received = scripted.rig.received()[-1]
            assert status in received and problem in received
            assert IMAGE["data"] in received or not scripted.has("images")
            session.call("turn/interrupt")
            turn.finish(status="interrupted")
            assert len(turn.of("tool_requested")) == len(turn.of("tool_resolved")) == 3

            session.call("session/stop")
            expect_the_tool_to_work(scripted, session)


class HandoverTests:
    def test_tools_and_permissions_outlast_a_fallback_and_a_switch(self, scripted: ModelStage) -> None:
        scripted.needs("tools", "mcp")
        choice = {name: value for name, value in scripted.rig.config().items() if name in ProviderChoice.model_fields}
        limited = {"provider": "mock", "provider_config": {"type": "mock", "scenario": "rate_limit"}}
        strictest = {"permissions": {"mode": "read_only"}} if scripted.has("permissions") else {}
        agent_id = scripted.create_agent(limited, fallbacks=[choice])
        with scripted.another_session(agent_id=agent_id, tools=[ORDER_STATUS], **strictest) as session:

            def expect_both() -> None:
                expect_the_tool_to_work(scripted, session)
                if strictest:
                    scripted.rig.script([scripted.rig.run_command("mkdir out/handed-over")])
                    assert session.run("Go on.").of("permission_decided", decision="deny")
                    assert not (scripted.out / "handed-over").exists()

            expect_both()
            assert session.of("notice", code="provider_switched")
            session.call("session/switch", override={"provider": "mock", "provider_config": {"type": "mock"}})
            session.run("Hello.")
            session.call("session/switch", override=choice)
            expect_both()


class AnswerTests:
    def test_a_typed_answer_gets_two_more_tries(self, scripted: ModelStage) -> None:
        scripted.rig.script([Text("Three.")], [Text('{"count": "many"}')], [Text('```json\n{"count"', ": 3}\n```")])
        before = len(scripted.rig.received())
        assert scripted.session.start("How many?", output_schema=COUNT).finish().end["output"] == {"count": 3}
        _, second, third = scripted.rig.received()[before:]
        assert third.count("integer") > second.count("integer"), "the model was not told what is wrong"

        scripted.rig.script(*[[Text("Many.")]] * 3, [Text('{"count": 3}')])
        end = scripted.session.start("And now?", output_schema=COUNT).finish(status="failed").end
        assert (end["error"]["kind"], end.get("output")) == ("invalid_output", None)
        assert "output" not in scripted.converse().end
