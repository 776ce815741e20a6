"""Writes an agent as an entry of Wardian's state file."""

from collections.abc import Callable, Collection

from hostler.store import AgentRecord

from ..choice import Json

OWN_KEY = "hostler"
"""Holds the fields that Wardian has no place for. It ignores the key; another hostler reads it."""
OWN_FIELDS = (
    "endpoint",
    "mcp_servers",
    "env",
    "unset_env",
    "skills",
    "memory",
    "isolation",
    "permissions",
    "limits",
    "fallbacks",
)
RUNTIME_ONLY = "fresh_provider_session_id"


def export_entry(
    record: AgentRecord, flat_keys: Collection[str], latest_continuation: Callable[[str, str], str | None]
) -> Json:
    origin, config = record.origin or {}, record.config
    entry: Json = origin.get("entry", {})
    if origin and not origin.get("changed"):
        return entry

    options = dict(config["provider_config"])
    if origin.get("provider") == config["provider"]:
        options = origin["unknown_options"] | options
    if "effort" in config:
        options["reasoning_effort"] = config["effort"]
    kept = {key: value for key, value in entry.items() if key not in flat_keys and key != OWN_KEY}
    own = {field: config[field] for field in OWN_FIELDS if field in config}
    return {
        **kept,
        "session_id": record.agent_id,
        "session_name": config.get("name", ""),
        "agent_class": config.get("agent_class", ""),
        "folder": config["workspace"],
        "provider": config["provider"],
        "resume_session": latest_continuation(record.agent_id, config["provider"]),
        "model": config.get("model"),
        "custom_args": config.get("custom_args"),
        "include_directories": config.get("include_directories"),
        "provider_config": options,
        **({OWN_KEY: own} if own else {}),
    }
