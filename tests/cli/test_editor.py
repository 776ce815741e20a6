"""The rules of the chat's editor, with no terminal."""

import subprocess

import pytest
from hostler import protocol as p
from hostler.cli.attachments import mention, mentioned
from hostler.cli.choices import Option
from hostler.cli.tui.drawing import menu_rows
from hostler.cli.tui.editor import Editor
from hostler.cli.tui.files import list_files
from hostler.cli.tui.menu import Menu, completions
from hostler.cli.tui.messages import Frame, Line, Question, Reply


def line(text):
    return Line(text, text)


class Typist:
    def __init__(self):
        self.now, self.actions = 0.0, []
        self.editor = Editor(self.actions.append, lambda: self.now)

    def type(self, keys, *, after):
        """`after` is the pause before each key."""
        for key in keys:
            self.now += after
            self.editor.let_question_in()
            self.editor.enter() if key == "\r" else self.editor.buffer.insert_text(key, fire_event=False)
            self.editor.note_key()

    def is_asked(self, approval_id):
        self.editor.show(Frame(question=(question := Question("Allow?", "", approval_id))))
        return question


def test_keys_answer_an_approval_only_after_a_pause_with_nothing_typed():
    typist = Typist()
    typist.now = 100
    first = typist.is_asked("1")
    typist.type("y", after=0.3)  # Too soon to have read it.
    typist.type("\r", after=60)  # The line was begun as a message.
    typist.type("y\r", after=0.9)  # The user types on.
    assert typist.actions == [line("y"), line("y")]

    typist.type("y\r", after=1.1)
    typist.is_asked("2")
    typist.type("y\r", after=0.1)  # One answer too many.
    assert typist.actions[2:] == [Reply(first, "y"), line("y")]


def test_half_an_answer_does_not_carry_over_to_the_next_approval():
    typist = Typist()
    typist.is_asked("1")
    typist.type("y", after=2)
    second = typist.is_asked("2")
    typist.type("\r", after=0.1)
    typist.type("\r", after=2)
    assert typist.actions == [Reply(second, "")]


def test_what_was_not_sent_goes_ahead_of_the_draft():
    typist = Typist()
    typist.type("thr", after=0)
    typist.editor.show(Frame(returned=["one", "two"]))
    typist.type("ee\r", after=0)
    assert typist.actions == [line("one\ntwo\nthree")]


def test_a_long_paste_is_a_label_until_it_is_sent():
    typist = Typist()
    for _ in range(2):
        typist.editor.paste("[paste 1: 20 lines]\r\n" * 20)
    typist.editor.backspace()
    assert typist.editor.draft.text == "[paste 1: 20 lines]"
    typist.type("why?\r", after=0)
    assert typist.actions == [Line("[paste 1: 20 lines]\n" * 20 + "why?", "[paste 1: 20 lines]why?")]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("/MO", ["/model", "/mode"]),
        ("/mode", ["/mode", "/model"]),
        ("see /mo", []),
        ("see @Main", ["src/main.py", "domain.py"]),
        ('@"my n', ["my notes.md"]),
        ("@smpy", ["src/main.py"]),
        ("@^]", []),
        ("me@main", []),
    ],
)
def test_what_completes(typed, expected):
    menu = completions(typed, [Option("/model"), Option("/mode")], ["domain.py", "src/main.py", "my notes.md"])
    assert [option.label for option in menu.options] == expected


def test_a_list_cuts_wide_characters_to_the_window_and_keeps_a_files_name():
    rows = menu_rows(Menu([Option("馬" * 12 + "/a.py")], typed="@"), 20)
    assert "".join(text for _, text in rows).rstrip() == "▸ …馬馬馬馬馬/a.py"


def test_a_mention_attaches_only_a_file_and_follows_no_link_to_an_image(workspace, tmp_path):
    for name in "a.py", 'say "hi".md':
        (workspace / name).touch()
    (tmp_path / "private.png").write_bytes(b"\x89PNG\r\n")
    (workspace / "link.png").symlink_to(tmp_path / "private.png")
    quoted = mention('say "hi".md')
    text = f"(@a.py), @a.py {quoted} @property @{'x' * 5000} @. @link.png me@a.py @{tmp_path}/private.png"

    *files, image = mentioned(text, workspace)

    assert files == [p.FileInput(path=name) for name in ("a.py", 'say "hi".md', "link.png")]
    assert image.media_type == "image/png"


async def test_listing_files_needs_no_repository_and_runs_no_program_of_one(workspace):
    for name in "a.py", "node_modules/b.js", ".hidden/c":
        (workspace / name).parent.mkdir(exist_ok=True)
        (workspace / name).touch()
    assert await list_files(workspace) == ["a.py"]

    for command in ["init", "-q"], ["add", "a.py"], ["config", "core.fsmonitor", "touch ran #"]:
        subprocess.run(["git", *command], cwd=workspace, check=True)
    assert "a.py" in await list_files(workspace)
    assert not (workspace / "ran").exists()
