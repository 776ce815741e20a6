"""From `initialize` to a session that has the wanted mode, model and effort."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hostler import __version__
from hostler.sdk import ContinuationLost, Host, Launch, Peer, ProviderError, RpcError, ignored

from .failures import failure, says_lost
from .launch import PROTOCOL_VERSION, Offer, selector
from .values import Json, at, object_at, objects_at, text_at


@dataclass(frozen=True)
class Session:
    id: str
    offer: Offer
    model: str | None
    takes_effort: bool


async def shake_hands(
    peer: Peer, launch: Launch[Any], host: Host, choices: Mapping[str, str | None], login_hint: str
) -> Session:
    # With no client capabilities the agent does its own file and shell work, inside any sandbox around it.
    # `authenticate` is never called: Gemini saves the choice, and deletes a Google login that it replaces.
    client = {"clientCapabilities": {}, "clientInfo": {"name": "hostler", "version": __version__}}
    try:
        offer = Offer(object_at(await peer.request("initialize", {"protocolVersion": PROTOCOL_VERSION, **client})))
        if (version := offer.hello.get("protocolVersion")) != PROTOCOL_VERSION:
            message = f"The agent speaks version {version} of the Agent Client Protocol. hostler speaks version 1."
            raise ProviderError("protocol", message)
        login_hint = login_hint or offer.login_hint
        params, notices = offer.session_params(launch)
        # All ACP agents share one continuation slot, and the config may name another agent by now.
        owner, name = launch.scratch / "agent", ascii(text_at(offer.hello, "agentInfo", "name"))
        if launch.resume and owner.exists() and owner.read_text() != name:
            raise ContinuationLost("The conversation began with another ACP agent.")
        if launch.resume:
            session_id, state = launch.resume, await _resume(peer, offer, launch.resume, params)
        else:
            state = object_at(await peer.request("session/new", params))
            if not (session_id := text_at(state, "sessionId")):
                raise ProviderError("protocol", "The agent's answer to session/new has no sessionId.")
            owner.write_text(name)
        host.emit(*notices)
        chosen = {}
        for noun, value in choices.items():
            if value:
                # One choice can change what the next offers: the efforts depend on the model.
                state |= await _choose(peer, host, session_id, state, noun, value)
                chosen[noun] = value
    except RpcError as error:
        raise failure(error, login_hint) from None
    models = selector(state, "model")
    model = chosen.get("model", models.current) if models else None
    return Session(session_id, offer, model or None, takes_effort=selector(state, "effort") is not None)


async def _resume(peer: Peer, offer: Offer, session_id: str, params: Json) -> Json:
    if offer.resume_method is None:
        raise ContinuationLost("This agent cannot resume a conversation.")
    try:
        return object_at(await peer.request(offer.resume_method, {"sessionId": session_id, **params}))
    except RpcError as error:
        if says_lost(error) or await _is_unlisted(peer, offer, session_id, params["cwd"]):
            raise ContinuationLost(f"The agent no longer has the conversation {session_id}.") from None
        if (failed := failure(error).error).kind != "other":
            raise
        message = f"The agent could not resume: {failed.message.rstrip('.')}. If this lasts, /clear starts afresh."
        raise ProviderError("other", message) from None


async def _is_unlisted(peer: Peer, offer: Offer, session_id: str, cwd: str) -> bool:
    """Tells a lost session from a passing failure where the error does not, as OpenCode's does not."""
    cursor: Json = {}
    with suppress(RpcError):
        while offer.has("sessionCapabilities", "list"):
            page = await peer.request("session/list", {"cwd": cwd, **cursor})
            if any(each.get("sessionId") == session_id for each in objects_at(page, "sessions")):
                return False
            if not at(page, "nextCursor"):
                return True
            cursor = {"cursor": page["nextCursor"]}
    return False


async def _choose(peer: Peer, host: Host, session_id: str, state: Json, noun: str, value: str) -> Json:
    found = selector(state, noun)
    if found is None and noun == "mode":
        raise ProviderError("other", f"This agent has no modes, so it cannot be put in mode {value!r}.")
    if found is None or (noun == "effort" and value not in found.values):
        host.emit(ignored(f"{noun} is ignored: this agent offers no such {noun} as {value!r}."))
    elif value != found.current:
        return object_at(await peer.request(found.method, {"sessionId": session_id, **found.params(value)}))
    return {}
