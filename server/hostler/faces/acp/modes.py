"""A session's permission mode, as a config option and as ACP's older `modes`."""

from hostler import protocol as p

from ..editor import Json

DEFAULT = "default"

_MODES = {
    DEFAULT: ("Default", "As the agent's config and the CLI's own settings say"),
    "read_only": ("Read only", "Reads and searches run, and the rest is refused"),
    "ask": ("Ask", "Reads and searches run, and the rest is asked"),
    "edit": ("Edit", "Edits in the workspace run too"),
    "full": ("Full", "Everything runs that no rule denies"),
}


def state(session: p.Session) -> Json:
    modes = [{"id": id, "name": name, "description": text} for id, (name, text) in _offered(session).items()]
    return {"currentModeId": current(session), "availableModes": modes}


def config_option(session: p.Session) -> Json:
    options = [{"value": id, "name": name, "description": text} for id, (name, text) in _offered(session).items()]
    picker = {"id": "mode", "name": "Mode", "category": "mode", "type": "select"}
    return {**picker, "currentValue": current(session), "options": options}


def current(session: p.Session) -> str:
    return session.permissions.mode if session.permissions and session.permissions.mode else DEFAULT


def patch_for(session: p.Session, mode: str) -> Json:
    """For `session/update`."""
    if mode not in _offered(session):
        raise p.HostlerError("not_found", f"There is no mode {mode:.100}. There are: {', '.join(_offered(session))}.")
    return {"permissions": {"mode": None if mode == DEFAULT else mode}}


def _offered(session: p.Session) -> dict[str, tuple[str, str]]:
    """Deny rules need a mode, so a session that has some is not offered the default."""
    has_rules = session.permissions and session.permissions.deny
    return {id: texts for id, texts in _MODES.items() if id != DEFAULT or not has_rules}
