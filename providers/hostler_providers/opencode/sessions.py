"""Finds, copies or makes the OpenCode session behind a conversation."""

from contextlib import suppress
from itertools import dropwhile
from pathlib import Path
from urllib.parse import quote

from hostler.sdk import ContinuationLost, Fork, Launch

from .config import OpenCodeConfig
from .launch import Setup
from .replies import Session, StoredMessage, WholeMessage
from .runtime import NotFound, Runtime


async def open_session(runtime: Runtime, launch: Launch[OpenCodeConfig], setup: Setup) -> Session:
    if launch.fork:
        return await _fork(runtime, launch.fork, launch.workspace)
    if launch.resume:
        session = await _find(runtime, launch.resume, launch.workspace)
        if compaction_mark(launch).exists():
            await _remove_cut_compaction(runtime, session)
            compaction_mark(launch).unlink()
        await remove_unread_steers(runtime, launch, session.id)
        return session
    # Without a title, OpenCode spends a model call on one.
    title = {} if setup.model_writes_title else {"title": f"hostler in {launch.workspace.name}"}
    return await runtime.request("POST", "/session", Session, title)


def compaction_mark(launch: Launch[OpenCodeConfig]) -> Path:
    """It exists during a compaction, and so after a crash in one."""
    return launch.scratch / "compacting"


def unread_steers(launch: Launch[OpenCodeConfig]) -> Path:
    """A folder with a file named after each steer that the model has not been given. It outlasts a crash."""
    return launch.scratch / "unread-steers"


async def remove_unread_steers(runtime: Runtime, launch: Launch[OpenCodeConfig], session_id: str) -> None:
    """OpenCode stores a steer at once, and would give it to the model with the next prompt."""
    for mark in list(unread_steers(launch).glob("msg_*")):
        with suppress(NotFound):
            await runtime.request("DELETE", f"/session/{session_id}/message/{quote(mark.name, safe='')}", bool)
        mark.unlink(missing_ok=True)


def lost(session_id: str) -> ContinuationLost:
    return ContinuationLost("OpenCode no longer has the conversation.", session_id)


def gave_no_answer() -> ContinuationLost:
    return ContinuationLost("The resumed OpenCode session gave no answer.")


async def _find(runtime: Runtime, session_id: str, workspace: Path) -> Session:
    if not session_id.startswith("ses"):
        raise lost(session_id)
    try:
        session = await runtime.get(f"/session/{quote(session_id, safe='')}", Session)
    except NotFound:
        raise lost(session_id) from None
    if Path(session.directory).resolve() != workspace.resolve():
        raise ContinuationLost(f"The OpenCode conversation works in another folder, {session.directory}.", session_id)
    return session


async def _remove_cut_compaction(runtime: Runtime, session: Session) -> None:
    """With its request left in the session, OpenCode would answer the next prompt with a summary."""
    path = f"/session/{session.id}/message"
    messages = await runtime.get(f"{path}?limit=2", list[WholeMessage])
    cut = list(dropwhile(lambda message: not any(part.type == "compaction" for part in message.parts), messages))
    if all(message.info.summary and not message.is_whole_summary for message in cut[1:]):
        for message in reversed(cut):
            await runtime.request("DELETE", f"{path}/{message.info.id}", bool)


async def _fork(runtime: Runtime, fork: Fork, workspace: Path) -> Session:
    source = await _find(runtime, fork.continuation, workspace)
    path = f"/session/{source.id}"
    cut = {}
    if fork.checkpoint:
        messages = (message.info for message in await runtime.get(f"{path}/message", list[StoredMessage]))
        later = (message for message in messages if message.created_ms > int(fork.checkpoint))
        # A turn begins with a user message, so a reply whose checkpoint was missed stays with its prompt.
        if first := next((message for message in later if message.role == "user"), None):
            cut = {"messageID": first.id}
    return await runtime.request("POST", f"{path}/fork", Session, cut)
