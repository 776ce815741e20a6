import os

import pytest
import yaml


def links(context):
    return {link.name: link.resolve() for link in context.skills_dir.iterdir()}


def test_the_later_root_wins_and_the_provider_gets_the_winner_alone(compose, preview, skill):
    loser, other = skill("common", "tidy", "old"), skill("common", "other")
    skill("agents/b", "foreign")
    assert links(compose()[0]) == {"tidy": loser, "other": other}
    winner = skill("agents/a", "tidy", "new")
    context, faults = compose({"lists_skills": True})
    assert (links(context), faults) == ({"tidy": winner, "other": other}, [])
    assert f"- tidy: new ({winner}/SKILL.md)" in context.document
    assert str(loser) not in context.document
    assert [omitted.path for omitted in preview().omitted] == [f"{loser}/SKILL.md"]


def test_a_selection_leaves_only_those_skills(compose, preview, skill):
    chosen = skill("common", "chosen")
    skill("common", "other")
    compose()
    context, [fault] = compose(skills=["chosen", "absent"])
    assert (links(context), fault.title) == ({"chosen": chosen}, "Skill absent")
    assert [omitted.title for omitted in preview(skills=["chosen"]).omitted] == ["Skill other"]
    assert links(compose(skills=[])[0]) == {}


@pytest.mark.parametrize(
    ("front_matter", "description"),
    [
        ("description: Use when: asked", "Use when: asked"),
        ('description: "Say \\"hi\\" \\u00e9" # note', 'Say "hi" é'),
        ("description: 'It''s here'", "It's here"),
        ('description: "Plain"', "Plain"),
        ('description: "Quoted" at first', '"Quoted" at first'),
        ("description: >-\n  One\n\n  two\nlicense: MIT", "One two"),
        ("description: |\n  One\n  --- two", "One --- two"),
        ("description:\n  One\n  two\nmetadata:\n  description: inner", "One two"),
        ('description:\n  "One\n  two"', "One two"),
        ("metadata:\n  description: inner\nDescription: Outer", "Outer"),
    ],
)
@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff\r\n" + text.replace("\n", "\r\n")], ids=["unix", "windows"]
)
def test_a_description_is_read_as_people_write_it(compose, write, front_matter, description, saved):
    write("common/.agents/skills/s/SKILL.md", saved(f"---\nname: s\n{front_matter}\n---\ndescription: body"))
    assert [skill.description for skill in compose()[0].skills] == [description]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("# Just text", "no front matter"),
        ("---\ndescription: x", "no front matter"),
        ("---\nname: s\n---", "no description"),
    ],
)
def test_a_broken_skill_is_reported_and_hides_no_sound_one(compose, write, skill, text, reason):
    sound, broken = skill("common", "s"), write("agents/a/.agents/skills/s/SKILL.md", text)
    write("common/.agents/skills/README.md", "A file is no skill.")
    context, [fault] = compose()
    assert (links(context), fault.path) == ({"s": sound}, str(broken))
    assert reason in fault.reason


@pytest.mark.parametrize(
    "start",
    [
        "\ufeff---\r\nname: s\r\ndescription: Does it.\r\n",
        "\n\n---\nname: s\ndescription: Does it.\n",
        "---\ndescription: >\n  Does\n  it.\n",
        "---\nname: Another Name\ndescription: Does it.\n",
        "---\nName: s\nDescription: Does it.\n",
    ],
)
def test_a_skill_that_a_cli_would_pass_over_is_given_mended(compose, write, skill, start):
    source = skill("common", "s")
    given = compose()[0].skills_dir / "s"
    saved = f"{start}license: MIT\n---\n\nRun scripts/go.sh.\n".encode()
    write(source / "SKILL.md", saved)
    write(source / "scripts/go.sh", "true")

    assert compose()[1] == []
    mended = '---\nname: "s"\ndescription: "Does it."\nlicense: MIT\n---\n\nRun scripts/go.sh.\n'
    assert (given / "SKILL.md").read_bytes() == mended.encode()
    assert (given / "scripts/go.sh").read_text() == "true"
    assert (source / "SKILL.md").read_bytes() == saved

    skill("common", "s")
    assert links(compose()[0]) == {"s": source}
    assert (source / "scripts/go.sh").exists()


@pytest.mark.parametrize(
    ("lines", "values", "mended"),
    [
        ("description: See http://a#b, [c]", {"description": "See http://a#b, [c]"}, False),
        ("description: 'Use when: asked'", {"description": "Use when: asked"}, False),
        ("description: >-\n  a: b\nmetadata:\n  v: 1", {"description": "a: b", "metadata": {"v": 1}}, False),
        ("description: d\ntools:\n- a\nmore: [b] # c\nv: 1.5", {"tools": ["a"], "more": ["b"], "v": 1.5}, False),
        (
            "description: Use when: a\n  and: b\ntools:\n- a",
            {"description": "Use when: a and: b", "tools": ["a"]},
            True,
        ),
        ('description: "Quoted" at first', {"description": '"Quoted" at first'}, True),
        ("description: [beta] Does it", {"description": "[beta] Does it"}, True),
        ("description: `ruff` it", {"description": "`ruff` it"}, True),
        ("description: Fixes #1", {"description": "Fixes #1"}, True),
        ("description:tight", {"description": "tight"}, True),
        ("description: d\nargument-hint: [a] [b]", {"argument-hint": "[a] [b]"}, True),
    ],
)
def test_the_front_matter_that_a_cli_gets_is_yaml_with_the_meaning_intended(compose, write, lines, values, mended):
    write("common/.agents/skills/s/SKILL.md", f"---\nname: s\n{lines}\n---\nSteps.")
    given = compose()[0].skills_dir / "s"
    assert values.items() <= yaml.safe_load((given / "SKILL.md").read_text().split("---")[1]).items()
    assert given.is_symlink() != mended


def test_a_file_in_another_letter_case_arrives_or_is_reported(compose, skill):
    folder = skill("common", "s")
    (folder / "SKILL.md").rename(folder / "skill.md")
    context, faults = compose()
    reasons = [] if context.skills else ["Its letter case differs. Rename it to SKILL.md."]
    assert [fault.reason for fault in faults] == reasons


def test_a_name_that_is_not_utf8_is_reported_in_text_that_can_be_sent(preview, skill):
    folder = skill("common", "s")
    folder.rename(folder.with_name(os.fsdecode(b"caf\xe9")))
    assert "Its path is not UTF-8" in preview({"lists_skills": True}).model_dump_json()
