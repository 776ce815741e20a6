"""Finds, copies or makes the OpenCode session behind a conversation."""

from pathlib import Path
from urllib.parse import quote

from hostler.sdk import ContinuationLost, Fork, Launch

from .config import OpenCodeConfig
from .launch import Setup
from .runtime import NotFound, Runtime
from .user_config import Json


async def open_session(runtime: Runtime, launch: Launch[OpenCodeConfig], setup: Setup) -> Json:
    if launch.fork:
        return await _fork(runtime, launch.fork, launch.workspace)
    if launch.resume:
        return await _find(runtime, launch.resume, launch.workspace)
    # Without a title, OpenCode spends a model call on one.
    title = {} if setup.model_writes_title else {"title": f"hostler in {launch.workspace.name}"}
    return dict(await runtime.post("/session", title))


def lost(session_id: str) -> ContinuationLost:
    return ContinuationLost(f"OpenCode does not know the session {session_id}.")


def no_work() -> ContinuationLost:
    return ContinuationLost("The resumed OpenCode session gave no answer.")


async def _find(runtime: Runtime, session_id: str, workspace: Path) -> Json:
    if not session_id.startswith("ses"):
        raise lost(session_id)
    try:
        session: Json = await runtime.get(f"/session/{quote(session_id, safe='')}")
    except NotFound:
        raise lost(session_id) from None
    if Path(session["directory"]).resolve() != workspace.resolve():
        raise ContinuationLost(f"The OpenCode session {session_id} works in another folder, {session['directory']}.")
    return session


async def _fork(runtime: Runtime, fork: Fork, workspace: Path) -> Json:
    path = f"/session/{(await _find(runtime, fork.continuation, workspace))['id']}"
    cut = {}
    if fork.checkpoint:
        messages = (message["info"] for message in await runtime.get(f"{path}/message"))
        later = (info for info in messages if info["time"]["created"] > int(fork.checkpoint))
        # A turn begins with a user message, so a reply whose checkpoint was missed stays with its prompt.
        if first := next((info for info in later if info["role"] == "user"), None):
            cut = {"messageID": first["id"]}
    return dict(await runtime.post(f"{path}/fork", cut))
