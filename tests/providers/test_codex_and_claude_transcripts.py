"""The readers of transcripts, on the homes that each record_transcripts.py took from the real CLI."""

import json
import os
import shutil
import uuid
from pathlib import Path

import pytest
from hostler import protocol as p
from hostler.sdk import PastPrompt, TranscriptQuery, json_lines
from hostler_providers.claude import Claude
from hostler_providers.codex import Codex

PROJECT, OTHER = Path("/home/user/project"), Path("/home/user/other")


class Home:
    """A copy of a recorded home. Its conversations go by their last prompt."""

    def __init__(self, provider, user_home):
        self.provider, self._env = provider, {"HOME": str(user_home)}
        self.config = provider.config_model()
        self.folder = user_home / f".{provider.name}"
        shutil.copytree(Path(__file__).with_name(provider.name) / "home", self.folder)
        for path in self.folder.rglob("*.jsonl"):
            os.utime(path, (4e9, 4e9))  # After all that they hold, whenever the checkout was made.

    def query(self, workspace=None):
        return TranscriptQuery(config=self.config, env=self._env, workspace=workspace)

    async def listed(self, workspace=None):
        return (await self.provider.list_transcripts(self.query(workspace), None)).transcripts

    async def read(self, id, after=None):
        events = []

        async def take(event):
            events.append(event)

        await self.provider.read_transcript(self.query(PROJECT), id, after, take)
        return events

    async def id_of(self, last_prompt):
        (id,) = [each.id for each in await self.listed() if prompts(await self.read(each.id))[-1].text == last_prompt]
        return id

    async def outline_of(self, last_prompt):
        return outline(await self.read(await self.id_of(last_prompt)))

    def file_of(self, id):
        return max(self.folder.rglob(f"*{id}*.jsonl"))

    def snapshot(self):
        return {path: path.stat().st_mtime_ns for path in self.folder.rglob("*")}


def prompts(events):
    return [event for event in events if isinstance(event, PastPrompt)]


def outline(events):
    def line(event):
        match event:
            case PastPrompt():
                return f"> {event.text}"
            case p.MessageCompleted():
                return event.text
            case p.ToolStarted():
                return f"{event.kind}: {event.title}"
            case p.ToolCompleted():
                return event.status
        return event.code

    return [line(event) for event in events]


@pytest.fixture(params=[Codex, Claude])
def home(request, tmp_path):
    return Home(request.param(), tmp_path)


@pytest.fixture
def codex(tmp_path):
    return Home(Codex(), tmp_path)


@pytest.fixture
def claude(tmp_path):
    return Home(Claude(), tmp_path)


# Listing


async def test_the_list_has_titles_and_folders_and_no_subagent_and_changes_nothing(home):
    before = home.snapshot()
    titles = {
        "codex": ["Delegate.", "Stable work", "Use the old tools.", "Use the old tools.", "Use the tools."],
        "claude": ["A wrong start.", "Stable work", "Use the tools."],
    }
    assert sorted(each.title for each in await home.listed(PROJECT)) == titles[home.provider.name]
    (fork,) = await home.listed(OTHER)
    assert (fork.id, fork.workspace) == (await home.id_of("In the fork."), OTHER)
    assert len(await home.listed()) == len(titles[home.provider.name]) + 1
    assert await home.listed(Path("/home-user/project")) == []
    for each in await home.listed():
        assert await home.provider.find_transcript(home.query(OTHER), each.id.upper()) == each
    assert home.snapshot() == before


