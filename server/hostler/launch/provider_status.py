"""What the registered providers can do on this machine."""

import logging
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import trio

from hostler import protocol as p
from hostler.agents import environment
from hostler.isolation import for_outside
from hostler.sdk import Config, Provider, ProviderError, Registry, TranscriptPage, TranscriptQuery

from .secrets import OF_ALL_SESSIONS

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 60


async def list_providers(registry: Registry, config: p.AgentConfig | None) -> list[p.ProviderInfo]:
    found: dict[str, p.ProviderInfo] = {}

    async def look(name: str) -> None:
        info = found[name] = p.ProviderInfo(
            name=name, title=name, installed=False, capabilities=p.Capabilities(), config_schema={}
        )
        try:
            with trio.fail_after(TIMEOUT_SECONDS):
                await _fill(info, registry.get(name), config)
        except Exception as error:
            info.problem = reason_of(name, error)

    async with trio.open_nursery() as tasks:
        for name in registry.names:
            tasks.start_soon(look, name)
    return [found[name] for name in registry.names]


async def list_models(registry: Registry, name: str, config: p.AgentConfig | None) -> list[p.ModelInfo]:
    provider = registry.get(name.strip().lower())
    own, env = _own_config(provider, config), _environment(config)
    provider.executable(own, env)
    with asking(provider, "Cannot list the models."):
        return await provider.models(own, env)


async def list_transcripts(
    provider: Provider[Any], config: p.AgentConfig | None, workspace: Path | None, cursor: str | None
) -> TranscriptPage:
    if not provider.capabilities.transcripts:
        raise p.HostlerError("unsupported", f"{provider.title} cannot list its conversations.")
    with asking(provider, "Cannot list the conversations."):
        query = transcript_query(_own_config(provider, config), config, workspace)
        return await provider.list_transcripts(query, cursor)


def transcript_query(own: Config, config: p.AgentConfig | None, workspace: Path | None) -> TranscriptQuery[Any]:
    isolated = bool(config and isinstance(config.isolation, p.BubblewrapIsolation))
    return TranscriptQuery(config=own, env=_environment(config), workspace=workspace, isolated=isolated)


@contextmanager
def asking(provider: Provider[Any], failure: str) -> Iterator[None]:
    """Times a question to a provider, and turns its failure into an error for the client."""
    try:
        with trio.fail_after(TIMEOUT_SECONDS):
            yield
    except p.HostlerError:
        raise
    except Exception as error:
        raise p.HostlerError("unsupported", f"{failure} {reason_of(provider.name, error)}") from None


async def _fill(info: p.ProviderInfo, provider: Provider[Any], config: p.AgentConfig | None) -> None:
    info.title, info.capabilities = provider.title, provider.capabilities
    info.config_schema = provider.config_model.model_json_schema()
    own, env = _own_config(provider, config), _environment(config)
    if cli := provider.cli:
        info.tested_version, info.install_command = cli.tested_version, list(cli.install)
        info.login_command = list(cli.login) if cli.login else None
    provider.executable(own, env)
    info.installed = True
    info.version = await provider.version(own, env)
    if cli and info.version != cli.tested_version:
        info.note = f"hostler was tested with version {cli.tested_version}."
    if config and config.endpoint and config.provider == provider.name:
        info.auth = p.Auth(logged_in=True, source=f"the agent's endpoint, {config.endpoint.base_url}")
        return
    info.auth = await provider.auth(own, env)
    if info.auth and not info.auth.logged_in:
        cure = f" Run `{shlex.join(info.login_command)}`." if info.login_command else ""
        info.problem = f"{provider.title} is not logged in.{cure}"


def _environment(config: p.AgentConfig | None) -> dict[str, str]:
    if config and isinstance(config.isolation, p.BubblewrapIsolation):
        return for_outside(environment(config), config.workspace)
    return environment(config)


def _own_config(provider: Provider[Any], config: p.AgentConfig | None) -> Config:
    own: type[Config] = provider.config_model
    if config and config.provider == provider.name:
        return own.model_validate(config.provider_config)
    return own.model_construct()


def reason_of(name: str, error: Exception) -> str:
    if isinstance(error, ProviderError):
        return OF_ALL_SESSIONS.mask(f"{error} {error.error.stderr_tail or ''}".strip())
    if isinstance(error, p.HostlerError):
        return error.message
    if isinstance(error, OSError):
        return str(error)
    if isinstance(error, trio.TooSlowError):
        return f"{name} gave no answer in {TIMEOUT_SECONDS} s."
    log.error("The %s adapter failed.", name, exc_info=error)
    return f"The {name} adapter failed with {type(error).__name__}. The server's log has the details."
