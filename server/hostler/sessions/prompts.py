"""From a turn's input to the prompt that a provider gets."""

import io
import os
import re
from collections.abc import Sequence
from pathlib import Path

from hostler import protocol as p
from hostler.isolation import open_unplanted, state_folder
from hostler.sdk import Prompt, lines_of

from .plans import Plan

_MAX_FILE_BYTES = 16 * 1024 * 1024


def text_of(input: Sequence[p.Input]) -> str:
    return "\n".join(part.text for part in input if isinstance(part, p.TextInput))


def summary_of(input: Sequence[p.Input]) -> str:
    """The text, and a line for each attachment."""
    files = [f"[attached: {part.path}]" for part in input if isinstance(part, p.FileInput)]
    images = ["[attached: an image]" for part in input if isinstance(part, p.ImageInput)]
    return "\n".join(filter(None, [text_of(input), *files, *images]))


def is_clear(input: Sequence[p.Input]) -> bool:
    return len(input) == 1 and text_of(input).strip() == "/clear"


def fenced(text: str) -> str:
    """Quotes text so that nothing in it can end the quote."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text.removesuffix(chr(10))}\n{fence}"


def prompt_of(input: Sequence[p.Input], plan: Plan, *, accepted: bool = True) -> Prompt:
    """Raises HostlerError for input that this provider cannot be given."""
    attach = _attachment_or_its_name if accepted else _attachment
    attachments, room = [], p.MAX_MESSAGE_BYTES
    for file in (part for part in input if isinstance(part, p.FileInput)):
        attachments.append(attach(file, plan))
        if (room := room - len(attachments[-1])) < 0:
            raise p.HostlerError("too_large", f"Together the attachments are over {p.MAX_MESSAGE_BYTES} characters.")
    prompt = Prompt(
        text_of(input),
        images=[part for part in input if isinstance(part, p.ImageInput)],
        preamble="\n\n".join(attachments),
    )
    provider = plan.provider
    if prompt.images and not provider.capabilities.images:
        raise p.HostlerError("unsupported", f"{provider.title} does not take images.")
    if provider.max_prompt_chars and (length := len(prompt.joined)) > provider.max_prompt_chars:
        message = f"The prompt has {length} characters, and {provider.title} takes {provider.max_prompt_chars}."
        raise p.HostlerError("too_large", f"{message} Put the text in a file and name that.")
    return prompt


def _attachment_or_its_name(part: p.FileInput, plan: Plan) -> str:
    """The agent itself may have moved the file since the prompt was accepted."""
    try:
        return _attachment(part, plan)
    except p.HostlerError as error:
        return f"The user attached {part.path}, which has changed since. {error.message}"


def _attachment(part: p.FileInput, plan: Plan) -> str:
    text = _read(plan.workspace / part.path, plan) if part.text is None else part.text
    source = part.path if part.text is None else f"{part.path} (as it is in their editor, perhaps unsaved)"
    if "\0" in text:
        return f"The user attached {source}, which is not text."
    if part.range:
        first, last, lines = part.range.start_line, part.range.end_line, lines_of(text)
        if first > len(lines) + 1:
            raise p.HostlerError("not_found", f"{part.path} has {len(lines)} lines, so there is no line {first}.")
        text, source = "".join(lines[first - 1 : last]), f"lines {first}-{last} of {source}"
    return f"The user attached {source}:\n{fenced(text)}"


def _read(path: Path, plan: Plan) -> str:
    try:
        if not path.is_file():
            raise p.HostlerError("not_found", f"Cannot attach {path}: it is not a file.")
        writable = (plan.workspace, Path(plan.agent.folder, "memory"), state_folder(plan.home, plan.agent.agent_id))
        with open_unplanted(path, writable) if plan.isolation else path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > _MAX_FILE_BYTES:
                raise p.HostlerError("too_large", f"Cannot attach {path}: it is over {_MAX_FILE_BYTES} bytes.")
            return io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace").read()
    except OSError as error:
        raise p.HostlerError("not_found", f"Cannot attach {path}: {error.strerror}.") from None
