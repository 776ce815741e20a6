"""Reads the user's own Gemini settings and policies. hostler never writes them."""

import re
import sys
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from hostler.protocol import Auth
from hostler.sdk import ProviderError, home_in, open_file, parse_jsonc, read_text

from hostler_providers.acp.values import Json, at, objects_at, text_at

from .config import GeminiConfig

SYSTEM = Path("/Library/Application Support/GeminiCli" if sys.platform == "darwin" else "/etc/gemini-cli")
API_KEY = "gemini-api-key"


@dataclass(frozen=True)
class Settings:
    folder: Path
    """The user's `.gemini`."""
    auth_type: str = ""
    approval_mode: str = ""
    sandbox: bool = False
    policy_paths: tuple[str, ...] = ()
    admin_policy_paths: tuple[str, ...] = ()


def read_settings(
    env: Mapping[str, str], workspace: Path | None = None, read: Callable[[Path], str] = read_text
) -> Settings:
    folder = Path(env.get("GEMINI_CLI_HOME") or home_in(env)) / ".gemini"
    system = Path(env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or SYSTEM / "settings.json")
    defaults = Path(env.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or system.with_name("system-defaults.json"))
    project = [workspace / ".gemini" / "settings.json"] if workspace else []
    layers = [_read_json(path, read) for path in (system, *project, folder / "settings.json", defaults)]

    def strongest(*keys: str) -> object:
        return next((value for layer in layers if (value := at(layer, *keys)) is not None), None)

    def union(key: str) -> tuple[str, ...]:
        return tuple(str(path) for layer in layers if isinstance(layer.get(key), list) for path in layer[key])

    sandbox = env.get("GEMINI_SANDBOX", "").strip().lower() or strongest("tools", "sandbox")
    return Settings(
        folder,
        auth_type=text_at(strongest("security", "auth", "selectedType")),
        approval_mode=text_at(strongest("general", "defaultApprovalMode")),
        sandbox=(sandbox.get("enabled") if isinstance(sandbox, dict) else sandbox) not in (None, False, "0", "false"),
        policy_paths=union("policyPaths"),
        admin_policy_paths=union("adminPolicyPaths"),
    )


def _read_json(path: Path, read: Callable[[Path], str]) -> Json:
    try:
        return parse_jsonc(read(path))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise ProviderError("other", f"Gemini's settings in {path} cannot be read: {error}") from None


def auth_type(settings: Settings, env: Mapping[str, str]) -> str:
    """The login that Gemini's terminal UI would pick. Over ACP it looks at the settings alone."""
    if chosen := env.get("GEMINI_CLI_AUTH_OVERRIDE") or settings.auth_type:
        return chosen
    if env.get("GOOGLE_GENAI_USE_GCA") == "true":
        return "oauth-personal"
    if env.get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
        return "vertex-ai"
    return "gateway" if env.get("GOOGLE_GEMINI_BASE_URL") and not env.get("GEMINI_API_KEY") else API_KEY


def login(env: Mapping[str, str]) -> Auth:
    settings = read_settings(env)
    kind = auth_type(settings, env)
    if kind == "oauth-personal":
        saved = any((settings.folder / name).exists() for name in ("oauth_creds.json", "google_accounts.json"))
        return Auth(logged_in=saved, source="Google account" if saved else "Google account, not signed in")
    if kind != API_KEY:
        names = {"vertex-ai": "Vertex AI", "gateway": "the gateway in GOOGLE_GEMINI_BASE_URL"}
        return Auth(logged_in=True, source=names.get(kind, kind))
    if env.get("GEMINI_API_KEY"):
        return Auth(logged_in=True, source="GEMINI_API_KEY")
    for path in (settings.folder / ".env", settings.folder.parent / ".env"):
        if path.is_file() and re.search(rb"(?m)^\W*(export +)?GEMINI_API_KEY *= *\S", path.read_bytes()):
            return Auth(logged_in=True, source=f"GEMINI_API_KEY in {path}")
    if settings.auth_type:
        return Auth(logged_in=True, source="the API key that Gemini CLI has saved")
    return Auth(logged_in=False, source="no GEMINI_API_KEY and no saved login")


def check_policies(config: GeminiConfig, workspace: Path, open: Callable[[Path], BinaryIO] = open_file) -> None:
    """Gemini passes over a missing or faulty policy in silence, and would run with less restraint than was asked."""
    if config.admin_policy and any((SYSTEM / "policies").glob("*.toml")):
        raise ProviderError("other", f"Gemini ignores admin_policy while {SYSTEM / 'policies'} has policies.")
    for name in filter(str.strip, [*(config.policy or ()), *(config.admin_policy or ())]):
        path = workspace / Path(name).expanduser()
        for file in sorted(path.glob("*.toml")) if path.is_dir() else [path]:
            if fault := _policy_fault(file, open):
                raise ProviderError("other", f"Gemini would ignore the policy {file}: {fault}.")


def _policy_fault(file: Path, open: Callable[[Path], BinaryIO]) -> str | None:
    try:
        with open(file) as opened:
            policy = tomllib.load(opened)
    except (OSError, ValueError) as error:
        return getattr(error, "strerror", None) or f"it is not TOML in UTF-8 with no BOM ({error})"
    if file.suffix != ".toml":
        return "its name does not end in .toml"
    if policy and not (objects_at(policy, "rule") or objects_at(policy, "safety_checker")):
        return "it has no [[rule]]"
    for number, rule in enumerate(objects_at(policy, "rule"), 1):
        decides = rule.get("decision") in ("allow", "deny", "ask_user")
        if not (rule.get("toolName") and decides and rule.get("priority") in range(1000)):
            return f"rule {number} needs a toolName, a decision (allow, deny or ask_user) and a priority from 0 to 999"
        if re.search(r"\(\?<?[=!]", text_at(rule, "argsPattern") + text_at(rule, "commandRegex")):
            return f"rule {number} looks ahead or behind, which Gemini's patterns cannot"
    return None
