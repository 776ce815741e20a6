"""What Claude Code needs under isolation."""

from hostler.sdk import PublicApi, Sandbox

from .config import ClaudeConfig


def sandbox(config: ClaudeConfig) -> Sandbox:
    return Sandbox(
        api=PublicApi(
            base_url="https://api.anthropic.com",
            key_env=("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"),
            base_url_env="ANTHROPIC_BASE_URL",
            headers_env="ANTHROPIC_CUSTOM_HEADERS",
            login_advice="A Claude subscription cannot be isolated: its token would have to be held by hostler's "
            "gateway, which Anthropic's terms appear to forbid.",
        ),
        mounts=["/etc/claude-code", *filter(None, [config.mcp_config])],
        state={"CLAUDE_CONFIG_DIR": ".claude"},
        passed_env=("ANTHROPIC_*MODEL", "CLAUDE_CODE_DISABLE_*", "DISABLE_*", "HOSTLER_CLAUDE_*"),
        env={"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
    )
