"""The policy that hostler adds to the user's own. No I/O."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from hostler.sdk import Launch

from . import must_ask
from .config import GeminiConfig
from .settings import Settings

# Gemini matches a pattern against a call's arguments as JSON, with a NUL around each argument.
_PATH = r'\x00"file_path":"'


def copied_policy_path(launch: Launch[GeminiConfig]) -> Path:
    return launch.scratch / "copied-policy.toml"


def policy_path(launch: Launch[GeminiConfig]) -> Path:
    return launch.scratch / "policy.toml"


def policy(launch: Launch[GeminiConfig], settings: Settings) -> str:
    """Empty if hostler needs none."""
    rules = "" if launch.context.memory else _no_own_memory()
    if launch.must_ask:
        return rules + must_ask.own_rules()
    return rules + (_workspace_edits(launch.workspace) if edits_unasked(launch, settings) else "")


def names_mode(custom_args: Sequence[str]) -> bool:
    return any(arg.startswith(("--approval-mode", "--yolo", "-y")) for arg in custom_args)


def edits_unasked(launch: Launch[GeminiConfig], settings: Settings) -> bool:
    """hostler gives `auto_edit` as a policy. Over ACP the mode itself skips all policies, in every included folder."""
    if launch.config.mode or names_mode(launch.custom_args):
        return launch.config.mode == "auto_edit"
    return settings.approval_mode == "auto_edit"


def _workspace_edits(workspace: Path) -> str:
    """The first rule that matches wins. Their priority is the lowest, so the user's own come before them."""
    folder = json.dumps(f"{workspace}/", ensure_ascii=False)[1:-1]
    inside = re.sub(r"[][\\.+*?(){}|^$]", r"\\\g<0>", folder)
    rules = [
        ("ask_user", rf"{_PATH}[^\x00]*\.\./"),
        # `replace` looks for a relative path in every included folder.
        ("ask_user", rf'{_PATH}(?:|[^/][^\x00]*)(?:SKILL|GEMINI)\.md"'),
        ("allow", rf'{_PATH}(?:{inside}|[\pL\pN_.])[^\x00\\%:]*"\x00'),
    ]
    return "".join(_write_rule(decision, pattern, 0) + 'modes = ["default"]\n' for decision, pattern in rules)


def _no_own_memory() -> str:
    """Gemini tells its model to save facts in these files, and loads them into later sessions."""
    files = r"\.gemini/(?:GEMINI\.md|tmp/[^\x00]+/memory/)".replace("/", r"[/\\]+")  # JSON doubles a backslash.
    rule = _write_rule("deny", rf"{_PATH}[^\x00]*{files}", 999)
    return rule + 'denyMessage = "This agent keeps no memory between sessions."\n'


def _write_rule(decision: str, pattern: str, priority: int) -> str:
    return (
        '[[rule]]\ntoolName = ["write_file", "replace"]\n'
        f"argsPattern = {json.dumps(pattern, ensure_ascii=False)}\n"
        f'decision = "{decision}"\npriority = {priority}\n'
    )
