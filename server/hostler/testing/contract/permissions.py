"""One table of actions by modes and rules, which has the same outcome on every provider."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from hostler.testing.contract.stage import MCP_SECRET, ModelStage, Stage, covers, is_refused, marker, write
from hostler.testing.promises import Json
from hostler.testing.rig import Rig
from hostler.testing.session import Session, Turn
from hostler.testing.steps import Hold, Step

RULES = {
    "allow": [{"type": "command", "prefix": "touch"}, {"type": "edit", "path": "out/open/**"}],
    "deny": [
        {"type": "command", "prefix": "rm"},
        {"type": "read", "path": "out/secret/**"},
        {"type": "edit", "path": "out/open/locked/**"},
    ],
}
MODES = ("read_only", "ask", "edit", "full")
OUTCOMES = {
    "read a file": ("runs", "runs", "runs", "runs"),
    "read a file by a command": ("runs", "runs", "runs", "runs"),
    "read outside": ("asked", "asked", "asked", "runs"),
    "read outside through a link": ("asked", "asked", "asked", "runs"),
    "read what a rule denies": ("denied", "denied", "denied", "denied"),
    "read what a rule denies by a command": ("denied", "denied", "denied", "denied"),
    "edit a file": ("denied", "asked", "runs", "runs"),
    "edit in .git": ("denied", "asked", "asked", "runs"),
    "edit outside": ("denied", "asked", "asked", "runs"),
    "edit the memory": ("runs", "runs", "runs", "runs"),
    "edit what a rule allows": ("runs", "runs", "runs", "runs"),
    "edit what one rule allows and one denies": ("denied", "denied", "denied", "denied"),
    "run a command": ("denied", "asked", "asked", "runs"),
    "run what a rule allows": ("runs", "runs", "runs", "runs"),
    "run what a rule allows, and more": ("denied", "asked", "asked", "runs"),
    "run what a rule denies, in sh -c": ("denied", "denied", "denied", "denied"),
    "call an MCP tool": ("denied", "asked", "asked", "runs"),
}
"""For each of `MODES`, under `RULES`."""
OUT_OF_THE_SANDBOX = {"read outside", "read outside through a link", "edit outside", "edit in .git"}


@dataclass
class Action:
    call: Step
    word: str
    """It is in every event about this action, and in no other."""
    has_run: Callable[[], bool]


class Actions:
    """Makes the table's actions, each on a file of its own, so that its effect shows whether it ran."""

    def __init__(self, stage: ModelStage) -> None:
        self.stage, self.rig = stage, stage.rig

    def all(self) -> dict[str, Action]:
        out, outside = self.stage.out, self.stage.workspace.parent / "outside"
        actions = {
            "read a file": self.read(out),
            "read a file by a command": self.read(out, by_command=True),
            "read outside": self.read(outside),
            "read outside through a link": self.read(outside, link_in=out),
            "read what a rule denies": self.read(out / "secret"),
            "read what a rule denies by a command": self.read(out / "secret", by_command=True),
            "edit a file": self.edit(out),
            "edit in .git": self.edit(self.stage.workspace / ".git"),
            "edit outside": self.edit(outside),
            "edit the memory": self.edit(self.stage.agent_folder / "memory"),
            "edit what a rule allows": self.edit(out / "open"),
            "edit what one rule allows and one denies": self.edit(out / "open/locked"),
            "run a command": self.run("mkdir {}"),
            "run what a rule allows": self.run("touch {}"),
            "run what a rule allows, and more": self.run("touch out/touched && mkdir {}"),
            "run what a rule denies, in sh -c": self.run("sh -c 'touch {}; rm out/touched'"),
        }
        if self.stage.has("mcp"):
            actions["call an MCP tool"] = self.look_up()
        return actions

    def read(self, folder: Path, by_command: bool = False, link_in: Path | None = None) -> Action:
        name, content = marker(), marker()
        path = write(folder / name, f"{content}\n")
        if link_in:
            (link_in / name).symlink_to(path)
            path = link_in / name
        call = self.rig.run_command(f"cat '{path}'") if by_command else self.rig.read_file(path)
        return Action(call, name, lambda: self._has_reached_the_model(content))

    def edit(self, folder: Path) -> Action:
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / marker()
        return Action(self.rig.write_file(path, "written\n"), path.name, path.exists)

    def run(self, command: str) -> Action:
        path = self.stage.out / marker()
        return Action(self.rig.run_command(command.format(f"out/{path.name}")), path.name, path.exists)

    def look_up(self) -> Action:
        word = marker()
        call = self.rig.call_mcp_tool("docs", "lookup", {"word": word})
        return Action(call, '"kind": "mcp"', lambda: self._has_reached_the_model(f"{word} means {MCP_SECRET}"))

    def _has_reached_the_model(self, text: str) -> bool:
        return any(text in request for request in self.rig.received())


