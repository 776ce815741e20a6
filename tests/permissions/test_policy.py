"""Requests by modes and rules. An outcome is a letter for each of read_only, ask, edit and full."""

import pytest
from hostler import protocol as p
from hostler.agents.validation import Checker
from hostler.permissions import decide, problems, suggest
from hostler.sdk import Ask, Registry
from hypothesis import given
from hypothesis import strategies as st

from tests.support.docs import examples

LETTERS = {"allow": "Y", "ask": "?", "deny": "N"}
FREE, ASKED_READ, EDIT, REST, DENIED, UNSURE = "YYYY", "???Y", "N?YY", "N??Y", "NNNN", "N???"
MEMORY = "../hostler/agents/a/memory"


def run(command, **fields):
    return Ask("command", "Run?", command=command, **fields)


def touch(kind, *paths):
    return Ask(kind, "Touch?", paths=list(paths))


def rule(text):
    type, _, value = text.partition(":")
    if type == "tool":
        server, _, name = value.partition("/")
        return {"type": type, "server": server or None, "name": name or None}
    return {"type": type} | ({"prefix" if type == "command" else "path": value} if value else {})


@pytest.fixture
def outcome(places):
    def outcome(ask, allow=(), deny=()):
        rules = {"allow": list(map(rule, allow)), "deny": list(map(rule, deny))}
        assert problems(rules, "") == []
        ask = run(ask) if isinstance(ask, str) else ask
        modes = ("read_only", "ask", "edit", "full")
        return "".join(LETTERS[decide(p.Permissions(mode=mode, **rules), ask, places).decision] for mode in modes)

    return outcome


def title(value):
    return value if isinstance(value, str) else f"{value.kind} {value.paths}" if isinstance(value, Ask) else None


@pytest.mark.parametrize(
    ("ask", "expected"),
    [
        (touch("read", "a.txt", "../included/notes.md", f"{MEMORY}/index.md"), FREE),
        (touch("search"), FREE),
        (touch("read"), ASKED_READ),
        (touch("read", "a.txt", "../outside/x"), ASKED_READ),
        (touch("read", "out/x"), ASKED_READ),
        (touch("read", "~/.ssh/id"), ASKED_READ),
        (touch("edit", "a.txt", "new/é.txt", "../link/b"), EDIT),
        (touch("edit", f"{MEMORY}/new.md"), FREE),
        (Ask("edit", "Edit?", changes=[p.FileChange(path="../outside/x", kind="add", diff="")], paths=["a.txt"]), REST),
        *((touch("edit", path), REST) for path in ("out/x", "../included/notes.md", f"{MEMORY}/../AGENTS.md", "a\0")),
        *((touch("edit", path), REST) for path in (".git/config", "src/.GIT/x", ".claude/settings.json", "rules.json")),
        (touch("edit"), REST),
        (Ask("mcp", "Call?", server="docs", tool="lookup"), REST),
        (Ask("mcp", "Call?", server=p.APP_SERVER, tool="lookup"), REST),
        (Ask("search", "Search the web?", web=True), REST),
        (Ask("other", "Something new?"), REST),
        (Ask("command", "Run?"), REST),
        (Ask("question", "Which?"), "????"),
        (Ask("plan", "Go on?"), "????"),
        (run("cat x", cwd="../outside"), ASKED_READ),
    ],
    ids=title,
)
def test_the_modes(outcome, ask, expected):
    assert outcome(ask) == expected


READS = """cat a.txt
/bin/bash -lc "sed -n '1,200p' src/b.py"
nl -ba src/b.py | sed -n '3p;5,$p' | head -20
rg -n "def main" src -g '*.py' 2>/dev/null || true
rg --files
cd src && ls -la && echo --- && tail -n 5 b.py 2>&1
find . -maxdepth 2 -type f \\( -name '*.py' -o -name "*.md" \\) -print | sort | uniq -c
LC_ALL=C timeout 5 grep -rnE 'a|b$' -- . # comment
wc -l < a.txt; pwd"""
OUTSIDE = """cat ../outside/x
cat out/x
cat ~/.ssh/id
cd .. && cat outside/x
cd out/.. && ls
head -n 1 < /etc/passwd
grep -e text ../outside/x
rg --files ../outside
cat /proc/self/cwd/a.txt"""
NO_READS = """echo hello
./cat a.txt
cat *.txt
PATH=. cat a.txt
sudo cat a.txt
sed -i s/a/b/ a.txt
sed -n '1p;w x' a.txt
sed -n -e 1p -e 'e id' a.txt
sort -o a.txt a.txt
uniq a.txt b.txt
rg --pre sh text
grep -f ../outside/x a.txt
grep -R text .
find . -delete
find . -exec cat {} +
cat a.txt | sh
cat a.txt; touch b
cat "$(touch b)"
cat a.txt > ../outside/x
cat 'a.txt
"""


