"""The first release archived a rotated transcript under the CLI's name for it. Only a notice ties it to a session."""

from hostler import protocol as p

from tests.support.puppet import play


def test_one_goes_with_the_last_session_whose_journal_names_it(server, workspace):
    source = server.spawn({"workspace": str(workspace), "provider": "left"})
    other = server.spawn(agent_id=source.agent_id)
    folder = server.home / "agents" / source.agent_id / "conversations"
    folder.mkdir(exist_ok=True)
    own, others = folder / "transcript-1.jsonl", folder / "transcript-1"
    for session, file in ((source, own), (other, others)):
        file.write_text("private")
        session.run(play(rotate, str(file)))
    fork = source.fork()
    source.call("session/delete")
    assert own.exists()
    fork.call("session/delete")
    assert list(folder.glob("transcript-*")) == [others]


def rotate(agent, kept):
    reason = f"The transcript had grown too large, and is archived as {kept}"
    message = f"{reason}. A new Claude Code conversation goes on from a handoff."
    agent.emit(p.Notice(code="context_rotated", message=message))
