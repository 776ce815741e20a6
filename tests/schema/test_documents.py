import json
import re

import pytest
from hostler import schema
from hostler.protocol.errors import ERROR_CODES
from hostler.protocol.methods import METHODS, NOTIFICATIONS
from hostler.sdk.registry import Registry
from jsonschema import Draft202012Validator
from referencing import Registry as Documents
from referencing.jsonschema import DRAFT202012

from tests.support.drift import expect_committed


@pytest.fixture(scope="module")
def types():
    return schema.json_schema()["$defs"]


@pytest.fixture
def fits(types):
    return lambda name, value: Draft202012Validator({"$defs": types, "$ref": f"#/$defs/{name}"}).is_valid(value)


def test_the_committed_schema_is_current(tmp_path):
    written = schema.write(tmp_path / "new" / "folder")
    assert [path.name for path in written] == ["hostler.schema.json", "openrpc.json"]
    expect_committed({f"schema/{path.name}": path.read_text() for path in written})


def test_drift_shows_the_difference_and_the_cure(tmp_path):
    (tmp_path / "a.json").write_text("old\n")
    with pytest.raises(pytest.fail.Exception, match=r"(?s)`make generate`.*-old\n\+new"):
        expect_committed({"a.json": "new\n"}, tmp_path)


def test_it_is_draft_2020_12_and_every_reference_resolves():
    document = schema.json_schema()
    Draft202012Validator.check_schema(document)
    for each in document, schema.openrpc():  # Neither refers to the other.
        resolver = Documents().resolver_with_root(DRAFT202012.create_resource(each))
        references = set(re.findall(r'"\$ref": "(.*?)"', json.dumps(each)))
        assert len(references) > 50
        for reference in references:
            resolver.lookup(reference)


def test_openrpc_has_every_method_notification_and_error():
    document = schema.openrpc()
    assert [method["name"] for method in document["methods"]] == list(METHODS)
    assert [each["name"] for each in document["x-notifications"]] == list(NOTIFICATIONS)
    errors = document["components"]["errors"].values()
    assert {error["data"]["type"]: error["code"] for error in errors if "data" in error} == ERROR_CODES


def test_types_have_plain_names_and_no_copies(types):
    # pydantic prefixes the module when two classes share a name.
    assert [name for name in types if not re.fullmatch(r"[A-Z][A-Za-z0-9]*", name)] == []
    fields = [field for each in types.values() for field in each.get("properties", {}).values()]
    assert [field for field in fields if "properties" in field] == []


def test_every_member_of_a_union_requires_its_tag(types):
    unions = {name: each["discriminator"]["mapping"] for name, each in types.items() if "discriminator" in each}
    assert {"Event", "Input", "ProviderConfig"} <= unions.keys()
    for mapping in unions.values():
        for tag, reference in mapping.items():
            member = types[reference.removeprefix("#/$defs/")]
            assert member["properties"]["type"]["const"] == tag
            assert "type" in member["required"]


def test_fields_have_their_docs_also_when_inherited(types):
    assert types["SessionEvent"]["properties"]["seq"]["description"] == "From 1, with no gaps."
    assert "shell quoting" in types["AgentConfig"]["properties"]["custom_args"]["description"]


def test_requests_are_closed_and_what_the_server_sends_is_open(fits):
    assert fits("SessionParams", {"session_id": "s"})
    assert not fits("SessionParams", {"session_id": "s", "later": 1})
    assert fits("TurnStartResult", {"turn_id": "t", "later": 1})
    assert fits("ProviderConfig", {"type": "mock", "later": 1})
    assert not fits("Event", {"type": "later"})


def test_provider_config_is_typed_for_built_in_providers_and_open_for_others(types, fits):
    assert list(types["ProviderConfig"]["discriminator"]["mapping"]) == Registry().names

    def spawn(provider_config):
        return fits("SessionSpawnParams", {"config": {"workspace": "/w", "provider_config": provider_config}})

    assert spawn({"type": "mock", "scenario": "tour"})
    assert spawn({"type": "plug-in", "anything": [1]})
    assert not spawn({"type": "mock", "scenario": "nonsense"})
    assert not spawn({"scenario": "tour"})
