"""What the tests of worktrees do to a session, and ask of it."""

from tests.support.worker import command, work


def run(session, script):
    """A turn in which the agent runs this script, which must succeed."""
    turn = session.run(work(command(f"set -e; {script}")))
    assert [each["exit_code"] for each in turn.of("tool_completed")] == [0]
    return turn


def changed(session):
    return {change["path"]: change["kind"] for change in session.call("session/diff")["changes"]}


def refusal(session, method, **params):
    """The type of the error, and the paths that it names."""
    data = session.error(method, **params)["data"]
    return data["type"], data.get("paths")


def everything_in(folder):
    """The mode and content of each entry, those of `.git` included."""
    return {
        str(path.relative_to(folder)): (
            path.lstat().st_mode,
            path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes(),
        )
        for path in folder.rglob("*")
    }


def lines(*words):
    return "".join(f"{word}\n" for word in words)
