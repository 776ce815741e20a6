"""Finds the changes to the schema that would break a client written against an earlier one."""

import json
from dataclasses import dataclass

from hostler.schema.wire_types import reachable


@dataclass
class Documents:
    types: dict
    rpc: dict

    @classmethod
    def read(cls, folder):
        schema, rpc = (json.loads((folder / name).read_text()) for name in ("hostler.schema.json", "openrpc.json"))
        return cls(schema["$defs"], rpc)

    @property
    def requests(self):
        return {method["name"]: _name(method["x-params"]) for method in self.rpc["methods"]}

    @property
    def results(self):
        return {method["name"]: _name(method["result"]["schema"]) for method in self.rpc["methods"]}

    @property
    def notifications(self):
        return {each["name"]: _name(each["params"]) for each in self.rpc["x-notifications"]}

    @property
    def errors(self):
        return {name: error["code"] for name, error in self.rpc["components"]["errors"].items()}


def breaks(old, new):
    for table in ("requests", "results", "notifications", "errors"):
        for name, was in getattr(old, table).items():
            if (now := getattr(new, table).get(name)) != was:
                yield f"{table}: {name} is gone" if now is None else f"{table}: {name} was {was} and is {now}"

    sent = reachable(old.types, old.requests.values())
    received = reachable(old.types, [*old.results.values(), *old.notifications.values(), "ErrorData"])
    for name, was in old.types.items():
        if name not in new.types:
            yield f"{name} is gone"
            continue
        now = new.types[name]
        yield from _shape_breaks(name, was, now)
        was_required, now_required = set(was.get("required", [])), set(now.get("required", []))
        if name in sent:
            yield from (f"{name}.{field} is now required" for field in sorted(now_required - was_required))
        if name in received:
            loosened = (was_required - now_required) & now.get("properties", {}).keys()
            yield from (f"{name}.{field} may now be absent" for field in sorted(loosened))


def _shape_breaks(path, was, now):
    if not isinstance(was, dict) or not isinstance(now, dict):
        return
    if any(was.get(key) != now.get(key) for key in ("type", "$ref", "const")):
        yield f"{path} has another type"
        return
    yield from (f"{path} lost {member}" for member in _members(was) if member not in _members(now))
    for field, shape in was.get("properties", {}).items():
        if field in now.get("properties", {}):
            yield from _shape_breaks(f"{path}.{field}", shape, now["properties"][field])
        else:
            yield f"{path}.{field} is gone"
    for key in ("items", "additionalProperties"):
        yield from _shape_breaks(f"{path}[]", was.get(key), now.get(key))


def _members(shape):
    alternatives = shape.get("oneOf", []) + shape.get("anyOf", [])
    return shape.get("enum", []) + [_name(each) if "$ref" in each else each.get("type") for each in alternatives]


def _name(reference):
    return reference["$ref"].rpartition("/")[2]