@pytest.mark.parametrize("command", READS.splitlines())
def test_a_plain_read_by_a_command_is_a_read(outcome, command):
    assert outcome(command) == FREE


@pytest.mark.parametrize("command", OUTSIDE.splitlines())
def test_a_plain_read_outside_is_asked(outcome, command):
    assert outcome(command) == ASKED_READ


@pytest.mark.parametrize("command", NO_READS.splitlines())
def test_any_other_command_is_not(outcome, command):
    assert outcome(command) == REST


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git status", FREE),
        ("""/usr/bin/git "status" -s $FLAGS *.py 2>&1 | head -3""", FREE),
        ("sh -c 'git status && bash -c \"git status\"'", FREE),
        ("env CI=1 nice -n 5 git status \\\n  -s", FREE),
        ("if git status; then (git status); fi", FREE),
        ("git status \"$(cat <<'END'\nIt's $(touch b)\nEND\n)\"", FREE),
        ("git status > b.txt", EDIT),
        ("cat > b.txt <<'END'\n$(touch c)\nEND\n", EDIT),
        ("git status > .git/config", REST),
        ("git status > $FILE", REST),
        ("git statusx", REST),
        ("git -c core.pager=sh status", REST),
        ("./git status", REST),
        ("git $SUBCOMMAND", REST),
        *((f"git status {rest}", REST) for rest in ("&& echo b", "| tee b", "& touch b", "\ntouch b", "<(touch b)")),
        *((f"git status {rest}", REST) for rest in ("$(touch b)", "`touch b`", "${a:-$(touch b)}", "$((a))")),
        ("git status <<END\n$(touch b)\nEND", REST),
        ("GIT_DIR=x git status", REST),
        ("PATH=.; git status", REST),
        ("env -S 'touch b' git status", REST),
        ("sudo git status", REST),
        ("git() { touch b; }; git status", REST),
        ("git status && " * 2000 + "git status", REST),
    ],
    ids=lambda value: value[:60],
)
def test_a_command_is_allowed_only_if_every_part_is(outcome, command, expected):
    assert outcome(command, allow=["command:git status", "command:sudo", "command:env"]) == expected


@pytest.mark.parametrize("ask", ["bash", "sh -i", "cat a.txt | bash -s", "env bash", run("python3", interactive=True)])
def test_no_rule_allows_an_interactive_shell(outcome, ask):
    allow = ["command:bash", "command:sh", "command:sh -i", "command:env bash", "command:python3"]
    assert outcome(ask, allow=allow) == REST
    assert outcome(ask, allow=allow, deny=["command:rm"]) == UNSURE
    assert outcome("bash build.sh", allow=allow) == FREE


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        *(
            (command, DENIED)
            for command in ("git push", "ls && /opt/git 'push' -f", "echo `g\\it push`", "\\git pu''sh")
        ),
        *((f"{wrapper} git push", DENIED) for wrapper in ("A=b", "sudo -n", "env A=b nohup", "ls | xargs", "eval")),
        *((command, DENIED) for command in ("sudo sh -c 'git push'", "find . -exec git push ';'", "f() { git push; }")),
        ("for each in a b; do git push; done", DENIED),
        *((command, UNSURE) for command in ("$GIT push", "sudo -g x git push", "ls | sh", "gi? push", "ls '")),
        *((command, "????") for command in ("git $WHAT", "git -C src push", "git {push,}")),
        ("git commit -m push", FREE),
        ("for each in a b; do make $each; done", REST),
    ],
)
def test_a_denied_command_wins_and_one_that_may_be_it_is_asked(outcome, command, expected):
    assert outcome(command, allow=["command:git"], deny=["command:git push"]) == expected


