"""Markdown as lines for a terminal.

It uses only the terminal's own palette and no background, so it is as readable in a light theme as in a dark one.
"""

from collections.abc import Iterator
from typing import ClassVar

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich import markdown
from rich.color import ColorSystem
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.padding import Padding
from rich.segment import Segment
from rich.style import Style
from rich.syntax import ANSISyntaxTheme, Syntax
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from .screen import has_colour, visible

# These would hide a part of the text, or turn it into other characters.
_LEFT_AS_TEXT = ["html_block", "html_inline", "reference", "entity", "image", "autolink"]
_PARSER = MarkdownIt().enable(["table", "strikethrough"]).disable(_LEFT_AS_TEXT)
_BLOCK_PARSER = MarkdownIt().enable("table").disable([*_LEFT_AS_TEXT, "inline"])

_CODE_THEME = ANSISyntaxTheme(
    {
        ("Comment",): Style(dim=True),
        ("Keyword",): Style(color="magenta"),
        ("Operator", "Word"): Style(color="magenta"),
        ("Literal", "String"): Style(color="green"),
        ("Literal", "Number"): Style(color="cyan"),
        ("Name", "Builtin"): Style(color="cyan"),
        ("Name", "Decorator"): Style(color="cyan"),
        ("Name", "Tag"): Style(color="cyan"),
        ("Name", "Class"): Style(bold=True),
        ("Name", "Function"): Style(bold=True),
        ("Generic", "Heading"): Style(bold=True),
        ("Generic", "Subheading"): Style(color="cyan"),
        ("Generic", "Inserted"): Style(color="green"),
        ("Generic", "Deleted"): Style(color="red"),
    }
)
_STYLES = {
    "code": "cyan",
    "code_block": "none",
    "block_quote": "italic",
    "h1": "bold underline",
    "h2": "bold underline",
    "h3": "bold",
    "h4": "bold",
    "link": "none",
    "link_url": "cyan underline",
    "table.border": "dim",
    "table.header": "bold",
}
_CONSOLE = Console(theme=Theme({f"markdown.{name}": style for name, style in _STYLES.items()}), legacy_windows=False)


def blocks(source: str) -> list[Token]:
    return _BLOCK_PARSER.parse(source)


def render(source: str, width: int, *, dim: bool = False) -> list[str]:
    """Lines with their escape sequences. A link shows its address, and is never a terminal's hyperlink."""
    document = _Document("", hyperlinks=False)
    document.parsed = _PARSER.parse(source)
    for token in document.parsed:
        for child in token.children or ():
            if child.type == "softbreak":  # As in other chats, a line break stays one.
                child.type = "hardbreak"
    lines = _lines(document, width)
    # Deep nesting, a crowded table or a stray `|` can make the parser or the layout drop words.
    languages = "".join(token.info for token in document.parsed if token.type == "fence")
    if sum(_letters(line.plain) for line in lines) < _letters(source) - _letters(languages):
        lines = _lines(Text(source.strip("\n")), width)
    if document.parsed and document.parsed[0].type != "fence":
        lines = lines[next((number for number, line in enumerate(lines) if line.plain), 0) :]
    if document.parsed and document.parsed[-1].type != "fence":
        while lines and not lines[-1].plain:
            lines.pop()
    return ["".join(_encoded(line, dim)) for line in lines]


def lines_before_last_statement(code: str, info: str) -> int:
    """Where code can be cut, so that the rest does not begin inside a string or a comment."""
    lexer = _syntax(code, info).lexer
    lines, seen, cut = code.split("\n"), 0, 0
    for kind, text in lexer.get_tokens(code) if lexer else [((), "\n")] * (len(lines) - 1):
        is_inside = kind[:2] in (("Literal", "String"), ("Comment", "Multiline"))
        for _ in range(text.count("\n")):
            seen += 1
            if not is_inside and seen < len(lines) and lines[seen].strip():
                cut = seen
    return cut


def _syntax(code: str, info: str) -> Syntax:
    return Syntax(code, info.strip().partition(" ")[0] or "text", theme=_CODE_THEME, word_wrap=True)


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def _lines(renderable: RenderableType, width: int) -> list[Text]:
    lines = []
    for segments in Segment.split_lines(_CONSOLE.render(renderable, _CONSOLE.options.update(width=width))):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        lines.append(line)
    return lines


def _encoded(line: Text, dim: bool) -> Iterator[str]:
    for text, style, _ in line.render(_CONSOLE):
        style = style or Style()
        if dim:
            style = style.without_color + Style(dim=True)
        elif not has_colour():
            style = style.without_color
        yield style.render(visible(text), color_system=ColorSystem.STANDARD)


class _Heading(markdown.Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _NestedCode(markdown.CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Padding.indent(_syntax(self.text.plain.removesuffix("\n"), self.lexer_name), 2)


class _Code(markdown.CodeBlock):
    """The terminal wraps a long line, so a command that is copied stays one line."""

    @classmethod
    def create(cls, document: markdown.Markdown, token: Token) -> markdown.CodeBlock:
        return (_NestedCode if token.level else cls)(token.info, document.code_theme)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = self.text.plain
        for line in _syntax(code, self.lexer_name).highlight(code).split():
            yield Segment("  ")
            yield from line.render(console, end="\n")


class _Table(markdown.TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.show_edge = False
                for column in table.columns:
                    column.overflow = "fold"
            yield table


class _Document(markdown.Markdown):
    elements: ClassVar = markdown.Markdown.elements | {
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
        "table_open": _Table,
    }
