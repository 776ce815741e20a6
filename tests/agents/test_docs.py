"""The examples of docs/configuration.md and docs/agents.md."""

import json
import re
from pathlib import Path

from hostler.protocol import AgentConfig

from tests.support.drift import ROOT


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks(name, language):
    return [text for found, text in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page(name)) if found == language]


def test_the_config_is_valid_and_its_misspelling_gets_the_problem_shown(agents, workspace):
    config, problem = map(json.loads, blocks("configuration.md", "json"))
    config["workspace"] = str(workspace)
    assert agents.create(config).config.provider_config == config["provider_config"]
    config["provider_config"]["sandbox"] = config["provider_config"].pop("sandbox_mode")
    assert [each.to_wire() for each in agents.validate(config)] == [problem]


def test_the_tables_have_every_field():
    section = page("configuration.md").partition("## Fields")[2].partition("\n## ")[0]
    first_cells = " ".join(re.findall(r"(?m)^\| (.*?) \|", section))
    assert sorted(re.findall(r"`(\w+)`", first_cells)) == sorted(AgentConfig.model_fields)


def test_a_home_laid_out_as_shown_is_used_whole(server, mock_config):
    session = server.spawn(mock_config() | {"agent_class": "Coder", "name": "coder"})
    session.run("hi")
    server.stop()
    names = {"agent_class": "Coder", "agent_id": session.agent_id, "session_id": session.id, "name": "tidy-imports"}
    [tree], [skill] = blocks("agents.md", ""), blocks("agents.md", "markdown")
    parents, paths = {0: server.home}, []
    for indent, name in re.findall(r"(?m)^( +)(\S+)", tree):
        parents[len(indent)] = parents[len(indent) - 2] / re.sub(r"<(\w+)>", lambda found: names[found[1]], name)
        paths.append(parents[len(indent)])

    users_files = [path for path in paths if path.suffix and not path.exists()]
    assert [path.name for path in users_files] == ["AGENTS.md", "SKILL.md", "instructions.prepend.md"]
    for path in users_files:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(skill)
    server.start()
    preview = server.call("context/preview", agent_id=session.agent_id)

    assert {Path(each["path"]) for each in preview["sources"] + preview["skills"] if "path" in each} > set(users_files)
    assert [(each["name"], each["description"]) for each in preview["skills"]] == [
        ("tidy-imports", "Use when asked to clean up imports.")
    ]
    assert [path for path in paths if not path.exists()] == [server.home / "classes/Coder"]
