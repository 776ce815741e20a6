"""Finds and reads the transcripts in `projects/FOLDER/ID.jsonl`. Everything here blocks."""

import re
from collections.abc import Generator
from pathlib import Path

from hostler import protocol as p
from hostler.sdk import (
    JsonLines,
    PastEvent,
    PastPrompt,
    Transcript,
    TranscriptPage,
    TranscriptQuery,
    entries_of,
    is_uuid,
    open_json_lines,
    page_of_files,
    seconds_of,
)

from .config import ClaudeConfig
from .disk import config_dir
from .frames import Json
from .past import Past

_FOLDER_CHARS = 200
"""Claude cuts a longer name, and adds a hash."""
_TITLE_BYTES = 32 * 1024
"""Claude repeats the title, so that it stays near the end."""


def page(query: TranscriptQuery[ClaudeConfig], cursor: str | None) -> TranscriptPage:
    def describe(path: Path) -> Transcript | None:
        transcript = _describe(path) if is_uuid(path.stem) else None
        # The folders a-b and a/b share a project folder.
        return transcript if transcript and query.workspace in (None, transcript.workspace) else None

    folders = entries_of(config_dir(query.env) / "projects")
    if query.workspace:
        name = _folder_name(query.workspace)
        folders = [folder for folder in folders if folder.name[:_FOLDER_CHARS] == name]
    files = (file for folder in folders for file in entries_of(folder.path) if file.name.endswith(".jsonl"))
    return page_of_files(files, cursor, describe)


def find(query: TranscriptQuery[ClaudeConfig], id: str) -> Transcript | None:
    return _describe(path) if (path := _path_of(query, id)) else None


def events(query: TranscriptQuery[ClaudeConfig], id: str, after: float | None) -> Generator[PastEvent, None, None]:
    if not (path := _path_of(query, id)):
        return
    with open_json_lines(path) as file:
        start = 0 if after is None else file.start_after(after, _time_of)
        past, rewound, is_wanted = Past(), _rewound(file, start), after is None
        for offset, row in file.rows(start):
            while rewound and offset >= rewound[-1].stop:
                rewound.pop()
            if rewound and offset in rewound[-1]:
                continue
            if (found := past.feed(row)) is None:
                file.skip(offset)
            for event in found or ():
                if isinstance(event, PastPrompt):
                    is_wanted = after is None or (event.time or 0) > after
                if is_wanted:
                    yield event
        if is_wanted:
            yield from file.notices()


def _time_of(row: Json) -> float | None:
    """An attachment can be older than the prompt before it."""
    return None if row.get("type") == "attachment" else seconds_of(row.get("timestamp"))


def _rewound(file: JsonLines, start: int) -> list[range]:
    """The offsets of what the user took back, last first. Each row names its parent, and the last row is live."""
    rewound = []
    parent: str | None = None  # While it is None, the next row is taken to be on the live branch.
    end, has_prompt, skipped = file.size, False, file.skipped_backwards
    for offset, row in file.rows_backwards(start):
        if file.skipped_backwards > skipped and not has_prompt:
            parent = None  # It may be the row that could not be read.
        skipped = file.skipped_backwards
        if not isinstance(uuid := row.get("uuid"), str) or row.get("isSidechain"):
            continue
        if parent in (None, uuid):
            # Without a prompt, the rows that were passed over are the results of tools that ran side by side.
            if has_prompt:
                rewound.append(range(offset + 1, end))
            end, has_prompt = offset, False
            parent = _parent_of(row)
        elif not has_prompt:
            has_prompt = any(isinstance(event, PastPrompt) for event in Past().feed(row) or ())
    # A parent that is nowhere in the file is no sign of a rewind.
    if has_prompt and (start or parent == ""):
        rewound.append(range(end))
    return rewound


def _parent_of(row: Json) -> str | None:
    """Empty for the first row of a conversation. None if the row does not say."""
    match row:
        case {"parentUuid": str(parent)}:
            return parent
        case {"compactMetadata": {"messagesSummarized": _}}:
            return None  # "Summarize from here" names the row before the turns that it sums up.
        case {"logicalParentUuid": str(parent)}:
            return parent
        case {"parentUuid": None} if row.get("subtype") != "compact_boundary":
            return ""
    return None


def _path_of(query: TranscriptQuery[ClaudeConfig], id: str) -> Path | None:
    if not is_uuid(id):
        return None
    projects, name = config_dir(query.env) / "projects", f"{id.lower()}.jsonl"
    if query.workspace and (expected := projects / _folder_name(query.workspace) / name).is_file():
        return expected
    paths = (Path(folder.path, name) for folder in entries_of(projects))
    return max(filter(Path.is_file, paths), key=lambda path: path.stat().st_mtime, default=None)


def _folder_name(workspace: Path) -> str:
    # JavaScript counts a character beyond U+FFFF as two.
    return re.sub("[^A-Za-z0-9]", lambda found: "--" if found[0] > "\uffff" else "-", str(workspace))[:_FOLDER_CHARS]


def _describe(path: Path) -> Transcript | None:
    """None if nothing was said in it."""
    with open_json_lines(path) as file:
        past, workspace, prompt, has_answer = Past(), None, None, False
        for _, row in file.rows():
            if workspace is None and isinstance(cwd := row.get("cwd"), str) and Path(cwd).is_absolute():
                workspace = Path(cwd)
            for event in past.feed(row) or ():
                has_answer |= isinstance(event, p.MessageCompleted)
                prompt = event.text if isinstance(event, PastPrompt) else prompt
            if prompt and workspace:
                break
        if not workspace or not (prompt or has_answer):
            return None
        return Transcript(id=path.stem, title=_title(file) or prompt, workspace=workspace, updated_at=file.modified_at)


def _title(file: JsonLines) -> str | None:
    """The user's name for the conversation, or else the model's."""
    generated = None
    for _, row in file.rows_backwards(file.size - _TITLE_BYTES):
        match row:
            case {"type": "custom-title", "customTitle": str(title)}:
                return title
            case {"type": "ai-title", "aiTitle": str(title)}:
                generated = generated or title
    return generated
