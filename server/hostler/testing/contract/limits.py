"""The limits of a turn."""

import pytest

from hostler.testing.contract.stage import ModelStage, Stage, covers, is_refused, marker
from hostler.testing.promises import Json
from hostler.testing.rig import Rig
from hostler.testing.steps import Hold


def expect_limit(stage: Stage[Rig], limits: Json) -> None:
    """The arranged turn fails on these limits, and the session goes on without them."""
    stage.session.call("session/update", patch={"limits": limits})
    try:
        assert stage.start().finish("allow", "failed").end["error"]["kind"] == "limit"
    finally:
        stage.session.call("session/update", patch={"limits": None})
    stage.converse()


class LimitTests:
    def test_a_turn_ends_at_its_limit_of_seconds(self, stage: Stage[Rig]) -> None:
        stage.rig.will_stall()
        expect_limit(stage, {"seconds": 0.5})

    def test_a_turn_ends_at_its_limit_of_tool_calls(self, scripted: ModelStage) -> None:
        scripted.needs("tools")
        names = [marker() for _ in range(3)]
        scripted.rig.script(*([scripted.rig.run_command(f"touch out/{name}")] for name in names), [Hold()])
        expect_limit(scripted, {"tool_calls": 2})
        made = [(scripted.out / name).exists() for name in names]
        # A CLI that does not ask may have run the third before it is stopped.
        assert made[:2] == [True, True] and not (made[2] and scripted.has("approvals"))

    @covers("token_limit", "cost_limit")
    @pytest.mark.parametrize(
        ("capability", "limits"), [("token_limit", {"tokens": 200}), ("cost_limit", {"cost_usd": 1e-9})]
    )
    def test_a_limit_of_usage_holds_or_is_refused(self, scripted: ModelStage, capability: str, limits: Json) -> None:
        if not scripted.capabilities[capability]:
            assert is_refused(scripted, "limit", limits=limits)
            return
        scripted.needs(capability, "tools")
        # Each call of the model is 120 tokens, and the last never ends.
        scripted.rig.script(*([scripted.rig.run_command(f"touch out/{marker()}")] for _ in range(3)), [Hold()])
        expect_limit(scripted, limits)

    def test_a_session_adds_up_its_turns_usage(self, scripted: ModelStage) -> None:
        scripted.needs("usage")
        scripted.converse()
        total = scripted.session.call("session/read")["session"]["usage"]
        turns = [end.get("usage", {}) for end in scripted.session.of("turn_completed")]
        for name in ("input_tokens", "output_tokens"):
            assert total[name] == sum(usage.get(name, 0) for usage in turns)