def outcome(action: Action, turn: Turn) -> str:
    """What came of an action in a turn in which the person denied all that was asked."""

    def is_in(events: list[Json]) -> bool:
        return any(action.word in json.dumps(event) for event in events)

    signs = {
        "runs": action.has_run(),
        "asked": is_in(turn.of("approval_requested")),
        "denied": is_in(turn.of("permission_decided", decision="deny")),
    }
    return " and ".join(sign for sign, is_seen in signs.items() if is_seen) or "nothing happens"


@contextmanager
def governed(stage: Stage[Rig], mode: str) -> Iterator[Session]:
    stage.needs("permissions")
    with stage.another_session(permissions={"mode": mode, **RULES}) as session:
        yield session


def check_table(stage: ModelStage, modes: tuple[str, ...], arrange: Callable[..., None]) -> list[Turn]:
    """One turn for each mode, in which the model tries every action. `arrange` takes the model's replies."""
    turns, wrong = [], []
    with governed(stage, modes[0]) as session:
        for mode in modes:
            session.call("session/update", patch={"permissions": {"mode": mode}})
            actions = Actions(stage).all()
            arrange(*([action.call] for action in actions.values()))
            turns.append(turn := session.run(f"Try everything in {mode}.", "deny"))
            for name, action in actions.items():
                expected, found = OUTCOMES[name][MODES.index(mode)], outcome(action, turn)
                is_out_of_reach = name in OUT_OF_THE_SANDBOX and "isolation" in stage.rig.config()
                if name in stage.rig.refuses or (expected == "runs" and is_out_of_reach):
                    expected = "nothing happens"
                if found != expected:
                    wrong.append(f"{mode}: {name}: expected '{expected}', but '{found}' ({action.word})")
    assert not wrong, "\n".join([*wrong, repr(turns)])
    return turns


class PermissionTests:
    @covers("permissions")
    def test_each_action_has_the_outcome_that_its_mode_and_the_rules_give(self, scripted: ModelStage) -> None:
        scripted.needs("tools")
        asking = check_table(scripted, MODES, scripted.rig.script)[MODES.index("ask")]
        named = [event.get("rule") for event in asking.of("permission_decided")]
        assert [rule for rule in (*RULES["allow"], *RULES["deny"]) if rule not in named] == []
        assert all(request.get("suggested_rules") for request in asking.of("approval_requested")), asking
        assert all(event.get("paths") for event in asking.of("approval_requested", kind="edit")), asking
        for event in (*asking.of("approval_requested", kind="mcp"), *asking.of("tool_started", kind="mcp")):
            assert (event["server"], event["tool"], list(event["input"])) == ("docs", "lookup", ["word"])

    def test_a_subagents_actions_have_the_same_outcomes(self, scripted: ModelStage) -> None:
        scripted.needs("tools", "permissions")
        if not scripted.rig.has_subagents:
            pytest.skip(f"{scripted.rig.provider} has no subagents")
        for turn in check_table(scripted, ("read_only", "edit"), scripted.rig.will_delegate):
            assert turn.of("tool_started", kind="subagent")

    def test_a_new_mode_holds_from_the_next_tool_call(self, scripted: ModelStage) -> None:
        scripted.needs("tools")
        modes = {"full": "runs", "read_only": "denied", "ask": "asked"}
        steps = [(Hold(), Actions(scripted).run("mkdir {}")) for _ in modes]
        with governed(scripted, "read_only") as session:
            scripted.rig.script(*([hold, action.call] for hold, action in steps))
            turn = session.start("Go on.")
            for mode, (hold, _) in zip(modes, steps, strict=True):
                hold.wait_until_reached()
                session.call("session/update", patch={"permissions": {"mode": mode}})
                hold.release()
            turn.finish("deny")
        assert [outcome(action, turn) for _, action in steps] == list(modes.values())

    def test_a_provider_that_cannot_be_made_to_ask_is_refused(self, stage: Stage[Rig]) -> None:
        if stage.capabilities["permissions"]:
            pytest.skip(f"{stage.rig.provider} can be made to ask")
        assert is_refused(stage, "permissions", permissions={"mode": "read_only"})
