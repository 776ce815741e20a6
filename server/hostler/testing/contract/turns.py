"""What holds for any provider, with a model behind it or not."""

import pytest

from hostler.testing.contract.stage import Stage, covers, marker
from hostler.testing.rig import ModelRig, Rig
from hostler.testing.waiting import eventually


class TurnTests:
    def test_it_is_listed_with_its_config_form(self, stage: Stage[Rig]) -> None:
        providers = stage.server.call("provider/list", agent_id=stage.agent_id)["providers"]
        (listed,) = (each for each in providers if each["name"] == stage.rig.provider)
        assert listed["installed"], listed
        assert listed["capabilities"] == stage.declared
        assert listed["config_schema"]["properties"]["type"]["const"] == stage.rig.provider

    def test_a_prompt_gets_its_answer_and_stays_text(self, stage: Stage[Rig]) -> None:
        prompt = f"--{marker()} a\u2028b\u2029c\u0085d é 🐎 $(id) 'single' \"double\" \\n"
        turn = stage.converse(prompt)
        assert turn.one("user_message")["input"] == [{"type": "text", "text": prompt}]
        assert turn.one("turn_started")["provider"] == stage.rig.provider
        if isinstance(stage.rig, ModelRig):
            assert prompt in stage.rig.received()[-1]

    def test_an_interrupt_ends_the_running_turn_and_the_queued_one(self, stage: Stage[Rig]) -> None:
        running = stage.stall()
        queued = stage.session.start("Wait behind it.")
        stage.session.call("turn/interrupt")
        running.finish(status="interrupted")
        assert not queued.finish(status="interrupted").of("turn_started")
        stage.converse()

    @covers("steering")
    def test_a_steer_joins_the_turn_or_queues(self, stage: Stage[Rig]) -> None:
        hold, word = stage.rig.will_stall(), marker()
        turn = stage.start()
        turn.wait("turn_started")
        if hold:
            hold.wait_until_reached()
        steer = stage.session.steer(f"Also {word}.")
        assert steer["steered"] == stage.capabilities["steering"] == (steer["turn_id"] == turn.id)
        if not (hold and isinstance(stage.rig, ModelRig)):
            stage.session.call("turn/interrupt")
            turn.finish(status="interrupted")
            return
        hold.release()
        turn.finish()
        assert stage.session.turn(steer["turn_id"]).finish().text.endswith("ok")
        assert stage.rig.received()[-1].count(word) == 1
        assert stage.session.wait("steer_resolved", seq=steer["seq"])["delivered"]

    def test_a_rate_limit_ends_the_turn_at_once(self, stage: Stage[Rig]) -> None:
        if not stage.rig.will_hit_rate_limit():
            pytest.skip(f"{stage.rig.provider} has no rate limit")
        error = stage.start().finish(status="failed").end["error"]
        assert error["kind"] == "rate_limit"
        assert "resets_at" in error or not stage.has("resets_at")
        stage.converse()

    def test_a_provider_without_a_model_shows_what_it_declares(self, stage: Stage[Rig]) -> None:
        declared = {name for name in ("reasoning", "tools", "plans", "questions", "usage") if stage.has(name)}
        if isinstance(stage.rig, ModelRig) or not declared:
            pytest.skip("only for a provider that makes such events without a model")
        stage.rig.will_show()
        turn = stage.start().finish("allow")
        shown = {
            "reasoning": turn.of("reasoning_completed"),
            "tools": turn.of("tool_completed"),
            "plans": turn.of("plan_updated"),
            "questions": turn.of("approval_requested", kind="question"),
            "usage": turn.end.get("usage"),
        }
        assert declared == {name for name, found in shown.items() if found}

    @covers("exchange_hook")
    def test_the_provider_is_told_of_each_exchange(self, stage: Stage[Rig]) -> None:
        stage.needs("exchange_hook")
        prompt = marker()
        stage.converse(prompt)
        eventually(lambda: prompt in stage.rig.hooked_prompts(), "the hook")
