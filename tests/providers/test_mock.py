"""What the mock plays for those who build clients."""

ORDER_STATUS = {"name": "order_status", "description": "Looks up an order.", "input_schema": {"type": "object"}}
CALLS = [{"name": "order_status", "input": {"id": "A1"}}, {"name": "missing"}]


def test_it_calls_the_apps_tools_and_replies_with_their_outputs(server, mock_config):
    session = server.spawn(config=mock_config(tool_calls=CALLS), tools=[ORDER_STATUS])
    turn = session.start("Where is it?")
    request = turn.wait("tool_requested")
    assert (request["name"], request["input"]) == ("order_status", {"id": "A1"})
    session.call("tool/respond", call_id=request["call_id"], output="In Leeds.")
    assert turn.finish().text == "In Leeds.\nThere is no tool missing."
    assert [event["status"] for event in turn.of("tool_completed")] == ["completed", "failed"]


def test_its_answer_can_be_a_typed_one(server, mock_config):
    session = server.spawn(config=mock_config(answer='{"late": true}'))
    assert session.start("Late?", output_schema={"type": "object"}).finish().end["output"] == {"late": True}


def test_permissions_decide_all_that_the_tour_does(server, mock_config):
    session = server.spawn(config=mock_config(scenario="tour"), permissions={"mode": "read_only"})
    assert [event["status"] for event in session.run("Go.").of("tool_completed")] == ["denied", "denied"]


def test_its_usage_counts_against_limits(server, mock_config):
    for limits in ({"tokens": 2}, {"cost_usd": 2e-6}):
        session = server.spawn(config=mock_config(), limits=limits)
        assert session.run("one two three", status="failed").end["error"]["kind"] == "limit"
