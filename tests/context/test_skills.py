import os

import pytest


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


def test_a_name_that_is_not_utf8_is_reported_in_text_that_can_be_sent(preview, skill):
    folder = skill("common", "s")
    folder.rename(folder.with_name(os.fsdecode(b"caf\xe9")))
    assert "Its path is not UTF-8" in preview({"lists_skills": True}).model_dump_json()
