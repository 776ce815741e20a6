"""The command rules, against what bash really runs. Its only programs are stubs that record their arguments."""

import shlex
import shutil
import subprocess

import pytest
from hostler import protocol as p
from hostler.permissions import Places, decide
from hostler.sdk import Ask
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.sizes import sized

ONLY_OK = p.Permissions(mode="ask", allow=[p.CommandRule(prefix="ok go")])
ALL_BUT_BAD = p.Permissions(mode="full", deny=[p.CommandRule(prefix="bad"), p.EditRule(path="kept")])

# No piece has a slash, a dot or a loop, so a command stays in its folder and ends.
PIECES = [
    *("ok go", "ok", "go", "bad", "b", "ad", "kept", "x", "x=", "x=bad", "$x", "${x}", "${x:-", "${x:=", "E", "é", "2"),
    *(" ", " ", "\t", "\n", "\r", "\N{NO-BREAK SPACE}", ";", "&&", "||", "|", "&", "!", "#", "=", "-", ",", "*", "?"),
    *("'", '"', "\\", "\\\n", "`", "\\`", "$", "$'", '$"', "$(", "$((", "(", ")", "{", "}", "[", "]", "<(", ">("),
    *(">", ">>", ">&", "&>", ">|", "<", "<>", "<<", "<<-", "<<<", "<<E", "<<'E'", "\nE\n", "\n\tE"),
    *("sh -c ", "env ", "eval ", "command ", "exec ", "time ", "timeout 9 ", "xargs ", "coproc ", "if ", "then ", "fi"),
]
FORMS = [
    *("{} {}", "{}{}", "{}; {}", "{} && {}", "{} | {}", "{}\n{}", "{} & {}", "({}) {}", "{{ {}; }}", "! {}", "{} # {}"),
    *("{} $({})", '{} "$({})"', "{} `{}`", '{} "`{}`"', "{} <({})", "{} '{}'", '{} "{}"', "{} > {}", "{} 2>&1 {}"),
    *(
        "{} <<E\n{}\nE",
        "{} <<'E'\n{}\nE\n{}",
        "{} <<-E | {}\n\t{}\n\tE",
        "{} <<< {}",
        "x=$({}) {}",
        "env {}",
        "time {}",
    ),
    *("if {}; then {}; fi", "for x in {}; do {}; done"),
]


def combined(inner):
    filled = st.builds(str.format, st.sampled_from(FORMS), inner, inner, inner)
    return filled | inner.map(lambda text: f"sh -c {shlex.quote(text)}")


@st.composite
def commands(draw):
    """A command that is probably valid, with a few pieces of syntax put in at random."""
    text = draw(st.recursive(st.sampled_from(["ok go", "ok go", "ok go x", "bad", "kept"]), combined, max_leaves=7))
    for piece in draw(st.lists(st.sampled_from(PIECES), max_size=3)):
        at = draw(st.sampled_from([at for at in range(len(text) + 1) if not text[at - 1 : at + 1].isalpha()]))
        text = text[:at] + piece + text[at:]
    return text


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("bash")
    (root / "bin").mkdir()
    for name in ("ok", "bad"):
        (root / "bin" / name).write_text(f'#!/bin/sh\necho "{name} $1" >> "$HOME/log"\n')
        (root / "bin" / name).chmod(0o755)
    for name in ("sh", "env", "timeout", "xargs"):
        (root / "bin" / name).symlink_to(shutil.which(name))
    return root


def really_run(command, root):
    """The stubs that ran, and the files that were made."""
    shutil.rmtree(root / "work", ignore_errors=True)
    (root / "work").mkdir()
    (root / "log").write_text("")
    env = {"PATH": str(root / "bin"), "HOME": str(root)}
    # Waiting for the end of its output waits for its background jobs too.
    argv = [shutil.which("bash"), "--norc", "-c", "--", command]
    subprocess.run(argv, cwd=root / "work", env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    return (root / "log").read_text(errors="replace").splitlines(), [path.name for path in (root / "work").iterdir()]


def is_allowed(command, permissions, root):
    places = Places(root / "work", root / "work", root, root / "hostler")
    return decide(permissions, Ask("command", "Run?", command=command), places).decision == "allow"


def check(command, root):
    only_ok, all_but_bad = (is_allowed(command, permissions, root) for permissions in (ONLY_OK, ALL_BUT_BAD))
    if only_ok or all_but_bad:
        ran, made = really_run(command, root)
        assert not only_ok or (set(ran) <= {"ok go"} and not made)
        assert not all_but_bad or not ("kept" in made or any(line.startswith("bad") for line in ran))
    return only_ok, all_but_bad


@settings(max_examples=sized(500, 10_000))
@given(command=commands())
@example(command="ok go \\\n#x; bad")
@example(command="ok go `ok go \\`bad\\``")
@example(command="ok go <<E\nE\nbad\nE")
def test_what_is_allowed_runs_nothing_else(root, command):
    check(command, root)


@pytest.mark.parametrize(
    "command",
    [
        *("x+=1 bad", "RANDOM='a[$(bad)]'", "PS4='$(bad)'; set -x; ok go", "read 'a[$(bad)]' <<< x", "jobs -x bad"),
        *(". <(echo bad)", "ok go `ok go '`;bad;`'`", "b\\\nad", "<<< x bad", "{bad,}", "$'bad'", "time ! bad"),
        *("ok go <<E\n$(bad)\nE", "sh -c '$0' bad", "ok go 1>&kept", "ok go $(>kept)"),
    ],
)
def test_syntax_that_hides_a_command_is_not_allowed(root, command):
    ran, made = really_run(command, root)
    assert "bad " in ran or "kept" in made
    assert check(command, root) == (False, False)


def test_the_stubs_record_what_runs(root):
    command = "ok go $(ok go) | sh -c 'ok go; ok go'"
    assert check(command, root) == (True, True)
    assert really_run(f"{command}; bad x > kept", root) == ([*["ok go"] * 4, "bad x"], ["kept"])
