"""What Gemini CLI needs under isolation."""

from hostler.sdk import ProviderError, PublicApi, Sandbox

from .config import GeminiConfig
from .settings import SYSTEM


def sandbox(config: GeminiConfig) -> Sandbox:
    policies = list(filter(str.strip, [*(config.policy or ()), *(config.admin_policy or ())]))
    if any(name.startswith("~") for name in policies):
        raise ProviderError("other", "An isolated Gemini has another home folder. Name each policy without `~`.")
    return Sandbox(
        api=PublicApi(
            base_url="https://generativelanguage.googleapis.com",
            key_env=("GEMINI_API_KEY",),
            base_url_env="GOOGLE_GEMINI_BASE_URL",
            headers_env="GEMINI_CLI_CUSTOM_HEADERS",
            headers_separator=r",(?=\s*[\w.-]+\s*:)",
        ),
        mounts=[SYSTEM, *policies],
        state={"GEMINI_CLI_HOME": "."},
        passed_env=("GEMINI_MODEL",),
    )
