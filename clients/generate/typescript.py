"""Emits protocol.ts and methods.ts."""

import json
import textwrap

from .spec import BANNER, Alias, Definition, Enum, Method, Spec, Struct, Type, Union, pascal_case

_SIMPLE = {"integer": "number", "any": "unknown"}


def types(spec: Spec) -> str:
    methods = [f'"{row.name}": {{ params: {row.params}; result: {row.result} }};' for row in spec.methods]
    notifications = [f'"{name}": {params};' for name, params in spec.notifications.items()]
    blocks = [
        f"// {BANNER}\n// A later server may send fields, union members and enum values that are not listed here.",
        f"export const PROTOCOL_VERSION = {spec.version};",
        _constants("LIMITS", spec.limits),
        _constants("ERROR_CODES", {name: error["code"] for name, error in spec.errors.items()}),
        *(_doc(definition.doc) + _definition(name, definition) for name, definition in spec.types.items()),
        _block("export interface MethodTable", methods),
        _block("export interface NotificationTable", notifications),
    ]
    return "\n\n".join(blocks) + "\n"


def methods(spec: Spec) -> str:
    call = (
        "abstract call<M extends keyof p.MethodTable>(\n"
        "  method: M,\n"
        '  params: p.MethodTable[M]["params"],\n'
        "  signal?: AbortSignal,\n"
        '): Promise<p.MethodTable[M]["result"]>;'
    )
    # The transport sends `initialize` itself, at each start of the server.
    members = [call, *("\n" + _method(spec, row) for row in spec.methods if row.name != "initialize")]
    body = _block("export abstract class Methods", members)
    return f'// {BANNER}\nimport type * as p from "./protocol.js";\n\n{body}\n'


def _constants(name: str, values: dict[str, int]) -> str:
    return _block(f"export const {name} =", [f"{key}: {value}," for key, value in values.items()]) + " as const;"


def _method(spec: Spec, method: Method) -> str:
    params = spec.struct(method.params)
    name = pascal_case(method.name)
    argument = f"params: p.{method.params}{'' if params.required else ' = {}'}"
    head = f"{name[0].lower()}{name[1:]}({argument}, signal?: AbortSignal): Promise<p.{method.result}>"
    return _doc(method.doc) + _block(head, [f'return this.call("{method.name}", params, signal);'])


def _definition(name: str, definition: Definition) -> str:
    match definition:
        case Struct(tag=None, fields=[]):
            return f"export type {name} = Record<string, never>;"
        case Struct(tag=tag, fields=fields):
            lines = [f"{_doc(f.doc)}{f.name}{'' if f.required else '?'}: {_type(f.type)};" for f in fields]
            return _block(f"export interface {name}", [f'type: "{tag}";', *lines] if tag else lines)
        case Enum(values=values):
            return _one_of(name, [json.dumps(value) for value in values])
        case Union(variants=variants):
            return _one_of(name, list(variants.values()))
        case Alias(type=target):
            return _one_of(name, [_type(target)])


def _one_of(name: str, members: list[str]) -> str:
    line = f"export type {name} = {' | '.join(members)};"
    return line if len(line) <= 120 else "\n  | ".join([f"export type {name} =", *members]) + ";"


def _type(type: Type) -> str:
    members = [_type(member) for member in type.members]
    match type.kind:
        case "named":
            return type.name
        case "list":
            return f"({members[0]})[]" if type.members[0].kind == "either" else f"{members[0]}[]"
        case "map":
            return f"Record<string, {members[0]}>"
        case "either":
            return " | ".join(members)
    return _SIMPLE.get(type.kind, type.kind)


def _block(head: str, members: list[str]) -> str:
    return "\n".join([head + " {", *(textwrap.indent(member, "  ") for member in members), "}"])


def _doc(text: str) -> str:
    lines = textwrap.wrap(text.replace("*/", r"*\/"), 110, break_on_hyphens=False)
    if len(lines) > 1:
        return "\n * ".join(["/**", *lines]) + "\n */\n"
    return f"/** {lines[0]} */\n" if lines else ""
