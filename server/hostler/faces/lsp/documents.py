"""The editor's open documents and folders, and a selection in them as a turn's input."""

import os
from codecs import BOM_UTF8
from collections.abc import Sequence
from enum import Enum
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec, ServerTextPosition, TextDocument, Workspace

from hostler import protocol as p
from hostler.api import lines_of

from ..errors import invalid_params


class _Codec(PositionCodec):
    def position_from_client_units(self, lines: Sequence[str], position: types.Position) -> ServerTextPosition:
        """A column past a line's end means its end. pygls would take in the line break, or drop a last character."""
        if position.line < len(lines):
            width = self.client_num_units(lines[position.line].rstrip("\r\n"))
            position = types.Position(position.line, min(position.character, width))
        return super().position_from_client_units(lines, position)


class _Document(TextDocument):
    @property
    def lines(self) -> Sequence[str]:
        return lines_of(self.source)


class Documents(Workspace):
    def __init__(self, folders: Sequence[types.WorkspaceFolder], encoding: str) -> None:
        super().__init__(None, workspace_folders=folders, position_encoding=encoding)
        self._codec = _Codec(encoding)
        self._last_folder: str | None = None

    def _create_text_document(
        self, doc_uri: str, source: str | None = None, version: int | None = None, language_id: str | None = None
    ) -> TextDocument:
        return _Document(doc_uri, source, version, language_id, position_codec=self._codec)

    def is_open(self, uri: str) -> bool:
        return self.get_text_document(uri).version is not None

    def folder_of(self, uri: str | None) -> str:
        """The innermost folder that holds the document. For one outside them all, the folder used last."""
        folders = [path for folder in self.folders.values() if (path := path_of(folder.uri))]
        path = path_of(uri) if uri else None
        if holders := [folder for folder in folders if path and Path(path).is_relative_to(folder)]:
            self._last_folder = max(holders, key=len)
        elif folders and self._last_folder not in folders:
            self._last_folder = folders[0]
        elif path and not folders and not Path(path).is_relative_to(self._last_folder or os.devnull):
            self._last_folder = _folder_around(Path(path))
        return self._last_folder or str(Path.cwd())

    def attach(self, uri: str, range: types.Range | None, diagnostics: list[types.Diagnostic]) -> list[p.Input]:
        """All of it goes as attachments, since a CLI may act on an `@path` or a command in the prompt's own text."""
        path = path_of(uri)
        name = path or ("untitled" if uri.startswith("file:") else uri)
        lines = lines_in(range) if range else None
        parts: list[p.Input]
        if self.is_open(uri):
            document = self.get_text_document(uri)
            if lines:
                last = max(len(document.lines), 1)
                lines = p.LineRange(start_line=min(lines.start_line, last), end_line=min(lines.end_line, last))
            parts = [p.FileInput(path=name, text=document.source, range=lines)]
            if lines and lines.end_line - lines.start_line + 1 < last and not _is_saved(path, document.source):
                parts.append(p.FileInput(path=name, text=document.source))
            if range and lines and (selected := document.text_in_client_range(range)):
                whole = "".join(document.lines[lines.start_line - 1 : lines.end_line])
                if selected.strip() != whole.strip():
                    parts.append(p.FileInput(path=f"{name} (selection)", text=selected))
        elif path:
            parts = [p.FileInput(path=path, range=lines)]
        else:
            raise invalid_params(f"{uri:.300} is neither open nor a file.")
        if diagnostics:
            parts.append(p.FileInput(path=f"{name} (diagnostics)", text="\n".join(map(_describe, diagnostics))))
        return parts


def _folder_around(file: Path) -> str:
    """For an editor that names no folder. It may have been started in the project, but also in / or the user's home."""
    here = Path.cwd()
    return str(here if file.is_relative_to(here) and not Path.home().is_relative_to(here) else file.parent)


def path_of(uri: str) -> str | None:
    """Neovim calls an unnamed buffer `file://`."""
    path = to_fs_path(uri)
    return os.path.normpath(path) if path and "\0" not in path else None


def lines_in(range: types.Range) -> p.LineRange:
    """A range that ends at the start of a line has none of that line."""
    last = range.end.line + (range.end.character > 0)
    return p.LineRange(start_line=range.start.line + 1, end_line=max(last, range.start.line + 1))


def touching(diagnostics: Sequence[types.Diagnostic], range: types.Range | None) -> list[types.Diagnostic]:
    """By lines alone: another server's columns may be in another encoding."""
    if range is None:
        return list(diagnostics)
    ours = lines_in(range)
    spans = ((diagnostic, lines_in(diagnostic.range)) for diagnostic in diagnostics)
    return [one for one, span in spans if span.start_line <= ours.end_line and ours.start_line <= span.end_line]


def _describe(diagnostic: types.Diagnostic) -> str:
    severity = diagnostic.severity.name.lower() if isinstance(diagnostic.severity, Enum) else "problem"
    origin = " ".join(str(part) for part in (diagnostic.source, diagnostic.code) if part is not None)
    description = f"line {diagnostic.range.start.line + 1}: {severity}: {diagnostic.message}"
    return f"{description} ({origin})" if origin else description


def _is_saved(path: str | None, text: str) -> bool:
    """A saved buffer need not be attached whole, because the agent can read the file."""
    data = text.encode()
    try:
        if path is None or Path(path).stat().st_size not in (len(data), len(BOM_UTF8) + len(data)):
            return False
        return Path(path).read_bytes() in (data, BOM_UTF8 + data)  # Editors keep a BOM out of the buffer.
    except OSError:
        return False
