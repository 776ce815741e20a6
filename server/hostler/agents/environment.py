"""The environment that an agent's provider starts with."""

import hashlib
import ipaddress
import os
from collections.abc import Mapping
from urllib.parse import urlsplit

from hostler.platform.environment import normal_name, normal_names
from hostler.protocol import AgentConfig

_ADDED = "HOSTLER_ADDED_ENV"
"""Lists the variables that hostler set for a CLI. The CLI's commands inherit them, and one may be another hostler."""
# A provider may extend these, but a CLI cannot do without them.
_NEVER_DROPPED = ("PATH", "HOME", "NO_PROXY", "no_proxy")
_PROXIES = ("http_proxy", "https_proxy", "all_proxy")


def environment(config: AgentConfig | None) -> dict[str, str]:
    """The server's environment, less the agent's `unset_env` and what an outer hostler added, plus its `env`."""
    env = dict(os.environ)
    if added := env.pop(_ADDED, "").split():
        env = {name: value for name, value in env.items() if _fingerprint(name, value) not in added}
    if config is None:
        return env
    unset = set(map(normal_name, config.unset_env or ()))
    return {name: value for name, value in env.items() if name not in unset} | normal_names(config.env or {})


def with_additions_listed(env: Mapping[str, str], before: Mapping[str, str]) -> dict[str, str]:
    """`env`, and a list of how it differs from `before`. Replaced values are not kept, since they may be keys."""
    added = [name for name, value in env.items() if before.get(name) != value and name not in _NEVER_DROPPED]
    listed = " ".join(_fingerprint(name, env[name]) for name in added)
    return {**env, _ADDED: listed} if added else dict(env)


def _fingerprint(name: str, value: str) -> str:
    """It includes the value, so that a variable which a command sets anew is kept."""
    return f"{normal_name(name)}:{hashlib.sha256(os.fsencode(value)).hexdigest()[:8]}"


def proxy_exception(url: str, env: Mapping[str, str]) -> dict[str, str]:
    """The variables that keep a URL on loopback away from a proxy, to which that address means another machine."""
    host = urlsplit(url).hostname or ""
    if not (_is_loopback(host) and any(value for name, value in env.items() if name.lower() in _PROXIES)):
        return {}
    # CLIs differ in which spelling they prefer, and in whether an IPv6 address has brackets.
    hosts = [each.strip() for name in ("no_proxy", "NO_PROXY") for each in env.get(name, "").split(",")]
    hosts += [host, f"[{host}]"] if ":" in host else [host]
    value = "*" if "*" in hosts else ",".join(dict.fromkeys(filter(None, hosts)))
    return {"no_proxy": value, "NO_PROXY": value}


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
