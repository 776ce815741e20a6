"""What an agent is told and what it keeps: instructions, skills, memory and the conversation archive."""

from .archive import archive, archive_path, keep_transcript, remove_from_archive, unowned_transcripts
from .composer import compose, preview

__all__ = [
    "archive",
    "archive_path",
    "compose",
    "keep_transcript",
    "preview",
    "remove_from_archive",
    "unowned_transcripts",
]
