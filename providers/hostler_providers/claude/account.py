"""Which login and models Claude Code has. Neither needs the network."""

import os
from collections.abc import Mapping
from pathlib import Path

import trio
from hostler import protocol as p
from hostler.sdk import CamelFrame, ProviderError, output_of, spawn

from .control import ControlResponse, InitializeReply
from .frames import Flag, Text
from .launch import STREAM_FLAGS

_KEY_VARIABLES = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")


class _Status(CamelFrame):
    """What `claude auth status` prints."""

    logged_in: Flag = False
    auth_method: Text = ""
    api_provider: Text = ""
    api_key_source: Text = ""
    subscription_type: Text = ""
    email: Text = ""


async def auth(executable: str, env: Mapping[str, str]) -> p.Auth:
    status = await _status(executable, env)
    if not status.logged_in:
        return p.Auth(logged_in=False, source="none")
    if status.auth_method == "third_party":
        return p.Auth(logged_in=True, source=status.api_provider)
    if not (variable := next((name for name in _KEY_VARIABLES if env.get(name)), None)):
        return p.Auth(logged_in=True, source=_describe(status))
    stored = await _status(executable, {name: value for name, value in env.items() if name not in _KEY_VARIABLES})
    if stored.auth_method != "claude.ai":
        return p.Auth(logged_in=True, source=variable)
    source = f"{variable}, which wins over your {_describe(stored)}. To use that, put the variable in unset_env."
    return p.Auth(logged_in=True, source=source)


async def models(executable: str, env: Mapping[str, str]) -> list[p.ModelInfo]:
    # Safe mode keeps the user's hooks and MCP servers from starting for a mere look.
    async with spawn([executable, *STREAM_FLAGS, "--safe-mode"], env=env, cwd=Path(os.sep)) as child:
        child.send({"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}})
        with trio.move_on_after(30):
            while (frame := await child.receive()).get("type") != "control_response":
                pass
            reply = InitializeReply.model_validate(ControlResponse.model_validate(frame).response.response)
            return [
                p.ModelInfo(
                    id=row.value,
                    name=row.display_name or None,
                    is_default=row.value == "default",
                    efforts=list(row.supported_effort_levels) or None,
                )
                for row in reply.models
            ]
        raise ProviderError("other", "Claude Code listed no models in 30 s.", stderr_tail=child.stderr_tail)


async def _status(executable: str, env: Mapping[str, str]) -> _Status:
    code, output = await output_of([executable, "auth", "status"], env)
    try:
        return _Status.model_validate_json(output)
    except ValueError:
        raise ProviderError("protocol", f"`claude auth status` printed no JSON and exited with code {code}.") from None


def _describe(status: _Status) -> str:
    if status.auth_method != "claude.ai":
        return status.api_key_source or status.auth_method
    details = ", ".join(filter(None, (status.subscription_type, status.email)))
    return f"Claude subscription ({details})" if details else "Claude subscription"
