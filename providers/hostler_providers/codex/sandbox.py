"""What Codex needs under isolation."""

from hostler.sdk import PublicApi, Sandbox

SANDBOX = Sandbox(
    api=PublicApi(
        base_url="https://api.openai.com/v1",
        key_env=("CODEX_API_KEY", "OPENAI_API_KEY"),
        base_url_env="OPENAI_BASE_URL",
    ),
    mounts=["/etc/codex"],
    state={"CODEX_HOME": ".codex"},
    passed_env=("OPENAI_ORGANIZATION", "OPENAI_PROJECT"),
)
