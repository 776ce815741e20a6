"""From a turn's input to the prompt that a provider gets."""

import codecs
import io
import os
from collections.abc import Sequence
from pathlib import Path

from hostler import protocol as p
from hostler.sdk import Prompt, lines_of
from hostler.text import fenced, text_of

from .folders import SessionFolders
from .spec import LaunchSpec

_MAX_FILE_BYTES = 16 * 1024 * 1024


def prompt_of(input: Sequence[p.Input], spec: LaunchSpec, *, accepted: bool = True) -> Prompt:
    """Raises HostlerError for input that this provider cannot be given."""
    attach = _attachment_or_its_name if accepted else _attachment
    attachments, room = [], p.MAX_MESSAGE_BYTES
    for file in (part for part in input if isinstance(part, p.FileInput)):
        attachments.append(attach(file, spec))
        room -= len(attachments[-1])
        if room < 0:
            raise p.HostlerError("too_large", f"Together the attachments are over {p.MAX_MESSAGE_BYTES} characters.")
    prompt = Prompt(
        text_of(input),
        images=[part for part in input if isinstance(part, p.ImageInput)],
        preamble="\n\n".join(attachments),
    )
    provider = spec.provider
    if prompt.images and not provider.capabilities.images:
        raise p.HostlerError("unsupported", f"{provider.title} does not take images.")
    if provider.max_prompt_chars and (length := len(prompt.joined)) > provider.max_prompt_chars:
        message = f"The prompt has {length} characters, and {provider.title} takes {provider.max_prompt_chars}."
        raise p.HostlerError("too_large", f"{message} Put the text in a file and name that.")
    return prompt


def _attachment_or_its_name(part: p.FileInput, spec: LaunchSpec) -> str:
    """The agent itself may have moved the file since the prompt was accepted."""
    try:
        return _attachment(part, spec)
    except p.HostlerError as error:
        return f"The user attached {part.path}, which has changed since. {error.message}"


def _attachment(part: p.FileInput, spec: LaunchSpec) -> str:
    text = read_file(spec.workspace / part.path, spec) if part.text is None else part.text
    name = part.path
    if spec.session.worktree and Path(name).is_relative_to(spec.real_workspace):
        name = str(Path(name).relative_to(spec.real_workspace))  # Or the agent would edit the user's own file.
    source = name if part.text is None else f"{name} (as it is in their editor, perhaps unsaved)"
    if text is None or "\0" in text:
        return f"The user attached {source}, which is not text."
    if part.range:
        first, last, lines = part.range.start_line, part.range.end_line, lines_of(text)
        if first > len(lines) + 1:
            raise p.HostlerError("not_found", f"{part.path} has {len(lines)} lines, so there is no line {first}.")
        text, source = "".join(lines[first - 1 : last]), f"lines {first}-{last} of {source}"
    return f"The user attached {source}:\n{fenced(text)}"


def read_file(path: Path, spec: LaunchSpec) -> str | None:
    """None for a binary file."""
    try:
        if not path.is_file():
            raise p.HostlerError("not_found", f"Cannot attach {path}: it is not a file.")
        # Another session of the agent may have made symlinks in the real workspace.
        folders = SessionFolders(spec.home, spec.agent, spec.session)
        writable = folders.sandbox_folders(spec.workspace, spec.real_workspace)
        with writable.open_without_escape(path) if spec.isolation else path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > _MAX_FILE_BYTES:
                raise p.HostlerError("too_large", f"Cannot attach {path}: it is over {_MAX_FILE_BYTES} bytes.")
            data = file.read()
        if b"\0" in data and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return None
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        message = f"Cannot attach {path}: it is not UTF-8. Save it as UTF-8, or paste its text."
        raise p.HostlerError("unsupported", message) from None
    except OSError as error:
        raise p.HostlerError("not_found", f"Cannot attach {path}: {error.strerror}.") from None