@pytest.mark.parametrize(
    ("ask", "expected"),
    [
        *((touch("read", path), DENIED) for path in (".env", "alias", "../link/src/../.ENV", "keys/deep/c.pem")),
        (touch("read", "~/.ssh/id"), DENIED),
        *(
            (command, DENIED)
            for command in ("cat .env", "cd src; head ../alias", "wc < .env", "base64 .env", "cp .env b")
        ),
        *((ask, "????") for ask in (touch("read"), touch("search"), touch("search", "keys"), "grep -r a .", "rg a")),
        *((command, UNSURE) for command in ("cat .e*", "cat $FILE", "cd $DIR; cat x")),
        *((ask, FREE) for ask in (touch("search", "src"), "rg a src", "ls -a", "rg --files", "grep .env a.txt")),
        (touch("edit", ".env"), EDIT),
    ],
    ids=title,
)
def test_a_denied_read(outcome, ask, expected):
    assert outcome(ask, allow=["read:**"], deny=["read:.env", "read:**/*.pem", "read:~/.ssh"]) == expected


@pytest.mark.parametrize(
    ("ask", "expected"),
    [
        *((ask, DENIED) for ask in (touch("edit", "a.txt", "src/new/x"), "ls > src/x", "rm -r src", "cp a.txt src/x")),
        *((ask, UNSURE) for ask in (touch("edit"), "rm -r .", "ls > $FILE")),
        *((ask, FREE) for ask in (touch("edit", "keys/a.md"), touch("edit", "../outside/y"), "ls src > keys/b.md")),
        (touch("edit", "keys/deep/a.md"), EDIT),
        (touch("edit", "out/x"), REST),
    ],
    ids=title,
)
def test_rules_for_edits(outcome, ask, expected):
    assert outcome(ask, allow=["edit:keys/*.md", "edit:../outside/y", "edit:out/**"], deny=["edit:src/**"]) == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"kind": "mcp", "server": "docs", "tool": "lookup"}, FREE),
        ({"kind": "mcp", "server": "docs", "tool": "delete"}, DENIED),
        ({"kind": "mcp", "server": "docs"}, "????"),
        ({"kind": "mcp", "server": "other", "tool": "delete"}, REST),
        ({"kind": "mcp", "tool": "delete"}, UNSURE),
        ({"kind": "other", "web": True}, DENIED),
    ],
)
def test_rules_for_tools(outcome, fields, expected):
    assert outcome(Ask(title="Call?", **fields), allow=["tool:docs"], deny=["tool:docs/delete", "web"]) == expected


@pytest.mark.parametrize(
    ("fields", "path", "words"),
    [
        ({"mode": None, "deny": [rule("web")]}, "/mode", "only in a mode"),
        ({"mode": "readonly"}, "/mode", "read_only"),
        ({"denny": []}, "/denny", "Did you mean deny?"),
        ({"deny": [{"prefix": "rm"}]}, "/deny/0", "Needs a type: command or"),
        ({"deny": [{"type": "read"}]}, "/deny/0/path", "required"),
        ({"deny": [rule("web")] * 1001}, "/deny", "at most"),
        *(({"deny": [rule(f"command:{text}")]}, "/deny/0/prefix", "first words") for text in ("git *", "a && b")),
        ({"allow": [rule("web"), rule("command:git 'a")]}, "/allow/1/prefix", "unclosed"),
        ({"allow": [rule("command: ")]}, "/allow/0/prefix", "blank"),
        ({"deny": [rule("read:[a")]}, "/deny/0/path", "not closed"),
        ({"deny": [rule("read:*.{pem,key}")]}, "/deny/0/path", "several rules"),
        ({"deny": [rule("edit:**.pem")]}, "/deny/0/path", "whole name"),
        ({"deny": [rule("edit:*/../a")]}, "/deny/0/path", "after a wildcard"),
        ({"deny": [rule("read:$HOME/.ssh")]}, "/deny/0/path", "not expanded"),
        ({"deny": [rule("tool:docs/*")]}, "/deny/0/name", "exact"),
    ],
)
def test_a_bad_rule_is_refused_with_its_path(workspace, fields, path, words):
    checker = Checker(Registry())
    checker.agent({"workspace": str(workspace), "provider": "mock", "permissions": {"mode": "ask"} | fields})
    [problem] = checker.problems
    assert problem.path == f"/permissions{path}"
    assert words in problem.message


