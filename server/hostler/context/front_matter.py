"""The front matter of a SKILL.md, which in many skills is not valid YAML. No I/O."""

import json
import re
from contextlib import suppress

from .files import printable

_BLOCK = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_ENTRY = re.compile(r"^(\w[\w-]*)[ \t]*:(.*(?:\n(?:[ \t-].*)?)*)$", re.MULTILINE)
_BLOCK_MARK = re.compile(r"[|>][-+\d]*[ \t]*(?:#.*)?\n")
_QUOTED = re.compile(r""""(?:[^"\\]|\\["\\nt])*"|'(?:[^']|'')*'""")
_PLAIN = re.compile(r"[^\W\d](?:(?!:\s|:$|\s#).)*", re.DOTALL)
_OTHER_YAML = re.compile(r"\n(?s:.*)|(?:[\w.+/-]*|\[[^][]*\]|\{[^{}]*\})(?:[ \t]+#.*)?")
"""A nested block, a word or number, or a flat list or map."""


class FrontMatter:
    def __init__(self, text: str) -> None:
        """Raises ValueError if `text` does not start with front matter that has a description."""
        if not (block := _BLOCK.match(text)):
            raise ValueError("It has no front matter. Start it with a name and a description between two `---` lines")
        self._end = block.end()
        self._entries: dict[str, str] = dict(_ENTRY.findall(block[1]))
        described = next((value for key, value in self._entries.items() if key.lower() == "description"), "")
        self.description = _text(described)
        if not self.description:
            raise ValueError("Its front matter has no description")

    def is_valid(self, name: str) -> bool:
        """Whether any YAML parser would read it, and find this name and the same description."""
        named, described = (self._entries.get(key, "") for key in ("name", "description"))
        return (
            _is_text(named)
            and _text(named) == name
            and _is_text(described)
            and all(map(_is_yaml, self._entries.values()))
        )

    def repair(self, text: str, name: str) -> str:
        """The file's whole `text`, with valid front matter."""
        entries = {"name": _quoted(name), "description": _quoted(self.description)}
        for key, value in self._entries.items():
            if key.lower() not in ("name", "description"):
                entries[key] = value.rstrip() if _is_yaml(value) else _quoted(_text(value))
        return "---\n" + "".join(f"{key}:{value}\n" for key, value in entries.items()) + f"---{text[self._end :]}\n"


def _is_text(value: str) -> bool:
    bare = value.strip()
    return value[:1].isspace() and bool(_PLAIN.fullmatch(bare) or _QUOTED.fullmatch(bare) or _BLOCK_MARK.match(bare))


def _is_yaml(value: str) -> bool:
    return _is_text(value) or bool(not value[:1].strip() and _OTHER_YAML.fullmatch(value.rstrip().lstrip(" \t")))


def _quoted(text: str) -> str:
    return " " + json.dumps(text, ensure_ascii=False)


def _text(value: str) -> str:
    """The text of a YAML scalar, on one line."""
    mark = _BLOCK_MARK.match(bare := value.lstrip(" \t"))
    return " ".join((bare[mark.end() :] if mark else _unquoted(bare.strip())).split())


def _unquoted(value: str) -> str:
    quote, inner = value[:1], value[1:-1]
    if quote not in ("'", '"'):
        return value
    if value.endswith(quote) and quote not in inner and "\\" not in inner:
        return inner
    import yaml

    with suppress(yaml.YAMLError, RecursionError, ValueError):
        if isinstance(text := yaml.load(value, yaml.BaseLoader), str):
            return printable(text).replace("\0", "")
    return value
