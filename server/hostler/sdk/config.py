"""The base of a provider's own config, and what its fields can declare."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic import BaseModel, ConfigDict, Field


class Config(BaseModel):
    """A subclass narrows `type` to its provider's name. Field docstrings become the help text of the config form."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    type: str


class CliConfig(Config):
    executable: str | None = Field(default=None, description="The CLI to run, as a path or a name on PATH.")


# Set after the definitions, so that only subclasses read their source for field docstrings. That reading is slow.
Config.model_config["use_attribute_docstrings"] = CliConfig.model_config["use_attribute_docstrings"] = True


@dataclass(frozen=True)
class Legacy:
    """`Annotated` metadata: the field is one that Wardian knows, and this is how its older files have it."""

    flat: str | None = None
    """Its key at the top level of an agent, if it had one."""
    spellings: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Older values, and what each is called today."""


@dataclass(frozen=True)
class DroppedOnClone:
    """`Annotated` metadata: a clone of the agent does not get this field."""
