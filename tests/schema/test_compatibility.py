from pathlib import Path

import pytest
from hostler.schema import json_schema, openrpc

from tests.schema.compatibility import Documents, breaks

BASELINE = Path(__file__).with_name("baseline")
# Each has its upgrade step in CHANGELOG.md. `make schema-baseline` at a release makes this list empty again.
ANNOUNCED = [
    "requests: agent/delete was AgentParams and is AgentDeleteParams",
    "requests: session/delete was SessionParams and is SessionDeleteParams",
    "requests: turn/revert was TurnParams and is TurnRevertParams",
]


def test_clients_of_the_baseline_still_work():
    found = list(breaks(Documents.read(BASELINE), Documents(json_schema()["$defs"], openrpc())))
    assert found == ANNOUNCED, "This breaks existing clients. If that is meant, add it to ANNOUNCED and the changelog."


def fields(documents, name):
    return documents.types[name]["properties"]


def add_field(documents, name, *, required):
    fields(documents, name)["later"] = {"type": "string"}
    if required:
        documents.types[name]["required"].append("later")


BREAKING = {
    "requests: initialize is gone": lambda new: new.rpc["methods"].pop(0),
    "notifications: session/event is gone": lambda new: new.rpc["x-notifications"].pop(0),
    "errors: storage was -32012 and is 1": lambda new: new.rpc["components"]["errors"]["storage"].update(code=1),
    "Session.title is gone": lambda new: fields(new, "Session").pop("title"),
    "MockConfig.delay_ms is gone": lambda new: fields(new, "MockConfig").pop("delay_ms"),
    "Usage is gone": lambda new: new.types.pop("Usage"),
    "Event lost Notice": lambda new: new.types["Event"]["oneOf"].remove({"$ref": "#/$defs/Notice"}),
    "Notice.type has another type": lambda new: fields(new, "Notice")["type"].update(const="note"),
    "Effort lost max": lambda new: new.types["Effort"]["enum"].remove("max"),
    "Session.last_seq has another type": lambda new: fields(new, "Session")["last_seq"].update(type="string"),
    "AgentConfig.skills[] has another type": lambda new: fields(new, "AgentConfig")["skills"]["items"].clear(),
    "TurnStartParams.later is now required": lambda new: add_field(new, "TurnStartParams", required=True),
    "TextInput.later is now required": lambda new: add_field(new, "TextInput", required=True),
    "Session.status may now be absent": lambda new: new.types["Session"]["required"].remove("status"),
}


@pytest.mark.parametrize("expected", BREAKING)
def test_a_breaking_change_is_found(expected):
    new = Documents.read(BASELINE)
    BREAKING[expected](new)
    assert expected in breaks(Documents.read(BASELINE), new)


def test_additions_break_nothing():
    new = Documents.read(BASELINE)
    add_field(new, "TurnStartParams", required=False)
    add_field(new, "Session", required=True)
    new.types["Effort"]["enum"].append("later")
    new.types["Event"]["oneOf"].append({"$ref": "#/$defs/Later"})
    new.rpc["methods"].append(new.rpc["methods"][0] | {"name": "later"})
    assert list(breaks(Documents.read(BASELINE), new)) == []
