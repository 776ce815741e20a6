"""Emits docs/reference.md. The words that no schema holds are in reference.md.in."""

from pathlib import Path
from string import Template

from .spec import BANNER, Alias, Definition, Enum, Method, Spec, Struct, Type, Union


def page(spec: Spec) -> str:
    return _Page(spec).text()


class _Page:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        events = spec.types["Event"]
        assert isinstance(events, Union)
        self._events = events.variants
        # `SessionStatus` would have the anchor of `session/status`.
        taken = {method.name.replace("/", "") for method in spec.methods}
        self._titles = {name: f"{name} (type)" if name.lower() in taken else name for name in spec.types}
        self._anchors = {name: title.lower().replace(" (type)", "-type") for name, title in self._titles.items()}
        self._anchors |= {name: tag for tag, name in self._events.items()}
        self._anchors |= {params: name.replace("/", "") for name, params in spec.notifications.items()}
        self._anchors["Event"] = "events"

    def text(self) -> str:
        spec = self._spec
        # Params and results stand under their method or notification, and events under their tag.
        shown = {"Event", *self._events.values(), *(name for row in spec.methods for name in (row.params, row.result))}
        shown |= set(spec.notifications.values())
        return Template(Path(__file__).with_name("reference.md.in").read_text(encoding="utf-8")).substitute(
            banner=BANNER,
            version=spec.version,
            limits=_table(["Limit", "Value"], [[f"`{name}`", f"{value:,}"] for name, value in spec.limits.items()]),
            index=_table(
                ["Method", "What it does"],
                [[f"[`{row.name}`](#{row.name.replace('/', '')})", row.doc] for row in spec.methods],
            ),
            methods=_join(*map(self._method, spec.methods)),
            notifications=_join(
                *(
                    _join(f"### `{name}`", f"Params: `{params}`.", self._fields(spec.struct(params)))
                    for name, params in spec.notifications.items()
                )
            ),
            events=_join(
                *(
                    _join(f"### `{tag}`", f"`{name}`. {spec.types[name].doc}", self._fields(spec.struct(name)))
                    for tag, name in self._events.items()
                )
            ),
            errors=_table(
                ["Code", "`data.type`", "Meaning"],
                [
                    [str(error["code"]), f"`{name}`" if "data" in error else "", error["message"]]
                    for name, error in spec.errors.items()
                ],
            ),
            types=_join(
                *(
                    _join(f"### {self._titles[name]}", definition.doc, self._definition(definition))
                    for name, definition in spec.types.items()
                    if name not in shown
                )
            ),
        )

    def _method(self, method: Method) -> str:
        return _join(
            f"### `{method.name}`",
            method.doc,
            self._fields(self._spec.struct(method.params), "Param") or "No params.",
            self._fields(self._spec.struct(method.result), "Result") or "The result is `{}`.",
        )

    def _definition(self, definition: Definition) -> str:
        match definition:
            case Struct(tag=tag):
                return _join(f"Its `type` is `{tag}`." if tag else "", self._fields(definition))
            case Enum(values=values):
                return "One of " + ", ".join(f"`{value}`" for value in values) + "."
            case Union(variants=variants):
                return _table(["`type`", "Shape"], [[f"`{tag}`", self._link(name)] for tag, name in variants.items()])
            case Alias(type=target):
                return f"Stands for {self._type(target)}."

    def _fields(self, struct: Struct, heading: str = "Field") -> str:
        fields = sorted(struct.fields, key=lambda field: not field.required)
        rows = [[f"`{f.name}{'' if f.required else '?'}`", self._type(f.type), f.doc] for f in fields]
        return _table([heading, "Type", "Notes"], rows) if rows else ""

    def _type(self, type: Type) -> str:
        members = [self._type(member) for member in type.members]
        match type.kind:
            case "named":
                return self._link(type.name)
            case "list":
                return f"list of {members[0]}"
            case "map":
                return "object" if members == ["any"] else f"map of {members[0]}"
            case "either":
                return " or ".join(members)
        return type.kind

    def _link(self, name: str) -> str:
        return f"[{name}](#{self._anchors[name]})"


def _join(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))


def _table(head: list[str], rows: list[list[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)
