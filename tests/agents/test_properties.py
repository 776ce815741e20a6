"""Seeded properties over generated state files and configs."""

import json
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from hostler.agents import Agents
from hostler.protocol import AgentConfig, HostlerError
from hostler.sdk import Registry
from hostler.store import Store
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.blocking import Blocking

fewer = settings(max_examples=settings().max_examples // 5)
REGISTRY = Registry()

# Each text value holds its provider's mark, so a leak shows wherever it lands.
OPTIONS = {
    "claude": {
        "permission_mode": "plan",
        "max_turns": 7,
        "allowed_tools": ["claude-mark"],
        "mcp_config": "/claude-mark",
    },
    "codex": {
        "sandbox_mode": "danger-full-access",
        "profile": "codex-mark",
        "cleared_provider_sessions": ["codex-mark"],
    },
    "opencode": {"agent": "opencode-mark", "port": 4096},
    "gemini": {"approval_mode": "yolo", "extensions": ["gemini-mark"], "yolo": True},
    "antigravity": {"agent": "antigravity-mark", "sandbox": True},
}
PREFIXES = {"claude": "", "codex": "codex_", "opencode": "opencode_", "gemini": ""}
FLAT = {prefix + key: value for name, prefix in PREFIXES.items() for key, value in OPTIONS[name].items()}
SHARED = ["session_name", "agent_class", "model", "custom_args", "resume_session", "include_directories", "debug"]

words = st.sampled_from(["", " ", "x", "../x", "/", "é ü", "'", "\0", "~", "-r", "high", "http://[", "claude", "none"])
junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | words,
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["type", "base_url", "url", "command", "provider", "a/b", ""]), inner, max_size=3
        )
    ),
    max_leaves=4,
)
names = st.sampled_from(list(OPTIONS))


def some_of(fields, faults):
    """Some of these fields, each with its own value or one of `faults`."""
    keys = st.lists(st.sampled_from(sorted(fields)), unique=True, max_size=6)
    return keys.flatmap(lambda keys: st.fixed_dictionaries({key: st.just(fields[key]) | faults for key in keys}))


@st.composite
def entries(draw):
    entry = draw(some_of(FLAT | dict.fromkeys([*SHARED, "unknown_key"], "x"), junk))
    name = draw(names)
    entry["provider"] = draw(st.sampled_from([name, f" {name.upper()} "]))
    if draw(st.booleans()):
        owner = draw(st.just(name) | names)
        options = OPTIONS[owner] | {"reasoning_effort": "high", "future": 1}
        entry["provider_config"] = {"type": owner, **draw(some_of(options, junk))}
    return entry


@contextmanager
def beside_file(content):
    with tempfile.TemporaryDirectory() as folder:
        home, file = Path(folder, "home"), Path(folder, "state.json")
        file.write_bytes(content)
        yield Blocking(Agents(home, Store(home), REGISTRY)), file
        assert set(Path(folder).iterdir()) == {home, file}
        assert file.read_bytes() == content


@contextmanager
def imported(state):
    with beside_file(json.dumps(state).encode()) as (agents, file):
        yield agents, agents.import_file(file)


def assert_only_its_own(choice):
    assert type(choice.config) is choice.provider.config_model
    launched = repr((choice.config, choice.model, choice.custom_args))
    assert [name for name in OPTIONS if f"{name}-mark" in launched and name != choice.provider.name] == []


@fewer
@given(st.lists(entries(), min_size=3, max_size=6))
def test_an_untouched_import_exports_as_it_came(state):
    with imported(state) as (agents, _):
        assert json.dumps(agents.export(None)) == json.dumps(state)


@fewer
@given(st.lists(entries(), min_size=3, max_size=6))
def test_no_option_reaches_another_provider_through_an_import(state):
    with imported(state) as (agents, result):
        for agent in result.agents:
            if agent.config.provider in REGISTRY:
                assert_only_its_own(agents.resolve(agent.config, None))


@fewer
@given(st.lists(st.tuples(st.sampled_from(list(PREFIXES)), st.sampled_from(["update", "clone"]), st.booleans())))
def test_no_option_reaches_another_provider_through_changes_and_overrides(steps):
    with imported([{}]) as (agents, result):
        [agent] = result.agents
        for name, method, sets_options in steps[:6]:
            own = {"provider_config": OPTIONS[name], "model": f"{name}-mark", "custom_args": f"--x={name}-mark"}
            patch = {"provider": name, **(own if sets_options else {})}
            assert_only_its_own(agents.resolve(agent.config, agents.check_override(agent.config, patch)))
            agent = getattr(agents, method)(agent.agent_id, patch)
            assert_only_its_own(agents.resolve(agent.config, None))


VITAL = {"session_id": "id", "folder": "/", "provider": "codex", "provider_config": {"type": "codex"}}
own_fields = st.fixed_dictionaries({"hostler": some_of(dict.fromkeys(AgentConfig.model_fields), junk)})


@fewer
@given(st.lists(junk | own_fields | some_of(VITAL | FLAT, junk), min_size=5, max_size=10))
def test_each_entry_of_any_file_is_imported_or_reported(state):
    with imported(state) as (agents, result):
        skipped = [problem for problem in result.problems if "kipped" in problem.message]
        assert len(result.agents) + len(skipped) == len(state)
        assert agents.list() == result.agents
        for agent in result.agents:
            with suppress(HostlerError):
                agents.clone(agent.agent_id, None)
        json.dumps(agents.export(None), allow_nan=False)


SOUND_FILE = json.dumps(
    [
        VITAL | dict.fromkeys(SHARED, "x") | FLAT,
        *(
            {"session_id": name, "provider": name, "provider_config": {"type": name, **OPTIONS[name]}}
            for name in OPTIONS
        ),
        {"hostler": {"env": {"A": "1"}, "fallbacks": [{"provider": "codex"}], "endpoint": {"base_url": "http://a"}}},
    ]
).encode()
SPLINTERS = [
    b"",
    b"\\ud800",
    b"\\u0000",
    b"\xff",
    b"\xed\xa0\x80",
    b"e999",
    b"9" * 30,
    b"../",
    b"~",
    b"\\n",
    b"x" * 300,
]
edits = st.tuples(
    st.integers(0, len(SOUND_FILE)), st.integers(0, 3), st.sampled_from(SPLINTERS) | st.binary(max_size=2)
)


@fewer
@given(st.lists(st.lists(edits, min_size=1, max_size=2), min_size=5, max_size=5))
def test_a_file_with_damaged_bytes_is_imported_or_refused_whole(damages):
    for damage in damages:
        content = bytearray(SOUND_FILE)
        for at, length, splinter in damage:
            content[at : at + length] = splinter
        with beside_file(bytes(content)) as (agents, file):
            try:
                result = agents.import_file(file)
            except HostlerError as refusal:
                assert (refusal.data.type, agents.list()) == ("invalid_config", [])
            else:
                assert len(json.loads(result.model_dump_json())["agents"]) == len(agents.export(None))


@fewer
@given(st.lists(some_of(dict.fromkeys(AgentConfig.model_fields), junk), min_size=10, max_size=10))
def test_any_config_is_stored_or_has_problems(configs):
    with imported([]) as (agents, _):
        for config in configs:
            raw = {"workspace": "/", **config}
            if not agents.validate(raw):
                assert agents.validate(agents.create(raw).config.to_wire()) == []
