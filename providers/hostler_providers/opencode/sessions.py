"""Finds, copies or makes the OpenCode session behind a conversation."""

from pathlib import Path
from urllib.parse import quote

from hostler.sdk import ContinuationLost, Fork, Launch

from .config import OpenCodeConfig
from .launch import Setup
from .replies import Session, StoredMessage
from .runtime import NotFound, Runtime


async def open_session(runtime: Runtime, launch: Launch[OpenCodeConfig], setup: Setup) -> Session:
    if launch.fork:
        return await _fork(runtime, launch.fork, launch.workspace)
    if launch.resume:
        return await _find(runtime, launch.resume, launch.workspace)
    # Without a title, OpenCode spends a model call on one.
    title = {} if setup.model_writes_title else {"title": f"hostler in {launch.workspace.name}"}
    return await runtime.request("POST", "/session", Session, title)


def lost(session_id: str) -> ContinuationLost:
    return ContinuationLost(f"OpenCode does not know the session {session_id}.")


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
        raise ContinuationLost(f"The OpenCode session {session_id} works in another folder, {session.directory}.")
    return session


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
