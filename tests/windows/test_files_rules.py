"""Permission rules on Windows' paths and shells. An outcome has a letter for each of read_only, ask, edit and full."""

import sys

import pytest
from hostler import protocol as p
from hostler.permissions import Places, absolute_glob, decide, problems, suggest
from hostler.sdk import Ask

from tests.support.respellings import write

if sys.platform != "win32":
    pytest.skip("needs Windows", allow_module_level=True)

import win32api

FREE, EDIT, REST, DENIED, UNSURE, UNSURE_READ = "YYYY", "N?YY", "N??Y", "NNNN", "N???", "????"
DENY = [p.ReadRule(path=".env"), p.ReadRule(path="~/private keys"), p.CommandRule(prefix="git push")]


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    root = tmp_path_factory.mktemp("rules").resolve()
    write(root, dict.fromkeys(["work/a.txt", "work/.env", "work/.git/config", "home/private keys/id"], b""))
    return Places(root / "work", root / "work", root / "home", root / "hostler")


def outcome(ask, places, **rules):
    modes = ("read_only", "ask", "edit", "full")
    decisions = (decide(p.Permissions(mode=mode, **rules), ask, places).decision for mode in modes)
    return "".join({"allow": "Y", "ask": "?", "deny": "N"}[decision] for decision in decisions)


def filled(text, places):
    work = places.workspace
    in_bash = f"/{work.drive[0].lower()}{work.as_posix()[2:]}"
    return text.format(work=work, upper=str(work).upper(), in_bash=in_bash, drive=work.drive, rooted=str(work)[2:])


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        *((path, FREE) for path in ("a.txt", r"{work}\a.txt", "{upper}/A.TXT", r"\\?\{work}\a.txt")),
        *((path, DENIED) for path in (r"{upper}\.ENV", ".env.", ".env ", ".env::$DATA", ".env:x", r"x\..\.env")),
        *((path, DENIED) for path in (r"\\?\{work}\.env", "{in_bash}/.env", r"{rooted}\.env", "{drive}.env")),
        (r"~\private keys\id", DENIED),
        *((path, UNSURE_READ) for path in (r"\\localhost\c$\x", "CON", "nul.txt", "a.txt:x", "{in_bash}/a.txt")),
    ],
)
def test_a_read_in_any_form(places, path, expected):
    assert outcome(Ask("read", "?", paths=[filled(path, places)]), places, deny=DENY) == expected


def test_a_short_name_is_the_long_one(places):
    short = win32api.GetShortPathName(str(places.user_home / "private keys"))
    if "private keys" in short:
        pytest.skip("This drive has no short names")
    assert outcome(Ask("read", "?", paths=[rf"{short}\id"]), places, deny=DENY) == DENIED


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (r"src\new", EDIT),
        *((path, REST) for path in (r".GIT\config", r".git.\config", r".claude \x", r"..\x", "Q:/x")),
    ],
)
def test_an_edit_in_any_form(places, path, expected):
    assert outcome(Ask("edit", "?", paths=[path]), places) == expected


@pytest.mark.parametrize(
    ("shell", "command", "expected"),
    [
        ("bash", "cat {in_bash}/a.txt '{work}/a.txt'", FREE),
        ("bash", "cd {in_bash} && cat .env", DENIED),
        ("bash", "cat /etc/passwd", UNSURE_READ),
        (None, "npm test", FREE),
        (None, "cat a.txt", REST),
        (None, r"type {work}\.env", DENIED),
        (None, "npm test 'x & git push'", UNSURE),
    ],
)
def test_a_command_by_its_shell(places, shell, command, expected):
    ask = Ask("command", "?", command=filled(command, places), shell=shell)
    assert outcome(ask, places, allow=[p.CommandRule(prefix="npm test")], deny=DENY) == expected


def test_rules_have_a_drive_and_slashes(places):
    edit = Ask("edit", "?", paths=[r"src\a", str(places.user_home / "b")])
    rules = suggest(edit, places)
    assert [rule.path for rule in rules] == ["src/a", f"{places.user_home.as_posix()}/b"]
    assert outcome(edit, places, allow=rules) == FREE
    assert outcome(edit, places, deny=[p.EditRule(path=absolute_glob("src", str(places.workspace)))]) == DENIED
    assert outcome(edit, places, deny=[p.EditRule(path="Q:/**")]) == REST
    for path in (r"C:\keys", "/c/keys", "/**", "C:keys", ".env:x"):
        assert "C:/keys" in problems({"deny": [{"type": "read", "path": path}]}, "")[0].message
