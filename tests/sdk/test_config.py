"""The help text of a config's form."""

from hostler.sdk import CliConfig, Config
from pydantic import Field


class Proxy(Config):
    port: int = 80
    """Where it listens."""


class Base(CliConfig):
    inherited: bool = False
    """From the base.

    A second paragraph.
    """
    replaced: int = 1
    """Old."""


class Derived(Base):
    replaced: int = 2
    """New."""
    plain: int = 3
    explicit: int = Field(default=4, description="From the field.")
    """Not this."""
    aliased: int = Field(default=5, alias="other-name")
    """Under its alias."""
    proxy: Proxy | None = None
    """A nested config."""


def descriptions(schema):
    return {name: each.get("description") for name, each in schema["properties"].items()}


def test_field_docstrings_become_descriptions():
    schema = Derived.model_json_schema()
    assert descriptions(schema) == {
        "type": None,
        "executable": CliConfig.model_fields["executable"].description,
        "inherited": "From the base.\n\nA second paragraph.",
        "replaced": "New.",
        "plain": None,
        "explicit": "From the field.",
        "other-name": "Under its alias.",
        "proxy": "A nested config.",
    }
    assert descriptions(schema["$defs"]["Proxy"]) == {"type": None, "port": "Where it listens."}


def test_a_config_with_no_source_keeps_what_it_inherits():
    made = type("Made", (Proxy,), {"__module__": "nowhere"})
    assert descriptions(made.model_json_schema()) == {"type": None, "port": "Where it listens."}
