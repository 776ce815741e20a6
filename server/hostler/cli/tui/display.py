"""Draws the editor at the end of the terminal's own scrollback, and writes the chat's output above it."""

import textwrap
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager

from prompt_toolkit import ANSI, Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import AnyFormattedText, StyleAndTextTuples
from prompt_toolkit.input import create_input
from prompt_toolkit.layout import (
    BufferControl,
    ConditionalContainer,
    Container,
    Dimension,
    FormattedTextControl,
    HSplit,
    Layout,
    VerticalAlign,
    Window,
)
from prompt_toolkit.output import ColorDepth

from ..app_thread import encodable, run_app, terminal_output
from ..screen import Span
from .drawing import menu_rows, rows, status_rows
from .editor import Editor
from .keys import key_bindings
from .messages import Action, Frame

_DRAFT_ROWS = 12
# A terminal that knows these shows all that lies between them at once, with no flicker.
_BEGIN_UPDATE, _END_UPDATE = "\x1b[?2026h", "\x1b[?2026l"


class Display:
    """It outlives a connection and a session, and so does the draft."""

    def __init__(self, act: Callable[[Action], None]) -> None:
        """`act` is called in another thread."""
        self._editor = Editor(act)
        self._frames: deque[Frame] = deque()
        self._is_updating = False
        self._app = Application[None](
            Layout(self._layout()),
            key_bindings=key_bindings(self._editor),
            input=create_input(),
            output=terminal_output(),
            color_depth=ColorDepth.DEPTH_4_BIT,
            erase_when_done=True,
            before_render=lambda _: self._take_frames(),
            after_render=lambda _: self._end_update(),
            terminal_size_polling_interval=0.2,
        )
        # How long Esc waits, in case it begins another key.
        self._app.ttimeoutlen, self._app.timeoutlen = 0.05, 0.1
        self._app.key_processor.after_key_press += lambda _: self._after_key()

    def remember(self, prompts: Iterable[str]) -> None:
        """Before the first `run`. Oldest first."""
        for prompt in prompts:
            self._editor.draft.history.append_string(prompt)

    def raw_mode(self) -> AbstractContextManager[None]:
        return self._app.input.raw_mode()

    def show(self, frame: Frame) -> None:
        self._frames.append(frame)
        self._app.invalidate()

    async def run(self) -> None:
        """Until it is cancelled, or the terminal is closed and it raises EOFError."""
        try:
            await run_app(self._app)
        finally:
            self._editor.leave_question()

    def flush(self) -> None:
        """After `run`: writes what it had not."""
        self._app.output.write_raw(self._apply_frames())
        self._app.output.flush()

    def draft(self) -> str:
        """After `run`."""
        return encodable(self._editor.with_pastes(self._editor.draft.text))

    def _after_key(self) -> None:
        self._editor.note_key()
        self._app.layout.focus(self._editor.buffer)

    def _apply_frames(self) -> str:
        output = []
        while self._frames:
            frame = self._frames.popleft()
            output.append(frame.output)
            self._editor.show(frame)
        return "".join(output)

    def _take_frames(self) -> None:
        if text := self._apply_frames():
            output, self._is_updating = self._app.output, True
            output.write_raw(_BEGIN_UPDATE)
            self._app.renderer.erase()
            output.enable_bracketed_paste()  # Erasing turned it off, and a paste must not become many prompts.
            output.write_raw(text)
            output.flush()
        self._editor.let_question_in()
        self._app.layout.focus(self._editor.buffer)

    def _end_update(self) -> None:
        if self._is_updating:
            self._is_updating = False
            self._app.output.write_raw(_END_UPDATE)
            self._app.output.flush()

    def _layout(self) -> Container:
        """No row is as wide as the window, since a terminal that gets narrower would wrap it and leave a copy."""
        editor = self._editor
        return HSplit(
            [
                _text(self._preview),
                _text(self._above),
                self._line(editor.draft, lambda: "> "),
                self._line(editor.answer, lambda: editor.question.label if editor.question else ""),
                self._line(editor.filter, lambda: f"{editor.picker.title}: " if editor.picker else ""),
                _text(lambda: menu_rows(editor.menu, self._columns)),
                _text(lambda: status_rows(editor.frame.status, self._columns)),
            ],
            align=VerticalAlign.TOP,
        )

    def _line(self, buffer: Buffer, label: Callable[[], str]) -> Container:
        """A label too long to type after gets rows of its own."""

        def is_label_long() -> bool:
            return len(label()) + 8 > self._columns

        def prefix(line: int, wraps: int) -> StyleAndTextTuples:
            return rows(_cyan("  " if line or wraps or is_label_long() else label()))

        def own_rows() -> StyleAndTextTuples:
            lines = (
                textwrap.wrap(label(), max(10, self._columns - 1), subsequent_indent="  ") if is_label_long() else []
            )
            return rows(*map(_cyan, lines))

        window = Window(
            BufferControl(buffer),
            get_line_prefix=prefix,
            wrap_lines=True,
            dont_extend_height=True,
            height=Dimension(min=1, max=_DRAFT_ROWS),
        )
        both = HSplit([_text(own_rows), window])
        return ConditionalContainer(both, Condition(lambda: self._editor.buffer is buffer))

    @property
    def _columns(self) -> int:
        return self._app.output.get_size().columns

    def _preview(self) -> AnyFormattedText:
        lines = self._editor.frame.preview[-max(1, self._app.output.get_size().rows - 10) :]
        return ANSI("\n".join(lines)) if lines else None

    def _above(self) -> StyleAndTextTuples:
        editor = self._editor
        if editor.buffer is editor.answer:
            return []
        activity: Span = (
            "dim",
            editor.frame.activity or ("  Working" if editor.is_sending and not editor.picker else ""),
        )
        if editor.question:
            activity = "bold", "? It waits for your answer. Tab goes there."
        lines = [activity, *editor.frame.notes]
        return rows([" "], *([line] for line in lines if line[1]))


def _cyan(text: str) -> list[Span]:
    return [("cyan", text)]


def _text(text: Callable[[], AnyFormattedText]) -> Container:
    return ConditionalContainer(
        Window(FormattedTextControl(text), dont_extend_height=True), Condition(lambda: bool(text()))
    )
