"""What a provider supplies so that the contract suite can test it."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar, Literal

from hostler.testing.promises import Json
from hostler.testing.steps import Hold, HttpError, Reply, Step, Text

Trait = Literal[
    "deltas",  # text streams before its message ends
    "reasoning",
    "usage",
    "context_fill",  # limits_updated has context_used
    "approvals",  # the agent waits for an answer before a command or an edit
    "denial_message",  # a denial's message reaches the model
    "exit_code",  # a failed command's tool_completed has its exit code
    "changes",  # an edit's tool_completed has its diff
    "resets_at",  # the error after `rate_limit()` has a reset time
    "instructions",  # the composed instructions reach the model
    "memory_writes",  # the agent writes its memory without an approval
]


class Rig(ABC):
    """Sets a provider up for one test. A provider with a model behind it should use `ModelRig`."""

    provider: ClassVar[str]
    lacks: ClassVar[frozenset[Trait]] = frozenset()
    """What this agent cannot do, whatever its adapter tries. Those checks are left out."""

    def __init__(self, user_home: Path) -> None:
        self.user_home = user_home
        """The private HOME of the server and the agent. Put a login or the user's own config here."""

    def env(self) -> dict[str, str]:
        """Additions to the server's clean environment."""
        return {}

    def config(self) -> Json:
        """The agent's config, without `workspace`. When it changes, the suite updates the agent before the next turn."""
        return {"provider": self.provider}

    def close(self) -> None:  # noqa: B027
        """Stop what the rig started."""

    @abstractmethod
    def will_answer(self, prompt: str) -> str:
        """Arrange for the next turn, which has this prompt, to be answered. Returns the answer's text."""

    @abstractmethod
    def will_stall(self) -> Hold | None:
        """Arrange for the next turn to run until it is interrupted. A returned hold says when it has got that far."""

    def will_ask(self) -> bool:
        """Arrange for the next turn to ask for one approval. False if this provider never asks."""
        return False

    def will_hit_rate_limit(self) -> bool:
        """Arrange for the next turn to fail with `rate_limit`. False if it cannot."""
        return False


class ModelRig(Rig):
    """A rig whose agent talks to a scripted model. A method that returns None leaves its tests out."""

    instruction_file: ClassVar[str | None] = "AGENTS.md"
    """The file in a workspace that the agent reads by itself."""

    @abstractmethod
    def script(self, *replies: Reply) -> None:
        """Replace the model's waiting replies. Each request takes one; with none left the model says "ok"."""

    @abstractmethod
    def received(self) -> list[str]:
        """For each request of the agent's loop, oldest first, all the text in it, unescaped."""

    @abstractmethod
    def run_command(self, command: str) -> Step:
        """The tool call that runs a shell command and waits for it."""

    @abstractmethod
    def write_file(self, path: Path, text: str) -> Step:
        """The tool call that creates a file."""

    @abstractmethod
    def forget_conversations(self) -> None:
        """Delete the agent's own record of its conversations. No process of it is running."""

    def read_image(self, path: Path) -> Step | None:
        return None

    def update_plan(self, steps: list[str]) -> Step | None:
        return None

    def ask_question(self, question: str, options: list[str]) -> Step | None:
        return None

    def call_mcp_tool(self, server: str, tool: str, arguments: Json) -> Step | None:
        return None

    def endpoint_config(self) -> Json | None:
        """A whole config, as `config` gives, that reaches the model through `endpoint`, with `api_key_env` TEST_KEY."""
        return None

    def received_headers(self) -> str:
        """The values of the last request's headers. Needed with `endpoint_config`."""
        raise NotImplementedError

    def unattended_config(self) -> Json:
        """A whole config under which commands and edits run unasked. Needed when the agent lacks `approvals`."""
        return self.config()

    def rate_limit(self) -> HttpError:
        """How this API says that the limit is reached for hours."""
        return HttpError(429, headers={"retry-after": "18000"})

    def will_answer(self, prompt: str) -> str:
        words = ["Answer ", "number ", str(len(self.received()) + 1)]
        self.script([Text(*words)])
        return "".join(words)

    def will_stall(self) -> Hold:
        hold = Hold()
        self.script([Text("Thinking ", hold, "at length.")])
        return hold

    def will_ask(self) -> bool:
        self.script([self.run_command("touch asked")])
        return "approvals" not in self.lacks

    def will_hit_rate_limit(self) -> bool:
        self.script(*[[self.rate_limit()]] * 30)
        return True
