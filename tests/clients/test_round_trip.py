"""One corpus of real traffic goes through each client, and through a generator that is not ours, unchanged."""

import copy
import dataclasses
import json
import re
import runpy
import sys
from pathlib import Path

import pytest
from hostler.protocol.base import AS_CLIENT
from hostler.protocol.errors import ErrorData
from hostler.protocol.methods import METHODS, NOTIFICATIONS
from jsonschema import Draft202012Validator

from tests.clients.programs import SPEC
from tests.clients.tools import TS_TOOLS, execute
from tests.support.drift import ROOT

pytestmark = pytest.mark.clients

SCHEMA = ROOT / "schema/hostler.schema.json"


def messages(corpus):
    """Each value that has a type of its own, with the server's model of it."""
    for call in corpus.calls:
        yield METHODS[call["method"]].params, call["params"]
        if "result" in call:
            yield METHODS[call["method"]].result, call["result"]
        elif "data" in call["error"]:
            yield ErrorData, call["error"]["data"]
    for notification in corpus.notifications:
        yield NOTIFICATIONS[notification["method"]], notification["params"]


def results(corpus, method):
    return [call["result"] for call in corpus.calls if call["method"] == method and "result" in call]


@pytest.fixture
def carry(run, tmp_path):
    """Replays a corpus to the client, which fails if a request differs. Returns the answers and changes it read."""

    def carry(corpus):
        path = tmp_path / "corpus.json"
        path.write_text(json.dumps(dataclasses.asdict(corpus)))
        return json.loads(run("round_trip", path, sys.executable, Path(__file__).with_name("replay_server.py"), path))

    return carry


def as_carried(corpus):
    return {
        "answers": [{key: call[key] for key in ("result", "error") if key in call} for call in corpus.calls],
        "changes": [change["params"] for change in corpus.changes],
    }


def test_the_corpus_has_every_method_notification_event_and_provider_option(corpus):
    assert {call["method"] for call in corpus.calls} == METHODS.keys()
    assert {each["method"] for each in corpus.notifications} == NOTIFICATIONS.keys()
    events = {entry["event"]["type"] for page in results(corpus, "events/read") for entry in page["events"]}
    assert events == SPEC.types["Event"].variants.keys()

    sent = [call["params"]["config"] for call in corpus.calls if call["method"] == "agent/create"]
    for provider, name in SPEC.types["ProviderConfig"].variants.items():
        options = {key for config in sent if config["provider"] == provider for key in config["provider_config"]}
        assert options == {"type", *(field.name for field in SPEC.struct(name).fields)}
    listed = {agent["config"]["provider_config"]["type"] for agent in results(corpus, "agent/list")[0]["agents"]}
    assert listed == {*SPEC.types["ProviderConfig"].variants, "stranger"}


def test_the_schema_accepts_it(corpus):
    types = json.loads(SCHEMA.read_text())["$defs"]
    for model, value in messages(corpus):
        Draft202012Validator({"$defs": types, "$ref": f"#/$defs/{model.__name__}"}).validate(value)


def test_python_carries_it(corpus):
    for model, value in messages(corpus):
        assert model.model_validate(value, context=AS_CLIENT).to_wire() == value


def test_typescript_and_rust_carry_it(corpus, carry):
    assert carry(corpus) == as_carried(corpus)


def test_they_carry_the_events_and_enum_values_of_a_later_server_and_accept_its_fields(corpus, carry, language):
    later = copy.deepcopy(corpus)
    entries = results(later, "events/read")[0]["events"]
    entries[0]["event"] = {"type": "later_event", "nested": {"values": [1, None]}}
    entries[1]["event"] = {"type": "status_changed", "status": "later_status"}
    entries[2]["event"] = {"type": "user_message", "input": [{"type": "later_input", "url": "u"}]}
    next(call for call in later.calls if "error" in call)["error"]["data"] = {"type": "later_error"}
    later.notifications.insert(0, {"method": "later/notification", "params": {}})
    without_fields = as_carried(copy.deepcopy(later))

    for each in [*entries, *(entry["event"] for entry in entries[1:]), later.calls[0]["result"]]:
        each["later_field"] = {"a": 1}

    expected = as_carried(later) if language == "typescript" else without_fields
    expected["changes"].pop(0)
    assert carry(later) == expected


def test_datamodel_code_generator_reads_the_schema_and_carries_it(corpus, tmp_path):
    command = next(block for block in (ROOT / "schema/README.md").read_text().split("```") if block.startswith("sh"))
    program, *arguments = command.removeprefix("sh").replace("\\", "").split()
    (tmp_path / SCHEMA.name).write_bytes(SCHEMA.read_bytes())
    keep_times_as_text = ["--type-mappings", "date-time=string"]
    execute(Path(sys.executable).with_name(program), *arguments, *keep_times_as_text, cwd=tmp_path)
    generated = runpy.run_path(str(tmp_path / "protocol.py"))

    for model, value in messages(corpus):
        theirs = generated[model.__name__]
        theirs.model_rebuild(_types_namespace=generated)
        assert theirs.model_validate(value).model_dump(mode="json", exclude_unset=True) == value


def test_the_openrpc_generator_reads_the_document_alone_and_its_types_fit(corpus, tmp_path):
    command = re.search(r"^open-rpc-generator (.*)", (ROOT / "schema/README.md").read_text(), re.MULTILINE)[1]
    (tmp_path / "openrpc.json").write_bytes((ROOT / "schema/openrpc.json").read_bytes())
    execute(TS_TOOLS / ".bin/open-rpc-generator", *command.split(), cwd=tmp_path)
    generated = (tmp_path / "generated/client/typescript/src/index.ts").read_text()
    assert [name for name in METHODS if f'this.request("{name}"' not in generated] == []

    types = generated[generated.index("\nexport ") : generated.index("export interface Options")]
    checks = [
        f"({json.dumps(call['result'])}) satisfies {METHODS[call['method']].result.__name__};"
        for call in corpus.calls
        if "result" in call
    ]
    wrong = '// @ts-expect-error\n({"type": "message_delta", "text": 1}) satisfies Event;'
    (tmp_path / "check.ts").write_text("\n".join([types, *checks, wrong]))
    execute(TS_TOOLS / ".bin/tsc", "--strict", "--noEmit", "--lib", "es2022", "check.ts", cwd=tmp_path)
