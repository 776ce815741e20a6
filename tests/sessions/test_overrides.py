"""What a switch keeps, and what a session keeps when its agent changes provider."""

from tests.support.puppet import fail, given, play, say

BAN = {"type": "left", "script": play(say, "banned")}


def switch(session, **override):
    return session.call("session/switch", override=override)["session"].get("override")


def is_banned(session):
    return session.run("go").text.startswith("banned")


def test_a_switch_on_the_same_provider_keeps_its_options_unless_it_gives_others(session):
    switch(session, provider_config=BAN, effort="high")
    assert switch(session, model="big") == {"model": "big", "effort": "high", "provider_config": BAN}
    assert is_banned(session)
    assert switch(session, effort=None) == {"model": "big", "provider_config": BAN}
    assert switch(session, provider="LEFT") == {"provider": "left", "provider_config": BAN}
    assert is_banned(session.fork(override={"model": "small"}))
    switch(session, provider_config={"type": "left"})
    assert not is_banned(session)


def test_a_model_or_effort_is_for_the_provider_that_the_session_chose(session):
    switch(session, provider="right")
    assert switch(session, model="big") == {"provider": "right", "model": "big"}


def test_a_session_that_chose_only_a_model_or_effort_follows_its_agent(server, session):
    switch(session, model="of-left", effort="high", provider_config=BAN)
    server.call("config/update", agent_id=session.agent_id, patch={"provider": "right"})
    turn = session.run("go")
    assert (turn.one("turn_started")["provider"], given(turn)["model"]) == ("right", None)
    assert session.call("session/read")["session"]["override"] == {"effort": "high"}


def test_a_session_that_chose_its_provider_keeps_all_that_it_had(server, left):
    session = server.spawn(left(script=BAN["script"]) | {"model": "of-left"}, override={"provider": "left"})
    server.call("config/update", agent_id=session.agent_id, patch={"provider": "right"})
    turn = session.run("go")
    assert (turn.one("turn_started")["provider"], given(turn)["model"]) == ("left", "of-left")
    assert turn.text.startswith("banned")


def test_a_model_that_is_picked_on_a_fallback_is_for_that_fallback(server, left):
    fallback = {"provider": "right", "provider_config": BAN | {"type": "right"}}
    session = server.spawn(left(script=play(fail, "rate_limit")) | {"fallbacks": [fallback]})
    session.run("go")
    assert switch(session, model="big") == fallback | {"model": "big"}
