"""Which login and models Claude Code has. Neither needs the network."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

import trio
from hostler import protocol as p
from hostler.sdk import ProviderError, output_of, spawn

from .frames import Frame
from .launch import STREAM_FLAGS

_KEY_VARIABLES = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")


async def auth(executable: str, env: Mapping[str, str]) -> p.Auth:
    status = await _status(executable, env)
    if not status.flag("loggedIn"):
        return p.Auth(logged_in=False, source="none")
    if status.text("authMethod") == "third_party":
        return p.Auth(logged_in=True, source=status.text("apiProvider"))
    if not (variable := next((name for name in _KEY_VARIABLES if env.get(name)), None)):
        return p.Auth(logged_in=True, source=_describe(status))
    stored = await _status(executable, {name: value for name, value in env.items() if name not in _KEY_VARIABLES})
    if stored.text("authMethod") != "claude.ai":
        return p.Auth(logged_in=True, source=variable)
    source = f"{variable}, which wins over your {_describe(stored)}. To use that, put the variable in unset_env."
    return p.Auth(logged_in=True, source=source)


async def models(executable: str, env: Mapping[str, str]) -> list[p.ModelInfo]:
    # Safe mode keeps the user's hooks and MCP servers from starting for a mere look.
    async with spawn([executable, *STREAM_FLAGS, "--safe-mode"], env=env, cwd=Path(os.sep)) as child:
        child.send({"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}})
        with trio.move_on_after(30):
            while (frame := Frame(await child.receive())).text("type") != "control_response":
                pass
            return [
                p.ModelInfo(
                    id=row.text("value"),
                    name=row.text("displayName") or None,
                    is_default=row.text("value") == "default",
                    efforts=row.texts("supportedEffortLevels") or None,
                )
                for row in frame["response"]["response"].rows("models")
            ]
        raise ProviderError("other", "Claude Code listed no models in 30 s.", stderr_tail=child.stderr_tail)


async def _status(executable: str, env: Mapping[str, str]) -> Frame:
    code, output = await output_of([executable, "auth", "status"], env)
    try:
        return Frame(json.loads(output))
    except ValueError:
        raise ProviderError("protocol", f"`claude auth status` printed no JSON and exited with code {code}.") from None


def _describe(status: Frame) -> str:
    if status.text("authMethod") != "claude.ai":
        return status.text("apiKeySource") or status.text("authMethod")
    details = ", ".join(filter(None, (status.text("subscriptionType"), status.text("email"))))
    return f"Claude subscription ({details})" if details else "Claude subscription"
