"""The conversation archive: one Markdown file for each session, for people and agents to read."""

import shutil
from pathlib import Path
from typing import BinaryIO

from hostler.sdk import Exchange


def archive_path(folder: Path, session_id: str) -> Path:
    return folder / "conversations" / f"{session_id}.md"


def archive(folder: Path, exchange: Exchange) -> None:
    facts = {
        "turn": exchange.turn_id,
        "provider": exchange.provider,
        "continuation": exchange.continuation,
        "status": exchange.status,
    }
    listed = "".join(f"- {name}: {value}\n" for name, value in facts.items() if value)
    text = f"# {exchange.time}\n\n{listed}\n## Prompt\n\n{exchange.prompt}\n\n## Result\n\n{exchange.result}\n\n"
    path = archive_path(folder, exchange.session_id)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(text.encode(errors="replace"))


def keep_transcript(folder: Path, session_id: str, name: str, transcript: BinaryIO) -> Path:
    """Copies a CLI's own transcript into the archive."""
    kept = folder / "conversations" / f"{session_id}.transcript-{name}"
    kept.parent.mkdir(parents=True, exist_ok=True)
    with kept.open("wb") as file:
        shutil.copyfileobj(transcript, file)
    return kept


def unowned_transcripts(folder: Path) -> set[Path]:
    """The first release kept these without a session's id. Only a `context_rotated` notice tells whose they are."""
    return set((folder / "conversations").glob("transcript-*"))


def remove_from_archive(folder: Path, session_id: str) -> None:
    for file in (folder / "conversations").glob(f"{session_id}.*"):
        file.unlink()
