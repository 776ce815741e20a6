"""Emits protocol.rs and methods.rs. The macros that they call are in clients/rust/src/open.rs."""

import json
import textwrap

from .spec import BANNER, Alias, Definition, Enum, Field, Method, Spec, Struct, Type, Union, pascal_case

_SIMPLE = {"string": "String", "integer": "i64", "number": "f64", "boolean": "bool"}
_KEYWORDS = {"async", "final", "in", "loop", "match", "mod", "move", "override", "ref", "static", "type", "use"}
_MOST_ARGUMENTS = 4

_TYPES_HEAD = f"""\
//! The wire types. An `Unknown` variant holds, unchanged, what a later server or a plug-in sent.
// {BANNER}
#![allow(clippy::large_enum_variant)]

use std::collections::BTreeMap;

use serde::{{Deserialize, Serialize}};
use serde_json::Value;

use crate::open::{{string_enum, tagged_union}};"""


def types(spec: Spec) -> str:
    codes = [f"pub const {name.upper()}: i64 = {error['code']};" for name, error in spec.errors.items()]
    blocks = [
        _TYPES_HEAD,
        f"pub const PROTOCOL_VERSION: i64 = {spec.version};",
        "\n".join(f"pub const {name.upper()}: usize = {value};" for name, value in spec.limits.items()),
        _block("pub mod error_codes", codes),
        *(_definition(name, definition) for name, definition in spec.types.items()),
    ]
    return "\n\n".join(blocks) + "\n"


def methods(spec: Spec) -> str:
    # The transport sends `initialize` itself, at each start of the server.
    functions = "\n\n".join(_method(spec, row) for row in spec.methods if row.name != "initialize")
    head = f"// {BANNER}\nuse crate::protocol::*;\nuse crate::{{Client, Result}};"
    return f"{head}\n\n{_block('impl Client', [functions])}\n"


def _method(spec: Spec, method: Method) -> str:
    argument, params = (
        (f", params: {method.params}", "params") if spec.struct(method.params).fields else ("", "Empty {}")
    )
    if spec.struct(method.result).fields:
        result, body = method.result, f'self.call("{method.name}", &{params})'
    else:
        result, body = "()", f'self.call::<Empty>("{method.name}", &{params}).map(drop)'
    head = f"pub fn {method.name.replace('/', '_')}(&self{argument}) -> Result<{result}>"
    return _doc(method.doc) + _block(head, [body])


def _definition(name: str, definition: Definition) -> str:
    doc = _doc(definition.doc)
    match definition:
        case Struct():
            return doc + _struct(name, definition)
        case Enum(values=values):
            variants = [f"{pascal_case(value)} = {json.dumps(value)}," for value in values]
            return _block("string_enum!", [doc + _block(name, variants)])
        case Union():
            return doc + _union(name, definition)
        case Alias(type=target):
            return f"{doc}pub type {name} = {_type(target)};"


def _struct(name: str, struct: Struct) -> str:
    head = f"#[derive(Clone, Debug, {'' if struct.required else 'Default, '}PartialEq, Serialize, Deserialize)]\n"
    if struct.tag:
        head += f'#[serde(tag = "type", rename = "{struct.tag}")]\n'
    text = head + _block(f"pub struct {name}", [_field(field) for field in struct.fields])
    if 0 < len(struct.required) <= _MOST_ARGUMENTS:
        text += "\n\n" + _block(f"impl {name}", [_constructor(struct)])
    return text


def _field(field: Field) -> str:
    if field.required:
        return f"{_doc(field.doc)}pub {_identifier(field)}: {_type(field.type)},"
    skip = '#[serde(skip_serializing_if = "Option::is_none")]'
    return f"{_doc(field.doc)}{skip}\npub {_identifier(field)}: Option<{_type(field.type)}>,"


def _constructor(struct: Struct) -> str:
    """Takes the required fields, so that `..T::new(x)` fills the rest as `..Default::default()` would."""
    arguments, values = [], []
    for field in struct.fields:
        name = _identifier(field)
        if not field.required:
            values.append(f"{name}: None,")
        elif field.type.kind == "string":
            arguments.append(f"{name}: impl Into<String>")
            values.append(f"{name}: {name}.into(),")
        else:
            arguments.append(f"{name}: {_type(field.type)}")
            values.append(f"{name},")
    return _block(f"pub fn new({', '.join(arguments)}) -> Self", [_block("Self", values)])


def _union(name: str, union: Union) -> str:
    head = '#[derive(Clone, Debug, PartialEq, Deserialize)]\n#[serde(tag = "type")]\n#[serde(remote = "Self")]\n'
    variants = [f'#[serde(rename = "{tag}")]\n{pascal_case(tag)}({member}),' for tag, member in union.variants.items()]
    table = [f'"{tag}" => {pascal_case(tag)}({member}),' for tag, member in union.variants.items()]
    enum = _block(f"pub enum {name}", [*variants, "#[serde(skip)]\nUnknown(Value),"])
    return f"{head}{enum}\n\n{_block('tagged_union!', [_block(name, table)])}"


def _type(type: Type) -> str:
    match type.kind:
        case "named":
            return type.name
        case "list":
            return f"Vec<{_type(type.members[0])}>"
        case "map":
            return f"BTreeMap<String, {_type(type.members[0])}>"
    return _SIMPLE.get(type.kind, "Value")


def _identifier(field: Field) -> str:
    return f"r#{field.name}" if field.name in _KEYWORDS else field.name


def _block(head: str, members: list[str]) -> str:
    if not members:
        return head + " {}"
    return "\n".join([head + " {", *(textwrap.indent(member, "    ") for member in members), "}"])


def _doc(text: str) -> str:
    return "".join(f"/// {line}\n" for line in textwrap.wrap(text, 110, break_on_hyphens=False))