async def test_pages_are_newest_first_and_pass_over_files_that_are_no_transcript(home):
    id = await home.id_of("In the fork.")
    source, ids = home.file_of(id), sorted(str(uuid.uuid4()) for _ in range(60))

    def beside(new_id):
        return source.with_name(source.name.replace(id, str(new_id)))

    for number, each in enumerate(ids):
        shutil.copy(source, beside(each))
        os.utime(beside(each), (number // 7, number // 7))
    beside(uuid.uuid4()).touch()
    beside(uuid.uuid4()).write_bytes(b'\xff\n[]\n{"type": [], "cwd": 1, "payload": 2}')
    beside(uuid.uuid4()).mkdir()
    beside(uuid.uuid4()).symlink_to("nowhere")
    os.mkfifo(beside(uuid.uuid4()))
    first = await home.provider.list_transcripts(home.query(OTHER), None)
    second = await home.provider.list_transcripts(home.query(OTHER), first.next_cursor)
    assert [each.id for each in (*first.transcripts, *second.transcripts)] == [id, *reversed(ids)]
    assert (len(first.transcripts), second.next_cursor) == (50, None)
    with pytest.raises(p.HostlerError, match="cursor"):
        await home.provider.list_transcripts(home.query(), "../x")


async def test_an_id_is_never_a_path_or_a_pattern(home):
    id = await home.id_of("Fail now.")
    for text in ("", "*", "\0", "x" * 5000, id[:8], f"{id}\n", f"../-home-user-project/{id}", str(uuid.uuid4())):
        assert await home.provider.find_transcript(home.query(PROJECT), text) is None
        assert await home.read(text) == []


async def test_a_cli_that_has_never_run_has_no_conversations(home):
    shutil.rmtree(home.folder)
    assert (await home.listed(), await home.read(str(uuid.uuid4()), 0)) == ([], [])


# Reading


async def test_claudes_terminal(claude):
    assert await claude.outline_of("Fail now.") == [
        *("> Read @notes.txt please.", "Answer one.", "> /groom Bay", "Answer two."),
        *("> !echo sh$((1+1))", "command: echo sh$((1+1))", "completed", "Seen it.", "context_compacted"),
        *("> After that.", "command: echo hi", "completed", "> And a steer.", "Answer three."),
        *("> Take long.", "command: sleep 60", "interrupted"),
        *("> In the background.", "command: sleep 1", "completed", "Started.", "It ended.", "> Fail now."),
    ]


async def test_claude_drops_a_rewound_start_and_keeps_what_it_summarised(claude):
    assert await claude.outline_of("A wrong end.") == [
        *("> First words.", "Answer one.", "> Second words.", "Answer two.", "context_compacted"),
        *("> Third words.", "Answer three.", "> A wrong end.", "Answer lost too."),
    ]


async def test_claudes_tools(claude):
    events = await claude.read(await claude.id_of("Use the tools."))
    assert outline(events) == [
        *("> Use the tools.", "First this.", f"edit: Write {PROJECT}/a.txt", "command: echo out; exit 3"),
        *(f"read: Read {PROJECT}/notes.txt", "completed", "failed", "completed", "command: touch denied", "denied"),
        *("subagent: Agent Try", "completed", "All done."),
    ]
    assert events[5].changes[0].diff.endswith("+one\n")
    assert (events[6].item_id, events[6].output, events[6].exit_code) == (events[3].item_id, "out", 3)


async def test_codexs_terminal(codex):
    assert await codex.outline_of("Fail now.") == [
        *("> First words.", "Answer one.", "> Second words.", "Answer two."),
        *("> !echo sh$((1+1))", "command: echo sh$((1+1))", "completed", "context_compacted"),
        *("> After that.", "> And a steer.", "Answer three.", "> Fail now."),
    ]


@pytest.mark.parametrize(
    ("last_prompt", "rest"), [("Use the tools.", []), ("Kept.", ["context_compacted", "> Kept.", "ok"])]
)
async def test_codexs_tools_in_both_formats(codex, last_prompt, rest):
    events = await codex.read(await codex.id_of(last_prompt))
    assert outline(events)[1:] == [
        *("First this.", "command: echo out; exit 3", "failed"),
        *(f"edit: Edit {PROJECT}/a.txt, {PROJECT}/gone.txt, {PROJECT}/old.txt", "completed"),
        *("mcp: docs: lookup", "completed", f"read: View {PROJECT}/horse.png", "completed"),
        *("search: Search the web oats", "completed", "All done.", *rest),
    ]
    assert (events[2].input["cwd"], events[3].output, events[3].exit_code) == (str(PROJECT), "out\n", 3)
    assert [(each.kind, each.diff.splitlines()[3]) for each in events[5].changes] == [
        *(("add", "+one"), ("delete", "-bye"), ("update", "-one"))
    ]
    assert events[7].output.startswith("bay means")


async def test_a_codex_fork_has_its_base_up_to_the_cut_even_when_that_is_archived(codex):
    fork, base = await codex.id_of("In the fork."), codex.file_of(await codex.id_of("Not in the fork."))
    whole = ["> Delegate.", "subagent: Subagent: spawnAgent", "completed", "ok", "> In the fork.", "ok"]
    assert outline(await codex.read(fork)) == whole
    (archive := codex.folder / "archived_sessions").mkdir()
    base = base.rename(archive / base.name)
    assert outline(await codex.read(fork)) == whole
    base.unlink()
    assert outline(await codex.read(fork)) == [*whole[-2:], "transcript_skipped"]


async def test_a_thread_that_the_agent_has_cleared_is_not_listed_or_read(codex):
    id = await codex.id_of("Fail now.")
    codex.config = codex.provider.cleared(codex.config, id)
    assert id not in [each.id for each in await codex.listed()]
    assert await codex.read(id) == []


async def test_after_any_time_come_just_the_turns_that_began_later(home):
    for transcript in await home.listed():
        events = await home.read(transcript.id)
        for prompt in prompts(events):
            assert await home.read(transcript.id, prompt.time - 0.0005) == events[events.index(prompt) :]
        assert await home.read(transcript.id, prompts(events)[-1].time) == []


async def test_a_fork_keeps_the_times_of_its_sources_turns(codex, claude):
    pairs = (codex, "Kept.", "In the old fork."), (claude, "Use the tools.", "In the fork.")
    for home, source, fork in pairs:
        ended = prompts(await home.read(await home.id_of(source)))[-1].time
        assert [each.text for each in prompts(await home.read(await home.id_of(fork), ended))] == [fork]


# Bad input


@pytest.mark.parametrize(
    "damage",
    [
        b'{"type": "user", "message": {"content": "cut sho',
        b'{"type": "of-a-later-release"}',
        b'{"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": "Hologram"}}}',
        b'{"type": "assistant", "message": 7}',
        json.dumps({"type": "compacted", "payload": "x" * 10**5}).encode(),
    ],
    ids=["cut", "unknown row", "unknown item", "other shape", "huge"],
)
async def test_a_bad_row_costs_only_itself_and_gives_one_notice(home, monkeypatch, damage):
    monkeypatch.setattr(json_lines, "MAX_ROW_BYTES", 10**5)
    id = await home.id_of("Fail now.")
    whole, lines = await home.read(id), home.file_of(id).read_bytes().splitlines()
    home.file_of(id).write_bytes(b"\n".join([*lines[:-9], damage, *lines[-9:], damage]))
    *events, notice = await home.read(id)
    assert (events, notice.code, notice.message[:6]) == (whole, "transcript_skipped", "2 rows")
    assert await home.read(id, prompts(whole)[-1].time) == []


async def test_a_lost_row_in_claudes_chain_of_parents_costs_only_itself(claude):
    id = await claude.id_of("Fail now.")
    whole, path = outline(await claude.read(id)), claude.file_of(id)
    path.write_text(path.read_text().replace('"Answer three."', "cut"))
    assert outline(await claude.read(id)) == [
        *(line for line in whole if line != "Answer three."),
        "transcript_skipped",
    ]


async def test_a_bom_crlf_and_blank_lines_change_nothing(home):
    id = await home.id_of("Use the tools.")
    whole, path = await home.read(id), home.file_of(id)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert await home.read(id) == whole
