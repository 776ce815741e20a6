"""What the HTTP API of `opencode serve` answers, as typed values."""

from hostler.sdk import Count, Lenient
from pydantic import AliasPath, Field

from .frames import Message, Model


class Rule(Model):
    permission: str
    pattern: str
    action: str


class ModelRef(Model):
    provider_id: str
    model_id: str


class Agent(Model):
    name: str
    mode: str
    hidden: Lenient[bool] = False
    model: ModelRef | None = None
    permission: list[Rule] = Field(default=[])

    @property
    def takes_prompts(self) -> bool:
        return self.mode != "subagent" and not self.hidden


class Command(Model):
    name: str
    description: Lenient[str] = ""
    source: Lenient[str] = ""
    template: Lenient[str] = ""

    @property
    def is_skill(self) -> bool:
        return self.source == "skill"


class Settings(Model):
    model: str | None = None


class ModelDetails(Model):
    context_window: Count = Field(default=0, validation_alias=AliasPath("limit", "context"))
    input_price: Lenient[float] = Field(default=0, validation_alias=AliasPath("cost", "input"))
    output_price: Lenient[float] = Field(default=0, validation_alias=AliasPath("cost", "output"))


class ModelProvider(Model):
    id: str
    models: dict[str, ModelDetails]


class ModelProviders(Model):
    providers: list[ModelProvider]


class McpStatus(Model):
    status: str
    error: Lenient[str] = ""


class Session(Model):
    id: str
    directory: str
    provider_id: Lenient[str] = Field(default="", validation_alias=AliasPath("model", "providerID"))
    model_id: Lenient[str] = Field(default="", validation_alias=AliasPath("model", "id"))
    """That of its last prompt."""


class PartHead(Model):
    type: Lenient[str] = ""
    text: Lenient[str] = ""


class StoredMessage(Model):
    info: Message


class WholeMessage(StoredMessage):
    parts: list[PartHead]
    finish: Lenient[str] = Field(default="", validation_alias=AliasPath("info", "finish"))
    error: object = Field(default=None, validation_alias=AliasPath("info", "error"))

    @property
    def is_whole_summary(self) -> bool:
        has_text = any(part.type == "text" and part.text.strip() for part in self.parts)
        return self.info.summary and bool(self.finish) and not self.error and has_text
