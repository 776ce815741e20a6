"""Splits shell text into commands and redirections, with tree-sitter's grammar of bash.

That grammar is made for editors and forgives much. Whatever is not plainly what bash would read is `Unknown`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Literal

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from .actions import Unknown, Word

_MAX_BYTES = 64 * 1024
_MAX_NODES = 3000
_GROUPS = {"program", "list", "pipeline", "subshell", "compound_statement", "negated_command", "redirected_statement"}
_GROUPS |= {"if_statement", "elif_clause", "else_clause", "while_statement", "do_group"}
_PUNCTUATION = {"&&", "||", "|", "|&", ";", "&", "(", ")", "{", "}", "!"}
_PUNCTUATION |= {"if", "then", "elif", "else", "fi", "while", "until", "do", "done"}
_RESERVED = _PUNCTUATION | {"case", "coproc", "esac", "for", "function", "in", "select", "[[", "]]"}
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_VARIABLE = r"\$(?:\w+|\{\w+(?::?-[\w./-]*)?\}|[?@#*$!])"
_PIECE = re.compile(
    rf"""(?P<bare>[^\s'"\\$`()<>|&;\x00-\x1f]+) | \\(?P<escaped>[^\n]) | '(?P<single>[^']*)' | (?P<variable>{_VARIABLE})
    | "(?P<double>(?:[^"\\$`]|\\[^\n]|{_VARIABLE}|\$(?=["\s|/)]))*+)" """,
    re.VERBOSE | re.ASCII,
)
_EXPANDED = re.compile(r"[*?[]|^[^{]*+\{.*(,|\.\.)|^=|[=:]~", re.DOTALL)
_REDIRECT = re.compile(r"\d*(?P<operator>>>|>\||[<>]&?)|&>>?")
_HEREDOC = re.compile(r"<<(?P<tabs>-?) *(?P<quote>['\"]?)(?P<end>\w+)(?P=quote)(?=\s)", re.ASCII)


@dataclass(frozen=True)
class Command:
    words: tuple[Word, ...]
    assignments: int
    """How many of the first words set variables."""
    in_loop: bool


@dataclass(frozen=True)
class Redirect:
    type: Literal["read", "edit"]
    path: Word


Part = Command | Redirect | Unknown
_UNPARSED = Unknown("it uses shell syntax that the rules cannot follow")


def parse(text: str, home: str) -> list[Part]:
    """The parts in the order of the text. `home` is what `~` stands for."""
    source = text.encode(errors="replace")
    if len(source) > _MAX_BYTES or re.search(rb"[\x00-\x08\x0b-\x1f]", source):
        return [_UNPARSED]
    root = Parser(_bash()).parse(source).root_node
    if root.descendant_count > _MAX_NODES:
        return [_UNPARSED]
    try:
        parts = list(_Reader(source, home).statement(root, in_loop=False))
    except RecursionError:
        return [_UNPARSED]
    is_whole = not source[: root.start_byte].strip() and not source[root.end_byte :].strip()
    return parts if is_whole and not root.has_error else [*parts, _UNPARSED]


@cache
def _bash() -> Language:
    return Language(tree_sitter_bash.language())


class _Reader:
    def __init__(self, source: bytes, home: str) -> None:
        self._source = source
        self._home = home

    def statement(self, node: Node, in_loop: bool) -> Iterator[Part]:
        if node.type in _GROUPS:
            yield from self._check_gaps(node.children, r"[ \t\n]*")
            for child in node.children:
                yield from self.statement(child, in_loop or node.type == "while_statement")
        elif node.type in ("command", "variable_assignment", "variable_assignments"):
            yield from self._command(node, in_loop)
        elif node.type == "for_statement":
            yield from self._for(node)
        elif node.type == "file_redirect":
            yield from self._redirect(node, in_loop)
        elif node.type == "heredoc_redirect":
            yield from self._heredoc(node, in_loop)
        elif node.type == "herestring_redirect":
            yield from self._check_word(node.children[-1], in_loop)
        elif node.type == "comment":
            if node.start_byte and self._text(node.start_byte - 1, node.start_byte) not in " \t\n":
                yield _UNPARSED
        elif node.type not in _PUNCTUATION:
            yield _UNPARSED
            # A deny rule still holds for the commands that can be seen in it.
            for child in node.named_children:
                yield from self.statement(child, in_loop)

    def _command(self, node: Node, in_loop: bool) -> Iterator[Part]:
        children = [node] if node.type == "variable_assignment" else node.children
        word_nodes = [child for child in children if not child.type.endswith("_redirect")]
        yield from self._check_gaps(children, r"[ \t]+(\\\n[ \t]*)*")
        for child in children:
            read = self.statement if child.type.endswith("_redirect") else self._check_word
            yield from read(child, in_loop)
        texts = [self._word_text(child) for child in word_nodes]
        assignments = next((at for at, text in enumerate(texts) if not re.match(r"[A-Za-z_]\w*\+?=", text)), len(texts))
        following = self._text(node.end_byte, node.end_byte + 1)
        # A number before a redirection is a descriptor, and a `{name}` there is a variable that gets one.
        is_descriptor = following in ("<", ">") and re.fullmatch(r"\d+|\{.*\}", texts[-1] if texts else "")
        if is_descriptor or following not in " \t\n;&|<>)`" or _RESERVED.intersection(texts[assignments:][:1]):
            yield _UNPARSED
        # Bash evaluates the value of some variables, and of any variable that is used as a number or an index.
        if any(re.search(r"\$\(|`", text) for text in texts[:assignments]):
            yield _UNPARSED
        yield Command(tuple(map(self._value, texts)), assignments, in_loop)

    def _for(self, node: Node) -> Iterator[Part]:
        keyword, body = node.children[0], node.children[-1]
        yield from self._check_gaps(node.children, r"[ \t\n]*")
        for value in node.children_by_field_name("value"):
            yield from self._check_word(value, in_loop=True)
        yield Command((None,), assignments=1, in_loop=True) if keyword.type == "for" else _UNPARSED
        yield from self.statement(body, in_loop=True)

    def _redirect(self, node: Node, in_loop: bool) -> Iterator[Part]:
        targets = node.children_by_field_name("destination")
        for target in targets:
            yield from self._check_word(target, in_loop)
        # The grammar takes a command's later arguments for more targets.
        start = _REDIRECT.fullmatch(self._text(node.start_byte, targets[0].start_byte).rstrip(" ")) if targets else None
        if not start or len(targets) > 1 or self._text(node.end_byte, node.end_byte + 1) not in " \t\n;&|<>)`":
            yield _UNPARSED
        if start:
            operator, path = start["operator"] or ">", self._value(self._word_text(targets[0]))
            if not (operator.endswith("&") and re.fullmatch(r"\d+|-", path or "")):
                yield Redirect("read" if operator.startswith("<") else "edit", path)

    def _heredoc(self, node: Node, in_loop: bool) -> Iterator[Part]:
        text = self._text(node.start_byte, node.end_byte)
        first_line, *lines = text.split("\n")
        others = [child for child in node.children[1:] if not child.type.startswith("heredoc_")]
        for child in others:
            yield from self.statement(child, in_loop)
        start = _HEREDOC.match(text)
        if not start or self._text(node.end_byte, node.end_byte + 1) not in "\n":
            yield _UNPARSED
            return
        ends = [at for at, line in enumerate(lines) if (line.lstrip("\t") if start["tabs"] else line) == start["end"]]
        is_literal = start["quote"] or not re.search(r"[$`\\]", "".join(lines))
        rest_of_line = "".join(self._text(child.start_byte, child.end_byte) for child in others)
        is_one_line = "".join(first_line[start.end() :].split()) == "".join(rest_of_line.split())
        if ends != [len(lines) - 1] or not is_literal or not is_one_line:
            yield _UNPARSED

    def _check_gaps(self, nodes: list[Node], blank: str) -> Iterator[Part]:
        for before, after in pairwise(nodes):
            gap = self._text(before.end_byte, after.start_byte)
            # Bash ends a command at a newline, even if a redirection follows.
            is_split = "\n" in gap and after.type.endswith("_redirect")
            if is_split or not re.fullmatch(blank, gap):
                yield _UNPARSED

    def _check_word(self, node: Node, in_loop: bool) -> Iterator[Part]:
        if _PIECE.sub("", self._word_text(node)) or self._text(node.start_byte, node.start_byte + 1) == "#":
            yield _UNPARSED
        for substitution in _substitutions(node):
            statements = substitution.children[1:-1]
            text = self._text(substitution.start_byte, substitution.end_byte)
            # Between backticks, bash removes backslashes and ignores quotes while it looks for the end.
            if not re.fullmatch(r"[$<>]\((?!\().*\)|`[^`\\#]*`", text, re.DOTALL):
                yield _UNPARSED
            yield from self._check_gaps(substitution.children, r"[ \t\n]*")
            for statement in statements:
                yield from self.statement(statement, in_loop)

    def _word_text(self, node: Node) -> str:
        """The word's source, with a variable in the place of each substitution."""
        at, text = node.start_byte, ""
        for substitution in _substitutions(node):
            text += self._text(at, substitution.start_byte) + "${_}"
            at = substitution.end_byte
        return text + self._text(at, node.end_byte)

    def _value(self, text: str) -> Word:
        pieces = list(_PIECE.finditer(text))
        unquoted = "".join(piece["bare"] or "_" for piece in pieces)
        if _PIECE.sub("", text) or _EXPANDED.search(unquoted) or re.match("~[^/]", unquoted):
            return None
        value = ""
        for piece in pieces:
            double = piece["double"] or ""
            if piece["variable"] or re.search(_VARIABLE, re.sub(r"\\.", "", double)):
                return None
            value += piece["bare"] or piece["escaped"] or piece["single"] or re.sub(r'\\([$`"\\])', r"\1", double)
        return self._home + value[1:] if unquoted.startswith("~") else value

    def _text(self, start: int, end: int) -> str:
        return self._source[start:end].decode(errors="replace")


def _substitutions(node: Node) -> Iterator[Node]:
    if node.type in _SUBSTITUTIONS:
        yield node
    else:
        for child in node.children:
            yield from _substitutions(child)
