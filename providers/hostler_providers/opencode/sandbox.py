"""What OpenCode needs under isolation."""

from hostler.sdk import PublicApi, Sandbox

from .plugin import PLUGIN_FILE

# By the part of `model` before the slash.
_APIS = {
    "anthropic": PublicApi(
        base_url="https://api.anthropic.com/v1", key_env=("ANTHROPIC_API_KEY",), base_url_env="ANTHROPIC_BASE_URL"
    ),
    "google": PublicApi(
        base_url="https://generativelanguage.googleapis.com/v1beta",
        key_env=("GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY"),
    ),
    "openai": PublicApi(
        base_url="https://api.openai.com/v1", key_env=("OPENAI_API_KEY",), base_url_env="OPENAI_BASE_URL"
    ),
    "opencode": PublicApi(base_url="https://opencode.ai/zen/v1", key_env=("OPENCODE_API_KEY",)),
    "openrouter": PublicApi(base_url="https://openrouter.ai/api/v1", key_env=("OPENROUTER_API_KEY",)),
}


def sandbox(model: str | None) -> Sandbox:
    return Sandbox(
        api=_APIS.get((model or "").partition("/")[0], PublicApi(base_url=None, key_env=())),
        mounts=["/etc/opencode", PLUGIN_FILE],
        # Its skill and search tools need ripgrep, which it cannot download in there.
        programs=["rg", "~/.cache/opencode/bin/rg"],
        state={"XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local"},
        passed_env=("OPENCODE_DISABLE_*", "OPENCODE_PERMISSION"),
        env={f"OPENCODE_DISABLE_{name}": "1" for name in ("AUTOUPDATE", "MODELS_FETCH")},
    )
