"""Which login Gemini would use, and whether it is there."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from hostler.protocol import Auth
from hostler.sdk import parse_jsonc, read_text

from .settings import Settings

API_KEY = "gemini-api-key"
GOOGLE_ACCOUNT = "oauth-personal"

_OTHER_LOGINS = {"vertex-ai": "Vertex AI", "gateway": "the gateway in GOOGLE_GEMINI_BASE_URL"}


def auth_type(settings: Settings, env: Mapping[str, str]) -> str:
    """The login that Gemini's terminal UI would pick. Over ACP, Gemini looks at its settings alone."""
    if chosen := env.get("GEMINI_CLI_AUTH_OVERRIDE") or settings.auth_type:
        return chosen
    if env.get("GOOGLE_GENAI_USE_GCA") == "true":
        return GOOGLE_ACCOUNT
    if env.get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
        return "vertex-ai"
    return "gateway" if env.get("GOOGLE_GEMINI_BASE_URL") and not env.get("GEMINI_API_KEY") else API_KEY


def login(settings: Settings, env: Mapping[str, str], workspace: Path | None = None) -> Auth:
    kind = auth_type(settings, env)
    if kind == GOOGLE_ACCOUNT:
        signed_in = _has_google_login(settings, env, workspace)
        return Auth(logged_in=signed_in, source="Google account" if signed_in else "Google account, not signed in")
    if kind != API_KEY:
        return Auth(logged_in=True, source=_OTHER_LOGINS.get(kind, kind))
    if source := _source_of("GEMINI_API_KEY", settings, env, workspace):
        return Auth(logged_in=True, source=source)
    if settings.auth_type:
        return Auth(logged_in=True, source="the API key that Gemini CLI has saved")
    return Auth(logged_in=False, source="no GEMINI_API_KEY and no saved login")


def _has_google_login(settings: Settings, env: Mapping[str, str], workspace: Path | None) -> bool:
    def is_set(name: str) -> bool:
        return _source_of(name, settings, env, workspace) is not None

    if (settings.folder / "oauth_creds.json").exists():
        return True
    if is_set("GOOGLE_APPLICATION_CREDENTIALS") or is_set("GOOGLE_CLOUD_ACCESS_TOKEN"):
        return True
    # The keychain cannot be read from here, but signing out also clears the active account.
    with suppress(OSError, ValueError):
        accounts = parse_jsonc(read_text(settings.folder / "google_accounts.json"))
        return bool(accounts.get("active")) and is_set("GEMINI_FORCE_ENCRYPTED_FILE_STORAGE")
    return False


def _source_of(name: str, settings: Settings, env: Mapping[str, str], workspace: Path | None) -> str | None:
    """Where a variable is set: in the environment, or in one of the `.env` files that Gemini looks for."""
    if env.get(name):
        return name
    folders = [*([workspace, *workspace.parents] if workspace else []), settings.folder.parent]
    assignment = re.compile(rf"^\W*(export +)?{name} *= *\S".encode(), re.MULTILINE)
    for path in (folder / file for folder in folders for file in (".gemini/.env", ".env")):
        with suppress(OSError):
            if path.is_file() and assignment.search(path.read_bytes()):
                return f"{name} in {path}"
    return None
