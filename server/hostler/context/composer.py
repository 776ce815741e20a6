"""Composes one provider's instructions from an agent's persona, include roots, skills and memory."""

import errno
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from hostler.platform.files import WritableFolders
from hostler.protocol import Agent, ContextOmission, ContextPreviewResult, ContextSkill, ContextSource, HostlerError
from hostler.sdk import Context, Provider

from . import memory
from .document import Section, fit, render
from .files import MAX_FILE_BYTES, as_text, read, temporary_name
from .roots import find_roots, miscased, omission
from .skill_links import link_skills
from .skills import find_skills

_SKILLS_BRIEFING = "When a task matches one of these skills, read its file first and follow it."


def compose(home: Path, agent: Agent, provider: Provider[Any]) -> tuple[Context, list[ContextOmission]]:
    """What a start is given, and what it should have been given but is not."""
    made = _Composition(home, agent, provider)
    try:
        link_skills(made.skills_dir, made.skills)
        _write(made.document_path, made.document.encode())
    except OSError as error:
        raise HostlerError.unwritable("Cannot write the instructions", error) from None
    context = Context(
        document=made.document,
        document_path=made.document_path,
        instruction_files=tuple(section.path for section in made.by_reference if section.path),
        skills=tuple(made.skills),
        skills_dir=made.skills_dir,
        memory_dir=made.memory_dir,
        directories=tuple(root.real for root in made.roots if root.included),
        roots=tuple(root.path for root in made.roots),
    )
    return context, made.faults


def preview(home: Path, agent: Agent, provider: Provider[Any]) -> ContextPreviewResult:
    made = _Composition(home, agent, provider)
    return ContextPreviewResult(
        document=made.document,
        sources=[
            ContextSource(title=section.title, path=str(section.path) if section.path else None, bytes=section.size)
            for section in (*made.sections, *made.by_reference)
        ],
        skills=[
            ContextSkill(name=skill.name, description=skill.description, path=str(skill.folder / "SKILL.md"))
            for skill in made.skills
        ],
        omitted=made.faults + made.passed_over,
    )


class _Composition:
    def __init__(self, home: Path, agent: Agent, provider: Provider[Any]) -> None:
        self._spec = spec = provider.instructions
        folder, output = Path(agent.folder), home / "run" / agent.agent_id / provider.name
        self.document_path, self.skills_dir = output / spec.file_name, output / "skills"
        self.memory_dir = folder / "memory"
        self.faults: list[ContextOmission] = []
        self.passed_over: list[ContextOmission] = []

        # A workspace around the home is never isolated, and the links in the home are then the user's own.
        workspace = Path(os.path.realpath(agent.config.workspace))
        writable = [] if home.resolve().is_relative_to(workspace) else [workspace]
        memory.scaffold(self.memory_dir, WritableFolders(writable))
        self._writable = WritableFolders([*writable, self.memory_dir])
        self.roots = find_roots(home, agent, self._writable, self.faults)
        self.skills = find_skills(self.roots, agent.config.skills, self._writable, self.faults, self.passed_over)

        instructions = [section for root in self.roots for section in self._file(root.title, root.path / "AGENTS.md")]
        self.by_reference: list[Section] = []
        if provider.capabilities.owns_instructions:
            self.by_reference = [section for section in instructions if section.text]
            instructions = [section for section in instructions if not section.text]
        sections = [
            *self._file("Persona", folder / "instructions.prepend.md", droppable=False),
            *(
                Section(block.strip().partition("\n")[0].lstrip("# "), block.strip(), None, False)
                for block in spec.blocks
            ),
            *instructions,
            *self._skill_list(),
            self._section("Memory", memory.briefing(self.memory_dir), None, droppable=False),
            *self._file("Memory index", self.memory_dir / "index.md"),
        ]
        self.sections, dropped = fit(sections, spec.byte_cap, spec.escape)
        self.document = render(self.sections)
        reason = f"Omitted for size: {provider.title} takes {spec.byte_cap} bytes of instructions."
        self.faults += [ContextOmission(title=each.title, path=str(each.path), reason=reason) for each in dropped]

    def _section(self, title: str, body: str, path: Path | None, *, droppable: bool = True) -> Section:
        return Section(title, self._spec.escape(f"# {title}\n\n{body}"), path, droppable)

    def _file(self, title: str, path: Path, *, droppable: bool = True) -> list[Section]:
        """Its section, or none if it is missing, empty or unreadable."""
        # Twice the cap, because a file with CRLF line ends shrinks.
        limit = 2 * self._spec.byte_cap if droppable else MAX_FILE_BYTES
        try:
            body = as_text(read(path, self._writable, limit))
        except OSError as error:
            if error.errno == errno.EFBIG and droppable:
                return [Section(title, None, path)]
            if error.errno != errno.ENOENT or os.path.lexists(path):
                self.faults.append(omission(title, path, error))
            else:
                self.faults += miscased(title, path)
            return []
        if "\N{REPLACEMENT CHARACTER}" in body:
            self.faults.append(omission(title, path, OSError(0, "Some characters are lost. Save it as UTF-8")))
        return [self._section(title, body, path, droppable=droppable)] if body else []

    def _skill_list(self) -> list[Section]:
        if not (self._spec.lists_skills and self.skills):
            return []
        listed = "\n".join(f"- {each.name}: {each.description} ({each.folder}/SKILL.md)" for each in self.skills)
        return [self._section("Skills", f"{_SKILLS_BRIEFING}\n\n{listed}", self.skills_dir)]


def _write(path: Path, data: bytes) -> None:
    with suppress(FileNotFoundError):
        if path.lstat().st_size == len(data) and path.read_bytes() == data:
            return
    draft = path.with_name(temporary_name())
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
