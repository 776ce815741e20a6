"""One agent on each real CLI in turn, judged by what the scripted models receive."""

from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hostler.sdk import Registry
from hostler.testing.processes import command_line

from tests.support.rigs.claude import ClaudeRig
from tests.support.rigs.codex import CodexRig, sandboxed
from tests.support.rigs.gemini import GeminiRig
from tests.support.rigs.opencode import OpenCodeRig

LONG_RULES = "The first long rule.\n" + "Keep each line of the manual short.\n" * 5700 + "The last long rule."

SKILLS = {
    "clean": "---\nname: clean\ndescription: clean-skill\n---\nSteps.\n",
    "windows": "\ufeff---\r\nname: windows\r\ndescription: windows-skill\r\n---\r\nSteps.\r\n",
    "crlf": "---\r\nname: crlf\r\ndescription: crlf-skill\r\n---\r\nSteps.\r\n",
    "colon": "---\nname: colon\ndescription: Use when: colon-skill\n---\nSteps.\n",
    "hint": "---\nname: hint\ndescription: [beta] #1 hint-skill\nargument-hint: [a] [b]\n---\nSteps.\n",
    "nameless": "---\ndescription: nameless-skill\n---\nSteps.\n",
    "copied": "---\nname: clean\ndescription: copied-skill\n---\nSteps.\n",
    "à faire": "\n\n---\nname: à faire\ndescription: à faire-skill\n---\nSteps.\n",
}


@pytest.fixture
def rigs(user_home):
    with ExitStack() as stack:
        yield [stack.enter_context(closing(rig(user_home))) for rig in (ClaudeRig, CodexRig, OpenCodeRig, GeminiRig)]


def read(rig, path):
    return sandboxed(f"cat '{path}'") if rig.provider == "codex" else rig.read_image(path)


def test_each_gets_what_the_last_learnt_200_kb_of_rules_and_skills_as_people_save_them(rigs, start_server, workspace):
    server = start_server({name: value for rig in rigs for name, value in rig.env().items()})
    agent = server.call("agent/create", config={"workspace": str(workspace), **rigs[0].config()})["agent"]
    rules, memory, skills = (Path(agent["folder"], name) for name in ("AGENTS.md", "memory", ".agents/skills"))
    rules.write_text(LONG_RULES)
    for name, text in SKILLS.items():
        (skill := skills / name).mkdir(parents=True)
        (skill / "SKILL.md").write_bytes(text.encode())
        (skill / "more.md").write_text(f"{name}-detail")
    session = server.spawn(agent_id=agent["agent_id"])

    # On the second lap each CLI resumes its own conversation, and must be given the index as it is by then.
    for step, rig in enumerate(rigs * 2):
        session.call("session/switch", override=rig.config(), handoff=False)
        spec = Registry().get(rig.provider).instructions
        shelf = skills if spec.lists_skills else server.home / "run" / agent["agent_id"] / rig.provider / "skills"
        rig.script(
            [read(rig, memory / (f"note-{step - 1}.md" if step else "system/README.md"))],
            [read(rig, memory / "index.md")],
            [read(rig, shelf / "windows/more.md")],
            [rig.write_file(memory / f"note-{step}.md", f"fact-{step}-marker\n")],
            [rig.write_file(memory / "index.md", f"- entry-{step}-marker\n")],
        )
        before = len(rig.received())
        turn = session.run("Look it up, and remember this.")  # An approval would fail it.

        assert [each for each in turn.of("tool_completed") if each["status"] != "completed"] == [], rig.provider
        assert session.of("provider_started")[-1]["resumed"] == (step >= len(rigs))
        given, after_reading, *_, last = rig.received()[before:]
        assert [name for name in SKILLS if f"{name}-skill" not in given] == [], rig.provider
        assert "windows-detail" in last, rig.provider
        if step:
            assert f"entry-{step - 1}-marker" in given, rig.provider
            assert f"fact-{step - 1}-marker" not in given, rig.provider
            assert f"fact-{step - 1}-marker" in after_reading, rig.provider
        if spec.byte_cap > len(LONG_RULES):
            assert given.count("The first long rule.") == given.count("The last long rule.") == 1, rig.provider
        else:
            assert "long rule" not in given
            assert str(rules) in given.partition("# Omitted for size")[2]
        assert not [each for each in server.provider_processes() if "long rule" in command_line(each)]
    assert list(workspace.iterdir()) == []
