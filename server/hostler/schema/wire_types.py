"""The JSON Schema of every wire type, shaped so that generators keep the tagged unions."""

from collections.abc import Iterable, Iterator
from importlib.metadata import distribution
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from hostler.protocol.base import PROTOCOL_VERSION
from hostler.protocol.errors import ErrorData
from hostler.protocol.methods import METHODS, NOTIFICATIONS
from hostler.sdk.registry import Registry

from .field_docs import field_docs

Json = dict[str, Any]


def json_schema() -> Json:
    configs = _built_in_configs()
    params = [method.params for method in METHODS.values()]
    replies = [*(method.result for method in METHODS.values()), *NOTIFICATIONS.values(), ErrorData]
    models = [*params, *replies, *configs.values()]
    _, schema = models_json_schema([(model, "validation") for model in models], schema_generator=_Generator)
    types: Json = schema["$defs"]
    _refer_to_copies(types)
    _describe_provider_config(types, configs)

    sent = reachable(types, (model.__name__ for model in params))
    received = reachable(types, (model.__name__ for model in replies))
    for name, definition in types.items():
        if "properties" not in definition:
            continue
        if name not in received:
            definition["additionalProperties"] = False
        elif definition.get("additionalProperties") is False:
            del definition["additionalProperties"]  # A later release may add fields.
        if name not in sent:
            _require_defaulted_fields(definition)

    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Hostler",
        "description": f"The types of the hostler protocol, version {PROTOCOL_VERSION}. openrpc.json has the methods.",
        "$defs": {name: definition | {"title": name} for name, definition in sorted(types.items())},
    }


def reachable(types: Json, roots: Iterable[str]) -> set[str]:
    """The names of `roots` and of every type that they hold."""
    found: set[str] = set()
    pending = list(roots)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += _references(types[name])
    return found


def _references(node: Any) -> Iterator[str]:
    if isinstance(node, dict) and "$ref" in node:
        yield node["$ref"].rpartition("/")[2]
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _references(child)


def _built_in_configs() -> dict[str, type[BaseModel]]:
    """Plug-ins are left out, so that the schema is the same on every machine."""
    registry = Registry()
    names = distribution("hostler").entry_points.select(group="hostler.providers").names
    return {name: registry.get(name).config_model for name in sorted(names)}


def _fields(types: Json) -> Iterator[Json]:
    for definition in types.values():
        yield from definition.get("properties", {}).values()


def _refer_to_copies(types: Json) -> None:
    """Under `SkipValidation` pydantic writes a model out in place."""
    for field in _fields(types):
        if "properties" in field:
            name, doc = field["title"], field.get("description")
            field.clear()
            field["$ref"] = f"#/$defs/{name}"
            if doc != types[name].get("description"):
                field["description"] = doc


def _describe_provider_config(types: Json, configs: dict[str, type[BaseModel]]) -> None:
    """The server holds it as a plain dict, since each provider owns its variant."""
    mapping = {name: f"#/$defs/{model.__name__}" for name, model in configs.items()}
    known = {"$ref": "#/$defs/ProviderConfig"}
    for field in _fields(types):
        if known.items() <= field.items():
            del field["$ref"]
            field["anyOf"] = [known, {"$ref": "#/$defs/PluginConfig"}]
    types["ProviderConfig"] = {
        "description": "The options of a built-in provider.",
        "oneOf": [{"$ref": reference} for reference in mapping.values()],
        "discriminator": {"propertyName": "type", "mapping": mapping},
    }
    types["PluginConfig"] = {
        "description": "The options of any other provider. `provider/list` gives their schema.",
        "type": "object",
        "properties": {"type": {"type": "string", "not": {"enum": list(configs)}}},
        "required": ["type"],
        "additionalProperties": True,
    }


def _require_defaulted_fields(definition: Json) -> None:
    """The server always writes them, so a client need not check."""
    for name, field in definition["properties"].items():
        if field.pop("default", None) is not None:
            definition.setdefault("required", []).append(name)


class _Generator(GenerateJsonSchema):
    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        definition = super().model_schema(schema)
        docs = field_docs(schema["cls"])
        for name, field in definition["properties"].items():
            if name in docs:
                field["description"] = docs[name]
            # A tag that may be absent narrows nothing.
            if name == "type" and "const" in field:
                del field["default"]
                definition["required"] = [name, *definition.get("required", [])]
        return definition

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        if "default" in schema and schema["default"] is None:
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        """An unset field is left out, never null."""
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False
