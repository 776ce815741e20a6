"""How the gateway reaches an API: the settings that the CLI itself would have read from its environment."""

import logging
import re
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

from hostler.sdk import ProviderError, PublicApi

log = logging.getLogger(__name__)

CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE")
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+)\s*:\s*([\t -~]*)", re.ASCII)


@dataclass(frozen=True)
class Transport:
    proxy: str | None = field(default=None, repr=False)
    no_proxy: str = ""
    certificate_files: tuple[str, ...] = ()
    headers: tuple[tuple[bytes, bytes], ...] = field(default=(), repr=False)
    """The user's own, with lower-case names. They are added outside the sandbox, since they often hold a key."""

    @classmethod
    def of(cls, env: Mapping[str, str], public: PublicApi | None = None) -> "Transport":
        """`env` is the environment that the CLI would have without isolation. Raises ProviderError."""
        proxy = env.get("https_proxy") or env.get("HTTPS_PROXY") or None
        return cls(
            proxy=f"http://{proxy}" if proxy and "://" not in proxy else proxy,
            no_proxy=env.get("no_proxy") or env.get("NO_PROXY") or "",
            certificate_files=tuple(env[name] for name in CERTIFICATE_VARIABLES if env.get(name)),
            headers=_headers(env, public) if public else (),
        )

    def proxy_for(self, host: str) -> str | None:
        return None if proxy_bypass_environment(host, {"no": self.no_proxy}) else self.proxy

    def tls_context(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        for file in self.certificate_files:
            # Node also goes on without a file that it cannot load.
            try:
                if not Path(file).is_file():
                    raise FileNotFoundError("it is not a file")
                context.load_verify_locations(file)
            except OSError as error:
                log.warning("The certificates in %s are not used: %s", file, error)
        return context


def _headers(env: Mapping[str, str], public: PublicApi) -> tuple[tuple[bytes, bytes], ...]:
    headers = []
    for entry in re.split(public.headers_separator, env.get(public.headers_env or "", "")):
        # The CLIs skip an entry with no colon too.
        if ":" in entry:
            if not (header := _HEADER.fullmatch(entry.strip())):
                raise ProviderError("other", f"{public.headers_env} has an entry that is not `Name: value` in ASCII.")
            headers.append((header[1].lower().encode(), header[2].encode()))
    return tuple(headers)
