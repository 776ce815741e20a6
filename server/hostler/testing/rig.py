"""What a provider supplies so that the contract suite can test it."""

import shlex
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

from hostler.testing.model import ScriptedModel
from hostler.testing.promises import Json
from hostler.testing.steps import Hold, HttpError, Reply, Step, Text

TRAITS = {
    "deltas": "text streams before its message ends",
    "context_fill": "limits_updated has context_used",
    "denial_message": "a denial's message reaches the model",
    "exit_code": "a failed command's tool_completed has its exit code",
    "changes": "an edit's tool_completed has its diff",
    "resets_at": "the error after `rate_limit()` has a reset time",
    "instructions": "the composed instructions reach the model",
    "memory_writes": "the agent writes its memory without an approval",
}
"""What the suite expects of every agent with a model, beside the capabilities that its provider declares."""


class Rig(ABC):
    """Sets a provider up for one test. A provider with a model behind it should use `ModelRig`."""

    provider: ClassVar[str]
    lacks: ClassVar[frozenset[str]] = frozenset()
    """The `TRAITS` and capabilities that this agent lacks, whatever its adapter tries. Their tests are left out."""

    def __init__(self, user_home: Path) -> None:
        self.user_home = user_home
        """The private HOME of the server and the agent. Put a login or the user's own config here."""

    def env(self) -> dict[str, str]:
        """Additions to the server's clean environment."""
        return {}

    def config(self) -> Json:
        """The agent's config, without `workspace`. The suite applies a change to it before the next turn."""
        return {"provider": self.provider}

    def close(self) -> None:  # noqa: B027
        """Stop what the rig started."""

    @abstractmethod
    def will_answer(self, prompt: str) -> str:
        """Arrange for the next turn, which has this prompt, to be answered. Returns the answer's text."""

    @abstractmethod
    def will_stall(self) -> Hold | None:
        """Arrange for the next turn to run until it is interrupted. A returned hold says when it has got that far."""

    def will_ask(self) -> None:
        """With `approvals`: arrange for the next turn to ask for one."""
        raise NotImplementedError

    def will_show(self) -> None:
        """With `reasoning`, `tools`, `plans`, `questions` or `usage` but no model: the next turn shows each of them."""
        raise NotImplementedError

    def hooked_prompts(self) -> list[str]:
        """With `exchange_hook`: the prompts of the exchanges that the provider was told of."""
        raise NotImplementedError

    def will_hit_rate_limit(self) -> bool:
        """Arrange for the next turn to fail with `rate_limit`. False if it cannot."""
        return False


class ModelRig(Rig):
    """A rig whose agent talks to a scripted model. The optional methods are needed with their capabilities."""

    instruction_file: ClassVar[str | None] = "AGENTS.md"
    """The file in a workspace that the agent reads by itself."""
    local_command: ClassVar[str]
    """With `slash_commands`: one that the agent answers without its model, such as "/help"."""
    has_subagents: ClassVar[bool] = False
    refuses: ClassVar[frozenset[str]] = frozenset()
    """With `permissions`: the actions of `contract.permissions.OUTCOMES` that the agent itself refuses, unasked."""

    @abstractmethod
    def script(self, *replies: Reply) -> None:
        """Replace the model's waiting replies. Each request takes one; with none left the model says "ok"."""

    @abstractmethod
    def received(self) -> list[str]:
        """For each request of the agent's loop, oldest first, all the text in it, unescaped."""

    @abstractmethod
    def run_command(self, command: str) -> Step:
        """The tool call that runs a shell command to its end. With `approvals`, a command that writes must ask."""

    @abstractmethod
    def write_file(self, path: Path, text: str) -> Step:
        """The tool call that creates a file."""

    @abstractmethod
    def forget_conversations(self) -> None:
        """Delete the agent's own record of its conversations. No process of it is running."""

    def read_file(self, path: Path) -> Step:
        """With `permissions`: the tool call that reads a text file."""
        return self.run_command(f"cat {shlex.quote(str(path))}")

    def will_delegate(self, *replies: Reply) -> None:
        """With `has_subagents`: in the next turn a subagent gets these replies, and the turn waits for it."""
        raise NotImplementedError

    def read_image(self, path: Path) -> Step | None:
        """The tool call that looks at an image, if the agent has one."""
        return None

    def update_plan(self, steps: list[str]) -> Step:
        """With `plans`."""
        raise NotImplementedError

    def ask_question(self, question: str, options: list[str]) -> Step:
        """With `questions`."""
        raise NotImplementedError

    def call_mcp_tool(self, server: str, tool: str, arguments: Json) -> Step:
        """With `mcp`."""
        raise NotImplementedError

    def endpoint_config(self) -> Json:
        """With `endpoint`: a whole config that reaches the model through it, with `api_key_env` TEST_KEY."""
        raise NotImplementedError

    def received_headers(self) -> str:
        """With `endpoint`: the values of the last request's headers."""
        raise NotImplementedError

    def received_effort(self) -> str | None:
        """With `effort`: the one that the last request asked for."""
        raise NotImplementedError

    def outgrow_transcript(self) -> None:
        """With `rotation`: make the transcripts too large to resume. No process of the agent is running."""
        raise NotImplementedError

    def will_summarise(self, summary: str) -> None:
        """Arrange for the model to give this summary in the next compaction, however often it is asked."""
        self.script(*[[Text(summary)]] * 3)

    def unattended_config(self) -> Json:
        """A whole config under which commands and edits run unasked. Needed when the agent lacks `approvals`."""
        return self.config()

    def rate_limit(self) -> HttpError:
        """How this API says that the limit is reached for hours."""
        return HttpError(429, headers={"retry-after": "18000"})

    def refused_key(self) -> HttpError:
        """How this API says that the key is wrong."""
        return HttpError(401)

    def will_answer(self, prompt: str) -> str:
        words = ["Answer ", "number ", str(len(self.received()) + 1)]
        self.script([Text(*words)])
        return "".join(words)

    def will_stall(self) -> Hold:
        hold = Hold()
        self.script([Text("Thinking ", hold, "at length.")])
        return hold

    def will_ask(self) -> None:
        self.script([self.run_command(f"touch out/asked-{len(self.received())}")])

    def will_hit_rate_limit(self) -> bool:
        self.script(*[[self.rate_limit()]] * 30)
        return True


class ScriptedRig(ModelRig):
    """A rig with a `ScriptedModel` of its own. Point the agent at `self.model.url`."""

    def __init__(self, user_home: Path) -> None:
        super().__init__(user_home)
        self.model = ScriptedModel()

    def close(self) -> None:
        self.model.close()

    def script(self, *replies: Reply) -> None:
        self.model.script(*replies)

    def received(self) -> list[str]:
        return [request.text for request in self.model.requests]

    def received_headers(self) -> str:
        return "\n".join(self.model.requests[-1].headers.values())

    def received_effort(self) -> str | None:
        body = self.model.requests[-1].body
        settings = body.get("reasoning") or body.get("output_config") or {}
        effort: str | None = body.get("reasoning_effort") or settings.get("effort")
        return effort
