"""Which models OpenCode uses, at which API, and with what limits. Nothing here does I/O."""

import math
from dataclasses import dataclass

from hostler.sdk import Api, Launch, ProviderError

from .config import OpenCodeConfig
from .frames import Json
from .user_config import UserConfig, merged, setting

_ENDPOINT_PROVIDER = "hostler"
_KEY_VARIABLE = "HOSTLER_OPENCODE_KEY"
_UNNAMED_MODEL = "default"
"""A server with one model takes any name. One with several answers that it has no such model."""
_DEFAULT_OUTPUT_LIMIT = 32_000
_MODEL_FIELDS = ("context_limit", "output_limit", "input_modalities")


@dataclass(frozen=True)
class Models:
    main: str | None
    """As `provider/model`. None leaves the choice to OpenCode."""
    context_window: int | None
    settings: Json
    env: dict[str, str]
    ignored: list[str]


def choose_models(launch: Launch[OpenCodeConfig], user: UserConfig, model: str | None, agent: str | None) -> Models:
    config, api, small_model = launch.config, launch.api, launch.config.small_model
    users_model = setting(user.settings, "model", default="")
    users_model = setting(user.settings, "agent", agent or "build", "model", default=users_model)
    settings: Json = {}
    if api and not api.implied:
        model = model or users_model.partition("/")[2] or _UNNAMED_MODEL
        names = (model, small_model or model)  # The user's own small model would take the conversation to another API.
        provider = {"npm": "@ai-sdk/openai-compatible", "options": _options(api, api.versioned_url)}
        settings["provider"] = {_ENDPOINT_PROVIDER: provider | {"models": {name: {} for name in names}}}
        if isinstance(enabled := user.settings.get("enabled_providers"), list):
            settings["enabled_providers"] = [*enabled, _ENDPOINT_PROVIDER]
        model, small_model = (f"{_ENDPOINT_PROVIDER}/{name}" for name in names)
    elif api:
        # OpenCode's own provider stays, with what it knows of the model. Only its address and key change.
        settings["provider"] = {(launch.model or "").partition("/")[0]: {"options": _options(api, api.base_url)}}
    settings |= {key: _qualified(key, name) for key, name in (("model", model), ("small_model", small_model)) if name}

    ignored: list[str] = []
    provider_id, _, model_id = (model or users_model).partition("/")
    tuning = _tuning(launch, ignored)
    if tuning and model_id:
        settings = merged(settings, {"provider": {provider_id: {"models": {model_id: tuning}}}})
    elif tuning:
        if launch.effort:
            built_in = ("build", "plan", "general", "explore")
            settings["agent"] = {name: {"options": tuning["options"]} for name in built_in}
        if unplaced := [name for name in _MODEL_FIELDS if getattr(config, name)]:
            ignored.append(f"Set `model` for these to apply: {', '.join(unplaced)}.")

    users_window = setting(user.settings, "provider", provider_id, "models", model_id, "limit", "context", default=0)
    env = {_key_variable(api): api.key} if api and api.key else {}
    return Models(model, config.context_limit or users_window or None, settings, env, ignored)


def _key_variable(api: Api) -> str:
    """The user's variable if there is one, since `hostler open` can pass on no other."""
    return api.key_env or _KEY_VARIABLE


def _options(api: Api, url: str) -> Json:
    return {"baseURL": url} | ({"apiKey": f"{{env:{_key_variable(api)}}}"} if api.key else {})


def _tuning(launch: Launch[OpenCodeConfig], ignored: list[str]) -> Json:
    config = launch.config
    settings: Json = {}
    if launch.effort:
        settings["options"] = {"reasoningEffort": launch.effort}
    if config.context_limit:
        # OpenCode keeps the output limit free. Its default would take up all of a small window.
        output = config.output_limit or min(_DEFAULT_OUTPUT_LIMIT, math.ceil(config.context_limit / 4))
        settings["limit"] = {"context": config.context_limit, "output": output}
    elif config.output_limit:
        ignored.append("output_limit applies only beside context_limit.")
    if config.input_modalities:
        inputs = list(dict.fromkeys(["text", *config.input_modalities]))
        settings["modalities"] = {"input": inputs, "output": ["text"]}
    return settings


def _qualified(field: str, model: str) -> str:
    if not all(model.partition("/")):
        message = f"Unknown {field}: {model}. OpenCode names one as provider/model; `opencode models` lists them."
        raise ProviderError("other", message)
    return model
