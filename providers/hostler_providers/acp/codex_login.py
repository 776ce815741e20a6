"""codex-acp uses a key from the environment only after a login, which saves that key as the user's own."""

from contextlib import suppress
from typing import Any

from hostler.sdk import Frame, Launch, home_in
from pydantic import Field


class _Saved(Frame):
    key: str = Field(validation_alias="OPENAI_API_KEY")


def forget_key(launch: Launch[Any], key: str) -> bool:
    """Whether the saved copy was found and removed. The running Codex keeps the key in memory.

    Left there, it would pay for every later session, even one that is given another key or none.
    """
    file = launch.workspace / (launch.env.get("CODEX_HOME") or home_in(launch.env) / ".codex") / "auth.json"
    with suppress(OSError, ValueError):
        if _Saved.model_validate_json(launch.read_text(file)).key == key.strip():
            file.unlink()
            return True
    return False
