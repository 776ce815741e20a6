"""Markdown on a terminal, whole and as it streams."""

import re

import pytest
from hostler.cli import markdown_stream
from hostler.cli.markdown import render
from hostler.cli.markdown_stream import MarkdownStream

STYLE = re.compile(r"\x1b\[([0-9;]*)m")
CODE = "".join(f'def f{n}():\n    """One.\n\n    if two\n    """\n    return {n}\n\n' for n in range(4))
ANSWER = f"""# Title

Some *text*, with `code`
on two lines.

```python
{CODE}```

- a list
  - with **another**

| name | n |
|---|--:|
| mare | 1 |

> Quoted.

```diff
-old
+new
```
The end."""


def plain(lines):
    return [STYLE.sub("", line) for line in lines]


def looks(lines):
    """With neighbours of one style joined."""
    return [re.sub(r"(\x1b\[[0-9;]+m)([^\x1b]*)\x1b\[0m\1", r"\1\2", line) for line in lines]


def streamed(text, step, width=60):
    stream, lines = MarkdownStream(), []
    for start in range(0, len(text), step):
        stream.add(text[start : start + step])
        lines += stream.take_finished(width)
        stream.preview(width)
    return lines + stream.end(width)


@pytest.mark.parametrize("step", [5, 37, 10**6])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_answer_looks_the_same_however_it_arrives(step, line_end):
    assert looks(streamed(ANSWER.replace("\n", line_end), step)) == looks(render(ANSWER, 60))


def test_it_uses_only_the_terminals_own_colours_and_none_with_no_color(monkeypatch):
    def codes():
        return {int(code) for found in STYLE.findall("".join(render(ANSWER, 60))) for code in found.split(";")}

    assert {"\x1b[31m-old\x1b[0m", "\x1b[32m+new\x1b[0m"} <= {line.strip() for line in render(ANSWER, 60)}
    assert {code for code in codes() if code > 9} == {31, 32, 35, 36}
    monkeypatch.setenv("NO_COLOR", "1")
    assert max(codes()) <= 9


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("[bank.example](http://evil.example)", "bank.example (http://evil.example)"),
        ("![a mare](http://evil.example/x)", "!a mare (http://evil.example/x)"),
        ("[red]a[/red] [link=http://evil.example]b :horse:", None),
        ("a Vec<T> <!-- not hidden --> <b>", None),
        ("<div>\nnot hidden\n</div>", None),
        ("[note]: not-hidden", None),
        ("&#27;[2J &#x202e;", None),
        ("\x1b]8;;http://evil.example\x07a\x9b2J\u202e", r"\x1b]8;;http://evil.example\x07a\x9b2J\u202e"),
        ("| a |\n|---|\n| `b|not hidden` |", None),
        ("> " * 30 + "deep", None),
    ],
)
def test_a_models_text_stays_text(source, shown):
    assert plain(streamed(source, 3, width=80)) == (shown or source).split("\n")


def test_a_long_line_of_code_is_left_for_the_terminal_to_wrap():
    command = "rm -r " + "build/old " * 9 + "dist"
    assert plain(render(f"```sh\n{command}\n```", 40)) == [f"  {command}"]


def test_a_list_that_numbers_each_item_one_counts_on_through_a_cut():
    assert [line.split()[0] for line in plain(streamed("1. a\n" * 9 + "\nEnd.", 5))[:9]] == list("123456789")


@pytest.mark.parametrize(
    ("start", "unit", "end"),
    [
        ("", "word " * 8, ""),
        ("", "word " * 8 + "\n", ""),
        ("", "- " + "word " * 8 + "\n", ""),
        ("|a|\n|-|\n", "|" + "word " * 8 + "|\n", ""),
        ("```python\n'''", "word " * 8 + "\n", "```"),
        ("- a\n  ```\n", "  " + "word " * 8 + "\n", "  ```"),
    ],
)
def test_a_long_block_is_never_rendered_whole_and_loses_nothing(monkeypatch, start, unit, end):
    sizes = []
    monkeypatch.setattr(
        markdown_stream, "render", lambda text, *a, **k: sizes.append(len(text)) or render(text, *a, **k)
    )

    lines = plain(streamed(start + unit * 500 + end + "\n\n**End.**", 4000))

    assert max(sizes) < 13_000
    assert (" ".join(lines).count("word"), lines[-1]) == (4000, "End.")
