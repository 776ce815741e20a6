"""Composes one provider's instructions from an agent's persona, include roots, skills and memory."""

import errno
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from hostler.platform.files import WritableFolders
from hostler.platform.paths import real_path
from hostler.protocol import Agent, ContextOmission, ContextPreviewResult, ContextSkill, ContextSource, HostlerError
from hostler.sdk import Context, Provider

from . import memory
from .document import Section, fit, render
from .files import MAX_FILE_BYTES, as_text, read, temporary_name
from .roots import find_roots, miscased, omission
from .skill_links import link_skills
from .skills import find_skills

_SKILLS_BRIEFING = "When a task matches one of these skills, read its file first and follow it."


def compose(home: Path, agent: Agent, provider: Provider[Any], records: Path) -> tuple[Context, list[ContextOmission]]:
    """Writes the context for one provider start. Also returns what is left out. `records` holds `memory/`."""
    composition, memory_dir = _Composition(home, agent, provider), records / "memory"
    try:
        if not composition.has_memory:
            memory_dir.mkdir(parents=True, exist_ok=True)
        link_skills(composition.skills_dir, composition.skills)
        _write(composition.document_path, composition.document.encode())
    except OSError as error:
        raise HostlerError.unwritable("Cannot write the instructions", error) from None
    context = Context(
        document=composition.document,
        document_path=composition.document_path,
        instruction_files=tuple(section.path for section in composition.by_reference if section.path),
        skills=tuple(composition.skills),
        skills_dir=composition.skills_dir,
        memory_dir=memory_dir,
        memory=composition.has_memory,
        directories=tuple(root.real for root in composition.roots if root.included),
        roots=tuple(root.path for root in composition.roots),
    )
    return context, composition.faults


def preview(home: Path, agent: Agent, provider: Provider[Any]) -> ContextPreviewResult:
    composition = _Composition(home, agent, provider)
    return ContextPreviewResult(
        document=composition.document,
        sources=[
            ContextSource(title=section.title, path=str(section.path) if section.path else None, bytes=section.size)
            for section in (*composition.sections, *composition.by_reference)
        ],
        skills=[
            ContextSkill(name=skill.name, description=skill.description, path=str(skill.folder / "SKILL.md"))
            for skill in composition.skills
        ],
        omitted=composition.faults + composition.unselected,
    )


class _Composition:
    def __init__(self, home: Path, agent: Agent, provider: Provider[Any]) -> None:
        self._spec = spec = provider.instructions
        folder, output = Path(agent.folder), home / "run" / agent.agent_id / provider.name
        self.document_path, self.skills_dir = output / spec.file_name, output / "skills"
        self.has_memory, memory_dir = agent.config.memory is not False, folder / "memory"
        self.faults: list[ContextOmission] = []
        self.unselected: list[ContextOmission] = []

        # An agent whose workspace contains the home cannot be isolated, so the symlinks there are trusted.
        workspace = Path(real_path(agent.config.workspace))
        writable = [] if Path(real_path(home)).is_relative_to(workspace) else [workspace]
        if self.has_memory:
            memory.scaffold(memory_dir, WritableFolders(writable))
        self._writable = WritableFolders([*writable, memory_dir])
        self.roots = find_roots(home, agent, self._writable, self.faults)
        self.skills = find_skills(self.roots, agent.config.skills, self._writable, self.faults, self.unselected)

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
        ]
        if self.has_memory:
            sections.append(self._section("Memory", memory.briefing(memory_dir), None, droppable=False))
            sections += self._file("Memory index", memory_dir / "index.md")
        self.sections, dropped = fit(sections, spec.byte_cap, spec.escape)
        self.document = render(self.sections)
        reason = f"Omitted for size: {provider.title} takes {spec.byte_cap} bytes of instructions."
        self.faults += [ContextOmission(title=each.title, path=str(each.path), reason=reason) for each in dropped]

    def _section(self, title: str, body: str, path: Path | None, *, droppable: bool = True) -> Section:
        return Section(title, self._spec.escape(f"# {title}\n\n{body}"), path, droppable)

    def _file(self, title: str, path: Path, *, droppable: bool = True) -> list[Section]:
        """A section for the file, or none if it is missing, empty or unreadable."""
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
        listed = "\n".join(f"- {each.name}: {each.description} ({each.folder / 'SKILL.md'})" for each in self.skills)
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