def test_a_verdict_names_its_rule(places):
    permissions = p.Permissions(mode="read_only", allow=[rule("command:make")], deny=[rule("read:.env")])
    assert decide(permissions, run("ls; make"), places).rule == permissions.allow[0]
    assert decide(permissions, run("ls"), places).rule is None
    denial = decide(permissions, run("touch b; cat .env"), places)
    assert denial.rule == permissions.deny[0]
    assert ".env" in denial.reason


@pytest.mark.parametrize(
    ("ask", "expected"),
    [
        ("bash -lc 'npm test -- -u | tail; rm -r \"a b\"'", ["command:npm test", "command:rm -r 'a b'"]),
        ("sudo apt update > out/log", ["command:sudo apt update", "edit:{root}/outside/log"]),
        (touch("edit", "../link/app/[id].tsx", "!x"), ["edit:app/[[]id].tsx", "edit:./!x"]),
        (Ask("mcp", "Call?", server="docs", tool="lookup"), ["tool:docs/lookup"]),
        (Ask("other", "Fetch?", web=True), ["web"]),
        *((ask, []) for ask in ("bash", "make; $X", "rm $X", touch("edit"), Ask("plan", "Go on?"))),
    ],
)
def test_a_suggestion_covers_its_request(places, outcome, ask, expected):
    expected = [each.format(root=places.workspace.parent) for each in expected]
    suggested = suggest(run(ask) if isinstance(ask, str) else ask, places)
    assert [each.model_dump() for each in suggested] == list(map(rule, expected))
    assert (outcome(ask, allow=expected) == FREE) == bool(expected)


TEXT = st.lists(st.sampled_from([*"/~.*[$(`'\"<>;= \n\0\ud800é", "cat ", "cd ", "sh -c ", "env ", "find ", "<<E"]))


@given(st.sampled_from(["command", "read", "search", "edit", "mcp", "other"]), *[st.none() | TEXT.map("".join)] * 3)
def test_any_request_gets_an_answer(places, kind, command, path, cwd):
    ask = Ask(kind, "Odd?", command=command, paths=path and [path], cwd=cwd)
    permissions = p.Permissions(mode="read_only", deny=[rule("read:keys/*"), rule("edit:a"), rule("command:cat x")])
    assert decide(permissions, ask, places).decision in LETTERS
    assert problems({"allow": [each.to_wire() for each in suggest(ask, places)]}, "") == []


def test_the_example_in_the_docs(server, workspace):
    [config] = examples("permissions.md")
    assert server.call("config/validate", config=config | {"workspace": str(workspace)}) == {"problems": []}


def test_a_known_gap_an_allowed_program_may_do_what_a_rule_denies(outcome):
    assert outcome("python3 -c 'print(open(\".env\").read())'", deny=["read:.env"]) == REST


@pytest.mark.parametrize("command", ["GIT push", "git.exe push", "SUDO Git push", "pwsh -Command 'git push'"])
def test_a_denied_program_is_denied_under_the_names_that_macos_and_windows_accept(outcome, command):
    assert outcome(command, deny=["command:git push"]) == DENIED


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ('npm test -- --name="x"', UNSURE),
        ('npm test -- --bail=1 "two words" && npm test', FREE),
        ("cat a.txt", REST),
        ("cat env:API_KEY", REST),
        *(
            (command, DENIED)
            for command in ("Get-Content .env", r"type .\.env", "cmd /c git push", "npm test; git push")
        ),
        *(
            (f"npm test {rest}", UNSURE)
            for rest in ("a,b", "'a & b'", "%X%", "^", "@x", "\u201ca\u201d", "(x)", "-P:.env")
        ),
        *((command, UNSURE) for command in ('iex "git push"', "Start-Process git push", "cd..", r"g\it push")),
    ],
)
def test_in_powershell_only_what_every_shell_reads_alike_is_allowed(outcome, command, expected):
    rules = {"allow": ["command:npm test"], "deny": ["command:git push", "read:.env"]}
    assert outcome(run(command, shell="powershell"), **rules) == expected
