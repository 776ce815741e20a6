"""The two schema documents, read into the few shapes that the emitters know."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

Json = dict[str, Any]

BANNER = "Written by `make generate` from schema/. Do not edit."


@dataclass(frozen=True)
class Type:
    """`named` has a `name`; `list` and `map` have one member; `either` has several."""

    kind: Literal["named", "string", "integer", "number", "boolean", "null", "list", "map", "either", "any"]
    name: str = ""
    members: tuple["Type", ...] = ()


@dataclass(frozen=True)
class Field:
    name: str
    type: Type
    required: bool
    doc: str


@dataclass(frozen=True)
class Struct:
    doc: str
    tag: str | None
    """The constant value of its `type`, which is not among its fields."""
    fields: list[Field]

    @property
    def required(self) -> list[Field]:
        return [field for field in self.fields if field.required]


@dataclass(frozen=True)
class Enum:
    doc: str
    values: list[str]


@dataclass(frozen=True)
class Union:
    doc: str
    variants: dict[str, str]
    """Struct names by tag."""


@dataclass(frozen=True)
class Alias:
    doc: str
    type: Type


Definition = Struct | Enum | Union | Alias


@dataclass(frozen=True)
class Method:
    name: str
    doc: str
    params: str
    result: str


@dataclass(frozen=True)
class Spec:
    version: int
    types: dict[str, Definition]
    methods: list[Method]
    notifications: dict[str, str]
    errors: dict[str, Json]
    limits: dict[str, int]

    @classmethod
    def read(cls, folder: Path) -> Self:
        schema = json.loads((folder / "hostler.schema.json").read_text(encoding="utf-8"))
        rpc = json.loads((folder / "openrpc.json").read_text(encoding="utf-8"))
        return cls(
            version=rpc["x-protocol-version"],
            types=_TypeReader(schema["$defs"]).read(),
            methods=[
                Method(row["name"], row["summary"], _target(row["x-params"]), _target(row["result"]["schema"]))
                for row in rpc["methods"]
            ],
            notifications={row["name"]: _target(row["params"]) for row in rpc["x-notifications"]},
            errors=rpc["components"]["errors"],
            limits=rpc["x-limits"],
        )

    def struct(self, name: str) -> Struct:
        definition = self.types[name]
        assert isinstance(definition, Struct), name
        return definition


def pascal_case(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in re.split(r"[^A-Za-z0-9]+", name))


def _target(reference: Json) -> str:
    return str(reference["$ref"]).rpartition("/")[2]


def _doc(node: Json) -> str:
    default = f" Default: `{json.dumps(node['default'])}`." if node.get("default") not in (None, [], {}) else ""
    return " ".join(f"{node.get('description', '')}{default}".split())


class _TypeReader:
    def __init__(self, definitions: Json) -> None:
        self._definitions = definitions
        self._types: dict[str, Definition] = {}

    def read(self) -> dict[str, Definition]:
        for name, node in self._definitions.items():
            if name != "PluginConfig":
                self._types[name] = self._definition(name, node)
        return dict(sorted(self._types.items()))

    def _definition(self, name: str, node: Json) -> Definition:
        if "discriminator" in node:
            names = [_target(member) for member in node["oneOf"]]
            return Union(_doc(node), {self._definitions[each]["properties"]["type"]["const"]: each for each in names})
        if "enum" in node and node.get("type") == "string":
            return Enum(_doc(node), node["enum"])
        if "properties" not in node:
            return Alias(_doc(node), self._type(node, name + "Value"))
        tag = node["properties"].get("type", {}).get("const")
        fields = [
            Field(key, self._type(field, name + pascal_case(key)), key in node.get("required", ()), _doc(field))
            for key, field in node["properties"].items()
            if not (tag and key == "type")
        ]
        return Struct(_doc(node), tag, fields)

    def _type(self, node: Any, spare_name: str) -> Type:
        """An enum that has no name of its own gets `spare_name`."""
        match node:
            case {"$ref": _}:
                return Type("named", _target(node))
            case {"anyOf": [known, {"$ref": "#/$defs/PluginConfig"}]}:
                # The clients carry a plug-in's config as they carry any unknown member of a union.
                return self._type(known, spare_name)
            case {"anyOf": members} | {"oneOf": members}:
                return Type("either", members=tuple(self._type(member, spare_name) for member in members))
            case {"type": "string", "enum": values}:
                if spare_name in self._definitions or spare_name in self._types:
                    raise ValueError(f"Two types would be called {spare_name}. Name the enum with TypeAliasType.")
                self._types[spare_name] = Enum("", values)
                return Type("named", spare_name)
            case {"type": "array"}:
                return Type("list", members=(self._type(node.get("items", True), spare_name),))
            case {"type": "object"}:
                return Type("map", members=(self._type(node.get("additionalProperties", True), spare_name),))
            case {"type": "string" | "integer" | "number" | "boolean" | "null"}:
                return Type(node["type"])
        return Type("any")
